"""Whether one system really makes fewer errors than another, on the same utterances.

Two systems find the same utterances hard, so their own intervals overlap even when one is clearly better. A paired
comparison looks only at the differences d_i in the errors on each of n utterances, which have w_i words:

    difference = Σ d_i / Σ w_i        standard error = √(n / (n − 1) · Σ (d_i − difference · w_i)²) / Σ w_i

The interval is Student's, with that standard error. The p-value is that of the paired permutation test: if the systems
were equally good, each d_i would be as likely to have the other sign. Both take the utterances to be independent.

The pairing is that of L. Gillick and S. Cox, "Some statistical issues in the comparison of speech recognition
algorithms", ICASSP 1989.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.errors import require
from asrkit.evaluation.rates import ErrorRate, error_rate

_SMALLEST_P_VALUE = 1e-12
"""Rounding hides any probability below this."""


@dataclass(frozen=True)
class Comparison:
    """The errors of two systems, A and B, on the same references.

    Attributes
    ----------
    a, b : ErrorRate
        Each system's errors, with the counts for each utterance.
    difference : float
        B's rate less A's, so it is negative if B is better.
    interval : (float, float) or None
        The 95% confidence interval of the difference. A single utterance gives none.
    p_value : float
        The probability of a difference at least this large, either way, if the systems were equally good.
    a_better, b_better, tied : int
        The number of utterances on which A has fewer errors, on which B has, and on which they have as many.
    """

    a: ErrorRate
    b: ErrorRate
    difference: float
    interval: tuple[float, float] | None
    p_value: float
    a_better: int
    b_better: int
    tied: int

    @classmethod
    def of(cls, a: ErrorRate, b: ErrorRate) -> Self:
        """Compare two error rates that were measured on the same utterances."""
        require(a.utterances.keys() == b.utterances.keys(), "The two systems must be scored on the same utterances.")
        differences = np.array([b.utterances[key].errors - each.errors for key, each in a.utterances.items()], int)
        words, difference = np.array([each.words for each in a.utterances.values()]), b.rate - a.rate
        wins = (int(np.sum(each)) for each in (differences > 0, differences < 0, differences == 0))
        return cls(a, b, difference, _interval(differences, words, difference), _p_value(differences), *wins)

    def figures(self) -> dict[str, object]:
        """Return all of the attributes by name, as `asrkit score --json` prints them."""
        return vars(self) | {"a": self.a.figures(), "b": self.b.figures()}

    def __str__(self) -> str:
        span = self.interval and "95% interval {:+.2%} to {:+.2%}".format(*self.interval)
        p_value = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        return (
            f"{self.difference:+.2%} ({span or 'no interval from one utterance'}; {p_value}; "
            f"utterances: A better on {self.a_better}, B better on {self.b_better}, {self.tied} tied)"
        )


def compare_systems(
    references: Mapping[str, str], a: Mapping[str, str], b: Mapping[str, str], characters: bool = False
) -> Comparison:
    """Test whether two systems differ in their error rates by more than chance.

    Parameters
    ----------
    references, a, b : mapping of str to str
        For each utterance id, what was said and what each system heard. A missing hypothesis counts as empty.
    characters : bool
        Count letters and the spaces between words, in place of words.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> said = {name: "go left" for name in "uvwxyz"}
    >>> result = compare_systems(said, {name: "no left" for name in said}, said)
    >>> result.difference, round(result.p_value, 3), result.a.utterances["u"].substitutions
    (-0.5, 0.031, 1)
    """
    return Comparison.of(error_rate(references, a, characters), error_rate(references, b, characters))


def _interval(differences: np.ndarray, words: np.ndarray, difference: float) -> tuple[float, float] | None:
    from scipy.special import stdtrit

    if (count := len(words)) < 2:
        return None
    error = np.sqrt(count / (count - 1) * np.sum((differences - difference * words) ** 2)) / max(words.sum(), 1)
    margin = float(stdtrit(count - 1, 0.975) * error)
    return difference - margin, difference + margin


def _p_value(differences: np.ndarray) -> float:
    """Count all 2ⁿ choices of sign at once.

    Each |d_i| goes to A or to B with probability one half. So the total that goes to A is distributed as the
    convolution of n two-point distributions, which is a product of their Fourier transforms.
    """
    sizes, repeats = np.unique(np.abs(differences), return_counts=True)
    totals = np.arange(np.abs(differences).sum() + 1)
    transform = np.ones(len(totals), complex)
    for size, repeat in zip(sizes, repeats, strict=True):
        transform *= ((1 + np.exp(-2j * np.pi * size * totals / len(totals))) / 2) ** repeat
    is_as_extreme = np.abs(2 * totals - totals[-1]) >= abs(differences.sum())
    return float(np.clip(np.fft.ifft(transform).real[is_as_extreme].sum(), _SMALLEST_P_VALUE, 1))
