"""The E step for a GmmScorer: Σγ, Σγx and Σγx² for each Gaussian."""

from dataclasses import dataclass

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.parallel import Additive
from asrkit._core.ragged import are_indices
from asrkit._core.simd import WIDTH
from asrkit.errors import require
from asrkit.scorers.gmm import GmmScorer, PackedMixtures, aligned_rows, score_state
from asrkit.scorers.posteriors import Posteriors

_NEGLIGIBLE_SHARE = 0.002


@dataclass(frozen=True)
class GmmStatistics(Additive):
    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    log_likelihood: float


def accumulate(
    gmm: GmmScorer, features: np.ndarray, posteriors: Posteriors, observed: np.ndarray | None = None
) -> GmmStatistics:
    """Share out each frame among its states' Gaussians.

    With `observed`, those frames are summed in place of `features`. That trains a twin of the model on other
    features in a single pass.
    """
    features, posteriors = _checked(gmm, features, posteriors)
    observed = features if observed is None else plain(observed, np.float32)
    require(observed.ndim == 2 and len(observed) == len(features), "as many observed frames as features")
    counts = np.zeros(len(gmm.weights))
    sums, squares = np.zeros((2, len(counts), observed.shape[1]))
    log_likelihood = _accumulate(gmm.packed, features, posteriors, observed, counts, sums, squares)
    return GmmStatistics(counts, sums, squares, log_likelihood)


def nearest_gaussians(gmm: GmmScorer, features: np.ndarray, posteriors: Posteriors) -> np.ndarray:
    """For each posterior, the Gaussian of its state that explains its frame best."""
    return _nearest(gmm.packed, *_checked(gmm, features, posteriors))


def _checked(gmm: GmmScorer, features: np.ndarray, posteriors: Posteriors) -> tuple[np.ndarray, Posteriors]:
    frames, states, weights = posteriors
    require(len(frames) == len(states) == len(weights), "a frame, a state and a weight for each posterior")
    require(are_indices(frames, len(features)) and are_indices(states, gmm.state_count), "known frames and states")
    kinds = (np.int32, np.int32, np.float32)
    return gmm.checked(features), Posteriors(*map(plain, posteriors, kinds))


@step
def _gather(features: np.ndarray, posteriors: Posteriors, first: int, block: np.ndarray) -> int:
    """Fill the block with the frames of the next posteriors that share a state. Returns how many."""
    count, room = 0, min(WIDTH, len(posteriors.states) - first)
    while count < room and posteriors.states[first + count] == posteriors.states[first]:
        frame = features[posteriors.frames[first + count]]
        for d in range(len(block)):
            block[d, count] = frame[d]
        count += 1
    return count


@kernel
def _accumulate(
    mixtures: PackedMixtures,
    features: np.ndarray,
    posteriors: Posteriors,
    observed: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> float:
    block, shares, scores = aligned_rows(features.shape[1]), aligned_rows(mixtures.largest), aligned_rows(2)
    lanes_held = np.empty(WIDTH + 1, np.int64)
    log_likelihood, first = 0.0, 0
    while first < len(posteriors.states):
        filled, state = _gather(features, posteriors, first, block), posteriors.states[first]
        gaussian, size = mixtures.offsets[state], mixtures.offsets[state + 1] - mixtures.offsets[state]
        simd.store(scores, 0, score_state(mixtures, state, block, shares))
        for lane in range(filled):
            log_likelihood += posteriors.weights[first + lane] * scores[0, lane]
        total = simd.splat(0.0)
        for g in range(size):
            total += simd.load(shares, g)
        for g in range(size):
            simd.store(scores, 1, simd.load(shares, g) / total)
            held = 0
            for lane in range(filled):  # without a branch, which would be hard to predict
                lanes_held[held] = lane
                held += scores[1, lane] > _NEGLIGIBLE_SHARE
            for i in range(held):
                lane = lanes_held[i]
                weight = np.float64(posteriors.weights[first + lane] * scores[1, lane])
                _add_frame(observed, posteriors.frames[first + lane], weight, gaussian + g, counts, sums, squares)
        first += filled
    return log_likelihood


@step
def _add_frame(
    observed: np.ndarray, t: int, weight: float, g: int, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    counts[g] += weight
    frame, total, square = observed[t], sums[g], squares[g]
    for d in range(len(frame)):
        weighted = weight * frame[d]
        total[d] += weighted
        square[d] += weighted * frame[d]


@kernel
def _nearest(mixtures: PackedMixtures, features: np.ndarray, posteriors: Posteriors) -> np.ndarray:
    nearest = np.empty(len(posteriors.states), np.int32)
    block, shares = aligned_rows(features.shape[1]), aligned_rows(mixtures.largest)
    first = 0
    while first < len(nearest):
        filled, state = _gather(features, posteriors, first, block), posteriors.states[first]
        score_state(mixtures, state, block, shares)
        for lane in range(filled):
            best = 0
            for g in range(mixtures.offsets[state + 1] - mixtures.offsets[state]):
                if shares[g, lane] > shares[best, lane]:
                    best = g
            nearest[first + lane] = mixtures.offsets[state] + best
        first += filled
    return nearest
