"""Confidence calibration by Platt scaling: from a word's lattice posterior to the probability that it is right.

Lattice posteriors are overconfident, because a lattice holds only some of the alternatives and an HMM treats
frames as independent. A logistic regression on the log odds of the posterior p corrects that:

    confidence = 1 / (1 + exp(−slope × log(p / (1 − p)) − offset))

Source: J. Platt, "Probabilistic outputs for support vector machines", Advances in Large Margin Classifiers, 1999.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.errors import require
from asrkit.transcript import Word

_MAX_POSTERIOR = 0.9995
_PRIOR_STRENGTH = 3.0


def _log_odds(posteriors: np.ndarray) -> np.ndarray:
    clipped = np.clip(posteriors, 1 - _MAX_POSTERIOR, _MAX_POSTERIOR)
    return np.log(clipped / (1 - clipped))


@dataclass(frozen=True)
class Calibration:
    """The slope and offset that turn posteriors into confidences. Call it with an array of posteriors."""

    slope: float = 0.5
    offset: float = 0.0

    def __post_init__(self) -> None:
        require(np.isfinite(self.slope + self.offset), "The calibration's slope and offset must be finite.")

    def __call__(self, posteriors: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-self.slope * _log_odds(posteriors) - self.offset))

    def of_words(self, words: Sequence[Word]) -> list[Word]:
        """Calibrate the posteriors that a lattice gives its words as confidences."""
        confidences = self(np.array([word.confidence for word in words], float)).tolist()
        return [replace(word, confidence=each) for word, each in zip(words, confidences, strict=True)]

    @classmethod
    def fit(cls, posteriors: np.ndarray, correct: np.ndarray) -> Self:
        """Fit the calibration by Newton's method, with a prior at the default so that a few words are enough.

        Parameters
        ----------
        posteriors : array of shape (words,)
            The lattice posteriors of recognised words.
        correct : boolean array of shape (words,)
            Whether each word was right.

        Returns
        -------
        Calibration
        """
        inputs = np.stack([_log_odds(posteriors), np.ones(len(posteriors))], axis=1)
        default, parameters = np.array([cls.slope, cls.offset]), np.zeros(2)
        for _ in range(20):
            predicted = 1 / (1 + np.exp(-inputs @ parameters))
            gradient = inputs.T @ (correct - predicted) - _PRIOR_STRENGTH * (parameters - default)
            hessian = inputs.T * (predicted * (1 - predicted)) @ inputs + _PRIOR_STRENGTH * np.eye(2)
            parameters += np.linalg.solve(hessian, gradient)
        return cls(*parameters.tolist())
