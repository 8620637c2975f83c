"""A mixture of diagonal Gaussians for each state.

    log p(x | state) = log Σ_g exp(c_g − Σ_d (a_gd x_d − b_gd)²),   a = 1 / (σ √2),  b = a μ

The kernels score `simd.WIDTH` frames at once, which keeps the sums in registers, and lets a caller score
only the states that it needs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.ragged import are_offsets, gather_rows, offsets_of, row_of_each
from asrkit._core.simd import WIDTH, Lanes
from asrkit.errors import require


class PackedMixtures(NamedTuple):
    """A GmmScorer as kernels read it."""

    offsets: np.ndarray
    constants: np.ndarray
    """c above."""
    slopes: np.ndarray
    """a and b, interleaved."""
    largest: int
    """The most Gaussians that a state has."""


@dataclass(frozen=True, eq=False)
class GmmScorer:
    offsets: np.ndarray
    """State s has Gaussians `offsets[s]` up to `offsets[s + 1]`."""
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    context = 0

    def __post_init__(self) -> None:
        require(self.weights.ndim == 1 and are_offsets(self.offsets, len(self.weights), 1), "a Gaussian a state")
        require(self.means.ndim == 2 and len(self.means) == len(self.weights) > 0, "a mean for each Gaussian")
        require(self.variances.shape == self.means.shape, "a variance for each mean")
        require(self.weights.min() > 0 and self.variances.min() > 0, "positive weights and variances")
        require(np.isfinite(self.weights.sum() + self.means.sum() + self.variances.sum()), "finite Gaussians")

    @classmethod
    def single(cls, means: np.ndarray, variances: np.ndarray) -> Self:
        """One Gaussian for each state."""
        weights = np.ones(len(means), np.float32)
        return cls(np.arange(len(means) + 1), weights, means.astype(np.float32), variances.astype(np.float32))

    @property
    def state_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @cached_property
    def state_of(self) -> np.ndarray:
        """The state of each Gaussian."""
        return row_of_each(self.offsets)

    @cached_property
    def packed(self) -> PackedMixtures:
        constants, slopes = _pack(*(plain(part, np.float32) for part in (self.weights, self.means, self.variances)))
        return PackedMixtures(plain(self.offsets, np.int64), constants, slopes, int(np.diff(self.offsets).max()))

    def of_states(self, states: np.ndarray) -> "GmmScorer":
        _, kept = gather_rows(self.offsets, states)
        offsets = offsets_of(np.diff(self.offsets)[states])
        return GmmScorer(offsets, self.weights[kept], self.means[kept], self.variances[kept])

    def checked(self, features: np.ndarray) -> np.ndarray:
        """The features as the kernels need them."""
        require(np.shape(features)[1:] == (self.dimensions,), f"features of shape (frames, {self.dimensions})")
        return plain(features, np.float32)

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        scores = np.empty((len(features), self.state_count), np.float32)
        _score_all(self.packed, self.checked(features), scores)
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
    """Zeros of shape (rows, WIDTH). numba, unlike numpy, aligns arrays for vector loads."""
    return np.zeros((rows, WIDTH), np.float32)


@step
def load_block(features: np.ndarray, first: int, block: np.ndarray) -> None:
    """Put the frames from `first` on into the lanes of a (dimensions, WIDTH) block."""
    for lane in range(min(WIDTH, len(features) - first)):
        for d in range(len(block)):
            block[d, lane] = features[first + lane, d]


@step
def score_state(mixtures: PackedMixtures, state: int, block: np.ndarray, shares: np.ndarray) -> Lanes:
    """The log-likelihoods of a block. `shares` is left proportional to each Gaussian's posterior."""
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
    total = simd.splat(0.0)
    for g in range(count):
        share = simd.exp(simd.load(shares, g) - best)
        simd.store(shares, g, share)
        total += share
    return best + simd.log(total)


_TILE = 16  # states whose scores fill one cache line of a frame


@kernel
def _score_all(mixtures: PackedMixtures, features: np.ndarray, scores: np.ndarray) -> None:
    frames, states = scores.shape
    block, shares, tile = aligned_rows(features.shape[1]), aligned_rows(mixtures.largest), aligned_rows(_TILE)
    for first in range(0, frames, WIDTH):
        load_block(features, first, block)
        for state in range(0, states, _TILE):
            count = min(_TILE, states - state)
            for s in range(count):
                simd.store(tile, s, score_state(mixtures, state + s, block, shares))
            for lane in range(min(WIDTH, frames - first)):
                row = scores[first + lane, state : state + count]
                for s in range(count):
                    row[s] = tile[s, lane]
