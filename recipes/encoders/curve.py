"""Train on a few minutes of TRAINING, with and without an encoder, and decode TEST with each model.

The minutes are taken from the speakers in turn. The GMM is the one that aligns, trained up to `sat`.
"""

from itertools import accumulate, groupby, zip_longest
from pathlib import Path

import click

import asrkit
from asrkit.audio import audio_info

EXISTING = click.Path(exists=True, path_type=Path)


def first_minutes(corpus, minutes):
    speakers = [list(spoken) for _, spoken in groupby(corpus, lambda utterance: utterance.speaker)]
    turns = [utterance for turn in zip_longest(*speakers) for utterance in turn if utterance]
    ends = accumulate(audio_info(each.path).duration for each in turns)
    return sorted(
        (each for each, end in zip(turns, ends, strict=True) if end <= 60 * minutes), key=lambda each: each.id
    )


def word_error_rate(model, corpus):
    heard = {each.id: each.text for each in asrkit.load(model).transcribe_corpus(corpus)}
    return f"{100 * asrkit.error_rate({each.id: each.text for each in corpus}, heard).rate:.1f}"


@click.command(help=__doc__)
@click.argument("training", type=EXISTING)
@click.argument("test", type=EXISTING)
@click.option("--lexicon", type=EXISTING)
@click.option("--lm", type=EXISTING)
@click.option("--encoder", default="openai/whisper-tiny")
@click.option("--minutes", "amounts", type=float, multiple=True, default=[10, 60])
def main(training, test, lexicon, lm, encoder, amounts):
    corpus, test = list(asrkit.read_corpus(training)), list(asrkit.read_corpus(test))
    print("| Minutes | GMM, WER % | Encoder, WER % |\n|---|---|---|")
    for minutes in amounts:
        some = first_minutes(corpus, minutes)
        gmm = asrkit.train(some, lexicon, lm, until="sat")
        fitted = asrkit.fit(some, gmm, encoder=encoder)
        print(f"| {minutes:g} | {word_error_rate(gmm, test)} | {word_error_rate(fitted, test)} |", flush=True)


if __name__ == "__main__":
    main()
