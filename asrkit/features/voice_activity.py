"""Voice activity detection (VAD): how loud each 10 ms of audio is, whether it is voiced, and whether any is speech.

It works on the audio itself, so it serves every front end. It errs towards speech, and leaves finer decisions to
the acoustic model.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from asrkit._core.jit import kernel
from asrkit.features.mfcc import Mfcc

_LEAST_SWING = np.log(10) * 0.5  # 5 dB
_PITCH_RATE, _LOWEST_PITCH, _HIGHEST_PITCH = 4000, 60, 500
_LEAST_PERIODICITY = 0.55
_PITCH_MARGIN = 5
"""The pitch of a frame depends on so many frames to either side."""
_ABOVE_FLOOR_DB = 6.0

analysis_at = cache(Mfcc.default)
"""The mel filterbank that voice activity is measured with, at a sample rate."""


@dataclass(frozen=True, eq=False)
class VoiceActivity:
    samples: np.ndarray
    analysis: Mfcc
    energies: np.ndarray
    """(frames, bands): the power in each mel band, with digital silence replaced by the recording's own quiet."""
    mute: np.ndarray
    """Whether each frame is digital silence, which no model has heard."""

    @classmethod
    def of(cls, samples: np.ndarray, sample_rate: int) -> Self:
        analysis = analysis_at(sample_rate)
        energies = analysis.energies(samples)
        mute = energies.max(axis=1) <= energies.max(initial=0) * 1e-10
        if mute.any() and not mute.all():  # the edges of digital silence would sound like consonants
            touched = np.convolve(mute, np.ones(5))[2:-2] > 0
            energies[touched] = np.maximum(energies[touched], np.quantile(energies[~mute], 0.1, axis=0))
        return cls(samples, analysis, energies, mute)

    @cached_property
    def log_energies(self) -> np.ndarray:
        return self.analysis.log_energies(self.energies)

    @cached_property
    def levels(self) -> np.ndarray:
        """The mean of each frame's bands, in decibels."""
        return self.log_energies.mean(axis=1) * np.float32(10 / np.log(10))

    @cached_property
    def powers(self) -> np.ndarray:
        """The power of the waveform in each frame, in decibels. Unlike `levels`, it is highest in vowels."""
        frames = np.resize(self.samples, (len(self.energies), self.analysis.shift))
        frames = frames - frames.mean(axis=1, keepdims=True)
        return 10 * np.log10(np.einsum("tn,tn->t", frames, frames) / self.analysis.shift + np.float32(1e-20))

    @cached_property
    def _audible(self) -> np.ndarray:
        return self.powers > quantile(self.powers, 0.1) + _ABOVE_FLOOR_DB

    def voiced(self, frames: slice) -> np.ndarray:
        """Return whether each of these frames stands out from the background and repeats at the pitch of a voice."""
        shift, factor = self.analysis.shift, max(1, self.analysis.sample_rate // _PITCH_RATE)
        rate, voiced = self.analysis.sample_rate / factor, self._audible[frames].copy()
        first, end, _ = frames.indices(len(self.powers))
        margin = min(first, _PITCH_MARGIN)
        samples = np.ascontiguousarray(
            self.samples[(first - margin) * shift : (end + _PITCH_MARGIN) * shift], np.float32
        )
        centres = ((margin + np.flatnonzero(voiced) + 0.5) * shift / factor).astype(np.int64)
        found = _periodicity(samples, factor, centres, int(rate / _HIGHEST_PITCH), int(rate / _LOWEST_PITCH))
        voiced[voiced] = found > _LEAST_PERIODICITY
        return voiced

    def may_be_speech(self) -> bool:
        """Return False for silence and for steady noise, in which no part of the spectrum rises and falls."""
        energies = self.energies[~self.mute]
        if len(energies) < 8:
            return False
        levels = np.log(energies + energies.max() * 1e-8)
        quarters = levels @ _quarter_means(levels.shape[1])
        smooth = np.sort(moving_average(quarters, 5), axis=0)
        return bool((smooth[-1] - smooth[len(smooth) // 10]).max() > _LEAST_SWING)


@cache
def _quarter_means(bands: int) -> np.ndarray:
    """Return the matrix that averages each quarter of the bands."""
    return np.stack([part.mean(axis=1) for part in np.array_split(np.eye(bands, dtype=np.float32), 4, axis=1)], axis=1)


def quantile(values: np.ndarray, share: float) -> float:
    """Return the value that this share of the values lie below. It lacks the overhead of `np.quantile`."""
    rank = round(share * (len(values) - 1))
    return np.partition(values, rank)[rank]


def running_maximum(values: np.ndarray, reach: int) -> np.ndarray:
    """Return the largest value within `reach` places of each."""
    padded = np.concatenate([np.repeat(values[:1], reach), values, np.repeat(values[-1:], reach)])
    width = 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        padded, width = np.maximum(padded[:-step], padded[step:]), width + step
    return padded


def moving_average(values: np.ndarray, width: int) -> np.ndarray:
    """Return the mean of each run of `width` values along the first axis."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:], dtype=np.float64)
    return (sums[width:] - sums[:-width]) / width


@kernel
def _periodicity(samples: np.ndarray, factor: int, centres: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """The highest normalised autocorrelation around each centre, among periods from `shortest` to `longest`."""
    # Two sums over `factor` samples filter out the treble before the rate is lowered. A leaky difference then removes
    # DC and rumble, which also correlate.
    low = np.zeros(len(samples) // factor + 4 * longest, np.float32)
    before = filtered = np.float32(0)
    for n in range(len(samples) // factor - 1):
        total = np.float32(0)
        for k in range(2 * factor - 1):
            total += min(k + 1, 2 * factor - 1 - k) * samples[n * factor + k]
        filtered = np.float32(0.75) * filtered + (total - before if n else np.float32(0))
        low[n + 3 * longest // 2], before = filtered if abs(filtered) > 1e-12 else 0, total
    found, width = np.zeros(len(centres), np.float32), 2 * longest
    for t in range(len(centres)):
        here, power = low[centres[t] : centres[t] + width], np.float32(1e-30)
        for n in range(len(here)):
            power += here[n] * here[n]
        later_power = np.float64(power)
        for lag in range(1, longest):
            later, product = low[centres[t] + lag : centres[t] + lag + width], np.float32(0)
            later_power += np.float64(later[width - 1]) ** 2 - np.float64(low[centres[t] + lag - 1]) ** 2
            for n in range(len(later) if lag >= shortest else 0):
                product += here[n] * later[n]
            found[t] = max(found[t], 2 * product / (power + max(later_power, 0.0)))
    return found
