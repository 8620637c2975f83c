"""Word error rates of the bundled model and of PocketSphinx, each file on its own, in several conditions.

usage: evaluate.py LIBRISPEECH NOISE WORK [--system asrkit|pocketsphinx] [--only NAME] [--files N]
                   [--prompts CORPUS] [--model MODEL]

LIBRISPEECH holds dev-clean and dev-other, and NOISE is Speech Commands' _background_noise_. CORPUS is other
speech. Hypotheses are kept in WORK, so a run can be stopped and continued.
Rates are over the files that both systems have done.
"""

import argparse
import re
from dataclasses import replace
from itertools import groupby, zip_longest
from pathlib import Path

import numpy as np
import soundfile
import soxr
from channels import RATE, noisy, within_range

import asrkit

TEST_NOISES = ("running_tap", "dude_miaowing")


def first_of_each_speaker(folder, count):
    speakers = groupby(asrkit.read_corpus(folder), lambda utterance: utterance.speaker)
    turns = zip_longest(*(list(spoken)[:count] for _, spoken in speakers))
    return [utterance for turn in turns for utterance in turn if utterance][:400]


def rewritten(utterances, folder, change, rate=RATE, subtype="PCM_16"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, utterance in enumerate(utterances):
        path = folder / f"{utterance.id}.wav"
        if not path.exists():
            soundfile.write(path, within_range(change(utterance.load(RATE), number)), rate, subtype)
        yield replace(utterance, path=path)


def plain_sentences(corpus):
    """Of 3 to 30 words, with no figure or symbol whose reading could be disputed."""
    for utterance in corpus:
        words = re.sub("[-.,?!]", " ", utterance.text).split()
        if 3 <= len(words) <= 30 and all(re.fullmatch("[A-Za-z']+", word) for word in words):
            yield replace(utterance, text=" ".join(words), speaker=utterance.id)


def conditions(arguments):
    clean = first_of_each_speaker(arguments.librispeech / "dev-clean", 10)
    noises = [soundfile.read(arguments.noise / f"{name}.wav")[0] for name in TEST_NOISES]
    yield "dev-400", clean
    yield "dev-other-400", first_of_each_speaker(arguments.librispeech / "dev-other", 13)
    yield (
        "8-khz-mu-law",
        rewritten(clean, arguments.work / "8k", lambda samples, _: soxr.resample(samples, RATE, 8000), 8000, "ULAW"),
    )
    yield (
        "noise-10-db",
        rewritten(
            clean,
            arguments.work / "noise",
            lambda samples, n: noisy(samples, noises[(n + n // 40) % 2], 10, np.random.default_rng(n)),
        ),
    )
    if arguments.prompts:
        yield "prompts", plain_sentences(asrkit.read_corpus(arguments.prompts))


def pocketsphinx():
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL")

    def transcribe(utterance):
        decoder.reinit_feat()  # forget the last file's mean
        decoder.start_utt()
        decoder.process_raw((utterance.load(RATE).clip(-1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return transcribe


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("librispeech", "noise", "work", "--prompts", "--model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--system", choices=["asrkit", "pocketsphinx"], action="append")
    parser.add_argument("--only", action="append", help="the name of a condition")
    parser.add_argument("--files", type=int, help="of each condition, taking the speakers in turn")
    arguments = parser.parse_args()
    wanted = (pair for pair in conditions(arguments) if not arguments.only or pair[0] in arguments.only)
    sets = {name: list(utterances)[: arguments.files] for name, utterances in wanted}

    def saved(system, name, utterance):
        return arguments.work / system / name / f"{utterance.id}.txt"

    for system in arguments.system or ["asrkit", "pocketsphinx"]:
        recognizer = asrkit.load(arguments.model) if system == "asrkit" else None
        transcribe = (lambda each, r=recognizer: r.transcribe(each).text) if recognizer else pocketsphinx()
        for turn in zip_longest(*sets.values()):
            for name, utterance in zip(sets, turn, strict=True):
                if utterance and not (path := saved(system, name, utterance)).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(transcribe(utterance))

    systems = [system for system in ("asrkit", "pocketsphinx") if (arguments.work / system).exists()]
    for name, utterances in sets.items():
        done = [each for each in utterances if all(saved(system, name, each).exists() for system in systems)]
        for system in systems if done else ():
            hypotheses = {each.id: saved(system, name, each).read_text() for each in done}
            print(
                f"{name:14} {len(done):4} files  {system:13}",
                asrkit.error_rate({each.id: each.text for each in done}, hypotheses),
            )


if __name__ == "__main__":
    main()
