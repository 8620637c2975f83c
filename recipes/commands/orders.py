"""Spoken coffee orders in kitchen noise: the share with every slot right, and the wait for a stream's result.

usage: orders.py ORDERS GRAMMAR NOISE [--every N] [--model MODEL] [--only slots|endpoints]

ORDERS has the recordings of Picovoice's speech-to-intent benchmark and their slots.json. NOISE is its kitchen.
Nothing was trained or tuned on them.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
from speech import RATE, live_results, read, with_noise

import asrkit

DECIBELS = range(6, 25, 3)


def slots(recognizer, orders, noise, rng):
    """The orders take the levels of noise in turn."""
    outcomes = Counter()
    for number, (path, wanted) in enumerate(orders):
        result = recognizer.transcribe(with_noise(read(path), noise, DECIBELS[number % len(DECIBELS)], rng), RATE)
        outcomes["right" if result.slots == wanted else "wrong" if result.words else "rejected"] += 1
    print(
        f"{len(orders)} orders:",
        ", ".join(f"{count / len(orders):.1%} {name}" for name, count in outcomes.most_common()),
    )


def endpoints(recognizer, orders, noise, rng):
    """The speech ends where the last word of the whole file's phrase does."""
    waits, right = [], 0
    for path, wanted in orders:
        samples = with_noise(np.pad(read(path), (0, 2 * RATE)), noise, DECIBELS[-1], rng)
        results = [each for each in live_results(recognizer.stream(RATE), samples) if each[1].words]
        right += [result.slots for _, result in results] == [wanted]
        if results and (words := recognizer.transcribe(samples, RATE).words):
            waits.append(results[-1][0] - words[-1].end)
    median, most = np.quantile(waits, [0.5, 0.9])
    print(f"{len(orders)} streams: {right / len(orders):.1%} right; median wait {median:.2f} s, 90% {most:.2f} s")


def main():
    measures = {"slots": slots, "endpoints": endpoints}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("orders", type=Path)
    parser.add_argument("grammar", type=Path)
    parser.add_argument("noise", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model")
    parser.add_argument("--only", choices=measures, action="append")
    arguments = parser.parse_args()
    listed = json.loads((arguments.orders / "slots.json").read_text(encoding="utf-8"))
    orders = [(arguments.orders / name, wanted) for name, wanted in sorted(listed.items())][:: arguments.every]
    recognizer, noise = (asrkit.load(arguments.model, grammar=arguments.grammar), read(arguments.noise))
    with asrkit.workers(1):
        for name in arguments.only or measures:
            measures[name](recognizer, orders, noise, np.random.default_rng(0))


if __name__ == "__main__":
    main()
