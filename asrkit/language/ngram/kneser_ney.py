"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998).

    p(w | h) = (a(h w) - D(a(h w))) / total(h) + b(h) p(w | h')

Here h is a history, h' is h without its first word, and total(h) is the sum of a(h w) over all words w.
A shorter n-gram is used only where no longer one is listed. So its adjusted count a takes 1 from each
longer n-gram that ends with it, however often that occurs. The discounts D make up the weight b(h).

A pruned n-gram gives its whole count to b(h) and to its suffix (Siivola, Hirsimäki and Virpioja, 2007),
because the suffix must now predict all its occurrences.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np

from asrkit.errors import AsrkitError, require
from asrkit.language.automaton import END, MARKERS, START, UNKNOWN, LanguageModel
from asrkit.language.ngram.counting import count_ngrams
from asrkit.language.ngram.pruning import most_useful
from asrkit.language.ngram.trie import EMPTY, MAX_ORDER, NEVER, Ngrams
from asrkit.text import Vocabulary, fold

FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
"""The discounts for adjusted counts of 0, 1, 2 and more, where a text is too small or regular to estimate them."""


def estimate(
    sentences: Iterable[Sequence[str]],
    order: int = 3,
    vocabulary_limit: int | None = None,
    extra_words: Iterable[str] = (),
    max_ngrams: int | None = None,
) -> LanguageModel:
    """Estimate an n-gram model from sentences, with modified Kneser-Ney smoothing.

    Parameters
    ----------
    sentences : iterable of sequence of str
        Their words are taken as they are. `read_sentences` makes them from a text file.
    order : int
        The length of the longest n-grams.
    vocabulary_limit : int, optional
        Keep only this many of the commonest words. The others become `<unk>`.
    extra_words : iterable of str
        Words to include whether or not they occur, on top of the limit.
    max_ngrams : int, optional
        Prune the model to this size. This gives a better model than `prune` can afterwards.

    Returns
    -------
    LanguageModel
        Its words are sorted.

    Examples
    --------
    >>> model = estimate([["go", "left"], ["go", "right"]], order=2)
    >>> model.sentence_cost(["go", "left"]) < model.sentence_cost(["left", "go"])
    True
    """
    require(1 <= order <= MAX_ORDER, f"The order must be from 1 to {MAX_ORDER}.")
    # An array with an element for each n-gram can take hundreds of megabytes, so each goes as soon as it can.
    ngrams, counts = count_ngrams(*_choose_words(*_number_words(sentences), vocabulary_limit, extra_words), order)
    adjusted = _adjust(ngrams, counts)
    discounts = [_discounts(adjusted[level]) for level in ngrams.levels]
    ngrams = _smooth(ngrams, adjusted, discounts, np.zeros(len(counts), np.int32))
    del adjusted
    if max_ngrams is not None and len(ngrams) > max_ngrams:
        kept = most_useful(ngrams, counts, max_ngrams)
        pruned_counts = _pruned_counts(ngrams, counts, kept)
        ngrams, counts = ngrams.subset(kept), counts[kept]
        ngrams = _smooth(ngrams, _adjust(ngrams, counts), discounts, pruned_counts)
    del counts
    return ngrams.to_model()


def _number_words(sentences: Iterable[Sequence[str]]) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the words, and the whole text as their numbers, with each sentence between START and END."""
    numbers = defaultdict(count(len(MARKERS)).__next__, dict.fromkeys(MARKERS, UNKNOWN))
    text = array("i")
    for sentence in sentences:
        require(not isinstance(sentence, str), "Give each sentence as a list of words, not as one string.")
        if len(sentence):
            text.append(START)
            text.extend(map(numbers.__getitem__, sentence))
            text.append(END)
    if not text:
        raise AsrkitError("There are no words to estimate a language model from.")
    return tuple(numbers), np.frombuffer(text, np.int32)


def _choose_words(
    words: tuple[str, ...], text: np.ndarray, limit: int | None, extra_words: Iterable[str]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Choose and sort the vocabulary, and renumber the text to match."""
    kept = np.ones(len(words), bool)
    if limit is not None:
        require(limit > 0, "The vocabulary limit must be positive.")
        ranking = np.argsort(-np.bincount(text)[len(MARKERS) :], kind="stable")
        kept[len(MARKERS) + ranking[limit:]] = False
    seen = Vocabulary(words)
    unseen: dict[str, str] = {}
    for word in sorted(extra_words):
        if (number := seen.find(word)) is None:
            unseen.setdefault(fold(word), word)
        else:
            kept[number] = True
    chosen = (*MARKERS, *sorted([*compress(words, kept), *unseen.values()][len(MARKERS) :]))
    numbers = {word: number for number, word in enumerate(chosen)}
    return chosen, np.array([numbers.get(word, UNKNOWN) for word in words], np.int32)[text]


def _adjust(ngrams: Ngrams, counts: np.ndarray) -> np.ndarray:
    """Compute the adjusted counts a, which for shorter n-grams are Kneser-Ney's continuation counts."""
    adjusted = counts.copy()
    for block in ngrams.blocks(*ngrams.levels[1:]):
        np.subtract.at(adjusted, ngrams.suffixes[block], counts[block] - 1)
    adjusted[1 + START] = 0
    return adjusted


def _pruned_counts(ngrams: Ngrams, counts: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each n-gram that is kept, count the occurrences of the pruned n-grams whose context it is."""
    pruned = np.zeros(len(counts), np.int32)
    for block in ngrams.blocks(*ngrams.levels[1:]):
        np.add.at(pruned, ngrams.contexts[block], counts[block] * ~kept[block])
    return pruned[kept]


def _discounts(adjusted: np.ndarray) -> np.ndarray:
    """Estimate the discounts D of one order, where n(k) is the number of n-grams whose adjusted count is k.

    D(k) = k - (k + 1) Y n(k + 1) / n(k), with Y = n(1) / (n(1) + 2 n(2))
    """
    n = np.array([np.count_nonzero(adjusted == k) for k in range(1, 5)])
    if not n.all():
        return FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.insert(discounts, 0, 0) if (discounts > 0).all() else FALLBACK_DISCOUNTS


def _smooth(ngrams: Ngrams, adjusted: np.ndarray, discounts: list[np.ndarray], pruned_counts: np.ndarray) -> Ngrams:
    """Compute p(w | h) and b(h). `pruned_counts` holds the occurrences that each context has lost to pruning."""
    costs, backoff_costs = np.zeros(len(adjusted), np.float32), np.zeros(len(adjusted), np.float32)
    costs[EMPTY] = np.log(len(ngrams.words) - 1)  # words back off to an even share; START has none
    for level, discount_of in zip(ngrams.levels, discounts, strict=True):
        for block in ngrams.blocks(level):
            contexts, counts = ngrams.contexts[block], adjusted[block]
            taken, pruned = discount_of[counts.clip(max=3)], pruned_counts[contexts]
            totals = ngrams.sum_by_context(block, counts) + pruned
            backoffs = (ngrams.sum_by_context(block, taken) + pruned) / totals
            costs[block] = -np.log((counts - taken) / totals + backoffs * np.exp(-costs[ngrams.suffixes[block]]))
            backoff_costs[contexts] = -np.log(backoffs)
    costs[EMPTY], costs[1 + START], backoff_costs[EMPTY] = 0, NEVER, 0
    return replace(ngrams, costs=costs, backoff_costs=backoff_costs)
