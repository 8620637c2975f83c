"""Feature-space maximum likelihood linear regression (fMLLR, also called constrained MLLR; Gales, 1998).

Each speaker gets one affine map x → A x + b, under which their features fit the model best. With each frame
assigned to a Gaussian, the map maximises

    Σ_t log N(A x_t + b; μ_t, σ_t²) + T log |det A|

where the determinant stops it from shrinking all frames onto the means. `affine.py` solves that.

A full matrix has 1,640 numbers, far more than a short clip can determine. So a speaker's statistics are added to a
prior: those of speech drawn from the model itself, which on their own ask for no change.
"""

import numpy as np

from asrkit.adaptation.affine import AffineStatistics
from asrkit.gmm.scorer import MixtureScorer


def identity(dimensions: int) -> np.ndarray:
    return np.eye(dimensions, dimensions + 1, dtype=np.float32)


def apply(transform: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ transform[:, :-1].T + transform[:, -1]


def fmllr_statistics(gmm: MixtureScorer, features: np.ndarray, gaussians: np.ndarray) -> AffineStatistics:
    """Accumulate the statistics of unadapted frames, given the Gaussian that each belongs to."""
    extended = np.hstack([features, np.ones((len(features), 1), np.float32)])
    return AffineStatistics.of(extended, 1 / gmm.variances[gaussians], gmm.means[gaussians])


def neutral_prior(gmm: MixtureScorer) -> AffineStatistics:
    """Return the statistics of speech drawn from the model itself, whose best transform is the identity."""
    dimensions = gmm.dimensions
    means = np.hstack([gmm.means, np.ones((len(gmm.means), 1), np.float32)])
    precisions = gmm.weights[:, None] / gmm.variances
    statistics = AffineStatistics.of(means, precisions, gmm.means)
    statistics.quadratic[:, range(dimensions), range(dimensions)] += precisions.T @ gmm.variances
    return AffineStatistics(float(gmm.state_count), statistics.linear, statistics.quadratic)
