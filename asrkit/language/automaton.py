"""A word automaton with back-off, which is what both n-gram models and grammars become.

The cost of a word in a history is that of its arc there. Without an arc it is the history's back-off cost
plus the word's cost in the shorter history; without one of those either, the word cannot follow.
Costs are negative natural logarithms.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from asrkit._core.ragged import are_indices, are_offsets
from asrkit.errors import require
from asrkit.text import Vocabulary

END, START, UNKNOWN = 0, 1, 2
MARKERS = ("</s>", "<s>", "<unk>")
"""The first three words of every model."""
NO_HISTORY = -1


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """All arrays are int32 or float32.

    Every arc into one history carries the same word (END aside, which leads to history 0). The search keeps
    histories apart, so this is what keeps rival words alive for the lattice. In an n-gram model, history 0
    is the empty one, and each word has a history of its own even if no n-gram extends it.
    """

    words: tuple[str, ...]
    start: int
    """The history in which a sentence begins."""
    arc_offsets: np.ndarray
    """History h has arcs `arc_offsets[h]` up to `arc_offsets[h + 1]`, sorted by word."""
    arc_words: np.ndarray
    arc_costs: np.ndarray
    arc_targets: np.ndarray
    """The history after each arc's word."""
    backoffs: np.ndarray
    """The shorter history of each, always a lower number, or NO_HISTORY."""
    backoff_costs: np.ndarray
    order: int = 0
    """The n of an n-gram model, or 0 for a grammar."""

    def __post_init__(self) -> None:
        histories, arcs = len(self.backoffs), len(self.arc_words)
        require(self.words[:3] == MARKERS, f"the words to begin with {MARKERS}")
        require(isinstance(self.start, int) and 0 <= self.start < histories, "a start history")
        require(len(self.arc_offsets) == histories + 1 and are_offsets(self.arc_offsets, arcs), "arc offsets")
        require(self.arc_words.shape == self.arc_costs.shape == self.arc_targets.shape == (arcs,), "whole arcs")
        require(self.backoffs.shape == self.backoff_costs.shape == (histories,), "a back-off a history")
        require(are_indices(self.arc_words, len(self.words)), "known words on arcs")
        require(are_indices(self.arc_targets, histories), "arcs to lead to histories")
        require(are_indices(self.backoffs, histories, NO_HISTORY), "back-offs to lead to histories")
        require((self.backoffs < np.arange(histories)).all(), "back-offs to lead to earlier histories")
        require(np.isfinite(self.arc_costs).all() and np.isfinite(self.backoff_costs).all(), "finite costs")

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def advance(self, history: int, word: int) -> tuple[float, int]:
        """The cost of a word, and the history after it."""
        cost = 0.0
        while history != NO_HISTORY:
            first, last = self.arc_offsets[history : history + 2]
            arc = first + self.arc_words[first:last].searchsorted(np.int32(word))
            if arc < last and self.arc_words[arc] == word:
                return cost + float(self.arc_costs[arc]), int(self.arc_targets[arc])
            cost += float(self.backoff_costs[history])
            history = int(self.backoffs[history])
        return inf, NO_HISTORY

    def sentence_cost(self, words: Iterable[str]) -> float:
        """The cost of the words and the sentence's end, with `<unk>` for each word that the model lacks."""
        total, history = 0.0, self.start
        for word in words:
            index = self.vocabulary.find(word)
            cost, history = self.advance(history, UNKNOWN if index is None else index)
            total += cost
        return total + self.advance(history, END)[0]
