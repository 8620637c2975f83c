"""The Viterbi algorithm: the most likely sequence of states of a hidden Markov model (HMM).

An HMM starts in state j with probability π_j, goes from state i to state j with probability a_ij, and in
state j emits the frame x_t with likelihood b_j(x_t). There are exponentially many sequences of states, but
the best path into a state at frame t must continue the best path into some state at frame t − 1. So it is
enough to keep, for each state j and frame t, the log probability δ_t(j) of the best path that ends there, and
a back-pointer ψ_t(j) to the state that this path came from:

    initialisation    δ_0(j) = log π_j + log b_j(x_0)
    recursion         δ_t(j) = max_i [δ_t−1(i) + log a_ij] + log b_j(x_t)
                      ψ_t(j) = the i that gives that maximum
    termination       the last state q_T−1 is the j with the largest δ_T−1(j)
    traceback         q_t−1 = ψ_t(q_t)

Adding logarithms, where the definition multiplies probabilities, keeps long sequences from underflowing.
Nothing is pruned, so the result is exact. The time is proportional to frames × possible transitions.
Recognition uses the same recursion with pruning: see `asrkit.search.viterbi_beam_search`.

Source: L. Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
Proceedings of the IEEE 77(2), 1989, section III-B.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from asrkit._core.jit import kernel
from asrkit.errors import require
from asrkit.hmm.parameters import NO_PATH, LogHmm


def viterbi(
    log_likelihoods: ArrayLike, initial: ArrayLike, transitions: ArrayLike | sparse.sparray
) -> tuple[float, np.ndarray]:
    """Find the sequence of HMM states that best explains a sequence of frames.

    Parameters
    ----------
    log_likelihoods : array of shape (frames, states)
        The natural logarithm of the likelihood of each frame in each state. Minus infinity rules a state out at
        that frame. The path may end in any state; to choose one, rule out the others at the last frame.
    initial : array of shape (states,)
        The probability of starting in each state. They must sum to 1.
    transitions : array or scipy sparse array of shape (states, states)
        `transitions[i, j]` is the probability of going from state i to state j. Each row must sum to 1.

    Returns
    -------
    log_likelihood : float
        The joint log probability of the frames and the best path.
    states : array of shape (frames,)
        The state of the best path at each frame.

    Raises
    ------
    AsrkitError
        If the arguments are not an HMM, or if every path has probability 0.

    Examples
    --------
    The second frame looks a little more like state 1, but not enough to pay for going there and back.

    >>> likelihoods = [[0.9, 0.1], [0.4, 0.6], [0.9, 0.1], [0.1, 0.9], [0.1, 0.9]]
    >>> log_likelihood, states = viterbi(np.log(likelihoods), [0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]])
    >>> states.tolist()
    [0, 0, 0, 1, 1]
    """
    log_likelihood, states = _best_path(LogHmm.checked(log_likelihoods, initial, transitions))
    require(log_likelihood > -np.inf, NO_PATH)
    return log_likelihood, states


@kernel
def _best_path(hmm: LogHmm) -> tuple[float, np.ndarray]:
    frame_count, state_count = hmm.log_emissions.shape
    backpointers = np.zeros((frame_count, state_count), np.int32)  # ψ

    # Initialisation and recursion. Only the latest frame's δ is needed.
    delta = hmm.log_initial + hmm.log_emissions[0]
    for t in range(1, frame_count):
        best = np.full(state_count, -np.inf)
        for k in range(len(hmm.log_transitions)):
            i, j = hmm.sources[k], hmm.targets[k]
            score = delta[i] + hmm.log_transitions[k]
            if score > best[j]:
                best[j], backpointers[t, j] = score, i
        delta = best + hmm.log_emissions[t]

    # Termination and traceback.
    states = np.empty(frame_count, np.int64)
    states[-1] = delta.argmax()
    for t in range(frame_count - 1, 0, -1):
        states[t - 1] = backpointers[t, states[t]]
    return delta[states[-1]], states
