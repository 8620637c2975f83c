from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from asrkit.hmm.context import SILENCE, pack, positions_in_words
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import expand, phones_of
from asrkit.hmm.word_graph import PAUSE, word_graph
from tests.toys import random_gmm, random_lexicon, random_phones


def chain_score(pronunciations, lexicon, phones, scores, combine):
    """One fixed string of words and pauses, by the plainest dynamic programme."""
    offsets, string = phones_of(np.array(pronunciations), lexicon)
    padded = np.concatenate([[SILENCE], string, [SILENCE]])
    states = phones.tree.states(pack(padded[:-2], string, padded[2:], positions_in_words(offsets), 3)).ravel()
    stay, leave = np.log(phones.loops[states]), np.log1p(-phones.loops[states])
    row = np.append(scores[0, states[0]], np.full(len(states) - 1, -np.inf))
    for frame in scores[1:]:
        row = combine(row + stay, np.append(-np.inf, (row + leave)[:-1])) + frame[states]
    return row[-1] + leave[-1] + sum(np.log(lexicon.probabilities[p, 0]) for p in pronunciations if p != PAUSE)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("best_path", [False, True])
def test_a_transcript_graph_holds_exactly_its_readings(seed, best_path):
    rng = np.random.default_rng(seed)
    phones = random_phones(rng)
    lexicon, scores = random_lexicon(rng, phones), rng.normal(size=(45, phones.state_count))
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
