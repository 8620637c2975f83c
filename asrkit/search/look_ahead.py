"""Language-model look-ahead, and the language model in the form that the search reads.

In a prefix tree, a word is known only near its end. A token that had paid nothing to the language model until
then would look better than it is, and would crowd out tokens that have just paid. So, for pruning, a token with
history h on node n is charged in advance for the likeliest word that it can still become:

    look_ahead(h, n) = min over the words w below n of −log P(w | h)

The look-ahead never enters the cost of a path. To find it quickly, each history's arcs are sorted by the rank of
their pronunciation (see `network.py`), so that the words below a node are one run of arcs. The minimum is taken
over that run at every level of back-off, which can only underestimate the true cost.

Source: S. Ortmanns, H. Ney and A. Eiden, "Language-model look-ahead for large vocabulary speech recognition",
ICSLP 1996.
"""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.bisection import first_at_least
from asrkit._core.jit import step
from asrkit._core.ragged import gather_rows, offsets_by_row, row_of_each
from asrkit.language.automaton import END, NO_HISTORY, LanguageModel

LM_CACHE = np.dtype([("key", "i8"), ("cost", "f4"), ("target", "i4")])
"""A remembered look-ahead or word cost. Tokens ask for the same ones frame after frame."""
LM_CACHE_SIZE = 1 << 15
_FEW_ARCS = 8  # reading so few is quicker than asking the cache


class RankedLanguageModel(NamedTuple):
    """A back-off language model whose arcs are labelled with ranks of pronunciations in place of words."""

    start: int
    offsets: np.ndarray
    """History h has the arcs from `offsets[h]` to `offsets[h + 1]` in `ranks`, `costs` and `targets`."""
    ranks: np.ndarray
    costs: np.ndarray
    targets: np.ndarray
    backoffs: np.ndarray
    backoff_costs: np.ndarray
    final_costs: np.ndarray
    """For each history, the cost of ending the sentence there."""
    spans: np.ndarray
    unigram_look_ahead: np.ndarray
    """For each span, the look-ahead of history 0, which has too many arcs to scan during the search."""


class RankedArcs(NamedTuple):
    """A list of language-model arcs, sorted by history and then by rank."""

    histories: np.ndarray
    ranks: np.ndarray
    costs: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, model: LanguageModel, words: np.ndarray, ranks: np.ndarray) -> Self:
        """Copy the arcs of each of `words`, and label each copy with the matching one of `ranks`."""
        wanted = np.flatnonzero(np.isin(model.arc_words, words))
        found, places = gather_rows(offsets_by_row(words, len(model.words)), model.arc_words[wanted])
        histories = (model.arc_offsets.searchsorted(wanted, "right") - 1)[found]
        ranks = ranks[np.argsort(words, kind="stable")][places]
        order = np.argsort(histories << 32 | ranks)
        arcs = wanted[found[order]]
        return cls(histories[order], ranks[order], model.arc_costs[arcs], model.arc_targets[arcs])

    def unigram_look_ahead(self, spans: np.ndarray) -> np.ndarray:
        """Return the cost of history 0's cheapest arc within each span."""
        base, count = np.full(spans[0, 1] + 1, np.inf, np.float32), self.histories.searchsorted(1)
        base[self.ranks[:count]] = self.costs[:count]
        # reduceat also reduces from each span's end to the next one's start; in falling order that is no work.
        falling, cheapest = np.argsort(-spans[:, 0], kind="stable"), np.empty(len(spans), np.float32)
        cheapest[falling] = np.minimum.reduceat(base, spans[falling].ravel())[::2]
        return cheapest


def rank_language_model(model: LanguageModel, word_of_rank: np.ndarray, spans: np.ndarray) -> RankedLanguageModel:
    """Relabel a language model for a network, given the word of each rank and the network's spans."""
    arcs = RankedArcs.of(model, word_of_rank, np.arange(len(word_of_rank)))
    return RankedLanguageModel(
        model.start,
        offsets_by_row(arcs.histories, len(model.backoffs)).astype(np.int32),
        arcs.ranks.astype(np.int32),
        arcs.costs.astype(np.float32),
        arcs.targets.astype(np.int32),
        model.backoffs.astype(np.int32),
        model.backoff_costs.astype(np.float32),
        _final_costs(model),
        spans,
        arcs.unigram_look_ahead(spans),
    )


def _final_costs(model: LanguageModel) -> np.ndarray:
    """Return each history's cost of ending the sentence, backing off where it has no arc for that."""
    own = np.full(len(model.backoffs), np.inf, np.float32)
    own[row_of_each(model.arc_offsets)[model.arc_words == END]] = model.arc_costs[model.arc_words == END]
    final, backoff_cost = own.copy(), np.zeros_like(own)
    waiting = level = np.arange(len(own))
    while (going := np.isinf(own[level]) & (model.backoffs[level] != NO_HISTORY)).any():
        waiting, level = waiting[going], level[going]
        backoff_cost[waiting] += model.backoff_costs[level]
        level = model.backoffs[level]
        final[waiting] = backoff_cost[waiting] + own[level]
    return final


@step
def _cache_slot(history: int, item: int) -> tuple[np.int64, int]:
    """Return the key and the place in the cache for a history and a span, or a rank offset by the spans."""
    return (np.int64(history) << 32) + item, (history * 40503 + item) & (LM_CACHE_SIZE - 1)


@step
def _cheapest_arc(model: RankedLanguageModel, lm_cache: np.ndarray, history: int, span: int) -> np.float32:
    """Return the cost of the history's own cheapest arc within the span, without backing off."""
    first, end = np.uint32(model.offsets[history]), np.uint32(model.offsets[history + 1])
    low, high, cheapest = model.spans[span, 0], model.spans[span, 1], np.float32(np.inf)
    if end - first <= _FEW_ARCS:
        for arc in range(first, end):
            cheapest = min(cheapest, model.costs[arc] if low <= model.ranks[arc] < high else np.float32(np.inf))
        return cheapest
    key, place = _cache_slot(history, np.int64(span))
    if lm_cache[place].key != key:
        for arc in range(first_at_least(model.offsets, model.ranks, history, np.int64(low)), end):
            if model.ranks[arc] >= high:
                break
            cheapest = min(cheapest, model.costs[arc])
        lm_cache[place].key, lm_cache[place].cost = key, cheapest
    return lm_cache[place].cost


@step
def look_ahead_cost(model: RankedLanguageModel, lm_cache: np.ndarray, history: int, span: int) -> np.float32:
    """Return a lower bound on the cost, after the history, of any word in the span."""
    cheapest = model.final_costs[history] if span == 0 else np.float32(np.inf)
    backoff_cost, level = np.float32(0), np.int64(history)
    while level > 0:
        cheapest = min(cheapest, backoff_cost + _cheapest_arc(model, lm_cache, level, span))
        backoff_cost += model.backoff_costs[level]
        level = model.backoffs[level]
    return min(cheapest, backoff_cost + model.unigram_look_ahead[span]) if level == 0 else cheapest


@step
def word_cost_and_history(
    model: RankedLanguageModel, lm_cache: np.ndarray, history: int, rank: int
) -> tuple[float, np.int64]:
    """Return the cost of a pronunciation's word after the history, and the history that follows it."""
    key, place = _cache_slot(history, len(model.unigram_look_ahead) + rank)
    if lm_cache[place].key != key:
        lm_cache[place].key, lm_cache[place].cost, lm_cache[place].target = key, np.inf, 0
        backoff_cost, level = np.float32(0), np.int64(history)
        while level != NO_HISTORY:
            arc = first_at_least(model.offsets, model.ranks, level, rank)
            if arc < model.offsets[level + 1] and model.ranks[arc] == rank:
                lm_cache[place].cost, lm_cache[place].target = backoff_cost + model.costs[arc], model.targets[arc]
                break
            backoff_cost += model.backoff_costs[level]
            level = model.backoffs[level]
    return lm_cache[place].cost, np.int64(lm_cache[place].target)
