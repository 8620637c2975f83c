from dataclasses import replace

import numpy as np
import pytest

from asrkit.language import estimate, prune
from asrkit.language.automaton import END, START
from asrkit.language.ngram.trie import Ngrams


def bigram_table(model):
    words = range(len(model.words))
    return np.exp([[-model.advance(1 + first, second)[0] for second in words] for first in words])


def test_drops_the_bigrams_that_brute_force_misses_least(babble):
    model = estimate(babble(30, words=6), 2)
    ngrams, table = Ngrams.from_model(model), bigram_table(model)
    history_shares = np.exp(-model.arc_costs[: len(model.words)])
    history_shares[START] = history_shares[END]
    losses = {}
    for number in range(1 + len(model.words), 1 + len(ngrams)):
        without = ngrams.subset(np.arange(1 + len(ngrams)) != number).normalised().to_model()
        loss = history_shares @ (table * np.log(table / bigram_table(without))).sum(axis=1)
        losses[ngrams.contexts[number], ngrams.last_words[number]] = loss
    pruned = Ngrams.from_model(prune(model, len(model.words) + 12))
    kept = set(zip(pruned.contexts[-12:], pruned.last_words[-12:], strict=True))
    assert kept == set(sorted(losses, key=losses.get)[-12:])


def test_normalising_finds_the_back_off_weights_of_estimation(babble):
    ngrams = Ngrams.from_model(estimate(babble(200), 4))
    forgotten = replace(ngrams, backoff_costs=np.ones_like(ngrams.backoff_costs))
    assert forgotten.normalised().backoff_costs == pytest.approx(ngrams.backoff_costs, abs=1e-3)
