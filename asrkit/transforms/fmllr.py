"""fMLLR: the affine map that makes one speaker's features fit the model best.

A full matrix has 1,640 numbers, far more than a short clip can tell. So a speaker's statistics are topped
up with those of speech drawn from the model itself, which on their own ask for no change.
"""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_statistics import nearest_gaussians
from asrkit.scorers.posteriors import Posteriors
from asrkit.transforms.affine import AffineStatistics


def identity(dimensions: int) -> np.ndarray:
    return np.eye(dimensions, dimensions + 1, dtype=np.float32)


def apply(transform: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ transform[:, :-1].T + transform[:, -1]


def fmllr_statistics(gmm: GmmScorer, features: np.ndarray, gaussians: np.ndarray) -> AffineStatistics:
    """From unadapted frames, and the Gaussian that each belongs to."""
    extended = np.hstack([features, np.ones((len(features), 1), np.float32)])
    return AffineStatistics.of(extended, 1 / gmm.variances[gaussians], gmm.means[gaussians])


@dataclass(frozen=True, eq=False)
class Adaptation:
    """What a speaker-adaptively trained model needs to find a new speaker's transform."""

    unadapted: GmmScorer
    """Scores the first pass, before there is a transform."""
    target: GmmScorer
    """What transformed features should fit."""
    prior: AffineStatistics
    """The statistics that top up a speaker's, scaled to the frames that they count as."""

    def __post_init__(self) -> None:
        dimensions = self.target.dimensions
        require(self.unadapted.state_count == self.target.state_count, "both passes to have the same states")
        require(self.unadapted.dimensions == dimensions, "both passes to have the same dimensions")
        require(self.prior.linear.shape == (dimensions, dimensions + 1), "a prior for the transform")
        require(np.isfinite(self.prior.quadratic).all() and np.isfinite(self.prior.linear).all(), "a finite prior")

    def estimate(
        self, features: np.ndarray, held: Posteriors, so_far: np.ndarray | None = None
    ) -> tuple[np.ndarray, AffineStatistics]:
        """A speaker's transform and statistics, from frames of speech that each belong to one state."""
        return estimate(self.target, self.prior, features, held, so_far, rounds=2 if so_far is None else 1)


def estimate(
    gmm: GmmScorer,
    prior: AffineStatistics,
    features: np.ndarray,
    held: Posteriors,
    initial: np.ndarray | None,
    rounds: int = 2,
) -> tuple[np.ndarray, AffineStatistics]:
    """Alternate between choosing each frame's Gaussian and the transform. Also returns the speaker's statistics."""
    transform = identity(gmm.dimensions) if initial is None else initial
    held = held.by_state()
    frames = features[held.frames]
    held = held._replace(frames=np.arange(len(frames)))
    for _ in range(rounds):
        statistics = fmllr_statistics(gmm, frames, nearest_gaussians(gmm, apply(transform, frames), held))
        transform = (statistics + prior).best_transform(transform)
    return transform, statistics


def neutral_prior(gmm: GmmScorer) -> AffineStatistics:
    """The statistics of speech drawn from the model itself, whose best transform is the identity."""
    dimensions = gmm.dimensions
    means = np.hstack([gmm.means, np.ones((len(gmm.means), 1), np.float32)])
    precisions = gmm.weights[:, None] / gmm.variances
    statistics = AffineStatistics.of(means, precisions, gmm.means)
    statistics.quadratic[:, range(dimensions), range(dimensions)] += precisions.T @ gmm.variances
    return AffineStatistics(float(gmm.state_count), statistics.linear, statistics.quadratic)
