"""The fewest substitutions, deletions and insertions that turn a reference into a hypothesis."""

from collections.abc import Sequence
from itertools import zip_longest

import kaldialign
from rapidfuzz.distance import Levenshtein

from asrkit.text import fold, trim

Pair = tuple[str, str]
"""A reference word and a hypothesis word. The first is empty for an insertion, the second for a deletion."""

_MAX_TABLE = 4_000_000
"""Cells of the full table that sclite's way of aligning needs."""


def scored_words(text: str) -> list[str]:
    """The words without case, surrounding punctuation, or tags such as <s> and [laughs]."""
    return list(filter(None, map(_scored, text.split())))


def _scored(token: str) -> str:
    word = trim(token, "P")
    is_tag = f"[{word}]" in token or (word.startswith("<") and word.endswith(">"))
    return "" if is_tag else fold(word)


def edit_distance(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> int:
    """Count the fewest substitutions, deletions and insertions that turn a reference into a hypothesis."""
    return Levenshtein.distance(reference_words, hypothesis_words)


def align_words(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """An alignment with the fewest errors: sclite's, wherever that is one and is cheap to find."""
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(word, len(numbers)) for word in side] for side in (reference, hypothesis)]
    edits = Levenshtein.editops(*coded)
    if edits and len(reference) * len(hypothesis) <= _MAX_TABLE:
        pairs = kaldialign.align(reference, hypothesis, "", sclite_mode=True)
        if sum(said != heard for said, heard in pairs) == len(edits):
            return pairs
    return [
        pair
        for run in edits.as_opcodes()
        for pair in zip_longest(
            reference[run.src_start : run.src_end], hypothesis[run.dest_start : run.dest_end], fillvalue=""
        )
    ]


def correct_words(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> list[bool]:
    """For each word of the hypothesis, whether it is right."""
    hypothesis = [_scored(word) or word or "-" for word in hypothesis_words]
    pairs = align_words(scored_words(" ".join(reference_words)), hypothesis)
    return [said == heard for said, heard in pairs if heard]
