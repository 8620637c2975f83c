"""Relative-entropy pruning (Stolcke, 1998): drop the n-grams whose loss changes the model least.

Without the n-gram h w, its word backs off too, and b(h) becomes b'(h). The model then moves by

    p(h) [ p(w | h) log( p(w | h) / (b'(h) p(w | h')) ) + left(h) log( b(h) / b'(h) ) ]

where left(h) is the probability of the words that back off already.
"""

from dataclasses import replace

import numpy as np

from asrkit.language.automaton import END, START, LanguageModel
from asrkit.language.ngram.trie import Ngrams


def prune(model: LanguageModel, max_ngrams: int) -> LanguageModel:
    """Make an n-gram model smaller, by dropping the n-grams that matter least.

    Parameters
    ----------
    model : LanguageModel
    max_ngrams : int
        The most n-grams to keep. Every word stays, even if there are more words than this.

    Returns
    -------
    LanguageModel
    """
    if len(model.arc_words) <= max_ngrams:
        return model
    ngrams = Ngrams.from_model(model)
    pruned = ngrams.subset(most_useful(ngrams, _probabilities(ngrams), max_ngrams)).normalised().to_model()
    return replace(pruned, residual=model.residual)


def most_useful(ngrams: Ngrams, frequencies: np.ndarray, count: int) -> np.ndarray:
    """Return a mask of the n-grams to keep. `frequencies` are in proportion to p(h) for each n-gram h."""
    worth = np.full(len(ngrams) + 1, np.inf, np.float32)
    for block in ngrams.blocks(*ngrams.levels[1:]):
        worth[block] = frequencies[ngrams.contexts[block]] * _divergences(ngrams, block)
    # An n-gram needs its context and its suffix. They are worth at least as much, and come first in a tie.
    for block in ngrams.blocks(*reversed(ngrams.levels[2:])):
        for needed in ngrams.contexts[block], ngrams.suffixes[block]:
            np.maximum.at(worth, needed, worth[block].copy())
    count = 1 + max(count, len(ngrams.words))
    least = np.partition(worth, -count)[-count]
    kept = worth > least
    kept[np.flatnonzero(worth == least)[: count - kept.sum()]] = True
    return kept


def _divergences(ngrams: Ngrams, block: slice) -> np.ndarray:
    """Compute the bracket of the module's formula for each n-gram of a block."""
    costs, shorter_costs = ngrams.costs[block], ngrams.backed_off_costs(block)
    left, shorter_left = ngrams.leftovers(block, costs), ngrams.leftovers(block, shorter_costs)
    probabilities = np.exp(-costs)
    new_backoffs = np.log((left + probabilities) / (shorter_left + np.exp(-shorter_costs)))
    own_change = probabilities * (shorter_costs - costs - new_backoffs)
    return own_change + left * (np.log(left / shorter_left) - new_backoffs)


def _probabilities(ngrams: Ngrams) -> np.ndarray:
    """Compute p(h) for each n-gram by the chain rule, taking sentences to start as often as they end."""
    costs = ngrams.costs.copy()
    costs[1 + START] = costs[1 + END]
    for level in ngrams.levels[1:]:
        costs[level] += costs[ngrams.contexts[level]]
    return np.exp(-costs)
