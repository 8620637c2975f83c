from itertools import product

import numpy as np
import pytest

from asrkit.errors import AsrkitError
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import expand
from asrkit.hmm.word_graph import word_graph
from asrkit.language import Grammar, estimate
from asrkit.lattice import Weights
from asrkit.lattice.states import align_arcs
from asrkit.search import Beams, Decoder
from tests.toys import random_lexicon, random_phones

WIDE = Beams(beam=100, most_tokens=100_000, lattice=8)
WEIGHTS = Weights(language=1.0, word_penalty=0.4)


def problem(seed, frames=14):
    rng = np.random.default_rng(seed)
    phones = random_phones(rng)
    lm = estimate([rng.choice(list("wxyz"), rng.integers(1, 5)).tolist() for _ in range(12)], order=3)
    return phones, random_lexicon(rng, phones), lm, rng.normal(0, 3, (frames, phones.state_count))


def brute_force(phones, lexicon, lm, scores):
    """The cost of every sentence that fits, each by its own forced alignment."""
    sentences = [words for length in range(len(scores) // 3 + 1) for words in product("wxyz", repeat=length)]
    hmm = expand(word_graph([[[lexicon.variants(word)]] for word in words] for words in sentences), lexicon, phones).hmm
    per_word = WEIGHTS.word_penalty + np.log(2)  # to pause or not
    return {
        " ".join(words): lm.sentence_cost(words)
        + per_word * len(words)
        - state_posteriors(hmm, Emissions.of_table(scores), n, best_path=True).log_likelihood
        for n, words in enumerate(sentences)
    }


@pytest.mark.parametrize("seed", range(20))
def test_finds_the_best_sentence_and_no_path_is_too_cheap(seed):
    phones, lexicon, lm, scores = problem(seed)
    truth = brute_force(phones, lexicon, lm, scores)
    found = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE).nbest(10)
    assert found[0].cost == pytest.approx(min(truth.values()), abs=1e-3)
    assert found[0].cost == pytest.approx(truth[found[0].text], abs=1e-3)
    assert all(cost >= truth[text] - 1e-3 for text, cost in found)


@pytest.mark.parametrize("seed", range(8))
def test_a_grammar_gives_its_best_phrase(seed):
    phones, lexicon, _, scores = problem(seed)
    lm = Grammar.from_jsgf("public <s> = (w | x)+ [y] | z;").language_model
    truth = brute_force(phones, lexicon, lm, scores)
    best = Decoder.build(phones, lexicon, lm).decode(scores, WEIGHTS, WIDE).nbest(1)[0]
    assert best.cost == pytest.approx(min(truth.values()), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_each_arc_has_its_own_true_costs(seed):
    phones, lexicon, lm, scores = problem(seed, frames=60)
    lattice = Decoder.build(phones, lexicon, lm).decode(scores, Weights(3.0, 0.5), WIDE)
    assert len(lattice.nbest(3)) == 3
    again = align_arcs(lattice, lexicon, phones, Emissions.of_table(scores), 0.01)
    # Off the best path, a token with another start time may have taken a node from an arc's best alignment.
    excess = lattice.acoustic - again.acoustic
    assert excess.min() > -5e-3 and np.mean(excess < 5e-3) > 0.8 and excess[lattice.best_arcs()].max() < 5e-3
    assert lattice.language[lattice.best_arcs()].sum() == pytest.approx(
        lm.sentence_cost(lattice.best_words()), abs=1e-3
    )


def test_blocks_of_any_size_give_one_lattice_and_the_log_grows():
    phones, lexicon, lm, scores = problem(0, frames=4000)
    decoder, beams = Decoder.build(phones, lexicon, lm), Beams(beam=30, most_tokens=2000, lattice=3)
    whole, pieces = (
        decoder.decode(scores, WEIGHTS, beams),
        decoder.decode(np.array_split(scores, 137), WEIGHTS, beams),
    )
    np.testing.assert_array_equal(whole.costs, pieces.costs)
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
