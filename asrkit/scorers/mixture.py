"""Gaussian mixtures with spherical, diagonal, full or tied covariance, fitted by EM.

    p(x) = Σ_k w_k N(x; μ_k, Σ_k)

The E step shares each frame out in proportion to those terms. The M step takes each Gaussian's weight, mean
and covariance from its share. The four types differ only in what they keep of that covariance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.ragged import are_offsets, offsets_of
from asrkit.errors import require

COVARIANCES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "spherical": lambda variances, _: np.broadcast_to(variances.mean(axis=1, keepdims=True), variances.shape),
    "diagonal": lambda variances, _: variances,
    "full": lambda matrices, _: matrices,
    "tied": lambda matrices, weights: np.broadcast_to(np.tensordot(weights, matrices, 1), matrices.shape),
}
"""From the Gaussians' own covariances, and their weights."""
_CORRELATED = ("full", "tied")


@dataclass(frozen=True, eq=False)
class Mixture:
    """
    >>> frames = np.array([[0.0], [0.2], [9.0], [9.2]])
    >>> np.sort(Mixture.fit(frames, components=2, covariance="tied").means.ravel()).round(3)
    array([0.1, 9.1])
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    """(Gaussians, d, d) or, where they are diagonal, (Gaussians, d)."""

    def __post_init__(self) -> None:
        require(self.means.ndim == 2 and self.weights.shape == self.means.shape[:1], "a weight for each mean")
        shapes = (self.means.shape, (*self.means.shape, self.means.shape[1]))
        require(self.covariances.shape in shapes, "a covariance for each mean")
        require(np.isfinite(self.weights.sum() + self.means.sum() + self.covariances.sum()), "finite Gaussians")
        least = np.linalg.eigvalsh(self.covariances) if self.covariances.ndim == 3 else self.covariances
        require(self.weights.min() > 0 and least.min() > 0, "positive weights and variances")

    @classmethod
    def fit(
        cls,
        frames: np.ndarray,
        components: int = 1,
        covariance: str = "diagonal",
        *,
        floor: float | np.ndarray = 1e-6,
        iterations: int = 100,
        tolerance: float = 1e-3,
        seed: int = 0,
    ) -> Self:
        """EM from k-means++ seeds, until a frame's log-likelihood gains less than `tolerance`.

        `floor` is added to every variance. With fewer distinct frames than components, there are fewer.
        """
        from sklearn.cluster import kmeans_plusplus

        frames = np.asarray(frames, np.float64)
        require(frames.ndim == 2 and frames.size and np.isfinite(frames).all(), "some frames of finite numbers")
        require(components > 0, "one component or more")
        seeds = kmeans_plusplus(frames, min(components, len(frames)), random_state=seed)[0]
        nearest = (frames @ seeds.T - (seeds**2).sum(axis=1) / 2).argmax(axis=1)
        mixture, before = cls.from_shares(frames, np.eye(len(seeds))[nearest], covariance, floor), -np.inf
        for _ in range(iterations):
            shares, log_likelihoods = mixture.expect(frames)
            mixture = cls.from_shares(frames, shares, covariance, floor)
            if abs(log_likelihoods.mean() - before) < tolerance:
                break
            before = log_likelihoods.mean()
        return mixture

    @classmethod
    def from_shares(cls, frames: np.ndarray, shares: np.ndarray, covariance: str, floor: float | np.ndarray) -> Self:
        """The M step, from (frames, Gaussians) shares. A Gaussian with no share is dropped."""
        require(covariance in COVARIANCES, f"a covariance type from {', '.join(COVARIANCES)}")
        shares = shares[:, shares.sum(axis=0) > 1e-8]
        counts = shares.sum(axis=0)
        shares, weights = (shares / counts).T, counts / counts.sum()
        means = shares @ frames
        deviations = zip(shares, (frames - mean for mean in means), strict=True)
        if covariance in _CORRELATED:
            own = np.array([each.T * share @ each for share, each in deviations]) + np.eye(frames.shape[1]) * floor
        else:
            own = np.array([share @ each**2 for share, each in deviations]) + floor
        return cls(weights, means, COVARIANCES[covariance](own, weights))

    def expect(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The E step: each Gaussian's share of each frame, and the frames' log-likelihoods."""
        terms = self.log_terms(frames)
        log_likelihoods = _log_sums(terms, np.array([0, len(self.weights)]))
        return np.exp(terms - log_likelihoods), log_likelihoods[:, 0]

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        return self.expect(frames)[1]

    def log_terms(self, frames: np.ndarray) -> np.ndarray:
        """log w_k N(x; μ_k, Σ_k), of shape (frames, Gaussians)."""
        dimensions = self.means.shape[1]
        require(np.shape(frames)[1:] == (dimensions,), f"features of shape (frames, {dimensions})")
        centre = self.means.mean(axis=0, dtype=np.float64)  # keeps the squares below small
        frames, means, whitening = frames - centre, self.means - centre, self._whitening
        if whitening.ndim == 3:
            whitened = ((frames - mean) @ matrix for mean, matrix in zip(means, whitening, strict=True))
            distances = np.column_stack([np.einsum("td,td->t", each, each) for each in whitened])
            scales = whitening.diagonal(axis1=1, axis2=2)
        else:
            scales, precisions = whitening, whitening**2
            distances = (
                frames**2 @ precisions.T - 2 * frames @ (means * precisions).T + (means**2 * precisions).sum(axis=1)
            )
        return np.log(self.weights) + np.log(scales / np.sqrt(2 * np.pi)).sum(axis=1) - distances / 2

    @cached_property
    def _whitening(self) -> np.ndarray:
        if self.covariances.ndim == 2:
            return self.covariances**-0.5
        return np.linalg.inv(np.linalg.cholesky(self.covariances)).mT.copy()


@dataclass(frozen=True, eq=False)
class MixtureScorer:
    """A Mixture for each state."""

    offsets: np.ndarray
    """State s has Gaussians `offsets[s]` up to `offsets[s + 1]`."""
    gaussians: Mixture

    context = 0

    def __post_init__(self) -> None:
        require(are_offsets(self.offsets, len(self.gaussians.weights), 1), "a Gaussian for each state")

    @classmethod
    def of(cls, mixtures: Sequence[Mixture]) -> Self:
        parts = zip(*((each.weights, each.means, each.covariances) for each in mixtures), strict=True)
        return cls(offsets_of([len(each.weights) for each in mixtures]), Mixture(*map(np.concatenate, parts)))

    def __str__(self) -> str:
        kind = "with" if self.gaussians.covariances.ndim == 3 else "without"
        return f"{len(self.gaussians.weights):,} Gaussians {kind} correlations"

    @property
    def state_count(self) -> int:
        return len(self.offsets) - 1

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return _log_sums(self.gaussians.log_terms(features), self.offsets).astype(np.float32)


def _log_sums(terms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """log Σ exp over each run of columns."""
    peaks = np.maximum.reduceat(terms, offsets[:-1], axis=1)
    shares = np.exp(terms - np.repeat(peaks, np.diff(offsets), axis=1))
    return peaks + np.log(np.add.reduceat(shares, offsets[:-1], axis=1))
