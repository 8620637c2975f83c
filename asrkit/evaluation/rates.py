"""Word error rate (WER) and character error rate (CER).

    WER = (substitutions + deletions + insertions) / words of the reference

The confidence interval comes from the bootstrap: draw as many utterances as there are, with replacement, many times.
See Bisani and Ney, "Bootstrap estimates for confidence intervals in ASR performance evaluation", 2004.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Levenshtein

from asrkit.evaluation.edits import align_words, scored_words

_DRAWS = 1000


@dataclass(frozen=True)
class ErrorCounts:
    """The errors of one hypothesis or of many.

    Attributes
    ----------
    substitutions, deletions, insertions : int
        The number of errors of each kind.
    words : int
        The number of words in the references, or of characters for a character error rate.
    """

    substitutions: int
    deletions: int
    insertions: int
    words: int

    @property
    def errors(self) -> int:
        """The number of errors of all kinds."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """The errors for each word of the references, as a fraction."""
        return self.errors / max(self.words, 1)

    def figures(self) -> dict[str, object]:
        """Return the rate and the counts by name, as `asrkit score --json` prints them."""
        return {"rate": self.rate, "errors": self.errors, **vars(self)}


@dataclass(frozen=True)
class ErrorRate(ErrorCounts):
    """The errors of a set of hypotheses. It has all that `ErrorCounts` has, for the whole set.

    Attributes
    ----------
    interval : (float, float)
        The 95% confidence interval of the rate.
    utterances : dict of str to ErrorCounts
        The errors of each utterance, by its id.
    """

    interval: tuple[float, float]
    utterances: dict[str, ErrorCounts] = field(default_factory=dict, repr=False, compare=False)

    def figures(self) -> dict[str, object]:
        return super().figures() | {"utterances": {key: each.figures() for key, each in self.utterances.items()}}

    def __str__(self) -> str:
        return (
            f"{self.rate:.2%} ({self.errors} / {self.words}: {self.substitutions} substituted, "
            f"{self.deletions} deleted, {self.insertions} inserted; "
            f"95% interval {self.interval[0]:.2%} to {self.interval[1]:.2%})"
        )


def error_rate(references: Mapping[str, str], hypotheses: Mapping[str, str], characters: bool = False) -> ErrorRate:
    """Measure how far recognised texts are from what was said. Letter case and punctuation do not count.

    Parameters
    ----------
    references, hypotheses : mapping of str to str
        The text for each utterance id. A missing hypothesis counts as empty, and one with no reference is ignored.
    characters : bool
        Count letters and the spaces between words, in place of words.

    Returns
    -------
    ErrorRate
        The counts, the rate and its confidence interval, and the counts of each utterance.

    Examples
    --------
    >>> error_rate({"one": "Go left!"}, {"one": "go right"}).rate
    0.5
    """
    count = _count_characters if characters else _count_words
    rows = {key: count(scored_words(text), scored_words(hypotheses.get(key, ""))) for key, text in references.items()}
    counts = np.array([rows[key] for key in sorted(rows)], int).reshape(-1, 4)
    substitutions, deletions, insertions, words = counts.sum(axis=0).tolist()
    interval = _bootstrap_interval(counts[:, :3].sum(axis=1), counts[:, 3])
    utterances = {key: ErrorCounts(*row) for key, row in rows.items()}
    return ErrorRate(substitutions, deletions, insertions, words, interval, utterances)


def _count_words(reference: list[str], hypothesis: list[str]) -> tuple[int, int, int, int]:
    pairs = align_words(reference, hypothesis)
    deletions, insertions = len(pairs) - len(hypothesis), len(pairs) - len(reference)
    errors = sum(said != heard for said, heard in pairs)
    return errors - deletions - insertions, deletions, insertions, len(reference)


def _count_characters(reference: list[str], hypothesis: list[str]) -> tuple[int, int, int, int]:
    said = " ".join(reference)
    kinds = Counter(edit.tag for edit in Levenshtein.editops(said, " ".join(hypothesis)))
    return kinds["replace"], kinds["delete"], kinds["insert"], len(said)


def _bootstrap_interval(errors: np.ndarray, words: np.ndarray) -> tuple[float, float]:
    random = np.random.default_rng(0)
    draws = (random.integers(max(len(words), 1), size=len(words)) for _ in range(_DRAWS))
    low, high = np.percentile([errors[draw].sum() / max(words[draw].sum(), 1) for draw in draws], [2.5, 97.5])
    return float(low), float(high)
