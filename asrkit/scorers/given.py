"""The scorer for log-likelihoods that have been computed already."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class GivenScores:
    """Its features are the scores themselves."""

    state_count: int
    context = 0

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return features.copy()
