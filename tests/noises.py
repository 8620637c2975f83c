"""Sounds that are not speech, at 16 kHz and with a peak of 1."""

import numpy as np
from scipy.signal import butter, lfilter

RATE = 16000


def knock(rng, seconds=0.05, highest=7900):
    """Noise that dies away: a click, a slammed door or a thud, by its length and its highest frequency."""
    length = int(seconds * RATE)
    sound = lfilter(*butter(2, highest, fs=RATE), rng.normal(size=length)) * np.exp(-7 * np.arange(length) / length)
    return sound / np.abs(sound).max()


def hum(pitch, harmonics, seconds=2.0):
    times, numbers = np.arange(int(seconds * RATE)) / RATE, np.arange(1, harmonics + 1)
    sound = (np.sin(2 * np.pi * pitch * np.outer(times, numbers)) / numbers).sum(axis=1)
    return sound / np.abs(sound).max()


def added(samples, sound, *starts):
    mixed = np.array(samples)
    for first in (int(start * RATE) for start in starts):
        mixed[first : first + len(sound)] += sound[: len(mixed) - first]
    return mixed
