"""Recognising two sounds that acoustic models take for vowels: hum and thuds.

The tests are asked about words that a search has found, and both are strict, since losing a word is worse than
inventing one. Lengths are in the 10 ms frames of VoiceActivity.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit._core.ragged import runs_of
from asrkit.features.voice_activity import VoiceActivity, moving_average, running_maximum

_MARGIN, _LONGEST_GAP = 12, 25
_SHORTEST_HUM, _HUM_CHANGE_DB = 30, 1.1
_LONGEST_ATTACK, _LATEST_CENTROID = 1, 0.31
"""The centre of mass of an exponential decay lies 0.22 of the way through it, and that of a syllable about 0.4."""
_FORMANT_DB, _BASS_DB, _FORMANT_BANDS = 2.5, 6.0, 17


@dataclass(frozen=True, eq=False, repr=False)
class NoiseDetector:
    """The spectrum and the power of each frame of a segment."""

    spectra: np.ndarray
    band_widths: np.ndarray
    power: np.ndarray
    frame_seconds: float

    @classmethod
    def of(cls, activity: VoiceActivity) -> Self:
        # Pre-emphasis is undone, or the noise in the treble would outweigh a low sound.
        filters, factor = activity.analysis.filters, activity.analysis.preemphasis
        emphasis = 1 + factor**2 - 2 * factor * np.cos(np.linspace(0, np.pi, filters.shape[1], dtype=np.float32))
        spectra, power = activity.energies / (filters @ emphasis), 10 ** (activity.powers / 10)
        return cls(spectra, filters.sum(axis=1), power, activity.analysis.frame_seconds)

    def are_noise(self, spans: Sequence[tuple[float, float]]) -> list[bool]:
        """Tell for each word, given by its start and end in seconds, whether it is only hum or a thud.

        Words with no pause between them are judged as one sound, and then each must also be like that sound.
        """
        frames = np.rint(np.reshape(spans, (-1, 2)) / self.frame_seconds).astype(int).clip(0, len(self.power))
        verdicts: list[bool] = []
        pauses = np.flatnonzero(frames[1:, 0] - frames[:-1, 1] > _LONGEST_GAP) + 1
        for words in filter(len, np.split(frames, pauses)):
            whole = slice(max(0, words[0, 0] - _MARGIN), words[-1, 1] + _MARGIN)
            is_thud = not self._has_formant(whole) and _is_percussive(self.power[whole])
            # A hum that swells may be taken for a word only at its start, so it is followed further.
            change = _change_of_shape(self.spectra[whole.start : words[-1, 1] + _LONGEST_GAP] * self.band_widths)
            for first, end in words:
                own = change[first - whole.start : end - whole.start]
                is_hum = bool(len(own) and np.mean(own < _HUM_CHANGE_DB) >= 0.15 and np.nanmedian(own) < _HUM_CHANGE_DB)
                verdicts.append(is_hum or (is_thud and not self._has_formant(slice(first, max(end, first + 1)))))
        return verdicts

    def _has_formant(self, frames: slice) -> bool:
        """Whether the spectrum of the louder frames has a peak anywhere but in the deepest bass."""
        if not len(power := self.power[frames]):
            return True
        decibels = 10 * np.log10(self.spectra[frames][power >= power.max() / 20].mean(axis=0) + 1e-20)
        above_peak = decibels[decibels.argmax() : _FORMANT_BANDS]
        rise = (above_peak - np.minimum.accumulate(above_peak)).max(initial=0)
        return bool(rise >= _FORMANT_DB or decibels.max() - decibels[0] >= _BASS_DB)


def _change_of_shape(spectra: np.ndarray) -> np.ndarray:
    """Return how far each frame's spectral shape is from the usual one, in decibels, if the sound is a hum.

    A hum is long, and has one shape however it swells and fades. Other sounds, and faint frames, get NaN.
    """
    change = np.full(len(spectra), np.nan)
    if len(spectra) >= _SHORTEST_HUM:
        spectra = moving_average(np.pad(spectra, ((2, 2), (0, 0)), "edge"), 5)
        # The edges of any sound have every frequency, so they are left out with the faint frames.
        inner = ~running_maximum(spectra.sum(axis=1) <= spectra.sum(axis=1).max() / 100, 4)
        if inner.sum() >= _SHORTEST_HUM:
            shapes = 10 * np.log10(np.maximum(spectra[inner] / spectra[inner].max(axis=1, keepdims=True), 1e-3))
            usual = np.median(shapes, axis=0)
            found = np.sqrt(np.square(shapes - usual).sum(axis=1) / (np.maximum(shapes, usual) > -29.9).sum(axis=1))
            change[inner] = found if np.quantile(found, 0.75) < _HUM_CHANGE_DB else np.nan
    return change


def _is_percussive(power: np.ndarray) -> bool:
    """Whether every loud sound starts at once, and then only dies away."""
    envelope, centroids, weights = running_maximum(power, 1), [], []
    for first, end in runs_of(envelope > max(envelope.max() / 300, 3 * np.quantile(envelope, 0.05))):
        sound, peak = power[first:end], power[first:end].max()
        if peak < power.max() / 10:
            continue
        audible = np.flatnonzero(sound > peak / 100)
        sound = sound[audible[0] : audible[-1] + 1]
        if np.argmax(sound > peak / 2.5) - np.argmax(sound > peak / 30) > _LONGEST_ATTACK:
            return False
        centroids.append(np.average(np.arange(len(sound)) + 0.5, weights=sound) / len(sound))
        weights.append(sound.sum())
    return bool(centroids) and bool(np.average(centroids, weights=weights) < _LATEST_CENTROID)
