import math

import pytest

from asrkit.errors import AsrkitError
from asrkit.language import estimate, interpolate, unigram_model, write_arpa
from asrkit.language.automaton import UNKNOWN


def probability(model, words):
    """Of the last word, after the start of a sentence and the others."""
    history = model.start
    for word in words:
        cost, history = model.advance(history, model.vocabulary.find(word) or UNKNOWN)
    return math.exp(-cost) if word in model.vocabulary else 0


@pytest.mark.parametrize("orders", [(3, 3), (2, 4), (3, 1)])
def test_mixes_models_of_other_words_and_orders(babble, check_histories, kenlm_costs, tmp_path, orders):
    texts = babble(100, words=20), [[word.upper() for word in s if word != "w1"] for s in babble(100, seed=1)]
    a, b = map(estimate, texts, orders)
    mixed = interpolate(a, b, 0.3)
    check_histories(mixed)
    assert len(mixed.words) == len({word.lower() for word in a.words + b.words})
    for text, order in zip(texts, orders, strict=True):
        for listed in filter(None, (sentence[: order - 1] for sentence in text)):
            expected = 0.7 * probability(a, listed) + 0.3 * probability(b, listed)
            assert probability(mixed, listed) == pytest.approx(expected, rel=1e-4)
    write_arpa(mixed, tmp_path / "lm.arpa")
    costs = kenlm_costs(tmp_path / "lm.arpa", texts[0])
    assert list(map(mixed.sentence_cost, texts[0])) == pytest.approx(costs, abs=1e-4)


def test_a_frequency_list_widens_the_vocabulary(check_histories):
    frequencies = unigram_model({"Go": 1, "go": 3, "email": 4, "never": 0})
    check_histories(frequencies)
    assert probability(frequencies, ["email"]) == pytest.approx(4 * probability(frequencies, ["Go"]))
    mixed = interpolate(estimate([["go", "left"]]), frequencies, 0.1)
    check_histories(mixed)
    assert mixed.words[3:] == ("go", "left", "Go", "email")


@pytest.mark.parametrize("frequencies", [{}, {"a": -1}, {"a": math.nan}, {"a": math.inf}])
def test_refuses_impossible_frequencies(frequencies):
    with pytest.raises(AsrkitError, match="positive"):
        unigram_model(frequencies)
