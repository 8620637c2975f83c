"""MLLT: the one matrix under which diagonal covariances fit all Gaussians best."""

from dataclasses import replace

import numpy as np

from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_statistics import nearest_gaussians
from asrkit.scorers.posteriors import Posteriors
from asrkit.transforms.affine import AffineStatistics


def mllt_statistics(gmm: GmmScorer, features: np.ndarray, held: Posteriors) -> AffineStatistics:
    """From frames that each belong to one state."""
    gaussians = nearest_gaussians(gmm, features, held)
    residuals = features[held.frames] - gmm.means[gaussians]
    return AffineStatistics.of(residuals, 1 / gmm.variances[gaussians], np.zeros_like(residuals))


def rotate(gmm: GmmScorer, statistics: AffineStatistics) -> tuple[np.ndarray, GmmScorer]:
    """The matrix, and the model for features that are multiplied by it."""
    matrix = statistics.best_transform(np.eye(gmm.dimensions), sweeps=100)
    return matrix, replace(gmm, means=gmm.means @ matrix.T)
