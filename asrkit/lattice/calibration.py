"""From a word's lattice posterior, which is overconfident, to the probability that it is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.errors import require

_SUREST = 0.9995
_PRIOR_STRENGTH = 3.0


def _log_odds(posteriors: np.ndarray) -> np.ndarray:
    clipped = np.clip(posteriors, 1 - _SUREST, _SUREST)
    return np.log(clipped / (1 - clipped))


@dataclass(frozen=True)
class Calibration:
    """A straight line in log odds."""

    slope: float = 0.5
    offset: float = 0.0

    def __post_init__(self) -> None:
        require(np.isfinite(self.slope + self.offset), "a finite calibration")

    def __call__(self, posteriors: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-self.slope * _log_odds(posteriors) - self.offset))

    @classmethod
    def fit(cls, posteriors: np.ndarray, correct: np.ndarray) -> Self:
        """Logistic regression by Newton's method, drawn towards the default so that a few words suffice."""
        inputs = np.stack([_log_odds(posteriors), np.ones(len(posteriors))], axis=1)
        default, line = np.array([cls.slope, cls.offset]), np.zeros(2)
        for _ in range(20):
            predicted = 1 / (1 + np.exp(-inputs @ line))
            gradient = inputs.T @ (correct - predicted) - _PRIOR_STRENGTH * (line - default)
            curvature = inputs.T * (predicted * (1 - predicted)) @ inputs + _PRIOR_STRENGTH * np.eye(2)
            line += np.linalg.solve(curvature, gradient)
        return cls(*line.tolist())
