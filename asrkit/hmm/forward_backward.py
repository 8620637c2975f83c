"""The forward-backward algorithm: how likely each state of a hidden Markov model (HMM) is at each frame.

An HMM starts in state j with probability π_j, goes from state i to state j with probability a_ij, and in
state j emits the frame x_t with likelihood b_j(x_t). Two recursions sum over all sequences of states without
listing them. The forward probability α_t(j) is that of the frames up to t and of being in state j then. The
backward probability β_t(i) is that of the frames after t, given state i at t:

    α_0(j) = π_j b_j(x_0)        α_t(j) = [Σ_i α_t−1(i) a_ij] b_j(x_t)
    β_T−1(i) = 1                 β_t(i) = Σ_j a_ij b_j(x_t+1) β_t+1(j)

They give the likelihood of all T frames, the posterior γ of a state, and the posterior ξ of a transition:

    P = Σ_j α_T−1(j)
    γ_t(j) = α_t(j) β_t(j) / P
    ξ_t(i, j) = α_t(i) a_ij b_j(x_t+1) β_t+1(j) / P

This is the E-step of Baum-Welch training. Its M-step sets π to γ_0, sets a_ij in proportion to Σ_t ξ_t(i, j),
and fits each b_j to the frames weighted by γ_t(j). The example of `forward_backward` shows the whole loop.

Everything is kept as logarithms, so nothing underflows, and nothing is pruned, so the results are exact. The
time is proportional to frames × possible transitions. Training on speech uses the faster variant in
`asrkit.hmm.pruned_forward_backward`.

Source: L. Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
Proceedings of the IEEE 77(2), 1989, sections III-A and III-C.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logsumexp, softmax

from asrkit._core.jit import kernel
from asrkit.errors import require
from asrkit.hmm.parameters import NO_PATH, LogHmm


class _Pair(NamedTuple):
    log_likelihood: float
    posteriors: np.ndarray


class ForwardBackward(_Pair):
    """What `forward_backward` finds. It unpacks as `log_likelihood, posteriors`.

    Attributes
    ----------
    log_likelihood : float
        The log-likelihood of the frames, summed over all paths.
    posteriors : array of shape (frames, states)
        The probability γ of each state at each frame, given all the frames. Each row sums to 1.
    log_alpha, log_beta : arrays of shape (frames, states)
        The logarithms of the forward and the backward probabilities.
    """

    log_alpha: np.ndarray
    log_beta: np.ndarray
    _hmm: LogHmm
    _is_sparse: bool

    @cached_property
    def transition_counts(self) -> np.ndarray | sparse.csr_array:
        """The expected number of steps from state i to state j, Σ_t ξ_t(i, j), with the shape (states, states).

        They add up to one less than the number of frames, and are a sparse array if the transitions were one.
        """
        hmm, states = self._hmm, self.posteriors.shape[1]
        counts = _sum_of_xi(hmm, self.log_likelihood, self.log_alpha, self.log_beta)
        matrix = sparse.csr_array((counts, (hmm.sources, hmm.targets)), shape=(states, states))
        return matrix if self._is_sparse else matrix.toarray()


def forward_backward(
    log_likelihoods: ArrayLike, initial: ArrayLike, transitions: ArrayLike | sparse.sparray
) -> ForwardBackward:
    """Compute the likelihood of some frames under an HMM, and the posteriors of its states and transitions.

    Parameters
    ----------
    log_likelihoods : array of shape (frames, states)
        The natural logarithm of the likelihood of each frame in each state. Minus infinity rules a state out at
        that frame. Paths may end in any state; to choose one, rule out the others at the last frame.
    initial : array of shape (states,)
        The probability of starting in each state. They must sum to 1.
    transitions : array or scipy sparse array of shape (states, states)
        `transitions[i, j]` is the probability of going from state i to state j. Each row must sum to 1.

    Returns
    -------
    ForwardBackward
        The pair of `log_likelihood` and `posteriors`, which also has `transition_counts`, `log_alpha` and `log_beta`.

    Raises
    ------
    AsrkitError
        If the arguments are not an HMM, or if every path has probability 0.

    Examples
    --------
    The middle frame says nothing by itself, but its neighbours make state 0 likely.

    >>> likelihoods = [[0.9, 0.1], [0.5, 0.5], [0.9, 0.1]]
    >>> log_likelihood, posteriors = forward_backward(np.log(likelihoods), [0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]])
    >>> posteriors[1].round(2).tolist()
    [0.89, 0.11]

    Baum-Welch for an HMM whose two states each emit a Gaussian of variance 1:

    >>> x = np.array([0.0, 0.2, -0.2, 0.0, 5.0, 5.2, 4.8, 5.0])
    >>> means, initial, transitions = np.array([1.0, 3.0]), np.full(2, 0.5), np.full((2, 2), 0.5)
    >>> for _ in range(10):
    ...     found = forward_backward(-0.5 * (x[:, None] - means) ** 2, initial, transitions)  # E-step
    ...     gamma, counts = found.posteriors, found.transition_counts
    ...     initial, transitions = gamma[0], counts / counts.sum(axis=1, keepdims=True)  # M-step
    ...     means = x @ gamma / gamma.sum(axis=0)
    >>> means.round(2).tolist(), transitions.round(2).tolist()
    ([0.0, 5.0], [[0.75, 0.25], [0.0, 1.0]])
    """
    hmm = LogHmm.checked(log_likelihoods, initial, transitions)
    log_alpha, log_beta = _forward(hmm), _backward(hmm)
    require(log_alpha[-1].max() > -np.inf, NO_PATH)
    posteriors = softmax(log_alpha + log_beta, axis=1)  # at every frame, Σ_j α_t(j) β_t(j) is P
    found = ForwardBackward(float(logsumexp(log_alpha[-1])), posteriors)
    found.log_alpha, found.log_beta = log_alpha, log_beta
    found._hmm, found._is_sparse = hmm, sparse.issparse(transitions)
    return found


def expected_transitions(
    log_likelihoods: ArrayLike, initial: ArrayLike, transitions: ArrayLike | sparse.sparray
) -> np.ndarray | sparse.csr_array:
    """Return only the `transition_counts` of `forward_backward`, which takes the same arguments."""
    return forward_backward(log_likelihoods, initial, transitions).transition_counts


@kernel
def _forward(hmm: LogHmm) -> np.ndarray:
    log_alpha = np.empty_like(hmm.log_emissions)
    log_alpha[0] = hmm.log_initial + hmm.log_emissions[0]
    for t in range(1, len(log_alpha)):
        arriving = _sum_over_transitions(log_alpha[t - 1], hmm.log_transitions, hmm.sources, hmm.targets)
        log_alpha[t] = arriving + hmm.log_emissions[t]
    return log_alpha


@kernel
def _backward(hmm: LogHmm) -> np.ndarray:
    log_beta = np.zeros_like(hmm.log_emissions)
    for t in range(len(log_beta) - 2, -1, -1):
        future = hmm.log_emissions[t + 1] + log_beta[t + 1]
        log_beta[t] = _sum_over_transitions(future, hmm.log_transitions, hmm.targets, hmm.sources)  # arrows reversed
    return log_beta


@kernel
def _sum_over_transitions(
    log_values: np.ndarray, log_transitions: np.ndarray, origins: np.ndarray, destinations: np.ndarray
) -> np.ndarray:
    """For each state, return log Σ (value of the origin × transition probability) over the transitions to it.

    This is the log-sum-exp trick: log Σ exp(v) = m + log Σ exp(v − m), where m is the largest of the terms v.
    The largest term becomes 1, so the sum cannot underflow.
    """
    largest, sums = np.full(len(log_values), -np.inf), np.zeros(len(log_values))
    for k in range(len(log_transitions)):
        largest[destinations[k]] = max(largest[destinations[k]], log_values[origins[k]] + log_transitions[k])
    for k in range(len(log_transitions)):
        term = log_values[origins[k]] + log_transitions[k]
        if term > -np.inf:
            sums[destinations[k]] += np.exp(term - largest[destinations[k]])
    return largest + np.log(sums)


@kernel
def _sum_of_xi(hmm: LogHmm, log_likelihood: float, log_alpha: np.ndarray, log_beta: np.ndarray) -> np.ndarray:
    """Return Σ_t ξ_t(i, j) for each possible transition."""
    counts = np.zeros(len(hmm.log_transitions))
    for t in range(len(log_alpha) - 1):
        for k in range(len(counts)):
            i, j = hmm.sources[k], hmm.targets[k]
            joint = log_alpha[t, i] + hmm.log_transitions[k] + hmm.log_emissions[t + 1, j] + log_beta[t + 1, j]
            counts[k] += np.exp(joint - log_likelihood)
    return counts
