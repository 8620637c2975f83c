"""What hotwords gain, and what they cost the other words.

usage: hotwords.py CORPUS... [--every N] [--model MODEL] [--weight W]...

The hotwords of each corpus are its words of four letters or more that the language model lacks, or expects less than
once in 300,000 words, such as names. All of them are favoured in every file, so nearly all are absent from each.
"""

import argparse
from math import log
from pathlib import Path

from speech import said

import asrkit
from asrkit.evaluation import align_words

RARE = log(300_000)


def counts(recognizer, utterances, hotwords):
    """The hotwords that were said and found, and the errors at other words, wrongly heard hotwords included."""
    found = spoken = others = elsewhere = 0
    for utterance, result in zip(utterances, recognizer.transcribe_corpus(utterances), strict=True):
        pairs = align_words(said(utterance.text), said(result.text))
        hits = [reference == heard for reference, heard in pairs if reference in hotwords]
        errors = sum(reference != heard for reference, heard in pairs if reference not in hotwords)
        found, spoken, others = found + sum(hits), spoken + len(hits), others + errors
        elsewhere += 0 if hits else errors
    return f"{found / spoken:.1%} of {spoken} found; {others} other errors, {elsewhere} in files with no hotword"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model")
    parser.add_argument("--weight", type=float, action="append")
    arguments = parser.parse_args()
    recognizer = asrkit.load(arguments.model)
    language_model = recognizer.model.language_model
    for corpus in arguments.corpora:
        utterances = list(asrkit.read_corpus(corpus))[:: arguments.every]
        numbers = {word: language_model.vocabulary.find(word) for each in utterances for word in said(each.text)}
        rare = (
            word for word, number in numbers.items() if number is None or language_model.advance(0, number)[0] > RARE
        )
        hotwords = {word for word in rare if len(word) >= 4}
        for weight in [0, *(arguments.weight or [1])]:
            recognizer.set_hotwords(dict.fromkeys(sorted(hotwords), weight) if weight else ())
            print(
                f"{corpus.name}, {len(hotwords)} hotwords of weight {weight:g}:",
                counts(recognizer, utterances, hotwords),
                flush=True,
            )


if __name__ == "__main__":
    main()
