"""Counting the n-grams of a text by sorting, one length after another.

The n-gram at a place in the text is fixed by two shorter ones: its context, which starts at the same place, and its
suffix, which starts at the next. Sorting those pairs of numbers brings equal n-grams together, in the trie's order.
Only one range of contexts is sorted at a time, so the sort takes a small part of the memory that the result does.
"""

from array import array
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from asrkit.language.automaton import START
from asrkit.language.ngram.trie import BLOCK, EMPTY, Ngrams

MAX_RANGES = 24
"""Each range costs a pass over the text."""


def count_ngrams(words: tuple[str, ...], text: np.ndarray, order: int) -> tuple[Ngrams, np.ndarray]:
    """Find the n-grams of a text of word numbers, as yet without costs, and how often each occurs.

    The text is overwritten.
    """
    size = len(words)
    columns = contexts, last_words, suffixes, counts = [array("i", [first]) for first in (-1, 0, EMPTY, 0)]

    def append(*more: np.ndarray) -> None:  # These arrays grow in place, whereas joining parts would hold all twice.
        for column, values in zip(columns, more, strict=True):
            column.frombytes(values.astype(np.int32).tobytes())

    append(np.full(size, EMPTY), np.arange(size), np.full(size, EMPTY), np.bincount(text, minlength=size))
    shorter = np.add(text, 1, out=text)  # the n-gram that starts at each place, or EMPTY if its sentence ends too soon
    first = 1
    for length in range(2, order + 1):
        ranges, first = list(_ranges(_view(counts), first)), len(counts)
        longer = np.zeros(len(text), np.int32)
        for low, high in ranges:
            places = _places(shorter, low, high)
            pairs = shorter[places].astype(np.int64) << 32 | shorter[places + 1]
            if length < order:
                pairs, numbers, times = np.unique(pairs, return_inverse=True, return_counts=True)
                longer[places] = len(counts) + numbers
            else:
                pairs, times = np.unique(pairs, return_counts=True)
            ends = pairs & 0xFFFFFFFF
            append(pairs >> 32, _view(last_words)[ends], ends, times)
        if length < order:
            shorter[:] = longer
    no_costs = np.zeros(len(counts), np.float32)
    return Ngrams(words, order, _view(contexts), _view(last_words), _view(suffixes), no_costs, no_costs), _view(counts)


def _view(column: array) -> np.ndarray:
    return np.frombuffer(column, np.int32)


def _ranges(counts: np.ndarray, first: int) -> Iterator[tuple[int, int]]:
    """Divide the n-grams from number `first` on into ranges that occur about equally often."""
    totals = np.cumsum(counts[first:], dtype=np.int32)
    total = int(totals.max(initial=0))
    shares = np.linspace(0, total, min(1 + total // BLOCK, MAX_RANGES), endpoint=False, dtype=np.int32)
    return pairwise([*np.unique(first + totals.searchsorted(shares)).tolist(), len(counts)])


def _places(ngrams: np.ndarray, low: int, high: int) -> np.ndarray:
    """Find the places where an n-gram of a range starts, and its sentence has another word after it."""
    found = []
    for start in range(0, len(ngrams) - 1, BLOCK):
        block = ngrams[start : start + BLOCK + 1]
        places = np.flatnonzero((block[:-1] >= low) & (block[:-1] < high))
        following = block[places + 1]
        found.append(start + places[(following != EMPTY) & (following != 1 + START)])
    return np.concatenate(found)
