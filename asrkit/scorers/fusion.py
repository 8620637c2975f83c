"""Scaling a scorer's log-likelihoods, and combining them with a GMM's (score fusion)."""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.gmm.scorer import MixtureScorer
from asrkit.scorers.protocol import StateScorer


@dataclass(frozen=True, eq=False)
class ScaledScorer:
    """Multiplies a classifier's scores, so that beams, weights and thresholds mean what they do for a GMM."""

    scorer: StateScorer
    scale: float

    def __post_init__(self) -> None:
        require(0 < self.scale < np.inf, "The scale of the scores must be above zero.")

    def __str__(self) -> str:
        return f"{self.scorer}, scaled by {self.scale:.2g}"

    @property
    def state_count(self) -> int:
        return self.scorer.state_count

    @property
    def context(self) -> int:
        return self.scorer.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return np.multiply(self.scorer.log_likelihoods(features), self.scale, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class FusedScorer:
    """(1 − weight) · the GMM's log-likelihoods + weight · the other's."""

    gmm: MixtureScorer
    other: StateScorer
    weight: float

    def __post_init__(self) -> None:
        require(self.gmm.state_count == self.other.state_count, "Fused scorers must have the same states.")
        require(0 <= self.weight <= 1, "The fusion weight must be from 0 to 1.")

    def __str__(self) -> str:
        return f"{1 - self.weight:.2f} × {len(self.gmm.weights):,} Gaussians + {self.weight:.2f} × {self.other}"

    @property
    def state_count(self) -> int:
        return self.gmm.state_count

    @property
    def context(self) -> int:
        return self.other.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        scores = self.gmm.log_likelihoods(features)
        scores *= 1 - self.weight
        scores += self.weight * self.other.log_likelihoods(features)
        return scores
