"""The parameters of a textbook HMM as a user gives them, checked and turned into logarithms."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from asrkit._core.jit import plain
from asrkit.errors import AsrkitError, require

NO_PATH = "No path through the HMM can produce these frames: each has a transition or an emission of probability 0."
_SUM_TOLERANCE = 1e-4


class LogHmm(NamedTuple):
    """An HMM in the log domain, together with the log-likelihoods of one sequence of frames.

    Only the transitions that are possible are listed, so that a left-to-right HMM takes time in proportion to
    its number of states, and not to the square of it.
    """

    log_emissions: np.ndarray
    """log b_j(x_t), of shape (frames, states)."""
    log_initial: np.ndarray
    """log π_j, of shape (states,)."""
    sources: np.ndarray
    """The state i that each transition leaves."""
    targets: np.ndarray
    """The state j that each transition enters."""
    log_transitions: np.ndarray
    """log a_ij for each transition."""

    @classmethod
    def checked(cls, log_likelihoods: ArrayLike, initial: ArrayLike, transitions: ArrayLike | sparse.sparray) -> Self:
        """Convert the arguments of `viterbi` and `forward_backward`, or say what is wrong with them."""
        scores, starts = _numbers(log_likelihoods, "log-likelihoods"), _numbers(initial, "initial probabilities")
        matrix = transitions if sparse.issparse(transitions) else _numbers(transitions, "transitions")
        require(starts.ndim == 1, f"The initial probabilities must have the shape (states,), not {starts.shape}.")
        states = len(starts)
        require(
            np.shape(matrix) == (states, states),
            f"With {states} initial probabilities, the transitions must have the shape ({states}, {states}), "
            f"not {np.shape(matrix)}.",
        )
        require(
            scores.shape[1:] == (states,) and len(scores),
            f"The log-likelihoods must have the shape (frames, {states}) with at least one frame, not {scores.shape}.",
        )
        require((scores < np.inf).all(), "The log-likelihoods must not contain NaN or plus infinity.")

        possible = sparse.coo_array(matrix, dtype=np.float64, copy=True)
        possible.sum_duplicates()
        require(
            (starts >= 0).all() and (possible.data >= 0).all(),
            "The initial and transition probabilities must not be negative or NaN. Give probabilities, not logarithms.",
        )
        require(
            abs(starts.sum() - 1) <= _SUM_TOLERANCE, f"The initial probabilities must sum to 1, not {starts.sum():.6g}."
        )
        sums = np.bincount(possible.row, possible.data, states)
        row = np.abs(sums - 1).argmax()
        require(
            abs(sums[row] - 1) <= _SUM_TOLERANCE,
            f"Each row of the transitions must sum to 1, but row {row} sums to {sums[row]:.6g}. "
            "Row i holds the probabilities of going from state i to each state.",
        )
        sources, targets = possible.row.astype(np.uint32), possible.col.astype(np.uint32)
        with np.errstate(divide="ignore"):  # the logarithm of 0 is minus infinity
            return cls(scores, np.log(starts), sources, targets, np.log(possible.data))


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        return plain(np.asarray(values), np.float64)
    except (TypeError, ValueError):
        raise AsrkitError(f"The {name} must be an array of numbers, with rows of equal length.") from None
