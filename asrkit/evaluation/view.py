"""Showing the errors of a hypothesis under its reference, as sclite does."""

import unicodedata
from collections.abc import Iterable, Iterator

from asrkit.evaluation.edits import Pair


def side_by_side(pairs: Iterable[Pair], width: int = 100) -> Iterator[str]:
    """Yield lines of the reference over the hypothesis, with S, D or I under each error. Correct lines are omitted."""
    rows: list[list[tuple[str, str, str]]] = []
    used = width
    for said, heard in pairs:
        size = max(_width(said), _width(heard), 1)
        if used + size > width:
            rows.append([])
            used = len("ref:")
        mark = " " if said == heard else "S" if said and heard else "D" if said else "I"
        rows[-1].append((_padded(said or "*" * size, size), _padded(heard or "*" * size, size), mark.ljust(size)))
        used += size + 1
    for row in rows:
        if any(mark.strip() for *_, mark in row):
            for label, cells in zip(("ref:", "hyp:", "    "), zip(*row, strict=True), strict=True):
                yield " ".join([label, *cells]).rstrip()


def _padded(word: str, size: int) -> str:
    return word + " " * (size - _width(word))


def _width(word: str) -> int:
    """Count the columns that a word takes up in a terminal."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in word if not unicodedata.combining(each))
