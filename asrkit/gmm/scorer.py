"""The emission model of a GMM-HMM: a Gaussian mixture for each tied state.

With diagonal covariances, which is what training makes,

    log p(x | state) = log Σ_g exp(c_g − Σ_d (a_gd x_d − b_gd)²),   a = 1 / (σ √2),   b = a μ

where c_g holds the log weight and the normalising constant of Gaussian g. The kernels score `simd.WIDTH` frames at
once, which keeps the sums in vector registers, and lets a caller score only the states that it needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.ragged import are_indices, are_offsets, offsets_of, row_of_each
from asrkit._core.simd import WIDTH, Lanes
from asrkit.errors import require
from asrkit.gmm.mixture import Mixture, log_sums


class PackedMixtures(NamedTuple):
    """A MixtureScorer with diagonal covariances, as the kernels read it."""

    offsets: np.ndarray
    constants: np.ndarray
    """c above."""
    slopes: np.ndarray
    """a and b, interleaved."""
    largest: int
    """The most Gaussians that a state has."""


@dataclass(frozen=True, eq=False, repr=False)
class MixtureScorer:
    """Gives each state's log-likelihood of each frame. `model.gmm` is one, and `of` makes one from your mixtures.

    Examples
    --------
    >>> frames = np.array([[0.0], [0.2], [9.0], [9.2]])
    >>> scorer = MixtureScorer.of([Mixture.fit(frames[:2]), Mixture.fit(frames[2:])])
    >>> scorer.log_likelihoods(frames).argmax(axis=1)
    array([0, 0, 1, 1])
    """

    offsets: np.ndarray
    """State s has the Gaussians from `offsets[s]` up to `offsets[s + 1]`."""
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    """(Gaussians, d) if they are diagonal, and otherwise (Gaussians, d, d)."""

    context = 0

    def __post_init__(self) -> None:
        require(are_offsets(self.offsets, len(self._gaussians.weights), 1), "Each state must have a Gaussian.")

    def __str__(self) -> str:
        return f"{len(self.weights):,} Gaussians{' with correlations' if self.covariances.ndim == 3 else ''}"

    def __repr__(self) -> str:
        return f"<MixtureScorer of {self.state_count:,} states and {self}>"

    @classmethod
    def of(cls, mixtures: Sequence[Mixture]) -> Self:
        """Make a scorer whose state s has `mixtures[s]`."""
        parts = zip(*((each.weights, each.means, each.covariances) for each in mixtures), strict=True)
        return cls(offsets_of([len(each.weights) for each in mixtures]), *map(np.concatenate, parts))

    @classmethod
    def single(cls, means: np.ndarray, variances: np.ndarray) -> Self:
        """Make a scorer with one Gaussian for each state, from two arrays of shape (states, d)."""
        weights = np.ones(len(means), np.float32)
        return cls(np.arange(len(means) + 1), weights, means.astype(np.float32), variances.astype(np.float32))

    @property
    def state_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @property
    def variances(self) -> np.ndarray:
        """The diagonals of the covariances, with the shape (Gaussians, d)."""
        return self.covariances if self.covariances.ndim == 2 else self.covariances.diagonal(axis1=1, axis2=2)

    @property
    def suits_kernels(self) -> bool:
        """Whether the kernels lose nothing of it: they are for diagonal covariances in single precision."""
        return self.covariances.ndim == 2 and self.covariances.dtype == np.float32

    @cached_property
    def state_of(self) -> np.ndarray:
        """The state of each Gaussian."""
        return row_of_each(self.offsets)

    @cached_property
    def packed(self) -> PackedMixtures:
        require(self.covariances.ndim == 2, "Training and adaptation need a GMM with diagonal covariances.")
        constants, slopes = _pack(*(plain(part, np.float32) for part in (self.weights, self.means, self.variances)))
        return PackedMixtures(plain(self.offsets, np.int64), constants, slopes, int(np.diff(self.offsets).max()))

    @cached_property
    def merged(self) -> "MixtureScorer":
        """The scorer with one Gaussian for each state, which has the mean and the variances of the state's mixture."""
        weights, firsts = self.weights[:, None], self.offsets[:-1]
        means = np.add.reduceat(weights * self.means, firsts)
        spreads = self.variances + (self.means - means[self.state_of]) ** 2
        return MixtureScorer.single(means, np.add.reduceat(weights * spreads, firsts))

    @cached_property
    def _gaussians(self) -> Mixture:
        return Mixture(self.weights, self.means, self.covariances)

    def shifted(self, shifts: np.ndarray) -> Self:
        """Return the scorer with `shifts` added to its means."""
        return replace(self, means=self.means + shifts)

    def checked(self, features: np.ndarray) -> np.ndarray:
        """Return the features in the layout that the kernels need."""
        fits = np.shape(features)[1:] == (self.dimensions,)
        require(fits, f"The features must have the shape (frames, {self.dimensions}).")
        return plain(features, np.float32)

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """Score frames against every state.

        Parameters
        ----------
        features : np.ndarray [shape=(frames, d)]

        Returns
        -------
        np.ndarray [shape=(frames, states)]
            The natural logarithm of p(frame | state).
        """
        return self.log_likelihoods_of(np.arange(self.state_count), features)

    def log_likelihoods_of(self, states: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return those columns of `log_likelihoods`."""
        require(are_indices(states, self.state_count), f"The states must be from 0 to {self.state_count - 1}.")
        if not self.suits_kernels:
            return log_sums(self._gaussians.log_terms(features), self.offsets)[:, states].astype(np.float32, order="C")
        scores = np.empty((len(features), len(states)), np.float32)
        _score_all(self.packed, plain(states, np.int64), self.checked(features), scores)
        return scores


@kernel
def _pack(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, dimensions = means.shape
    constants, slopes = np.empty(count, np.float32), np.empty((count, 2 * dimensions), np.float32)
    for g in range(count):
        constant = 0.0
        for first in range(0, dimensions, 8):  # one logarithm serves as many scales as cannot overflow
            product = 1.0
            for d in range(first, min(first + 8, dimensions)):
                scale = 1 / np.sqrt(2 * variances[g, d])
                slopes[g, 2 * d], slopes[g, 2 * d + 1] = scale, scale * means[g, d]
                product *= scale
            constant += np.log(product)
        constants[g] = constant + np.log(weights[g]) - dimensions / 2 * np.log(np.pi)
    return constants, slopes


@kernel
def aligned_rows(rows: int) -> np.ndarray:
    """Return zeros of shape (rows, WIDTH). numba, unlike numpy, aligns arrays for vector loads."""
    return np.zeros((rows, WIDTH), np.float32)


@step
def load_block(features: np.ndarray, first: int, block: np.ndarray) -> None:
    """Put the frames from `first` on into the lanes of a (dimensions, WIDTH) block."""
    for lane in range(min(WIDTH, len(features) - first)):
        for d in range(len(block)):
            block[d, lane] = features[first + lane, d]


@step
def score_state(mixtures: PackedMixtures, state: int, block: np.ndarray, shares: np.ndarray) -> Lanes:
    """Return a state's log-likelihoods of a block, and leave `shares` proportional to each Gaussian's posterior."""
    first, count = mixtures.offsets[state], mixtures.offsets[state + 1] - mixtures.offsets[state]
    best = simd.splat(-np.inf)
    for g in range(count):
        slopes = mixtures.slopes[first + g]
        score = simd.splat(mixtures.constants[first + g])
        for d in range(len(block)):
            z = simd.load(block, d) * slopes[2 * d] - slopes[2 * d + 1]
            score -= z * z
        simd.store(shares, g, score)
        best = simd.maximum(best, score)
    if count == 1:
        simd.store(shares, 0, simd.splat(1.0))
        return best
    total = simd.splat(0.0)
    for g in range(count):
        share = simd.exp(simd.load(shares, g) - best)
        simd.store(shares, g, share)
        total += share
    return best + simd.log(total)


_TILE = 16  # states whose scores fill one cache line of a frame


@kernel
def _score_all(mixtures: PackedMixtures, states: np.ndarray, features: np.ndarray, scores: np.ndarray) -> None:
    frames = len(features)
    block, shares, tile = aligned_rows(features.shape[1]), aligned_rows(mixtures.largest), aligned_rows(_TILE)
    for first in range(0, frames, WIDTH):
        load_block(features, first, block)
        for column in range(0, len(states), _TILE):
            count = min(_TILE, len(states) - column)
            for s in range(count):
                simd.store(tile, s, score_state(mixtures, states[column + s], block, shares))
            for lane in range(min(WIDTH, frames - first)):
                row = scores[first + lane, column : column + count]
                for s in range(count):
                    row[s] = tile[s, lane]
