"""Normalised cross-entropy: the share of the doubt about which words are right that confidences remove.

NCE = 1 - H(confidences) / H(the rate of right words), where H(p) = -mean(log(p if right else 1 - p))
"""

import numpy as np
from numpy.typing import ArrayLike

from asrkit.errors import require

_CERTAINTY = 1e-7
"""How near to 0 or 1 a confidence counts, so that one sure mistake costs a finite amount."""


def normalised_cross_entropy(confidences: ArrayLike, correct: ArrayLike) -> float:
    """1 at best, 0 for a constant at the rate of right words. NaN if all words are right, or all wrong."""
    chances, right = np.asarray(confidences, float), np.asarray(correct, bool)
    require(chances.shape == right.shape, "a confidence for each word")
    if right.all() or not right.any():
        return float("nan")

    def entropy(chance: np.ndarray) -> float:
        return -np.log(np.where(right, chance, 1 - chance).clip(_CERTAINTY, 1)).mean()

    return float(1 - entropy(chances) / entropy(right.mean()))
