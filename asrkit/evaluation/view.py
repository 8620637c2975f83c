"""Showing the errors of a hypothesis under its reference, as sclite does, and each utterance's counts of them."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from asrkit.evaluation.edits import Pair
from asrkit.evaluation.rates import ErrorRate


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


def counts_table(systems: Mapping[str, ErrorRate]) -> Iterator[str]:
    """Yield headings, and a line for each utterance with its words and each system's errors. The keys are prefixes."""
    kinds, first = ("errors", "substitutions", "deletions", "insertions"), next(iter(systems.values())).utterances
    headings = ["words", *(f"{prefix}{kind}" for prefix in systems for kind in kinds)]
    size = max(map(_width, ["id", *first]))
    yield " ".join([_padded("id", size), *headings])
    for key, own in first.items():
        counts = [own.words, *(getattr(each.utterances[key], kind) for each in systems.values() for kind in kinds)]
        cells = (f"{count:{len(heading)}}" for count, heading in zip(counts, headings, strict=True))
        yield " ".join([_padded(key, size), *cells])


def _padded(word: str, size: int) -> str:
    return word + " " * (size - _width(word))


def _width(word: str) -> int:
    """Count the columns that a word takes up in a terminal."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in word if not unicodedata.combining(each))
