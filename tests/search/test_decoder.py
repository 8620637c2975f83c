from itertools import product

import numpy as np
import pytest

from asrkit.errors import AsrkitError
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import expand
from asrkit.hmm.word_graph import PAUSE, word_graph
from asrkit.language import Grammar, estimate
from asrkit.lattice import Weights
from asrkit.lattice.states import align_arcs
from asrkit.lexicon import Entry, Lexicon
from asrkit.search import Beams, Decoder, Search
from tests.hmm.random_models import each_topology, random_phones, states_of
from tests.toys import random_lexicon

WIDE = Beams(beam=100, most_tokens=100_000, lattice=8)
FEW_FRAMES = {1: 5, 2: 9, 3: 14}  # for each topology, so few that every sentence that fits can be listed
WEIGHTS = Weights(language=1.0, word_penalty=0.4)


def problem(seed, frames=14, states_per_phone=3):
    rng = np.random.default_rng(seed)
    phones = random_phones(rng, states_per_phone)
    lm = estimate([rng.choice(list("wxyz"), rng.integers(1, 5)).tolist() for _ in range(12)], order=3)
    return phones, random_lexicon(rng, phones), lm, rng.normal(0, 3, (frames, phones.state_count))


def brute_force(phones, lexicon, lm, scores, sentences=None):
    """The cost of every sentence that fits, or of those given, each by its own forced alignment."""
    lengths = range(len(scores) // phones.states_per_phone + 1)
    sentences = sentences or [words for length in lengths for words in product("wxyz", repeat=length)]
    hmm = expand(word_graph([[[lexicon.variants(word)]] for word in words] for words in sentences), lexicon, phones).hmm
    per_word = WEIGHTS.word_penalty + np.log(2)  # to pause or not
    return {
        " ".join(words): lm.sentence_cost(words)
        + per_word * len(words)
        - state_posteriors(hmm, Emissions.of_table(scores), n, best_path=True).log_likelihood
        for n, words in enumerate(sentences)
    }


def spoken(rng, words, lexicon, phones, advantage):
    """Noisy scores that favour one way of saying the words, and the frames at which each word starts and ends."""
    units = [unit for word in words for unit in [rng.choice(lexicon.variants(word)), PAUSE][: rng.integers(1, 3)]]
    states, firsts = states_of(units, lexicon, phones)
    durations = rng.integers(1, 4, len(states))
    scores = rng.normal(size=(durations.sum(), phones.state_count))
    scores[np.arange(len(scores)), np.repeat(states, durations)] += advantage
    bounds = np.append(0, durations.cumsum())[firsts]
    return scores, np.column_stack([bounds[:-1], bounds[1:]])[np.array(units) != PAUSE]


@each_topology
@pytest.mark.parametrize("seed", range(12))
def test_finds_the_best_sentence_and_no_path_is_too_cheap(seed, states_per_phone):
    phones, lexicon, lm, scores = problem(seed, FEW_FRAMES[states_per_phone], states_per_phone)
    truth = brute_force(phones, lexicon, lm, scores)
    found = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE).nbest(10)
    assert found[0].cost == pytest.approx(min(truth.values()), abs=1e-3)
    assert found[0].cost == pytest.approx(truth[found[0].text], abs=1e-3)
    assert all(cost >= truth[text] - 1e-3 for text, cost in found)


@each_topology
@pytest.mark.parametrize("seed", range(12))
def test_a_long_sentence_costs_what_its_forced_alignment_does(seed, states_per_phone):
    phones, lexicon, lm, _ = problem(seed, 0, states_per_phone)
    rng = np.random.default_rng(seed)
    said = rng.choice(list("wxyz"), 12).tolist()
    scores, _ = spoken(rng, said, lexicon, phones, advantage=8)
    text, cost = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE).nbest(1)[0]
    truth = brute_force(phones, lexicon, lm, scores, [said, text.split()])
    assert cost == pytest.approx(truth[text], abs=5e-3) and cost <= truth[" ".join(said)] + 5e-3


@each_topology
@pytest.mark.parametrize("seed", range(8))
def test_a_pronunciation_may_have_a_pause_inside(seed, states_per_phone):
    phones, _, lm, _ = problem(seed, 0, states_per_phone)
    spellings = [("w", "a <sil> b"), ("w", "a b"), ("x", "c"), ("y", "a <sil> c <sil> a b"), ("z", "b c <sil> b")]
    lexicon = phones.bind(Lexicon.from_entries(Entry(word, tuple(each.split())) for word, each in spellings))
    assert len(lexicon.entries()) == len(spellings)
    rng, said = np.random.default_rng(seed), list("ywzxwy")
    scores, _ = spoken(rng, said, lexicon, phones, advantage=8)
    lattice = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE)
    text, cost = lattice.nbest(1)[0]
    truth = brute_force(phones, lexicon, lm, scores, [said, text.split()])
    assert cost == pytest.approx(truth[text], abs=5e-3) and cost <= truth[" ".join(said)] + 5e-3
    again, best = align_arcs(lattice, lexicon, phones, Emissions.of_table(scores), 0.01), lattice.best_arcs()
    np.testing.assert_allclose(again.acoustic[best], lattice.acoustic[best], atol=5e-3)


@each_topology
@pytest.mark.parametrize("frame_seconds", [0.01, 0.02])
def test_words_and_states_have_the_times_of_their_frames(frame_seconds, states_per_phone):
    rng, said = np.random.default_rng(0), list("xwzzyw")
    phones = random_phones(rng, states_per_phone, tuple("abcdefgh"))
    spellings = {"w": "a", "x": "bc", "y": "def", "z": "gah"}
    lexicon = phones.bind(Lexicon.from_entries(Entry(word, tuple(spelled)) for word, spelled in spellings.items()))
    scores, frames = spoken(rng, said, lexicon, phones, advantage=50)
    lattice = Decoder.build(phones, lexicon, estimate([said])).decode(scores, WEIGHTS, Beams(), frame_seconds)
    assert lattice.best_words() == said
    np.testing.assert_allclose([(word.start, word.end) for word in lattice.best_path()], frames * frame_seconds)
    paths = align_arcs(lattice.only_best(), lexicon, phones, Emissions.of_table(scores), frame_seconds)
    np.testing.assert_array_equal(paths.owners_and_frames()[1], np.arange(len(scores)))
    np.testing.assert_array_equal(paths.states, scores.argmax(axis=1))


@each_topology
def test_the_default_beams_lose_next_to_nothing_against_no_pruning(states_per_phone):
    rng, words = np.random.default_rng(0), [f"w{number}" for number in range(150)]
    phones = random_phones(rng, states_per_phone, tuple("abcdefghijklmnop"), splits=150)
    lexicon, sentences = random_lexicon(rng, phones, words), rng.choice(words, (300, 4)).tolist()
    decoder, weights = Decoder.build(phones, lexicon, estimate([*sentences, words], order=2)), Weights(1.0)
    choices = {"none": Beams(1e4, 500_000, 0), "default": Beams(), "narrow": Beams(3, 10, 0, 1)}
    excess, tokens = {name: [] for name in choices}, dict.fromkeys(choices, 0)
    for said in sentences[:10]:
        scores, costs = spoken(rng, said, lexicon, phones, advantage=3)[0], {}
        for name, beams in choices.items():
            search = Search(decoder, weights, beams, 0.01)
            search.advance(scores)
            tokens[name] += len(search.tokens)
            lattice = search.lattice()
            costs[name] = lattice.nbest(1)[0].cost if lattice.complete else np.inf
            excess[name].append(costs[name] - costs["none"])
    assert tokens["default"] < tokens["none"] / 10
    assert excess["default"] == pytest.approx([0] * 10, abs=1e-2)
    assert np.median(excess["narrow"]) > 1  # so the task is hard enough for pruning to do harm


@each_topology
@pytest.mark.parametrize("seed", range(4))
def test_a_grammar_gives_its_best_phrase(seed, states_per_phone):
    phones, lexicon, _, scores = problem(seed, FEW_FRAMES[states_per_phone], states_per_phone)
    lm = Grammar.from_jsgf("public <s> = (w | x)+ [y] | z;").language_model
    truth = brute_force(phones, lexicon, lm, scores)
    best = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE).nbest(1)[0]
    assert best.cost == pytest.approx(min(truth.values()), abs=1e-3)


@each_topology
@pytest.mark.parametrize("seed", range(8))
def test_each_arc_has_its_own_true_costs(seed, states_per_phone):
    phones, lexicon, lm, scores = problem(seed, 20 * states_per_phone, states_per_phone)
    lattice = Decoder.build(phones, lexicon, lm).decode(scores, Weights(3.0, 0.5), WIDE, 0.02)
    assert len(lattice.nbest(3)) == 3
    again = align_arcs(lattice, lexicon, phones, Emissions.of_table(scores), 0.02)
    # Off the best path, a token with another start time may have taken a node from an arc's best alignment.
    excess = lattice.acoustic - again.acoustic
    assert excess.min() > -5e-3 and np.mean(excess < 5e-3) > 0.8 and excess[lattice.best_arcs()].max() < 5e-3
    assert lattice.language[lattice.best_arcs()].sum() == pytest.approx(
        lm.sentence_cost(lattice.best_words()), abs=1e-3
    )


def test_blocks_of_any_size_give_one_lattice_even_as_the_back_pointer_table_grows():
    phones, lexicon, lm, scores = problem(0, frames=4000)
    decoder, beams = Decoder.build(phones, lexicon, lm), Beams(beam=30, most_tokens=2000, lattice=3)
    whole, pieces = (
        decoder.decode(scores, WEIGHTS, beams),
        decoder.decode(np.array_split(scores, 137), WEIGHTS, beams),
    )
    np.testing.assert_allclose(np.sort(whole.costs), np.sort(pieces.costs), atol=1e-4)
    assert whole.times[-1] == pytest.approx(40)


@pytest.mark.parametrize("frames", [0, 1, 2])
def test_too_few_frames_give_no_words(frames):
    phones, lexicon, lm, scores = problem(0, frames)
    lattice = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE)
    assert (lattice.complete, lattice.consensus(), lattice.nbest(2)) == (False, [], [("", 0)])


def test_scores_with_nan_are_refused():
    phones, lexicon, lm, scores = problem(0)
    scores[3, 3] = np.nan
    with pytest.raises(AsrkitError, match="NaN"):
        Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE)
