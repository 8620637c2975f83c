import numpy as np
import pytest

from asrkit._core.jit import kernel
from asrkit._core.ragged import row_of_each
from asrkit.hmm.state_graph import expand
from asrkit.hmm.word_graph import word_graph
from asrkit.language import estimate
from asrkit.language.automaton import END
from asrkit.search import Decoder
from asrkit.search.acoustic_look_ahead import future_costs
from asrkit.search.look_ahead import LM_CACHE, LM_CACHE_SIZE, look_ahead_cost
from tests.hmm.random_models import random_phones
from tests.toys import random_lexicon


@kernel
def cost_ahead(model, cache, history, span):
    return look_ahead_cost(model, cache, history, span)


def pairs_of(successors):
    return {(row[0], each) for row in successors.tolist() for each in row[1:]}


@pytest.mark.parametrize("states_per_phone", [1, 2, 3])
def test_the_successors_are_the_states_that_follow_each_other_in_some_sentence(states_per_phone):
    rng, words = np.random.default_rng(states_per_phone), [f"w{number}" for number in range(12)]
    phones = random_phones(rng, states_per_phone, tuple("abcdef"))
    lexicon, lm = phones.bind(random_lexicon(rng, phones, words)), estimate([words])
    any_word = [[[lexicon.variants(word)] for word in words]]
    hmm = expand(word_graph([any_word * 5]), lexicon, phones).hmm
    sources = row_of_each(hmm.edge_offsets)
    moves = (sources < len(hmm.states)) & (sources != hmm.edge_targets)
    expected = set(zip(hmm.states[sources[moves]].tolist(), hmm.states[hmm.edge_targets[moves]].tolist(), strict=True))
    assert pairs_of(Decoder.build(phones, lexicon, lm).successors) == expected


def test_the_acoustic_look_ahead_is_the_cheapest_of_all_paths_onward():
    rng, frames, states = np.random.default_rng(0), 5, 5
    scores = rng.uniform(-20, 0, (frames, states)).astype(np.float32)
    loop_costs, exit_costs = rng.uniform(0, 2, (2, states)).astype(np.float32)
    successors = np.column_stack([[0, 1, 2, 3, 4, 0], rng.integers(states, size=(6, 4))]).astype(np.uint32)

    def cheapest(t, state):
        if t == frames - 1:
            return 0
        steps = [(state, loop_costs[state]), *((b, exit_costs[b]) for a, b in pairs_of(successors) if a == state)]
        return min(0.1 * (cost - scores[t + 1, onward]) + cheapest(t + 1, onward) for onward, cost in steps)

    expected = np.array([[cheapest(t, state) for state in range(states)] for t in range(frames)])
    found = future_costs(successors, scores, loop_costs, exit_costs, np.float32(0.1))
    np.testing.assert_allclose(found, expected - expected.min(axis=1, keepdims=True), atol=1e-5)


def test_the_language_models_look_ahead_is_the_cheapest_arc_at_any_level_of_backing_off():
    rng, words = np.random.default_rng(0), [f"w{number}" for number in range(40)]
    phones, lm = random_phones(rng, 1, tuple("abcdef")), estimate([words, *rng.choice(words, (150, 4)).tolist()])
    decoder = Decoder.build(phones, random_lexicon(rng, phones, words), lm)
    numbers = [lm.vocabulary.find(decoder.lexicon.words[word]) for word in decoder.words[:-1]]
    cache, spans = np.full(LM_CACHE_SIZE, -1, LM_CACHE), decoder.network.spans
    for history, span in rng.integers(0, [60, len(spans)], (400, 2)).tolist():
        wanted, level, backed_off = numbers[slice(*spans[span])], history, 0.0
        costs = [lm.advance(history, END)[0]] if span == 0 else []
        while level >= 0:
            arcs = slice(*lm.arc_offsets[level : level + 2])
            costs += list(backed_off + lm.arc_costs[arcs][np.isin(lm.arc_words[arcs], wanted)])
            backed_off, level = backed_off + lm.backoff_costs[level], lm.backoffs[level]
        assert cost_ahead(decoder.language_model, cache, history, span) == pytest.approx(min(costs), abs=1e-4)
