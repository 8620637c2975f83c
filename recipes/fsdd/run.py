"""Recognise the Free Spoken Digit Dataset, each clip on its own, with a grammar of ten words.

usage: run.py [FSDD_FOLDER] [--official-only]

Without a folder the corpus is downloaded. It is by Zohar Jackson and contributors, under CC BY-SA 4.0.
"""

import argparse
from pathlib import Path

import asrkit

HOME = "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/refs/heads/master.tar.gz"
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def accuracy(clips, is_test):
    """Clips are named DIGIT_SPEAKER_TAKE, and `is_test` is asked about the last two."""
    train, test = [], []
    for path in clips:
        digit, speaker, take = path.stem.split("_")
        # Each clip is its own speaker, so nothing is shared between clips.
        (test if is_test(speaker, int(take)) else train).append(
            asrkit.Utterance(path.stem, path, path.stem, DIGITS[int(digit)])
        )
    model = asrkit.train(train, Path(__file__).with_name("digits.dict"))
    results = asrkit.load(model, grammar=DIGITS, reject=False).transcribe_corpus(test)
    return sum(result.text == clip.text for result, clip in zip(results, test, strict=True)) / len(test)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--url", default=HOME)
    parser.add_argument("--official-only", action="store_true")
    arguments = parser.parse_args()
    clips = sorted((arguments.folder or asrkit.download(arguments.url, "downloads")).rglob("?_*_*.wav"))

    print(f"{'official split':22}{accuracy(clips, lambda _, take: take < 5):8.2%}", flush=True)
    if not arguments.official_only:
        scores = []
        for left_out in sorted({path.stem.split("_")[1] for path in clips}):
            scores.append(accuracy(clips, lambda speaker, _, left_out=left_out: speaker == left_out))
            print(f"{'without ' + left_out:22}{scores[-1]:8.2%}", flush=True)
        print(f"{'mean of those':22}{sum(scores) / len(scores):8.2%}")


if __name__ == "__main__":
    main()
