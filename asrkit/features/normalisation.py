"""Cepstral mean normalisation (CMN; Atal, 1974).

A microphone or a room multiplies the spectrum by a fixed curve, which adds a constant to every frame of log
features. Subtracting the speaker's mean removes that constant.

Only frames of speech are counted, so the mean does not depend on how much silence surrounds them. The mean of a
short clip says more about its words than about its microphone, so it is drawn towards the training mean μ₀:

    μ = (Σ_t x_t + τ μ₀) / (T + τ)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from asrkit._core.parallel import Additive
from asrkit.errors import require
from asrkit.features.frames import Frames
from asrkit.features.precomputed import Precomputed
from asrkit.features.protocol import FrontEnd

SPEECH_RANGE_DB = 29.9
"""Frames that are further than this below an utterance's loudest do not count."""
PRIOR_SECONDS = 1.0
"""τ above."""
SAME_LEVEL_DB = 10.0
"""An utterance that is this much louder or quieter than its speaker's others does not share their mean."""


@dataclass(frozen=True)
class MeanStatistics(Additive):
    """Sums over the frames of speech: their seconds, their features and their levels, each weighted by its length."""

    seconds: float
    features: np.ndarray
    levels: float

    @classmethod
    def of(cls, frames: Frames) -> Self:
        loud, step = frames.levels >= frames.levels.max(initial=-np.inf) - SPEECH_RANGE_DB, frames.frame_seconds
        features, levels = (each[loud].sum(axis=0, dtype=np.float64) for each in (frames.features, frames.levels))
        return cls(step * loud.sum(), step * features, step * levels)

    @property
    def level(self) -> float:
        """The mean level in decibels."""
        return self.levels / max(self.seconds, 1e-9)

    def at_most(self, seconds: float) -> "MeanStatistics":
        """Return the same mean, counting for no more than this much speech."""
        share = min(1.0, seconds / max(self.seconds, 1e-9))
        return MeanStatistics(self.seconds * share, self.features * share, self.levels * share)

    def pooled_with(self, others: "MeanStatistics | None") -> "MeanStatistics":
        """Add the statistics of earlier speech, unless that was at another level."""
        return self + others if others and abs(self.level - others.level) <= SAME_LEVEL_DB else self


@dataclass(frozen=True, eq=False, repr=False)
class Normaliser:
    """Finds the mean to subtract from each utterance, in training, in files and in streams alike."""

    typical_mean: np.ndarray
    """μ₀ above: the mean of the training speech."""
    gain_dimensions: tuple[int, ...]
    """The features that change with the gain, such as C0. They get no prior, so that the gain never matters."""

    def __post_init__(self) -> None:
        require(self.typical_mean.ndim == 1 and np.isfinite(self.typical_mean).all(), "The mean must be finite.")
        known = all(0 <= each < len(self.typical_mean) for each in self.gain_dimensions)
        require(known, "The gain dimensions must be among the features.")

    @classmethod
    def fit(cls, front_end: FrontEnd, statistics: Sequence[MeanStatistics]) -> Self:
        """Take the mean of the training speech, and find the gain dimensions by playing noise at two levels."""
        total, noise = reduce(add, statistics), np.random.default_rng(0).standard_normal(front_end.sample_rate)
        mean = (total.features / total.seconds).astype(np.float32)
        if isinstance(front_end, Precomputed):  # It cannot be played anything.
            return cls(mean, ())
        loud, quiet = (np.asarray(front_end((gain * noise).astype(np.float32))) for gain in (0.1, 0.01))
        changing = np.abs((loud - quiet).mean(axis=0)) > 0.05 * loud.std(axis=0)
        return cls(mean, tuple(np.flatnonzero(changing).tolist()))

    def mean(self, statistics: MeanStatistics) -> np.ndarray:
        """Return μ above."""
        prior = np.full(len(self.typical_mean), PRIOR_SECONDS)
        prior[list(self.gain_dimensions)] = 1e-9
        return ((statistics.features + prior * self.typical_mean) / (statistics.seconds + prior)).astype(np.float32)

    def means(self, utterances: Sequence[MeanStatistics]) -> list[np.ndarray]:
        """Return the mean for each utterance of one speaker. Those at the speaker's usual level share one."""
        levels = sorted(each.level for each in utterances if each.seconds) or [0.0]
        usual = [abs(each.level - levels[len(levels) // 2]) <= SAME_LEVEL_DB for each in utterances]
        sharing = [each for each, is_usual in zip(utterances, usual, strict=True) if is_usual]
        shared = reduce(add, sharing or utterances)
        return [self.mean(shared if is_usual else each) for each, is_usual in zip(utterances, usual, strict=True)]
