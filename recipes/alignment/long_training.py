"""Train on three long recordings with loose transcripts, and count the words that the model puts in their sentence.

usage: long_training.py CORPUS [--minutes N] [--until STAGE] [--lexicon FILE] [--language CODE]

The recordings are made by joining utterances of CORPUS. Each transcript lacks the first sentence and one in twenty of
the others, and has as many sentences that are not spoken.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import asrkit

RATE = 16000


def write_recording(path, utterances, unspoken, seconds):
    """Write a recording and its text, and return the true span of each token. That of an unspoken one is NaN."""
    samples, sentences, now = [], [], 0.0
    for number, utterance in enumerate(utterances):
        samples.append(utterance.load(RATE))
        span = now, (now := now + len(samples[-1]) / RATE)
        if number and number % 20 != 7:
            sentences.append((utterance.text, span))
        if number % 20 == 15:
            sentences.append((next(unspoken).text, (np.nan, np.nan)))
        if now >= seconds:
            break
    soundfile.write(path, np.concatenate(samples), RATE)
    path.with_suffix(".txt").write_text("\n".join(text for text, _ in sentences), encoding="utf-8")
    return np.array([span for text, span in sentences for _ in text.split()])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    for name in ("--until", "--lexicon", "--language"):
        parser.add_argument(name)
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    corpus = list(asrkit.read_corpus(given.corpus))
    utterances, unspoken = iter(corpus), reversed(corpus)
    with tempfile.TemporaryDirectory() as folder, asrkit.workers(1):
        spans = {
            name: write_recording(Path(folder, f"{name}.wav"), utterances, unspoken, 60 * given.minutes)
            for name in ("one", "two", "three")
        }
        began = time.process_time()
        model = asrkit.train(folder, given.lexicon, until=given.until, language=given.language)
        print(f"trained in {time.process_time() - began:.0f} CPU s")
        inside = []
        for result in asrkit.load(model).align_corpus(asrkit.read_corpus(folder)):
            starts, ends = spans[result.id].T
            middles = np.array([(word.start, word.end) for word in result.words], float).mean(axis=1)
            counted = np.isfinite(starts) & [word.is_speech for word in result.words]
            inside += ((starts <= middles) & (middles <= ends))[counted].tolist()
    print(f"{np.mean(inside):.1%} of {len(inside):,} spoken words in their own sentence")


if __name__ == "__main__":
    main()
