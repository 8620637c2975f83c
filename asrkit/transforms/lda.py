"""Linear discriminant analysis: the directions in which states differ most, for their spread within."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit._core.parallel import Additive
from asrkit.scorers.posteriors import Posteriors


@dataclass(frozen=True)
class LdaStatistics(Additive):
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
        """(dimensions, inputs), scaled so that states have unit variance within."""
        total = self.counts.sum()
        mean = self.sums.sum(axis=0) / total
        of_means = self.sums.T @ (self.sums / np.maximum(self.counts, 1e-10)[:, None]) / total
        spreads, axes = np.linalg.eigh(self.scatter / total - of_means)
        whiten = axes / np.sqrt(np.maximum(spreads, 1e-6 * max(spreads.max(), 1e-6)))
        _, directions = np.linalg.eigh(whiten.T @ (of_means - np.outer(mean, mean)) @ whiten)
        return (whiten @ directions[:, ::-1][:, :dimensions]).T.astype(np.float32)
