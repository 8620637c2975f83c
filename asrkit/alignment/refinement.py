"""Moving the HMM's boundaries to where the sound changes, and saying how far off each may still be.

The acoustic model sees about 50 ms to either side of a frame. In training, the first and last states of a word
therefore claim the silence in which the word can already, or still, be seen. So the HMM starts a word about 30 ms early
after a pause, and ends it as much late. Short-time spectra have no such context, and each kind of boundary has its cue:

    between phones    the spectrum changes
    after a pause     the level rises
    before a pause    the level falls far below the last phone's peak, or into the background

For the first two, the HMM gives a Gaussian prior with mean m, and the cue c(t) in decibels serves as a log-likelihood:

    p(t) ∝ exp(β c(t) − (t − m)² / 2σ²)

The boundary is the mean of p, so it is not tied to any grid. Times here are in seconds from the start of a chunk.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from asrkit.alignment.forced import Alignment
from asrkit.lexicon.ipa import Consonant, as_ipa, sounds_of

_DECIBELS = 10 / np.log(10)
_REACH, _SHORTEST_PHONE = 0.05, 0.01
_CHANGE_WINDOW, _CHANGE_WEIGHT, _CHANGE_PRIOR = 0.015, 0.3, 0.012
_ONSET_WINDOW, _ONSET_WEIGHT, _ONSET_PRIOR = 0.01, 0.6, 0.015
_OVERHANG = 0.022
"""How far the HMM usually reaches into a pause."""
_RISE = 0.004
"""A sound begins this long before its level rises most steeply."""
_CLOSURE = 0.02
"""A voiceless stop begins before its burst, but after a pause its closure cannot be heard."""
_BELOW_PEAK_DB, _ABOVE_BACKGROUND_DB, _LONGEST_TAIL = 28.0, 8.0, 0.15
_LEAST_ERROR = 0.005
_LOW_BANDS = 5
"""These reach to about 1 kHz, and show voicing. A breath or an echo lingers in the others."""


class Boundaries(NamedTuple):
    """For each phone, its start and end in seconds, and the error to expect in each."""

    starts: np.ndarray
    ends: np.ndarray
    start_errors: np.ndarray
    end_errors: np.ndarray


class _Kind(NamedTuple):
    sonorant: bool
    stop: bool
    voiced: bool


class _Spectra:
    """Short-time spectra in decibels, as running sums, which give the mean of any span at once."""

    def __init__(self, log_energies: np.ndarray, step: float):
        self.step = step
        self.sums = _DECIBELS * np.cumsum(np.pad(log_energies, ((1, 0), (0, 0))), axis=0, dtype=np.float64)

    def mean(self, times: np.ndarray, length: float) -> np.ndarray:
        """Return the mean spectrum of the `length` seconds from each time on."""
        first = np.rint(times / self.step).astype(int)
        end = np.minimum(np.maximum(first + round(length / self.step), 1), len(self.sums) - 1)
        first = np.minimum(np.maximum(first, 0), end - 1)
        return (self.sums.take(end, axis=0) - self.sums.take(first, axis=0)) / (end - first)[..., None]

    def around(self, times: np.ndarray) -> np.ndarray:
        """Return the times of the frames near each time, with the shape (times, candidates)."""
        reach = round(_REACH / self.step)
        return (np.rint(times / self.step)[:, None] + np.arange(-reach, reach + 1)) * self.step


def refine(alignment: Alignment, names: Sequence[str], frame_seconds: float, log_energies: np.ndarray) -> Boundaries:
    """Refine the boundaries of a chunk, given the model's phones and spectra of the shape (frames, spectra, bands)."""
    phones = alignment.phones
    starts, ends = frame_seconds * phones["start_mean"], frame_seconds * phones["end_mean"]
    if not len(phones):
        return Boundaries(starts, ends, starts, ends)
    spectra = _Spectra(log_energies.reshape(-1, log_energies.shape[2]), frame_seconds / log_energies.shape[1])
    sonorant, stop, voiced = np.array([_kind(names[phone]) for phone in phones["phone"]]).T
    is_pause = np.pad(~alignment.gaps & (alignment.states < 0), 1)  # Beyond the chunk, nothing is known.
    inner = np.flatnonzero(phones["start"][1:] == phones["end"][:-1])
    first, last = np.flatnonzero(is_pause[phones["start"]]), np.flatnonzero(is_pause[phones["end"] + 1])
    new_starts, new_ends = starts.copy(), ends.copy()
    start_spreads, end_spreads = np.full((2, len(phones)), _CHANGE_PRIOR)

    times, middles = spectra.around(ends[inner]), (starts + ends) / 2
    change = spectra.mean(times, _CHANGE_WINDOW) - spectra.mean(times - _CHANGE_WINDOW, _CHANGE_WINDOW)
    cue = np.sqrt((change**2).mean(axis=2))
    released = stop[inner] & sonorant[inner + 1]  # The largest change is then the burst, but the voice starts later.
    cue[released] = change[released, :, :_LOW_BANDS].mean(axis=2).clip(0) / 2
    allowed = middles[inner] + _SHORTEST_PHONE / 2, middles[inner + 1] - _SHORTEST_PHONE / 2
    new_ends[inner], end_spreads[inner] = _posterior(times, _CHANGE_WEIGHT * cue, ends[inner], _CHANGE_PRIOR, *allowed)
    new_starts[inner + 1], start_spreads[inner + 1] = new_ends[inner], end_spreads[inner]

    expected = starts[first] + _OVERHANG
    times = spectra.around(expected)
    rise = spectra.mean(times, _ONSET_WINDOW) - spectra.mean(times - 2 * _ONSET_WINDOW, 2 * _ONSET_WINDOW)
    cue = _ONSET_WEIGHT * np.sqrt((np.maximum(rise, 0) ** 2).mean(axis=2))
    allowed = starts[first] - frame_seconds, new_ends[first] - _SHORTEST_PHONE
    new_starts[first], start_spreads[first] = _posterior(times, cue, expected, _ONSET_PRIOR, *allowed)
    new_starts[first] -= np.where((stop & ~voiced)[first], _CLOSURE, _RISE)

    for number in last:
        fading = _end_of_sound(spectra, new_starts[number], ends[number], _LOW_BANDS if sonorant[number] else None)
        expected = ends[number] - _OVERHANG
        end = fading if sonorant[number] else (fading + expected) / 2
        new_ends[number] = max(end, new_starts[number] + _SHORTEST_PHONE)

    limit = frame_seconds * len(alignment.states)
    times = np.maximum.accumulate(np.column_stack([new_starts, new_ends]).ravel().clip(0, limit))
    start_errors = _expected_error(start_spreads, frame_seconds * phones["start_spread"])
    return Boundaries(
        times[::2], times[1::2], start_errors, _expected_error(end_spreads, frame_seconds * phones["end_spread"])
    )


def _expected_error(cue_spread: np.ndarray, hmm_spread: np.ndarray) -> np.ndarray:
    """A boundary is far off mostly where the sound shows no sharp cue, and the HMM is unsure too."""
    return _LEAST_ERROR + hmm_spread * cue_spread / _CHANGE_PRIOR


def _posterior(
    times: np.ndarray, cue: np.ndarray, mean: np.ndarray, deviation: float, earliest: np.ndarray, latest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the standard deviation of p(t) above, for each row of candidate times."""
    is_outside = (times < earliest[:, None]) | (times > latest[:, None])
    logs = cue - 0.5 * ((times - mean[:, None]) / deviation) ** 2 - 1e3 * is_outside
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    found = (weights * times).sum(axis=1)
    return found, np.sqrt((weights * (times - found[:, None]) ** 2).sum(axis=1))


def _end_of_sound(spectra: _Spectra, start: float, end: float, bands: int | None) -> float:
    """Return the last time at which a phone before a pause is still loud enough to be part of its word."""

    def level(times: np.ndarray, length: float) -> np.ndarray:
        return _DECIBELS * np.log(np.exp(spectra.mean(times, length)[:, :bands] / _DECIBELS).sum(axis=1))

    times = np.arange(start, max(end, start) + spectra.step / 2, spectra.step)
    levels, background = level(times - 0.01, 0.02), level(np.array([end]), 0.06)[0]
    threshold = max(levels.max() - _BELOW_PEAK_DB, min(background + _ABOVE_BACKGROUND_DB, levels.max() - 3))
    return max(times[levels >= threshold][-1], end - _LONGEST_TAIL)


@cache
def _kind(phone: str) -> _Kind:
    """Classify a phone in IPA or ARPAbet. Any other is treated as a fricative, for which least is assumed."""
    if not (sounds := sounds_of(as_ipa(phone)[0])):
        return _Kind(False, False, False)
    if not isinstance(sound := sounds[0], Consonant):
        return _Kind(True, False, True)
    return _Kind(sound.manner not in ("plosive", "fricative", "sibilant"), sound.manner == "plosive", sound.voiced)
