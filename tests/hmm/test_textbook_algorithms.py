from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp, softmax

from asrkit.errors import AsrkitError
from asrkit.hmm.forward_backward import expected_transitions, forward_backward
from asrkit.hmm.viterbi import viterbi

ALGORITHMS = (viterbi, forward_backward, expected_transitions)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("spread", [1, 3000])
@pytest.mark.parametrize("frames", [1, 6])
def test_equals_a_list_of_all_paths(seed, spread, frames):
    """With zeros among all three kinds of probability, and with scores thousands of nats apart."""
    rng = np.random.default_rng(seed)
    table = rng.random((4, 3)) * (rng.random((4, 3)) < 0.6) + [0.1, 0, 0]
    table /= table.sum(axis=1, keepdims=True)
    initial, transitions, scores = table[0], table[1:], rng.normal(0, spread, (frames, 3))
    scores[:, 1:][rng.random((frames, 2)) < 0.2] = -np.inf
    paths = np.array(list(product(range(3), repeat=frames)))
    with np.errstate(divide="ignore"):
        totals = np.log(initial[paths[:, 0]]) + np.log(transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    totals += scores[np.arange(frames), paths].sum(axis=1)
    visits, weights = np.eye(3)[paths], softmax(totals)

    best, states = viterbi(scores, initial, transitions)
    assert (best, states.tolist()) == (pytest.approx(totals.max(), abs=1e-8), paths[totals.argmax()].tolist())
    total, posteriors = forward_backward(scores, initial, transitions)
    assert total == pytest.approx(logsumexp(totals), abs=1e-8)
    np.testing.assert_allclose(posteriors, np.einsum("p,ptj->tj", weights, visits), atol=1e-9)
    counts = np.einsum("p,pti,ptj->ij", weights, visits[:, :-1], visits[:, 1:])
    found = forward_backward(scores, initial, transitions)
    np.testing.assert_allclose(found.transition_counts, counts, atol=1e-9)
    np.testing.assert_allclose(logsumexp(found.log_alpha + found.log_beta, axis=1), total, atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_matches_hmmlearn(seed):
    from hmmlearn.hmm import GaussianHMM

    rng = np.random.default_rng(seed)
    peer = GaussianHMM(4, random_state=seed, n_iter=1, params="t", init_params="")
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(4), 4)
    peer.means_, peer.covars_ = rng.normal(size=(4, 2)), np.ones((4, 2))
    frames, _ = peer.sample(200)
    hmm = peer._compute_log_likelihood(frames), peer.startprob_, peer.transmat_
    for ours, theirs in [(forward_backward(*hmm), peer.score_samples(frames)), (viterbi(*hmm), peer.decode(frames))]:
        assert ours[0] == pytest.approx(theirs[0], rel=1e-12)
        np.testing.assert_allclose(ours[1], theirs[1], atol=1e-10)
    counts = expected_transitions(*hmm)
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), peer.fit(frames).transmat_, atol=1e-10)


def test_an_outlier_does_not_pull_the_path_into_a_state_that_it_cannot_leave():
    truth = np.repeat([0, 1], [20, 5])
    scores = -5000.0 * (truth[:, None] != [0, 1])
    scores[4] = [-5000, 0]
    hmm = scores, [1, 0], [[0.9, 0.1], [0, 1]]
    np.testing.assert_array_equal(viterbi(*hmm)[1], truth)
    np.testing.assert_allclose(forward_backward(*hmm)[1][:, 1], truth)


def test_a_sparse_matrix_may_be_too_large_to_make_dense():
    states, small = 200_000, 6
    transitions = (sparse.eye(states) + sparse.eye(states, k=1) + sparse.eye(states, k=1 - states)) / 2
    scores, initial = np.random.default_rng(0).normal(size=(5, states)), np.arange(states) == 0
    reachable = scores[:, :small], initial[:small], (np.eye(small) + np.roll(np.eye(small), 1, axis=1)) / 2
    for algorithm in (viterbi, forward_backward):
        assert algorithm(scores, initial, transitions)[0] == pytest.approx(algorithm(*reachable)[0])
    counts = expected_transitions(scores, initial, transitions)
    np.testing.assert_allclose(counts[:small, :small].toarray(), expected_transitions(*reachable))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": [[0.5, 0.5], [0.2, 0.7]]}, "row 1 sums to 0.9"),
        ({"transitions": [[1, 0], [0, 0]]}, "row 1 sums to 0"),
        ({"transitions": [[1.5, -0.5], [0, 1]]}, "negative"),
        ({"transitions": [[np.nan, 1], [0, 1]]}, "NaN"),
        ({"transitions": [[np.inf, 1], [0, 1]]}, "row 0 sums to inf"),
        ({"transitions": [[1], [0, 1]]}, "equal length"),
        ({"transitions": np.eye(3)}, r"shape \(2, 2\)"),
        ({"initial": [1, 1]}, "sum to 1, not 2"),
        ({"initial": np.log([0.5, 0.5])}, "not logarithms"),
        ({"initial": 1}, r"shape \(states,\)"),
        ({"log_likelihoods": [[0, np.nan]]}, "NaN"),
        ({"log_likelihoods": [[0, np.inf]]}, "plus infinity"),
        ({"log_likelihoods": np.zeros((2, 5))}, r"shape \(frames, 2\)"),
        ({"log_likelihoods": np.zeros((0, 2))}, "at least one frame"),
        ({"log_likelihoods": [[0, -np.inf], [-np.inf, 0]]}, "No path"),
    ],
)
def test_what_is_no_hmm_is_refused(algorithm, change, message):
    with pytest.raises(AsrkitError, match=message):
        algorithm(**{"log_likelihoods": np.zeros((3, 2)), "initial": [1, 0], "transitions": np.eye(2)} | change)
