"""Cutting a recording of any length, at its pauses, into segments that are short enough to search whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isinf
from typing import NamedTuple, Self

import numpy as np

from asrkit.features import Frames, FrontEnd
from asrkit.features.gain_control import levelled
from asrkit.features.non_speech import NoiseDetector
from asrkit.features.short_time import short_time_spectra
from asrkit.features.voice_activity import moving_average

WHOLE_SECONDS, WHOLE_SECONDS_WITH_ATTENTION = 40.0, 29.0
"""A recording up to this long is one segment. Encoders with attention were trained on at most 30 s."""
SHORTEST_SECONDS, LONGEST_SECONDS = 8.0, 24.0
_STEP_SECONDS, _PAUSE_STEPS, _SHORT_PAUSE_STEPS = 0.01, 60, 16


class Excerpt(NamedTuple):
    """The samples of one segment, and the number of the first in its recording."""

    first: int
    samples: np.ndarray


@dataclass(frozen=True)
class Segment:
    """The frames of a part of a recording, and its span in seconds. It has no frames if it holds no speech."""

    start: float
    end: float
    frames: Frames
    noises: NoiseDetector
    spectra: np.ndarray | None = None
    """The short-time spectra from `start` on, if they were asked for."""

    @classmethod
    def of(cls, audio: Excerpt, front_end: FrontEnd, with_spectra: bool = False) -> Self:
        """Run the front end on the audio, without the digital silence at its ends."""
        (first, samples), rate = audio, front_end.sample_rate
        changes = np.flatnonzero(samples[1:] != samples[:-1])
        begin, end = (changes[0] + 1, changes[-1] + 1) if len(changes) else (len(samples), len(samples))
        activity = levelled(samples[begin:end], rate)
        frames = Frames.of_activity(activity, front_end) if activity.may_be_speech() else Frames.none(front_end)
        span = float(first + max(begin - 1, 0)) / rate, (first + len(samples)) / rate
        spectra = short_time_spectra(samples[begin:end], rate) if with_spectra else None
        return cls(*span, frames, NoiseDetector.of(activity), spectra)


def cut_at_pauses(blocks: Iterable[np.ndarray], front_end: FrontEnd) -> Iterator[Excerpt]:
    """Regroup blocks of samples of any size into one segment or more."""
    waiting, first, rate = np.zeros(0, np.float32), 0, front_end.sample_rate
    whole = WHOLE_SECONDS_WITH_ATTENTION if isinf(front_end.context_seconds) else WHOLE_SECONDS
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > whole * rate:
            cut = _deepest_pause(waiting[: int(LONGEST_SECONDS * rate)], int(_STEP_SECONDS * rate))
            yield Excerpt(first, waiting[:cut])
            waiting, first = waiting[cut:], first + cut
    yield Excerpt(first, waiting)


def _deepest_pause(samples: np.ndarray, step: int) -> int:
    """Return the sample in the middle of the quietest stretch that leaves a long enough segment before it."""
    loudness = np.sqrt(samples[: len(samples) // step * step].reshape(-1, step).std(axis=1, dtype=np.float64))
    first = round(SHORTEST_SECONDS / _STEP_SECONDS)
    first += int(moving_average(loudness[first:], _PAUSE_STEPS).argmin())
    # The pause may be shorter than that window, so a narrower one finds it within.
    first += int(moving_average(loudness[first : first + _PAUSE_STEPS], _SHORT_PAUSE_STEPS).argmin())
    return (first + _SHORT_PAUSE_STEPS // 2) * step
