"""Cutting a recording of any length, at its pauses, into passages short enough to search whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.features import Mfcc

WHOLE_SECONDS = 40.0
"""A recording up to this long is one passage."""
SHORTEST_SECONDS, LONGEST_SECONDS = 8.0, 24.0
_PAUSE_FRAMES, _SHORT_PAUSE_FRAMES = 60, 16
_LEAST_SWING = np.log(10) * 0.5  # 5 dB


@dataclass(frozen=True)
class Passage:
    start: float
    end: float
    cepstra: np.ndarray
    """Without frames if the passage holds no speech."""
    mute: np.ndarray
    """The frames of digital silence, which no model has heard."""

    @classmethod
    def of(cls, samples: np.ndarray, first: int, mfcc: Mfcc) -> Self:
        """From the samples that begin at sample `first` of a recording."""
        sounding = np.flatnonzero(samples[1:] != samples[:-1])
        begin, end = (sounding[0] + 1, sounding[-1] + 1) if len(sounding) else (len(samples), len(samples))
        energies = mfcc.energies(samples[begin:end])
        mute = mute_frames(energies)
        if not may_be_speech(energies):
            energies, mute = energies[:0], mute[:0]
        start = float(first + max(begin - 1, 0)) / mfcc.sample_rate  # the sample before the first change
        return cls(start, (first + len(samples)) / mfcc.sample_rate, mfcc.cepstra(filled_in(energies, mute)), mute)

    @classmethod
    def untrimmed(cls, samples: np.ndarray, mfcc: Mfcc) -> Self:
        """With every frame of a recording, so that a frame's number is its time."""
        mute = mute_frames(energies := mfcc.energies(samples))
        return cls(0.0, len(samples) / mfcc.sample_rate, mfcc.cepstra(filled_in(energies, mute)), mute)


def mute_frames(energies: np.ndarray) -> np.ndarray:
    return energies.max(axis=1) <= energies.max(initial=0) * 1e-10


def filled_in(energies: np.ndarray, mute: np.ndarray) -> np.ndarray:
    """With the recording's own quiet in place of digital silence, whose edges would sound like consonants."""
    if mute.all() or not mute.any():
        return energies
    touched = np.convolve(mute, np.ones(5))[2:-2] > 0
    quiet = np.quantile(energies[~mute], 0.1, axis=0)
    return np.where(touched[:, None], np.maximum(energies, quiet), energies).astype(np.float32)


def may_be_speech(energies: np.ndarray) -> bool:
    """False for steady noise, in which no part of the spectrum rises and falls."""
    energies = energies[~mute_frames(energies)]
    if len(energies) < 8:
        return False
    levels = np.log(energies + energies.max() * 1e-8)
    quarters = np.stack([part.mean(axis=1) for part in np.array_split(levels, 4, axis=1)], axis=1)
    smooth = np.sort(_moving_average(quarters, 5), axis=0)
    return bool((smooth[-1] - smooth[len(smooth) // 10]).max() > _LEAST_SWING)


def passages(blocks: Iterable[np.ndarray], mfcc: Mfcc) -> Iterator[Passage]:
    """At least one, from blocks of samples of any size."""
    held, first = np.zeros(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > WHOLE_SECONDS * mfcc.sample_rate:
            cut = _deepest_pause(held[: int(LONGEST_SECONDS * mfcc.sample_rate)], mfcc)
            yield Passage.of(held[:cut], first, mfcc)
            held, first = held[cut:], first + cut
    yield Passage.of(held, first, mfcc)


def _deepest_pause(samples: np.ndarray, mfcc: Mfcc) -> int:
    frames = samples[: len(samples) // mfcc.shift * mfcc.shift].reshape(-1, mfcc.shift)
    loudness = np.sqrt(frames.std(axis=1, dtype=np.float64))
    first = int(SHORTEST_SECONDS / mfcc.frame_seconds)
    first += int(_moving_average(loudness[first:], _PAUSE_FRAMES).argmin())
    # The pause may be shorter than that window, so a narrower one finds it within.
    first += int(_moving_average(loudness[first : first + _PAUSE_FRAMES], _SHORT_PAUSE_FRAMES).argmin())
    return (first + _SHORT_PAUSE_FRAMES // 2) * mfcc.shift


def _moving_average(values: np.ndarray, width: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(values, width, axis=0).mean(axis=-1)
