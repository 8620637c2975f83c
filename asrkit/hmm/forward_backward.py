"""Forward-backward and Viterbi for a textbook HMM."""

import numpy as np

from asrkit.errors import AsrkitError, require
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import Occupancy, state_posteriors
from asrkit.hmm.state_graph import StateGraph


def forward_backward(
    log_likelihoods: np.ndarray, initial: np.ndarray, transitions: np.ndarray
) -> tuple[float, np.ndarray]:
    """The log-likelihood of (frames, states) scores under a textbook HMM, and the (frames, states) posteriors."""
    found = _occupy_matrix(log_likelihoods, initial, transitions, best_path=False)
    posteriors = np.zeros(np.shape(log_likelihoods))
    posteriors[found.frames, found.nodes] = found.weights
    return found.log_likelihood, posteriors


def viterbi(log_likelihoods: np.ndarray, initial: np.ndarray, transitions: np.ndarray) -> tuple[float, np.ndarray]:
    """The log-likelihood of the best path, and its state at each frame."""
    found = _occupy_matrix(log_likelihoods, initial, transitions, best_path=True)
    return found.log_likelihood, found.nodes


def _occupy_matrix(scores: np.ndarray, initial: np.ndarray, transitions: np.ndarray, best_path: bool) -> Occupancy:
    require(np.shape(scores)[1:] == (len(initial),), f"log-likelihoods of shape (frames, {len(initial)})")
    found = state_posteriors(
        StateGraph.from_matrix(initial, transitions), Emissions.of_table(scores), best_path=best_path
    )
    if not found.log_likelihood > -np.inf:
        raise AsrkitError("no path through the HMM explains these frames")
    return found
