"""Levenshtein alignment: the fewest substitutions, deletions and insertions that turn a reference into a hypothesis.

The distance between the first i words of the reference and the first j of the hypothesis is

    D[i, j] = min(D[i - 1, j] + 1, D[i, j - 1] + 1, D[i - 1, j - 1] + (0 if the words are equal else 1))

See "Minimum Edit Distance" in chapter 2 of Jurafsky and Martin, Speech and Language Processing.
"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from rapidfuzz.distance import Levenshtein

from asrkit.text import fold, trim

Pair = tuple[str, str]
"""A reference word and a hypothesis word. The first is empty for an insertion, the second for a deletion."""

_MAX_TABLE = 4_000_000
"""Ties between alignments are broken only where the full table of distances has at most this many cells."""


def scored_words(text: str) -> list[str]:
    """Split a text into the words that count in an error rate.

    Parameters
    ----------
    text : str
        A reference or a hypothesis as it was written.

    Returns
    -------
    list of str
        The words without letter case, the punctuation around them, or tags such as <s> and [laughs].
    """
    return list(filter(None, map(_scored_form, text.split())))


def _scored_form(token: str) -> str:
    word = trim(token, "P")
    is_tag = f"[{word}]" in token or (word.startswith("<") and word.endswith(">"))
    return "" if is_tag else fold(word)


def edit_distance(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> int:
    """Count the word errors of a hypothesis.

    Parameters
    ----------
    reference_words, hypothesis_words : sequence of str
        The words, which are compared exactly as they are given.

    Returns
    -------
    int
        The fewest substitutions, deletions and insertions that turn the reference into the hypothesis.

    Examples
    --------
    >>> edit_distance(["go", "left", "now"], ["go", "right"])
    2
    """
    return Levenshtein.distance(*_as_numbers(reference_words, hypothesis_words))


def align_words(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """Pair the words of a reference with those of a hypothesis, with the fewest errors.

    Among such alignments, one with the most correct words is preferred, as sclite prefers it.

    Parameters
    ----------
    reference, hypothesis : sequence of str
        The words, which are compared exactly as they are given.

    Returns
    -------
    list of (str, str)
        Pairs of a reference word and a hypothesis word. An empty string marks an insertion or a deletion.

    Examples
    --------
    >>> align_words(["go", "left"], ["left", "now"])
    [('go', ''), ('left', 'left'), ('', 'now')]
    """
    said, heard = _as_numbers(reference, hypothesis)
    edits = Levenshtein.editops(said, heard)
    # The only tie that changes the counts is two substitutions against a deletion and an insertion.
    if sum(edit.tag == "replace" for edit in edits) > 1 and len(said) * len(heard) <= _MAX_TABLE:
        return _with_fewest_substitutions(reference, hypothesis, np.not_equal.outer(said, heard))
    return [
        pair
        for run in edits.as_opcodes()
        for pair in zip_longest(
            reference[run.src_start : run.src_end], hypothesis[run.dest_start : run.dest_end], fillvalue=""
        )
    ]


def _as_numbers(*sides: Sequence[str]) -> list[list[int]]:
    """Give equal words equal numbers, since RapidFuzz would compare the words by their hashes."""
    numbers: dict[str, int] = {}
    return [[numbers.setdefault(word, len(numbers)) for word in side] for side in sides]


def _with_fewest_substitutions(reference: Sequence[str], hypothesis: Sequence[str], differ: np.ndarray) -> list[Pair]:
    """Align with a substitution costing a little more than other errors: too little ever to add up to an error."""
    i, j = differ.shape
    error = min(i, j) + 1
    substitution = differ * (error + 1)
    insertions = np.arange(j + 1) * error
    cost = np.tile(insertions, (i + 1, 1))
    for row in range(i):
        best = cost[row] + error
        best[1:] = np.minimum(best[1:], cost[row, :-1] + substitution[row])
        cost[row + 1] = np.minimum.accumulate(best - insertions) + insertions
    pairs = []
    while i or j:
        paired = i > 0 and j > 0 and cost[i, j] == cost[i - 1, j - 1] + substitution[i - 1, j - 1]
        deleted = not paired and i > 0 and cost[i, j] == cost[i - 1, j] + error
        pairs.append((reference[i - 1] if paired or deleted else "", "" if deleted else hypothesis[j - 1]))
        i, j = i - bool(paired or deleted), j - (not deleted)
    return pairs[::-1]


def correct_words(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> list[bool]:
    """Mark the words of a hypothesis that are right, as is needed to judge confidences.

    Parameters
    ----------
    reference_words, hypothesis_words : sequence of str
        The words as they were written. Letter case and punctuation do not count.

    Returns
    -------
    list of bool
        One value for each word of the hypothesis.
    """
    hypothesis = [_scored_form(word) or word or "-" for word in hypothesis_words]
    pairs = align_words(scored_words(" ".join(reference_words)), hypothesis)
    return [said == heard for said, heard in pairs if heard]
