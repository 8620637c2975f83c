"""The language model as the search reads it, with n-gram look-ahead.

Arcs are sorted by the rank of their pronunciation, so the words below a node of the network are one run of
a history's arcs. The cheapest of them, at any level of back-off, is the least that a token on that node
will have to pay. It serves pruning and never enters a path's cost.
"""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.jit import step
from asrkit._core.ragged import gather_rows, offsets_by_row, row_of_each
from asrkit.language.automaton import END, NO_HISTORY, LanguageModel

MEMO = np.dtype([("key", "i8"), ("cost", "f4"), ("target", "i4")])
MEMO_SIZE = 1 << 17


class RankedModel(NamedTuple):
    start: int
    offsets: np.ndarray
    ranks: np.ndarray
    costs: np.ndarray
    targets: np.ndarray
    backoffs: np.ndarray
    backoff_costs: np.ndarray
    final_costs: np.ndarray
    spans: np.ndarray
    base_look_ahead: np.ndarray
    """History 0's for each span: it has all the words, too many to scan."""


class RankedArcs(NamedTuple):
    """Sorted by history, and then by rank."""

    histories: np.ndarray
    ranks: np.ndarray
    costs: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, model: LanguageModel, words: np.ndarray, ranks: np.ndarray) -> Self:
        """A copy of a word's arcs for each of its ranks."""
        wanted = np.flatnonzero(np.isin(model.arc_words, words))
        found, places = gather_rows(offsets_by_row(words, len(model.words)), model.arc_words[wanted])
        histories = (model.arc_offsets.searchsorted(wanted, "right") - 1)[found]
        ranks = ranks[np.argsort(words, kind="stable")][places]
        order = np.argsort(histories << 32 | ranks)
        arcs = wanted[found[order]]
        return cls(histories[order], ranks[order], model.arc_costs[arcs], model.arc_targets[arcs])

    def base_look_ahead(self, spans: np.ndarray) -> np.ndarray:
        base, count = np.full(spans[0, 1] + 1, np.inf, np.float32), self.histories.searchsorted(1)
        base[self.ranks[:count]] = self.costs[:count]
        # reduceat also reduces from each span's end to the next one's start; in falling order that is no work.
        falling, least = np.argsort(-spans[:, 0], kind="stable"), np.empty(len(spans), np.float32)
        least[falling] = np.minimum.reduceat(base, spans[falling].ravel())[::2]
        return least


def rank_model(model: LanguageModel, word_of_rank: np.ndarray, spans: np.ndarray) -> RankedModel:
    arcs = RankedArcs.of(model, word_of_rank, np.arange(len(word_of_rank)))
    return RankedModel(
        model.start,
        offsets_by_row(arcs.histories, len(model.backoffs)).astype(np.int32),
        arcs.ranks.astype(np.int32),
        arcs.costs.astype(np.float32),
        arcs.targets.astype(np.int32),
        model.backoffs.astype(np.int32),
        model.backoff_costs.astype(np.float32),
        _final_costs(model),
        spans,
        arcs.base_look_ahead(spans),
    )


def _final_costs(model: LanguageModel) -> np.ndarray:
    own = np.full(len(model.backoffs), np.inf, np.float32)
    own[row_of_each(model.arc_offsets)[model.arc_words == END]] = model.arc_costs[model.arc_words == END]
    final, paid = own.copy(), np.zeros_like(own)
    waiting = level = np.arange(len(own))
    while (going := np.isinf(own[level]) & (model.backoffs[level] != NO_HISTORY)).any():
        waiting, level = waiting[going], level[going]
        paid[waiting] += model.backoff_costs[level]
        level = model.backoffs[level]
        final[waiting] = paid[waiting] + own[level]
    return final


@step
def _first_arc(model: RankedModel, history: int, rank: int) -> np.int64:
    """The history's first arc of at least that rank."""
    low, high = np.int64(model.offsets[history]), np.int64(model.offsets[history + 1])
    while low < high:
        middle = (low + high) >> 1
        if model.ranks[middle] < rank:
            low = middle + 1
        else:
            high = middle
    return low


@step
def _memo_entry(memo: np.ndarray, history: int, item: int) -> tuple[np.int64, int]:
    """The key and its place. Tokens ask the same questions frame after frame, so most are found."""
    return (np.int64(history) << 32) + item, (history * 40503 + item) & (MEMO_SIZE - 1)


@step
def look_ahead(model: RankedModel, memo: np.ndarray, history: int, span: int) -> float:
    key, place = _memo_entry(memo, history, np.int64(span))
    if memo[place].key != key:
        least = model.final_costs[history] if span == 0 else np.float32(np.inf)
        paid, level = np.float32(0), np.int64(history)
        while level > 0:
            costs = model.costs[
                _first_arc(model, level, model.spans[span, 0]) : _first_arc(model, level, model.spans[span, 1])
            ]
            for arc in range(len(costs)):
                least = min(least, paid + costs[arc])
            paid += model.backoff_costs[level]
            level = model.backoffs[level]
        if level == 0:
            least = min(least, paid + model.base_look_ahead[span])
        memo[place].key, memo[place].cost = key, least
    return memo[place].cost


@step
def follow(model: RankedModel, memo: np.ndarray, history: int, rank: int) -> tuple[float, np.int64]:
    """The cost of a pronunciation's word, and the history after it."""
    key, place = _memo_entry(memo, history, len(model.base_look_ahead) + rank)
    if memo[place].key != key:
        memo[place].key, memo[place].cost, memo[place].target = key, np.inf, 0
        paid, level = np.float32(0), np.int64(history)
        while level != NO_HISTORY:
            arc = _first_arc(model, level, rank)
            if arc < model.offsets[level + 1] and model.ranks[arc] == rank:
                memo[place].cost, memo[place].target = paid + model.costs[arc], model.targets[arc]
                break
            paid += model.backoff_costs[level]
            level = model.backoffs[level]
    return memo[place].cost, np.int64(memo[place].target)
