"""How far the boundaries of one alignment lie from those of another, such as one that people corrected."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from asrkit.evaluation.edits import align_words
from asrkit.text import fold, trim
from asrkit.text.annotation import Interval

TOLERANCES_MS = (10, 20, 25, 50, 100)
_SHORTEST_PAUSE = 0.03
_TOUCHING = 0.0005


@dataclass(frozen=True, eq=False)
class BoundaryErrors:
    """The errors of boundaries in seconds, which are above zero where the hypothesis is late."""

    errors: np.ndarray
    after_pause: np.ndarray
    """The errors of those starts that follow a pause in the reference."""
    before_pause: np.ndarray
    unmatched: int
    """The number of the reference's intervals that the hypothesis lacks. Their boundaries have no error."""

    def figures(self) -> dict[str, float | None]:
        """Return the counts, the errors in milliseconds, and the share of boundaries within each tolerance."""
        sizes = np.abs(1000 * self.errors).round(3)
        return {
            "boundaries": len(sizes),
            "unmatched": self.unmatched,
            "mean_ms": float(sizes.mean()) if len(sizes) else None,
            "median_ms": _median(sizes),
            **{f"within_{each}_ms": float(np.mean(sizes <= each)) if len(sizes) else None for each in TOLERANCES_MS},
            "bias_ms": _median(1000 * self.errors),
            "bias_after_pause_ms": _median(1000 * self.after_pause),
            "bias_before_pause_ms": _median(1000 * self.before_pause),
        }

    def __str__(self) -> str:
        figures = self.figures()
        if not len(self.errors):
            return f"no boundaries to compare; {self.unmatched:,} intervals unmatched"
        within = ", ".join(f"{each} ms {figures[f'within_{each}_ms']:.1%}" for each in TOLERANCES_MS)
        places = {"overall": "bias_ms", "after a pause": "bias_after_pause_ms", "before one": "bias_before_pause_ms"}
        biases = ", ".join(f"{figures[key]:+.1f} ms {name}" for name, key in places.items() if figures[key] is not None)
        return (
            f"{len(self.errors):,} boundaries, mean error {figures['mean_ms']:.1f} ms, "
            f"median {figures['median_ms']:.1f} ms; {self.unmatched:,} intervals unmatched\n"
            f"  within {within}\n  median bias {biases}"
        )


def boundary_errors(pairs: Iterable[tuple[Sequence[Interval], Sequence[Interval]]]) -> BoundaryErrors:
    """Compare the boundaries of words, or of phones.

    Parameters
    ----------
    pairs : iterable of (reference, hypothesis)
        For each recording or speaker, two lists of (start, end, label) in order, without pauses. They are matched by
        their labels, with the fewest edits. A boundary that two intervals share on both sides counts once.

    Returns
    -------
    BoundaryErrors

    Examples
    --------
    >>> found = boundary_errors([([(0.1, 0.3, "a"), (0.3, 0.5, "b")], [(0.1, 0.34, "a"), (0.34, 0.48, "b")])])
    >>> found.errors.round(2).tolist()
    [0.0, 0.04, -0.02]
    """
    errors: list[float] = []
    after_pause, before_pause, unmatched = [], [], 0
    for reference, hypothesis in pairs:
        matches = list(_matches(reference, hypothesis))
        unmatched += len(reference) - len(matches)
        last_ends = -1.0, -1.0
        for number, (start, end, _) in matches:
            true_start, true_end, _ = reference[number]
            if max(abs(true_start - last_ends[0]), abs(start - last_ends[1])) > _TOUCHING:
                errors.append(start - true_start)
            errors.append(end - true_end)
            last_ends = true_end, end
            if number == 0 or true_start - reference[number - 1][1] >= _SHORTEST_PAUSE:
                after_pause.append(start - true_start)
            if number == len(reference) - 1 or reference[number + 1][0] - true_end >= _SHORTEST_PAUSE:
                before_pause.append(end - true_end)
    return BoundaryErrors(np.array(errors), np.array(after_pause), np.array(before_pause), unmatched)


def _matches(reference: Sequence[Interval], hypothesis: Sequence[Interval]) -> Iterator[tuple[int, Interval]]:
    """Pair intervals by their labels. Two with different labels, as from two alphabets, must also overlap in time."""
    labels = ([fold(trim(label) or label) for _, _, label in side] for side in (reference, hypothesis))
    one = other = 0
    for said, heard in align_words(*labels):
        if said and heard:
            (start, end, _), (other_start, other_end, _) = reference[one], hypothesis[other]
            if said == heard or len(reference) == len(hypothesis) or min(end, other_end) > max(start, other_start):
                yield one, hypothesis[other]
        one, other = one + bool(said), other + bool(heard)


def _median(values: np.ndarray) -> float | None:
    return float(np.median(values)) if len(values) else None
