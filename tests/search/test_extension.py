from dataclasses import replace

import numpy as np
import pytest

from asrkit.errors import AsrkitError
from asrkit.language import estimate
from asrkit.lattice import Weights
from asrkit.lexicon import Lexicon
from asrkit.search import Beams, Decoder
from tests.hmm.random_models import each_topology, random_phones
from tests.toys import random_lexicon

WEIGHTS, COST = Weights(1.0, 0.4), 1.5


def with_unigrams(lm, words):
    end = lm.arc_offsets[1]
    return replace(
        lm,
        words=(*lm.words, *words),
        arc_offsets=np.append(0, lm.arc_offsets[1:] + len(words)),
        arc_words=np.insert(lm.arc_words, end, len(lm.words) + np.arange(len(words))),
        arc_costs=np.insert(lm.arc_costs, end, [COST] * len(words)),
        arc_targets=np.insert(lm.arc_targets, end, [0] * len(words)),
    )


def problem(seed, states_per_phone=3):
    """Words u and v are new, y is in the language model but has no pronunciation yet, and x gains one."""
    rng = np.random.default_rng(seed)
    phones = random_phones(rng, states_per_phone, tuple("abcde"), splits=40)
    lm = estimate([rng.choice(list("wxy"), rng.integers(1, 5)).tolist() for _ in range(12)], order=3)
    old = random_lexicon(rng, phones, "wx")
    known = {entry[:2] for entry in old.entries()}
    more = [entry for entry in random_lexicon(rng, phones, "uxyv").entries() if entry[:2] not in known]
    return phones, lm, old, more, rng.normal(0, 3, (40, phones.state_count))


def spelled_arcs(decoder, lattice):
    arcs = [arc for arc in lattice.best_arcs() if lattice.words[arc] >= 0]
    return [(decoder.lexicon.entry(lattice.pronunciations[arc]), lattice.times[lattice.targets[arc]]) for arc in arcs]


@each_topology
@pytest.mark.parametrize("seed", range(16))
def test_an_extended_decoder_finds_what_a_rebuilt_one_does(seed, states_per_phone):
    phones, lm, old, more, scores = problem(seed, states_per_phone)
    lm = replace(lm, arc_costs=np.minimum(lm.arc_costs, COST))  # An added word costs no more than that.
    extended = Decoder.build(phones, old, lm, extensible=True)
    for entries in [more] if seed % 2 else [more[:1], more[1:]]:
        extended = extended.extended(entries, COST, lm)
    rebuilt = Decoder.build(phones, Lexicon.from_entries(old.entries() + more), with_unigrams(lm, "uv"))
    found, truth = (each.decode(scores, WEIGHTS, Beams(100, 100_000)) for each in (extended, rebuilt))
    assert found.nbest(1)[0].cost == pytest.approx(truth.nbest(1)[0].cost, abs=1e-3)
    assert spelled_arcs(extended, found) == spelled_arcs(rebuilt, truth)
    assert len({found.vocabulary[word] for word in found.words if word >= 0}) == len(set(found.words) - {-1})


@each_topology
@pytest.mark.parametrize("seed", range(10))
def test_each_node_looks_ahead_to_the_cheapest_word_below_it(seed, states_per_phone):
    phones, lm, old, more, _ = problem(seed, states_per_phone)
    decoder = Decoder.build(phones, old, lm, extensible=True).extended(more[: 1 + seed], COST, lm)
    network, model = decoder.network, decoder.language_model
    costs = model.costs[: model.offsets[1]]  # history 0 has each rank once

    def below(node):
        ending = network.words["rank"][slice(*network.word_offsets[node : node + 2])].tolist()
        arcs = network.arcs[network.nodes["first_arc"][node] : network.nodes["end_arc"][node]]
        return ending + [rank for onward in arcs["node"] for rank in below(onward)]

    for node in decoder.cross_word.entrances[decoder.cross_word.entrances[:, 1] >= 0, 0]:
        span = network.nodes["span"][node]
        assert model.unigram_look_ahead[span] == costs[slice(*model.spans[span])].min() <= costs[below(node)].min()
        assert model.spans[span].tolist() == [min(below(node)), max(below(node)) + 1]
    assert model.unigram_look_ahead[0] == costs.min()


def test_the_old_decoder_is_unchanged_and_one_that_is_not_extensible_refuses():
    phones, lm, old, more, scores = problem(0)
    decoder = Decoder.build(phones, old, lm, extensible=True)
    before = decoder.decode(scores, WEIGHTS, Beams()).costs
    decoder.extended(more, COST)
    np.testing.assert_array_equal(decoder.decode(scores, WEIGHTS, Beams()).costs, before)
    with pytest.raises(AsrkitError, match="extensible"):
        Decoder.build(phones, old, lm).extended(more, COST)
