"""Maximum a posteriori (MAP) adaptation of a GMM's means (Gauvain and Lee, 1994).

Each mean moves towards the new frames, as if its old value had been learned from τ frames:

    μ' = (τ μ + Σγx) / (τ + Σγ) = μ + Σγ(x − μ) / (τ + Σγ)

With minutes of speech each Gaussian can move on its own. With seconds, all the Gaussians of a phone share one
shift, which takes up what is left of an accent after fMLLR, since that treats all sounds alike.
"""

import numpy as np

from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import GmmStatistics, nearest_gaussians

GAUSSIAN_PRIOR_FRAMES, PHONE_PRIOR_FRAMES = 10.0, 35.0
"""τ above."""


def gaussian_shifts(gmm: MixtureScorer, statistics: GmmStatistics) -> np.ndarray:
    """Return μ' − μ for each Gaussian."""
    counts = statistics.counts[:, None]
    return ((statistics.sums - counts * gmm.means) / (counts + GAUSSIAN_PRIOR_FRAMES)).astype(np.float32)


def phone_shifts(
    gmm: MixtureScorer, phone_of_state: np.ndarray, features: np.ndarray, alignment: Posteriors
) -> np.ndarray:
    """Return, for each state, the μ' − μ that all the Gaussians of its phone share."""
    alignment = alignment.by_state()
    residuals = features[alignment.frames] - gmm.means[nearest_gaussians(gmm, features, alignment)]
    phones = phone_of_state[alignment.states]
    shifts = np.zeros((phone_of_state.max() + 1, gmm.dimensions), np.float32)
    np.add.at(shifts, phones, residuals)
    shifts /= np.bincount(phones, minlength=len(shifts))[:, None] + PHONE_PRIOR_FRAMES
    return shifts[phone_of_state]
