"""Sounds that are not the speaker: recordings, and made-up ones for variety."""

import channels
import numpy as np
from channels import RATE


def recorded(recordings, length, rng):
    """At any pitch."""
    speed = rng.uniform(0.6, 1.4)
    samples = channels.excerpt(recordings[rng.integers(len(recordings))], int(length * speed) + 9, rng)
    return channels.faster(samples, speed)[:length]


def knocks(length, rng):
    """Bursts that ring and die away, like steps, keys and doors."""
    samples = np.zeros(length + RATE, np.float32)
    for start in rng.integers(length, size=1 + rng.poisson(length / RATE * rng.uniform(0.5, 4))):
        times = np.arange(int(rng.uniform(0.02, 0.5) * RATE))
        ring = np.sin(2 * np.pi * rng.uniform(80, 5000) / RATE * times) * rng.uniform(0, 3)
        samples[start : start + len(times)] += (rng.normal(size=len(times)) + ring) * 1000 ** (-times / len(times))
    return samples[:length]


def tones(length, rng):
    """Notes with overtones, steady or gliding, like music, alarms and animals."""
    notes, cycle = [], np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    while sum(map(len, notes)) < length:
        times, pitch = np.linspace(0, 1, int(rng.uniform(0.1, 1.2) * RATE)), 130 * 2 ** rng.uniform(0, 3.3)
        glide = 1 + rng.uniform(0, 0.3) * rng.integers(2) * np.sin(rng.uniform(1, 6) * times + rng.uniform(0, 6))
        overtones = np.arange(1, 6000 // pitch + 1)
        strengths = rng.lognormal(size=len(overtones)) * overtones ** -rng.uniform(0.3, 2)
        wave = strengths @ np.sin(np.outer(overtones, cycle))
        phases = np.cumsum(pitch * glide) * 2 * np.pi / RATE
        envelope = np.sin(np.pi * times ** rng.uniform(0.2, 1)).clip(0) ** 0.5
        notes.append(np.interp(phases % (2 * np.pi), cycle, wave / wave.std()) * envelope)
        notes.append(np.zeros(int(rng.exponential(0.2) * RATE)))
    return np.concatenate(notes)[:length].astype(np.float32)


def any_noise(recordings, length, rng):
    kind, steady = rng.random(), recorded(recordings, length, rng)
    if kind > 0.55:
        events = (knocks if kind > 0.8 else tones)(length, rng)
        steady = channels.noisy(events, steady, rng.uniform(5, 35), rng)
    return channels.band_limited(steady, rng.uniform(30, 700), rng.uniform(1500, 7900))
