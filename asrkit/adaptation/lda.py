"""Linear discriminant analysis (LDA; Fisher, 1936) of spliced frames, with the HMM states as classes.

It finds the directions v in which states lie furthest apart, compared with how widely each is spread: those that
maximise (vᵀ B v) / (vᵀ W v), where B is the covariance between the states' means and W that within states. Whitening W
turns them into the leading eigenvectors of B.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit._core.parallel import Additive
from asrkit.gmm.posteriors import Posteriors


@dataclass(frozen=True)
class LdaStatistics(Additive):
    """The count and the sum of each state's frames, and Σxxᵀ over all frames."""

    counts: np.ndarray
    sums: np.ndarray
    scatter: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, posteriors: Posteriors, state_count: int) -> Self:
        presence = np.bincount(posteriors.frames, posteriors.weights, len(features))
        weighted = features * np.sqrt(presence, dtype=np.float32)[:, None]
        scatter = (weighted.T @ weighted).astype(np.float64)
        return cls(posteriors.counts(state_count), posteriors.sums(features, state_count), scatter)

    def projection(self, dimensions: int) -> np.ndarray:
        """Return a matrix of shape (dimensions, inputs), scaled so that each state has about unit variance."""
        total = self.counts.sum()
        mean = self.sums.sum(axis=0) / total
        of_means = self.sums.T @ (self.sums / np.maximum(self.counts, 1e-10)[:, None]) / total
        spreads, axes = np.linalg.eigh(self.scatter / total - of_means)
        whiten = axes / np.sqrt(np.maximum(spreads, 1e-6 * max(spreads.max(), 1e-6)))
        _, directions = np.linalg.eigh(whiten.T @ (of_means - np.outer(mean, mean)) @ whiten)
        return (whiten @ directions[:, ::-1][:, :dimensions]).T.astype(np.float32)
