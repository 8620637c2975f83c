"""Gaussian selection: scoring a state's whole mixture only where the state has a chance.

In any frame, most states fit so badly that the search needs to know no more than that. So all states are first scored
by one Gaussian each, which has the mean and the variance of their mixture. Only those that come near the frame's best
are then scored exactly.

The idea is from A. Lee, T. Kawahara and K. Shikano, "Gaussian mixture selection using context-independent HMM",
ICASSP 2001.
"""

from dataclasses import dataclass

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain
from asrkit._core.simd import WIDTH
from asrkit.gmm.scorer import MixtureScorer, PackedMixtures, aligned_rows, score_state

_RUN = WIDTH // 4
"""States are selected for runs of this many frames, which are copied into SIMD lanes together."""
_FEWEST_GAUSSIANS_A_STATE = 4
"""With fewer, selecting saves no time."""
_BEAM_PER_LOG_SIZE = 8.0
"""A large mixture strays further from its one Gaussian, and so gets a wider beam."""


@dataclass(frozen=True, eq=False)
class SelectiveScorer:
    """Gives a GMM's log-likelihoods of the likely states, and rough ones of the others."""

    gmm: MixtureScorer
    always: np.ndarray
    """The states that are scored exactly in every frame. Silence has too many kinds of sound for one Gaussian."""
    beam: float = 26.0
    """A state of the usual size is likely if its rough log-likelihood is within this of the best."""

    context = 0

    @property
    def state_count(self) -> int:
        return self.gmm.state_count

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        gmm, sizes = self.gmm, np.diff(self.gmm.offsets)
        if not gmm.suits_kernels or sizes.mean() < _FEWEST_GAUSSIANS_A_STATE:
            return gmm.log_likelihoods(features)
        scores = gmm.merged.log_likelihoods(features)
        beams = self.beam + _BEAM_PER_LOG_SIZE * np.log(sizes / sizes.mean(), dtype=np.float32)
        beams[self.always] = np.inf
        padded = np.zeros((-(-len(features) // _RUN) * _RUN, gmm.dimensions), np.float32)
        padded[: len(features)] = features
        runs = plain(padded.reshape(-1, _RUN, gmm.dimensions).transpose(0, 2, 1), np.float32)
        _score_selected(gmm.packed, runs, scores.max(axis=1), plain(beams, np.float32), scores)
        return scores


@kernel
def _score_selected(
    mixtures: PackedMixtures, runs: np.ndarray, best: np.ndarray, beams: np.ndarray, scores: np.ndarray
) -> None:
    """Replace a state's rough scores in each run, of shape (dimensions, frames), in which it comes near the best."""
    selected = np.zeros((len(runs), len(beams)), np.bool_)
    for t in range(len(scores)):
        row, highest, chosen = scores[t], best[t], selected[t // _RUN]
        for state in range(len(row)):
            chosen[state] |= row[state] + beams[state] > highest
    block, shares, exact = aligned_rows(runs.shape[1]), aligned_rows(mixtures.largest), aligned_rows(np.int64(1))
    waiting = np.empty(len(runs) + 1, np.int64)
    for state in range(scores.shape[1]):
        count = 0
        for run in range(len(runs)):  # without a branch, which would be hard to predict
            waiting[count] = run
            count += selected[run, state]
        for first in range(0, count, WIDTH // _RUN):
            for i in range(WIDTH // _RUN):
                run = runs[waiting[min(first + i, count - 1)]]
                for d in range(len(block)):
                    simd.copy_quarter(run, d, block, i)
            simd.store(exact, 0, score_state(mixtures, state, block, shares))
            for i in range(min(WIDTH // _RUN, count - first)):
                start = waiting[first + i] * _RUN
                for lane in range(min(_RUN, len(scores) - start)):
                    scores[start + lane, state] = exact[0, i * _RUN + lane]
