"""A ready model on long, live and keyword work, with the first ten utterances of each dev-clean speaker.

usage: live.py DEV_CLEAN [--only long|stream|spot]... [--every N] [--model MODEL]
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from channels import RATE
from evaluate import first_of_each_speaker

import asrkit


def long(recognizer, utterances):
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := Path(folder, "joined.wav"), "w", RATE, 1) as file:
            for each in utterances:
                file.write(each.load(RATE))
        began = time.process_time()
        (result,) = recognizer.transcribe_corpus([asrkit.Utterance("joined", path, "")])
    errors = asrkit.error_rate({"": " ".join(each.text for each in utterances)}, {"": result.text})
    speed, peak = result.end / (time.process_time() - began), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{result.end / 60:.0f} minutes in one file: {errors.rate:.2%} WER, {speed:.0f} times real time, {peak:.0f} MB"
    )


def stream(recognizer, utterances):
    """Each file is a new stream, fed 0.1 s at a time. The wait is the CPU time of the call that ends a result."""
    hypotheses, waits = {}, []
    for each in utterances:
        samples, live, finals = each.load(RATE), recognizer.stream(RATE), []
        for chunk in [*np.split(samples, range(RATE // 10, len(samples), RATE // 10)), None]:
            began = time.process_time()
            results = [result.text for result in (live.finish() if chunk is None else live.feed(chunk)) if result.final]
            waits += [time.process_time() - began] * bool(results)
            finals += results
        hypotheses[each.id] = " ".join(finals)
    print("streaming:", asrkit.error_rate({each.id: each.text for each in utterances}, hypotheses))
    print(f"wait for a final result: median {np.median(waits):.2f} s, longest {max(waits[1:]):.2f} s")


def spot(recognizer, utterances):
    """The keywords are 300 words of five letters or more from the transcripts."""
    words = sorted({word for each in utterances for word in each.text.split() if len(word) >= 5})
    keywords = np.random.default_rng(0).choice(words, 300, replace=False).tolist()
    alone = [replace(each, speaker=each.id) for each in utterances]
    said = [Counter(word for word in each.text.split() if word in keywords) for each in alone]
    for wanted in (0.1, 1.0):
        results = list(recognizer.spot_corpus(alone, keywords, wanted))
        found, hours = [Counter(each.text.split()) for each in results], sum(each.end for each in results) / 3600
        hits = sum((one & other).total() for one, other in zip(said, found, strict=True))
        alarms = (sum(map(Counter.total, found)) - hits) / hours / len(keywords)
        print(
            f"--false-alarms {wanted}: {hits / sum(map(Counter.total, said)):.1%} found, "
            f"{alarms:.2f} false alarms an hour for each"
        )


def main():
    measures = {"long": long, "stream": stream, "spot": spot}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("dev_clean", type=Path)
    parser.add_argument("--only", choices=measures, action="append")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    utterances = sorted(first_of_each_speaker(arguments.dev_clean, 10), key=lambda each: each.id)[:: arguments.every]
    with asrkit.workers(1):
        for name in arguments.only or measures:
            measures[name](asrkit.load(arguments.model), utterances)


if __name__ == "__main__":
    main()
