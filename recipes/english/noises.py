"""Sounds that are not the speaker: recordings, and made-up ones for variety."""

import channels
import numpy as np
import soundfile
from channels import RATE
from scipy.signal import lfilter

import asrkit

TRAINING_NOISES = ("doing_the_dishes", "exercise_bike", "pink_noise", "white_noise")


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


def music(length, rng):
    """Several voices that play notes of one scale in time, perhaps with drums."""
    beat, key = int(rng.uniform(0.12, 0.5) * RATE), 65 * 2 ** rng.random()
    samples, cycle = np.zeros(length + 4 * beat), np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    for _ in range(rng.integers(1, 5)):
        octave, times = rng.integers(4), np.arange(beat * rng.choice([1, 2, 4])) / RATE
        overtones = np.arange(1, 32 // 2**octave + 1)
        strengths = rng.lognormal(size=len(overtones)) * overtones ** -rng.uniform(0.5, 2)
        wave = strengths @ np.sin(np.outer(overtones, cycle))
        envelope = np.exp(-times * rng.uniform(0, 10)) * np.minimum(times / rng.uniform(0.002, 0.08), 1) / wave.std()
        envelope *= np.minimum(times[::-1] / 0.01, 1)
        vibrato = times + rng.uniform(0, 0.0006) * rng.integers(2) * np.sin(35 * times)
        for start in range(0, length, len(times)):
            pitch = key * 2 ** (octave + rng.choice([0, 2, 4, 5, 7, 9, 11, 12]) / 12)
            samples[start : start + len(times)] += wave[(vibrato * pitch * 1024).astype(int) % 1024] * envelope
    drum = rng.normal(size=beat) * np.exp(-np.arange(beat) / rng.uniform(200, 1500)) * rng.uniform(0, 3)
    return np.float32(samples[:length] + np.resize(drum, length) * rng.integers(2))


def hum(length, rng):
    """Mains, a motor or a dial tone, perhaps switched on and off."""
    times, pitch = np.arange(length) / RATE, rng.choice([50, 60, 100, 120, rng.uniform(70, 1200)])
    overtones = rng.integers(1, min(30, 7000 // pitch), rng.integers(1, 8))
    samples = sum(rng.lognormal() * np.sin(np.float32(2 * np.pi * pitch * each * times)) for each in [1, *overtones])
    return np.float32(samples * (np.sin(rng.uniform(3, 30) * times) > rng.choice([-2, -2, 0])))


def thuds(length, rng):
    return channels.band_limited(knocks(length, rng), 30, rng.uniform(150, 900))


def rustle(length, rng):
    """Noise that swells and fades, like wind, traffic, breath and paper."""
    swells = rng.lognormal(0, rng.uniform(0.3, 1.5), 2 + int(length / RATE * 2 ** rng.uniform(0, 4)))
    envelope = np.interp(np.linspace(0, len(swells) - 1, length), np.arange(len(swells)), swells)
    return np.float32(lfilter([1], [1, -1 + 10 ** rng.uniform(-2.5, 0)], rng.normal(size=length)) * envelope)


def any_noise(recordings, length, rng):
    samples = recorded(recordings, length, rng)
    if rng.random() < 0.7:
        events = rng.choice([knocks, thuds, tones, music, music, hum, rustle])(length, rng)
        samples = channels.noisy(events, samples, rng.uniform(5, 60), rng)
    if rng.random() < 0.6:
        samples = channels.band_limited(samples, rng.uniform(30, 700), rng.uniform(1500, 7900))
    return np.float32(0.05 * samples / samples.std())


def training_recordings(folder):
    return [soundfile.read(folder / f"{name}.wav", dtype="float32")[0] for name in TRAINING_NOISES]


def played(path, count, rng):
    """Excerpts of five seconds from a piece of music, each at another pitch."""
    piece = [asrkit.Utterance(path.stem, path, "").load(RATE)]
    excerpts = (recorded(piece, 5 * RATE, rng) for _ in range(count))
    return [np.float32(0.05 * samples / samples.std()) for samples in excerpts if samples.std() > 1e-4]


def every_channel(rooms, noise_folder, music_folder, utterances):
    """The rooms, an hour of made-up sounds, 40 minutes of music, and the babble of six speakers at a time."""
    rng = np.random.default_rng(0)
    recordings, pieces = training_recordings(noise_folder), sorted(music_folder.glob("*.ogg"))
    sounds = [any_noise(recordings, 5 * RATE, rng) for _ in range(720)]
    noise = np.hstack(sounds + [each for path in pieces for each in played(path, 480 // len(pieces), rng)])
    voices = [utterances[number].load(RATE) for number in rng.choice(len(utterances), 120)]
    babble = sum(np.resize(np.hstack([x / x.std() for x in voices[first::6]]), 150 * RATE) for first in range(6))
    return channels.Channels(channels.read_rooms(rooms), noise, babble)
