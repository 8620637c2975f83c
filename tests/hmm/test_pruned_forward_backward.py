from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from asrkit.hmm.emissions import Emissions
from asrkit.hmm.forward_backward import expected_transitions, forward_backward
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import StateGraph, expand
from asrkit.hmm.viterbi import viterbi
from asrkit.hmm.word_graph import PAUSE, word_graph
from tests.hmm.random_models import each_topology, random_phones, states_of
from tests.toys import random_gmm, random_lexicon


def chain_score(pronunciations, lexicon, phones, scores, combine):
    """Score one fixed string of words and pauses by the plainest dynamic programme."""
    states, _ = states_of(pronunciations, lexicon, phones)
    stay, leave = np.log(phones.loops[states]), np.log1p(-phones.loops[states])
    row = np.append(scores[0, states[0]], np.full(len(states) - 1, -np.inf))
    for frame in scores[1:]:
        row = combine(row + stay, np.append(-np.inf, (row + leave)[:-1])) + frame[states]
    return row[-1] + leave[-1] + sum(np.log(lexicon.probabilities[p, 0]) for p in pronunciations if p != PAUSE)


@each_topology
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("best_path", [False, True])
def test_a_transcript_graph_holds_exactly_its_readings(seed, best_path, states_per_phone):
    rng = np.random.default_rng(seed)
    phones = random_phones(rng, states_per_phone)
    lexicon, scores = random_lexicon(rng, phones), rng.normal(size=(15 * states_per_phone, phones.state_count))
    w, x, y, z = map(lexicon.variants, "wxyz")
    graph = expand(word_graph([[[[z]]], [[[w]], [[x], [y, z]]]]), lexicon, phones)
    found = state_posteriors(graph.hmm, Emissions.of_table(scores), utterance=1, best_path=best_path)

    strings = [
        [
            unit
            for pause, word in zip(pauses, [*words, None], strict=True)
            for unit in [PAUSE] * pause + [word]
            if unit is not None
        ]
        for words in [*product(w, x), *product(w, y, z)]
        for pauses in product((0, 1), repeat=len(words) + 1)
    ]
    totals = [
        chain_score(string, lexicon, phones, scores, np.maximum if best_path else np.logaddexp) for string in strings
    ]
    assert found.log_likelihood == pytest.approx(max(totals) if best_path else logsumexp(totals), abs=1e-3)
    np.testing.assert_allclose(np.bincount(found.frames, found.weights), 1, atol=1e-5)


@each_topology
@pytest.mark.parametrize("seed", range(4))
def test_posteriors_and_self_loop_counts_equal_the_exact_algorithms(seed, states_per_phone):
    rng = np.random.default_rng(seed)
    phones = random_phones(rng, states_per_phone)
    lexicon, scores = random_lexicon(rng, phones), rng.normal(size=(20 * states_per_phone, phones.state_count))
    graph = expand(word_graph([[[[lexicon.variants(word)]] for word in "wxx"]]), lexicon, phones).hmm

    # As a textbook HMM: the start is a state of its own, and what each row lacks of 1 goes to a dead end.
    nodes, emissions = len(graph.states), Emissions.of_table(scores)
    matrix = np.zeros((nodes + 2, nodes + 2))
    sources = np.repeat(np.arange(nodes + 1), np.diff(graph.edge_offsets))
    np.add.at(matrix, (sources, graph.edge_targets), graph.edge_probabilities / 100)
    matrix[:, -1] = 1 - matrix.sum(axis=1)
    table = np.pad(scores[:, graph.states], [(0, 0), (0, 2)], constant_values=-np.inf)
    with np.errstate(divide="ignore"):
        table[-1, :-1] += np.log(graph.final_probabilities)
    hmm = table, matrix[nodes], matrix

    found, posteriors = state_posteriors(graph, emissions), np.zeros(table.shape)
    posteriors[found.frames, found.nodes] = found.weights
    np.testing.assert_allclose(posteriors, forward_backward(*hmm)[1], atol=1e-5)
    stays = np.bincount(found.nodes, found.stays, nodes + 2)
    np.testing.assert_allclose(stays, expected_transitions(*hmm).diagonal(), atol=1e-4)
    best = state_posteriors(graph, emissions, best_path=True)
    assert best.log_likelihood == pytest.approx(viterbi(*hmm)[0] + len(scores) * np.log(100), abs=1e-3)


def test_a_wider_beam_is_tried_when_the_narrow_one_loses_every_path():
    graph = StateGraph.chain(np.arange(2), np.full(2, 0.5), np.full(2, 0.5))
    emissions = Emissions.of_table(np.tile([0, -20], (3, 1)))
    assert state_posteriors(graph, emissions, beams=(10,)).log_likelihood == -np.inf
    assert state_posteriors(graph, emissions, beams=(10, 30), best_path=True).nodes.tolist() == [0, 0, 1]


def test_scoring_on_demand_equals_scoring_everything():
    rng = np.random.default_rng(0)
    phones = random_phones(rng)
    lexicon, gmm, features = (
        random_lexicon(rng, phones),
        random_gmm(rng, phones.state_count),
        rng.normal(size=(100, 4)),
    )
    hmm = expand(word_graph([[[[lexicon.variants(word)]] for word in "wxy"]]), lexicon, phones).hmm
    lazy, eager = (
        state_posteriors(hmm, Emissions.of(gmm, features)),
        state_posteriors(hmm, Emissions.of_table(gmm.log_likelihoods(features))),
    )
    for ours, theirs in zip(lazy, eager, strict=True):
        np.testing.assert_array_equal(ours, theirs)
