"""What the measurements of commands share: the words of a transcript, added noise, and a stream fed in real time."""

import time

import numpy as np

import asrkit
from asrkit.text import fold, spoken_forms

RATE = 16000
CHUNK = RATE // 50


def said(text):
    return [fold(word) for token in spoken_forms(text, ()) for word in token.readings[0]]


def with_noise(samples, noise, decibels, rng):
    """Add noise, with half a second of it on either side. The ratio is that of the loudest 128 ms of each."""
    samples = np.pad(samples, RATE // 2)
    noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
    speech_power, noise_power = (
        np.square(x[: len(x) // 2048 * 2048]).reshape(-1, 2048).sum(1).max() for x in (samples, noise)
    )
    return np.float32(samples + noise * np.sqrt(speech_power / noise_power) * 10 ** (-decibels / 20))


def read(path):
    return asrkit.Utterance("", path, "").load(RATE)


def live_results(stream, samples):
    """Feed 20 ms at a time. Yield each final result with the time at which one core would have had it ready."""
    clock = 0.0
    for first in range(0, len(samples), CHUNK):
        began = time.process_time()
        results = stream.feed(samples[first : first + CHUNK])
        clock = max(clock, (first + CHUNK) / RATE) + time.process_time() - began
        yield from ((clock, result) for result in results if result.final)
    yield from ((clock, result) for result in stream.finish())
