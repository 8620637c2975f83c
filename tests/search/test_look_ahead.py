import numpy as np
import pytest

from asrkit._core.jit import kernel
from asrkit.language import estimate
from asrkit.language.automaton import END
from asrkit.search import Decoder
from asrkit.search.acoustic_look_ahead import FRAMES_AHEAD, expected_losses
from asrkit.search.look_ahead import LM_CACHE, LM_CACHE_SIZE, look_ahead_cost
from tests.hmm.random_models import random_phones
from tests.toys import random_lexicon


@kernel
def losses_after(scores, best, t, loops, losses):
    expected_losses(scores, best, t, loops, np.float32(0.1), losses)


@kernel
def cost_ahead(model, cache, history, span):
    return look_ahead_cost(model, cache, history, span)


def test_the_acoustic_look_ahead_is_the_sum_that_defines_it():
    rng = np.random.default_rng(0)
    scores, loops = rng.uniform(-20, 0, (9, 11)).astype(np.float32), rng.uniform(0, 0.7, 11).astype(np.float32)
    best, found = scores.max(axis=1), np.ones(11, np.float32)
    for t in range(9):
        losses_after(scores, best, t, loops, found)
        later = range(t + 1, min(t + 1 + FRAMES_AHEAD, 9))
        np.testing.assert_allclose(found, sum(loops ** (u - t) * (best[u] - scores[u]) / 10 for u in later), rtol=1e-4)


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
