"""Error rate = (substitutions + deletions + insertions) / words of the reference.

Its interval comes from the bootstrap: draw as many utterances as there are, with replacement, many times.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from asrkit.evaluation.edits import align_words, scored_words

_DRAWS = 1000


@dataclass(frozen=True)
class ErrorRate:
    substitutions: int
    deletions: int
    insertions: int
    words: int
    """In the references. Characters, for a character error rate."""
    interval: tuple[float, float]
    """Holds the rate with 95% confidence."""

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """As a fraction."""
        return self.errors / max(self.words, 1)

    def __str__(self) -> str:
        return (
            f"{self.rate:.2%} ({self.errors} / {self.words}: {self.substitutions} substituted, "
            f"{self.deletions} deleted, {self.insertions} inserted; "
            f"95% interval {self.interval[0]:.2%} to {self.interval[1]:.2%})"
        )


def error_rate(references: Mapping[str, str], hypotheses: Mapping[str, str], characters: bool = False) -> ErrorRate:
    """Compare the texts of equal id. A missing hypothesis is empty, and one with no reference is ignored.

    With `characters`, the units are letters and the spaces between words.

    >>> error_rate({"one": "Go left!"}, {"one": "go right"}).rate
    0.5
    """
    count = _count_characters if characters else _count_words
    rows = [count(scored_words(references[key]), scored_words(hypotheses.get(key, ""))) for key in sorted(references)]
    counts = np.array(rows, int).reshape(-1, 4)
    substitutions, deletions, insertions, words = counts.sum(axis=0).tolist()
    return ErrorRate(substitutions, deletions, insertions, words, _interval(counts[:, :3].sum(axis=1), counts[:, 3]))


def _count_words(reference: list[str], hypothesis: list[str]) -> tuple[int, int, int, int]:
    pairs = align_words(reference, hypothesis)
    deletions, insertions = len(pairs) - len(hypothesis), len(pairs) - len(reference)
    errors = sum(said != heard for said, heard in pairs)
    return errors - deletions - insertions, deletions, insertions, len(reference)


def _count_characters(reference: list[str], hypothesis: list[str]) -> tuple[int, int, int, int]:
    said = " ".join(reference)
    kinds = Counter(edit.tag for edit in Levenshtein.editops(said, " ".join(hypothesis)))
    return kinds["replace"], kinds["delete"], kinds["insert"], len(said)


def _interval(errors: np.ndarray, words: np.ndarray) -> tuple[float, float]:
    random = np.random.default_rng(0)
    draws = (random.integers(max(len(words), 1), size=len(words)) for _ in range(_DRAWS))
    low, high = np.percentile([errors[draw].sum() / max(words[draw].sum(), 1) for draw in draws], [2.5, 97.5])
    return float(low), float(high)
