"""A back-off n-gram model as a trie in flat arrays: the form in which it is read, estimated and changed.

    p(w | h) = p*(w | h)             if the model lists the n-gram h w
             = b(h) p(w | h')        if not, where h' is h without its first word

Each n-gram has a number. The empty one is 0, and word w is 1 + w. The others follow, sorted by their
context (the n-gram without its last word), so shorter ones come first. The back-off rule is Katz's (1987).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import log
from typing import NamedTuple, Self

import numpy as np

from asrkit.errors import require
from asrkit.language.automaton import END, NO_HISTORY, START, LanguageModel

MAX_ORDER = 20
EMPTY = 0
BLOCK = 1 << 17
"""About how many n-grams are worked on at once, so that temporary arrays stay small."""
NEVER = 99 * log(10)
"""The finite cost that stands for probability 0, as -99 does in an ARPA file."""
_ROUNDING = 1e-7  # of a sum of float32 probabilities


class Listing(NamedTuple):
    """N-grams of one length with their costs, in any order."""

    words: np.ndarray
    """The numbers of their words, with the shape (n-grams, n)."""
    costs: np.ndarray
    backoff_costs: np.ndarray


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The trie. Each array has an element for each n-gram, the empty one included."""

    words: tuple[str, ...]
    order: int
    contexts: np.ndarray
    """Each n-gram without its last word; -1 for the empty one."""
    last_words: np.ndarray
    suffixes: np.ndarray
    """The longest listed n-gram with which each one ends."""
    costs: np.ndarray
    backoff_costs: np.ndarray

    @classmethod
    def from_listings(cls, words: tuple[str, ...], listings: Sequence[Listing]) -> Self:
        """Build the trie from a listing for each length, the first of which holds every word.

        A missing context is added, and changes no probability.
        """
        levels: list[tuple[np.ndarray, ...]] = [(np.array([-1]), np.array([0]), np.zeros(1), np.zeros(1))]
        prefixes = [np.zeros(len(listing.costs), np.int64) for listing in listings]
        count = 1
        for place, listing in enumerate(listings):
            wanted = [p * len(words) + s.words[:, place] for p, s in zip(prefixes, listings[place:], strict=True)]
            keys, numbers = np.unique(np.concatenate(wanted), return_inverse=True)
            listed, *longer = np.split(numbers, np.cumsum([len(part) for part in wanted[:-1]], dtype=int))
            costs, backoff_costs = np.full(len(keys), np.nan, np.float32), np.zeros(len(keys), np.float32)
            costs[listed] = listing.costs
            if longer:
                backoff_costs[listed] = listing.backoff_costs
            levels.append((*np.divmod(keys, len(words)), costs, backoff_costs))
            prefixes = [count + part for part in longer]
            count += len(keys)
        columns = zip(zip(*levels, strict=True), (np.int32, np.int32, np.float32, np.float32), strict=True)
        return cls._linked(words, len(listings), *(np.concatenate(parts, dtype=kind) for parts, kind in columns))

    @classmethod
    def from_model(cls, model: LanguageModel, with_suffixes: bool = True) -> Self:
        """Recover the trie from the automaton that `to_model` makes. Merely listing it needs no suffixes."""
        require(model.order > 0, "This needs an n-gram model, not a grammar.")
        # A history's own n-gram is the first arc into it.
        ngram_of = np.full(len(model.backoffs), len(model.arc_words), np.int32)
        np.minimum.at(ngram_of, model.arc_targets, np.arange(1, len(model.arc_words) + 1, dtype=np.int32))
        ngram_of[: len(model.words) + 1] = np.arange(len(model.words) + 1)
        backoff_costs = np.zeros(len(model.arc_words) + 1, np.float32)
        backoff_costs[ngram_of] = model.backoff_costs
        contexts = np.insert(ngram_of.repeat(np.diff(model.arc_offsets)), 0, -1)
        last_words, costs = np.insert(model.arc_words, 0, 0), np.insert(model.arc_costs, 0, 0)
        if not with_suffixes:
            return cls(model.words, model.order, contexts, last_words, contexts[:0], costs, backoff_costs)
        return cls._linked(model.words, model.order, contexts, last_words, costs, backoff_costs)

    @classmethod
    def _linked(cls, words: tuple[str, ...], order: int, *columns: np.ndarray) -> Self:
        """Build the trie, finding the suffixes and any costs that are NaN from those of shorter n-grams."""
        contexts, last_words, costs, backoff_costs = columns
        ngrams = cls(words, order, contexts, last_words, np.zeros_like(contexts), costs, backoff_costs)
        for block in ngrams.blocks(*ngrams.levels[1:]):
            shorter_costs, ngrams.suffixes[block] = ngrams.advance(ngrams.suffixes[contexts[block]], last_words[block])
            np.copyto(costs[block], backoff_costs[contexts[block]] + shorter_costs, where=np.isnan(costs[block]))
        return ngrams

    def __len__(self) -> int:
        return len(self.contexts) - 1

    @cached_property
    def levels(self) -> list[slice]:
        """The ranges of numbers that the 1-grams have, the 2-grams, and so on."""
        bounds = [1]
        for _ in range(self.order):
            bounds.append(int(self.contexts.searchsorted(np.int32(bounds[-1]))))
        return list(map(slice, bounds, bounds[1:]))

    def blocks(self, *levels: slice) -> Iterator[slice]:
        """Cut levels into ranges of about `BLOCK` n-grams. Those that share a context stay together."""
        for level in levels:
            contexts = self.contexts[level]
            starts = level.start + np.unique(contexts.searchsorted(contexts[::BLOCK]))
            yield from (slice(*bounds) for bounds in pairwise([*starts.tolist(), level.stop]))

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.contexts * np.int64(len(self.words)) + self.last_words

    def advance(self, contexts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cost of each word after its context, and the longest listed n-gram with which the two end."""
        costs, found = np.zeros(len(words), np.float32), np.empty(len(words), np.int32)
        waiting = np.arange(len(words))
        while len(waiting):
            keys = contexts * np.int64(len(self.words)) + words[waiting]
            found[waiting] = places = self._keys[:-1].searchsorted(keys)
            missed = self._keys[places] != keys
            waiting, contexts = waiting[missed], contexts[missed]
            costs[waiting] += self.backoff_costs[contexts]
            contexts = self.suffixes[contexts]
        return costs + self.costs[found], found

    def backed_off_costs(self, block: slice) -> np.ndarray:
        """Compute -log p(w | h') for each n-gram h w of a block."""
        suffixes = self.suffixes[block]
        costs = self.costs[suffixes].astype(float)
        contexts, listed_in = self.suffixes[self.contexts[block]], self.contexts[suffixes]
        while (passed := contexts != listed_in).any():
            costs[passed] += self.backoff_costs[contexts[passed]]
            contexts[passed] = self.suffixes[contexts[passed]]
        return costs

    def sum_by_context(self, block: slice, values: np.ndarray) -> np.ndarray:
        """For each n-gram of a block, sum `values` over all that share its context."""
        contexts = self.contexts[block].astype(np.intp) - self.contexts[block.start]
        return np.bincount(contexts, values)[contexts]

    def leftovers(self, block: slice, costs: np.ndarray) -> np.ndarray:
        """For each n-gram, compute the probability that `costs` leave for words that its context does not list."""
        return (1 - self.sum_by_context(block, np.exp(-costs, dtype=float))).clip(_ROUNDING)

    def normalised(self) -> Self:
        """Return a copy with the back-off weights that make each history's probabilities add up to 1."""
        ngrams = replace(self, backoff_costs=np.zeros_like(self.backoff_costs))
        for block in self.blocks(*self.levels[1:]):
            shorter = self.leftovers(block, ngrams.backed_off_costs(block))
            ngrams.backoff_costs[self.contexts[block]] = np.log(shorter / self.leftovers(block, self.costs[block]))
        return ngrams

    def subset(self, kept: np.ndarray) -> Self:
        """Keep the n-grams that a mask picks, which must include their contexts and suffixes."""
        numbers = _renumbered(kept)
        contexts, suffixes = numbers[self.contexts[kept]], numbers[self.suffixes[kept]]
        contexts[EMPTY] = -1
        columns = contexts, self.last_words[kept], suffixes, self.costs[kept], self.backoff_costs[kept]
        return type(self)(self.words, self.order, *columns)

    def spell(self, numbers: np.ndarray, length: int) -> np.ndarray:
        """Return the words of n-grams of one length, with the shape (n-grams, length)."""
        words = np.empty((len(numbers), length), np.int32)
        for place in reversed(range(length)):
            words[:, place] = self.last_words[numbers]
            numbers = self.contexts[numbers]
        return words

    def to_model(self) -> LanguageModel:
        """Convert the trie to the automaton that the decoder searches, with one arc for each n-gram."""
        is_history = (self.backoff_costs != 0) & (self.last_words != END)
        is_history[self.contexts[1:]] = True
        is_history[self.levels[0]] = True
        history_of = _renumbered(is_history)
        for block in self.blocks(*self.levels[1:]):
            np.copyto(history_of[block], history_of[self.suffixes[block]], where=~is_history[block])
        backoffs = history_of[self.suffixes[is_history]]
        backoffs[EMPTY] = NO_HISTORY
        offsets = self.contexts[1:].searchsorted(np.flatnonzero(is_history).astype(np.int32)).astype(np.int32)
        history_of[self.last_words == END] = EMPTY
        return LanguageModel(
            words=self.words,
            start=1 + START,
            arc_offsets=np.append(offsets, np.int32(len(self))),
            arc_words=self.last_words[1:],
            arc_costs=self.costs[1:],
            arc_targets=history_of[1:],
            backoffs=backoffs,
            backoff_costs=self.backoff_costs[is_history],
            order=self.order,
        )


def _renumbered(kept: np.ndarray) -> np.ndarray:
    """Number the true elements of a mask from 0."""
    numbers = kept.astype(np.int32)
    numbers[0] -= 1
    return np.cumsum(numbers, out=numbers)
