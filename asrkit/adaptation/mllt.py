"""The maximum likelihood linear transform (MLLT, also called semi-tied covariances; Gales, 1999).

Diagonal covariances assume that features are uncorrelated within each Gaussian. MLLT is the one square matrix A under
which that is most nearly true of all Gaussians at once. It maximises

    Σ_t log N(A (x_t − μ_t); 0, σ_t²) + T log |det A|

which `affine.py` solves.
"""

from dataclasses import replace

import numpy as np

from asrkit.adaptation.affine import AffineStatistics
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import nearest_gaussians


def mllt_statistics(gmm: MixtureScorer, features: np.ndarray, alignment: Posteriors) -> AffineStatistics:
    """Accumulate the statistics of frames that each belong to one state."""
    gaussians = nearest_gaussians(gmm, features, alignment)
    residuals = features[alignment.frames] - gmm.means[gaussians]
    return AffineStatistics.of(residuals, 1 / gmm.variances[gaussians], np.zeros_like(residuals))


def rotate(gmm: MixtureScorer, statistics: AffineStatistics) -> tuple[np.ndarray, MixtureScorer]:
    """Return A, and the GMM for features that are multiplied by it."""
    matrix = statistics.best_transform(np.eye(gmm.dimensions), sweeps=100)
    return matrix, replace(gmm, means=gmm.means @ matrix.T)
