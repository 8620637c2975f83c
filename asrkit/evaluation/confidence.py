"""Normalised cross-entropy (NCE), NIST's measure of the quality of confidence scores.

It is the share of the uncertainty about which words are right that the confidences remove:

    NCE = 1 - H(confidences) / H(the rate of right words), where H(p) = -mean(log(p if right else 1 - p))

See Siu and Gish, "Evaluation of word confidence for speech recognition systems", 1999.
"""

import numpy as np
from numpy.typing import ArrayLike

from asrkit.errors import require

_LEAST_PROBABILITY = 1e-7
"""Probabilities are raised to this, so that one confident mistake costs a finite amount."""


def normalised_cross_entropy(confidences: ArrayLike, correct: ArrayLike) -> float:
    """Measure how well confidences tell right words from wrong ones.

    Parameters
    ----------
    confidences : array_like of shape (words,)
        The estimated probability that each word is right.
    correct : array_like of bool, of shape (words,)
        Whether each word is right, as from `correct_words`.

    Returns
    -------
    float
        1 for perfect confidences, 0 for those no better than the overall rate of right words, and less for worse
        ones. It is NaN if all words are right or all are wrong.

    Examples
    --------
    >>> round(normalised_cross_entropy([0.9, 0.1], [True, False]), 2)
    0.85
    """
    chances, right = np.asarray(confidences, float), np.asarray(correct, bool)
    require(chances.shape == right.shape, "There must be one confidence for each word.")
    if right.all() or not right.any():
        return float("nan")

    def entropy(chance: np.ndarray) -> float:
        return -np.log(np.where(right, chance, 1 - chance).clip(_LEAST_PROBABILITY, 1)).mean()

    return float(1 - entropy(chances) / entropy(right.mean()))
