"""What rooms, microphones and codecs do to speech. Samples are at 16 kHz unless a rate is returned."""

import io

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

RATE = 16000


def faster(samples, speed):
    return soxr.resample(samples, RATE * speed, RATE)


def reverberant(samples, rng):
    """A direct path, then a tail of noise that dies away in 0.15 to 0.7 s."""
    times = np.arange(int(rng.uniform(0.15, 0.7) * RATE))
    response = rng.normal(size=len(times)) * 1000 ** (-times / len(times)) * (times > 40)
    response *= 10 ** (-rng.uniform(2, 14) / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response.astype(np.float32))[: len(samples)]


def excerpt(noise, length, rng):
    return noise.take(rng.integers(len(noise)) + np.arange(length), mode="wrap")


def noisy(samples, noise, decibels, rng):
    noise = excerpt(noise, len(samples), rng)
    return samples + noise * samples.std() / noise.std() * 10 ** (-decibels / 20)


def band_limited(samples, low, high):
    return sosfilt(butter(4, [low, high], "bandpass", fs=RATE, output="sos"), samples)


def coded(samples, rate, format, subtype, **settings):
    """As they come back from a file of that kind."""
    file = io.BytesIO()
    soundfile.write(file, within_range(soxr.resample(samples, RATE, rate)), rate, subtype, format=format, **settings)
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], rate, RATE)


def within_range(samples):
    return samples / max(1, np.abs(samples).max() / 0.99)
