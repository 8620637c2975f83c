"""A Gaussian mixture model (GMM), and fitting it by expectation maximisation (EM; Dempster, Laird and Rubin, 1977).

    p(x) = Σ_k w_k N(x; μ_k, Σ_k)

If we knew which Gaussian made each frame, fitting would be a matter of averaging. EM alternates between guessing
that and averaging, and the likelihood never falls:

    E step:  γ_tk = w_k N(x_t; μ_k, Σ_k) / p(x_t)      the responsibility of Gaussian k for frame t
    M step:  w_k ∝ Σ_t γ_tk,   μ_k = Σ_t γ_tk x_t / Σ_t γ_tk,   Σ_k = Σ_t γ_tk (x_t − μ_k)(x_t − μ_k)ᵀ / Σ_t γ_tk

Spherical, diagonal, full and tied covariances differ only in what they keep of that Σ_k.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit.errors import require

COVARIANCES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "spherical": lambda variances, _: np.broadcast_to(variances.mean(axis=1, keepdims=True), variances.shape),
    "diagonal": lambda variances, _: variances,
    "full": lambda matrices, _: matrices,
    "tied": lambda matrices, weights: np.broadcast_to(np.tensordot(weights, matrices, 1), matrices.shape),
}
"""For each type, what it keeps of the Gaussians' own covariances, given also their weights."""
_CORRELATED = ("full", "tied")


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """One mixture of Gaussians. `MixtureScorer` holds one for each state of an HMM.

    Examples
    --------
    >>> frames = np.array([[0.0], [0.2], [9.0], [9.2]])
    >>> np.sort(Mixture.fit(frames, components=2, covariance="tied").means.ravel()).round(3)
    array([0.1, 9.1])
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    """(Gaussians, d, d) or, where they are diagonal, (Gaussians, d)."""

    def __post_init__(self) -> None:
        shaped = self.means.ndim == 2 and self.means.size and self.weights.shape == self.means.shape[:1]
        require(shaped, "A mixture must have a weight and a row of means for each Gaussian.")
        shapes = (self.means.shape, (*self.means.shape, self.means.shape[1]))
        require(self.covariances.shape in shapes, "A mixture must have a covariance for each Gaussian.")
        total = self.weights.sum() + self.means.sum() + self.covariances.sum()
        require(np.isfinite(total), "The parameters of a mixture must be finite.")
        least = np.linalg.eigvalsh(self.covariances) if self.covariances.ndim == 3 else self.covariances
        require(self.weights.min() > 0 and least.min() > 0, "The weights and variances of a mixture must be positive.")

    def __repr__(self) -> str:
        return f"<Mixture of {len(self.weights):,} Gaussians in {self.means.shape[1]} dimensions>"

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
        """Fit a mixture to frames by EM, starting from k-means++ seeds.

        Parameters
        ----------
        frames : np.ndarray [shape=(frames, d)]
        components : int
            The number of Gaussians. There are fewer if the frames have fewer distinct values.
        covariance : {"spherical", "diagonal", "full", "tied"}
        floor : float or np.ndarray [shape=(d,)]
            Added to every variance, so that no Gaussian collapses onto a single frame.
        iterations, tolerance
            EM stops after that many iterations, or when the mean log-likelihood gains less than `tolerance`.
        seed : int
            For the choice of seeds.

        Returns
        -------
        Mixture
        """
        from sklearn.cluster import kmeans_plusplus

        frames = np.asarray(frames, np.float64)
        require(frames.ndim == 2 and frames.size and np.isfinite(frames).all(), "The frames must be finite rows.")
        require(components > 0, "A mixture needs at least one component.")
        seeds = kmeans_plusplus(frames, min(components, len(frames)), random_state=seed)[0]
        nearest = (frames @ seeds.T - (seeds**2).sum(axis=1) / 2).argmax(axis=1)
        mixture, before = cls.maximise(frames, np.eye(len(seeds))[nearest], covariance, floor), -np.inf
        for _ in range(iterations):
            responsibilities, log_likelihoods = mixture.expect(frames)
            mixture = cls.maximise(frames, responsibilities, covariance, floor)
            if abs(log_likelihoods.mean() - before) < tolerance:
                break
            before = log_likelihoods.mean()
        return mixture

    @classmethod
    def maximise(
        cls, frames: np.ndarray, responsibilities: np.ndarray, covariance: str, floor: float | np.ndarray
    ) -> Self:
        """The M step, from γ of shape (frames, Gaussians). A Gaussian that is responsible for nothing is dropped."""
        require(covariance in COVARIANCES, f"The covariance must be one of {', '.join(COVARIANCES)}.")
        responsibilities = responsibilities[:, responsibilities.sum(axis=0) > 1e-8]
        counts = responsibilities.sum(axis=0)
        responsibilities, weights = (responsibilities / counts).T, counts / counts.sum()
        means = responsibilities @ frames
        deviations = zip(responsibilities, (frames - mean for mean in means), strict=True)
        if covariance in _CORRELATED:
            own = np.array([each.T * weight @ each for weight, each in deviations]) + np.eye(frames.shape[1]) * floor
        else:
            own = np.array([weight @ each**2 for weight, each in deviations]) + floor
        return cls(weights, means, COVARIANCES[covariance](own, weights))

    def expect(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The E step: return γ of shape (frames, Gaussians), and the log-likelihood of each frame."""
        terms = self.log_terms(frames)
        log_likelihoods = log_sums(terms, np.array([0, len(self.weights)]))
        return np.exp(terms - log_likelihoods), log_likelihoods[:, 0]

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """Return log p(x) of shape (frames,), for frames of shape (frames, d)."""
        return self.expect(frames)[1]

    def log_terms(self, frames: np.ndarray) -> np.ndarray:
        """Return log w_k N(x; μ_k, Σ_k), of shape (frames, Gaussians)."""
        dimensions = self.means.shape[1]
        require(np.shape(frames)[1:] == (dimensions,), f"The features must have the shape (frames, {dimensions}).")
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


def log_sums(terms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return log Σ exp over each run of columns that `offsets` marks."""
    peaks = np.maximum.reduceat(terms, offsets[:-1], axis=1)
    ratios = np.exp(terms - np.repeat(peaks, np.diff(offsets), axis=1))
    return peaks + np.log(np.add.reduceat(ratios, offsets[:-1], axis=1))
