"""A lattice as a graph of words, with the best path along the middle and the alternatives on either side.

A lattice holds each word many times over, with other neighbours and slightly other times. Those are drawn
as one, with their posteriors summed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.lattice import Lattice
from asrkit.lattice.paths import NO_WORD
from asrkit.output.plots.canvas import BLUE, GREY, Figure, plain, width_for, window

_NEGLIGIBLE = 1e-6
_INCHES_PER_LETTER = 0.1


@dataclass(eq=False)
class _Box:
    """One word as it is drawn, which stands for all of its arcs at about that time."""

    word: str
    start: float
    end: float
    best: bool
    posterior: float = 0.0

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def plot_lattice(
    lattice: Lattice, *, start: float | None = None, end: float | None = None, least: float = 0.002
) -> Figure:
    """Draw a word lattice, to see which other words the recogniser considered.

    Parameters
    ----------
    lattice : Lattice
        The `lattice` of a transcript, or one from `read_slf`.
    start, end : float, optional
        The span to draw, in seconds, of up to a minute. By default it lasts at most ten seconds.
    least : float
        Words with a lower posterior probability are left out, unless they are on the best path.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not lattice.times.max(initial=0) > 0:
        raise AsrkitError("The lattice is empty, or has no times.")
    start, end = window(lattice.times.min(), lattice.times.max(), start, end)
    posteriors = lattice.posteriors()
    box_of = _boxes(lattice, posteriors, start, end)
    boxes = [each for each in dict.fromkeys(box_of.values()) if each.best or each.posterior >= least]
    width = 1.3 * width_for(end - start)
    rows = _rows(boxes, _INCHES_PER_LETTER * (end - start) / width)
    low, high = min(rows.values(), default=0) - 0.7, max(rows.values(), default=0) + 0.7
    figure = Figure(width, 0.7 + 0.55 * (high - low))
    axes = figure.subplots()
    ease = (1 - np.cos(np.linspace(0, np.pi, 20))) / 2
    for (before, after), posterior in _links(lattice, posteriors, box_of).items():
        if before in rows and after in rows:
            xs = np.linspace(before.middle, after.middle, len(ease))
            ys = rows[before] + (rows[after] - rows[before]) * ease
            colour = BLUE if before.best and after.best else GREY
            axes.plot(xs, ys, color=colour, linewidth=0.7 + 5 * posterior, alpha=min(0.9, 0.4 + 3 * posterior))
    for box, row in rows.items():
        style = {"boxstyle": "round,pad=0.3", "facecolor": BLUE if box.best else "white"}
        style["edgecolor"], colour = (BLUE, "white") if box.best else (GREY, "black")
        label = f"{plain(box.word)}\n{box.posterior:.{int(box.posterior < 0.01)}%}"
        axes.text(box.middle, row, label, ha="center", va="center", size=9, color=colour, bbox=style)
    axes.set(xlim=(start, end), ylim=(low, high), yticks=[], xlabel="Seconds")
    axes.spines[["left", "right", "top"]].set_visible(False)
    return figure


def _boxes(lattice: Lattice, posteriors: np.ndarray, start: float, end: float) -> dict[int, _Box]:
    """Map each arc in the span to its box. An arc joins the box of a likelier one that covers its middle."""
    starts, ends = lattice.times[lattice.sources], lattice.times[lattice.targets]
    middles, best = (starts + ends) / 2, np.isin(np.arange(len(starts)), lattice.best_arcs())
    shown = (lattice.words != NO_WORD) & (start <= middles) & (middles <= end) & (best | (posteriors > _NEGLIGIBLE))
    order = np.lexsort([-posteriors, ~best])
    by_word: dict[str, list[_Box]] = defaultdict(list)
    box_of = {}
    for arc in order[shown[order]].tolist():
        word = lattice.vocabulary[lattice.words[arc]]
        box = next((each for each in by_word[word] if each.start <= middles[arc] < each.end), None)
        if box is None:
            by_word[word].append(box := _Box(word, starts[arc], ends[arc], best[arc]))
        box.posterior = min(1.0, box.posterior + posteriors[arc])
        box_of[arc] = box
    return box_of


def _links(lattice: Lattice, posteriors: np.ndarray, box_of: dict[int, _Box]) -> dict[tuple[_Box, _Box], float]:
    """The posterior that one word follows another, with a pause between them or without."""
    through = np.bincount(lattice.targets, posteriors)
    last_words: dict[int, dict[_Box, float]] = defaultdict(lambda: defaultdict(float))  # P(last word | node)
    links: dict[tuple[_Box, _Box], float] = defaultdict(float)
    for arc in np.flatnonzero(posteriors > _NEGLIGIBLE).tolist():
        before, after = last_words[lattice.sources[arc]], last_words[lattice.targets[arc]]
        share = posteriors[arc] / through[lattice.targets[arc]]
        if arc in box_of:
            after[box_of[arc]] += share
            for earlier, probability in before.items():
                links[earlier, box_of[arc]] += probability * posteriors[arc]
        elif lattice.words[arc] == NO_WORD:
            for earlier, probability in before.items():
                after[earlier] += probability * share
    return links


def _rows(boxes: Sequence[_Box], seconds_per_letter: float) -> dict[_Box, int]:
    """Put each box in the free row that is nearest to the middle."""

    def clash(one: _Box, other: _Box) -> bool:
        letters = (max(4, len(one.word)) + max(4, len(other.word))) / 2 + 1
        overlap = one.start < other.middle < one.end or other.start < one.middle < other.end
        return overlap or abs(one.middle - other.middle) < letters * seconds_per_letter

    rows: dict[_Box, int] = {}
    for box in boxes:
        taken = {row for other, row in rows.items() if clash(box, other)}
        nearest = (sign * distance for distance in count(0 if box.best else 1) for sign in (1, -1))
        rows[box] = next(row for row in nearest if row not in taken)
    return rows
