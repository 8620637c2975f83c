"""The sufficient statistics of a GMM, which the E step of Baum-Welch accumulates.

Forward-backward gives γ_t(s), the probability that frame t is in state s. The state's Gaussians share it:

    γ_t(g) = γ_t(s) · w_g N(x_t; μ_g, σ_g²) / p(x_t | s)

All that the M step needs of the speech is then Σγ, Σγx and Σγx² for each Gaussian, and those sums add across shards.
"""

from dataclasses import dataclass

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.parallel import Additive
from asrkit._core.prefetch import prefetch
from asrkit._core.ragged import are_indices
from asrkit._core.simd import WIDTH
from asrkit.errors import require
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer, PackedMixtures, aligned_rows, score_state

_NEGLIGIBLE_SHARE = 0.002
_LINE = 16  # the numbers in a cache line


@dataclass(frozen=True)
class GmmStatistics(Additive):
    """Σγ, Σγx and Σγx² for each Gaussian, and the log-likelihood of the frames."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    log_likelihood: float


def accumulate(
    gmm: MixtureScorer, features: np.ndarray, posteriors: Posteriors, observed: np.ndarray | None = None
) -> GmmStatistics:
    """Share out each frame among the Gaussians of its states, and sum the statistics.

    With `observed`, those frames are summed in place of `features`. That is single-pass retraining: it gives the
    same model for other features of the same speech.
    """
    features, posteriors = _checked(gmm, features, posteriors)
    observed = features if observed is None else plain(observed, np.float32)
    require(observed.ndim == 2 and len(observed) == len(features), "There must be an observed row for each frame.")
    counts = np.zeros(len(gmm.weights))
    sums, squares = np.zeros((2, len(counts), observed.shape[1]))
    log_likelihood = _accumulate(gmm.packed, features, posteriors, observed, counts, sums, squares)
    return GmmStatistics(counts, sums, squares, log_likelihood)


def nearest_gaussians(gmm: MixtureScorer, features: np.ndarray, posteriors: Posteriors) -> np.ndarray:
    """Return, for each posterior, the Gaussian of its state that explains its frame best."""
    return _nearest(gmm.packed, *_checked(gmm, features, posteriors))


def _checked(gmm: MixtureScorer, features: np.ndarray, posteriors: Posteriors) -> tuple[np.ndarray, Posteriors]:
    frames, states, weights = posteriors
    require(len(frames) == len(states) == len(weights), "Each posterior needs a frame, a state and a weight.")
    known = are_indices(frames, len(features)) and are_indices(states, gmm.state_count)
    require(known, "The posteriors must refer to frames and states that exist.")
    kinds = (np.int32, np.int32, np.float32)
    return gmm.checked(features), Posteriors(*map(plain, posteriors, kinds))


@step
def _gather(features: np.ndarray, posteriors: Posteriors, first: int, block: np.ndarray) -> int:
    """Fill the block with the frames of the next posteriors that share a state. Returns how many."""
    count, room = 0, min(WIDTH, len(posteriors.states) - first)
    while count < room and posteriors.states[first + count] == posteriors.states[first]:
        frame = features[posteriors.frames[first + count]]
        later = features[posteriors.frames[min(first + count + WIDTH, len(posteriors.frames) - 1)]]
        for d in range(0, len(later) + _LINE - 1, _LINE):  # A state's frames lie all over the memory.
            prefetch(later, d)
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
    active_lanes = np.empty(WIDTH + 1, np.int64)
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
            active = 0
            for lane in range(filled):  # without a branch, which would be hard to predict
                active_lanes[active] = lane
                active += scores[1, lane] > _NEGLIGIBLE_SHARE
            for i in range(active):
                lane = active_lanes[i]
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
