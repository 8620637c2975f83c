"""A lattice as a graph of words, with the best path along the middle and its rivals on either side.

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
_INCHES_A_LETTER = 0.1


@dataclass(eq=False)
class _Rival:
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
    """Words whose posterior is below `least` are left out. Without `end`, at most ten seconds."""
    if not lattice.times.max(initial=0) > 0:
        raise AsrkitError("the lattice is empty, or has no times")
    start, end = window(lattice.times.min(), lattice.times.max(), start, end)
    posteriors = lattice.posteriors()
    rival_of = _rivals(lattice, posteriors, start, end)
    rivals = [each for each in dict.fromkeys(rival_of.values()) if each.best or each.posterior >= least]
    width = 1.3 * width_for(end - start)
    lanes = _lanes(rivals, _INCHES_A_LETTER * (end - start) / width)
    low, high = min(lanes.values(), default=0) - 0.7, max(lanes.values(), default=0) + 0.7
    figure = Figure(width, 0.7 + 0.55 * (high - low))
    axes = figure.subplots()
    ease = (1 - np.cos(np.linspace(0, np.pi, 20))) / 2
    for (before, after), posterior in _links(lattice, posteriors, rival_of).items():
        if before in lanes and after in lanes:
            xs = np.linspace(before.middle, after.middle, len(ease))
            ys = lanes[before] + (lanes[after] - lanes[before]) * ease
            colour = BLUE if before.best and after.best else GREY
            axes.plot(xs, ys, color=colour, linewidth=0.7 + 5 * posterior, alpha=min(0.9, 0.4 + 3 * posterior))
    for rival, lane in lanes.items():
        box = {"boxstyle": "round,pad=0.3", "facecolor": BLUE if rival.best else "white"}
        box["edgecolor"], colour = (BLUE, "white") if rival.best else (GREY, "black")
        label = f"{plain(rival.word)}\n{rival.posterior:.{int(rival.posterior < 0.01)}%}"
        axes.text(rival.middle, lane, label, ha="center", va="center", size=9, color=colour, bbox=box)
    axes.set(xlim=(start, end), ylim=(low, high), yticks=[], xlabel="Seconds")
    axes.spines[["left", "right", "top"]].set_visible(False)
    return figure


def _rivals(lattice: Lattice, posteriors: np.ndarray, start: float, end: float) -> dict[int, _Rival]:
    """For the arcs in that time, the best path's first. An arc joins a likelier one that spans its middle."""
    starts, ends = lattice.times[lattice.sources], lattice.times[lattice.targets]
    middles, best = (starts + ends) / 2, np.isin(np.arange(len(starts)), lattice.best_arcs())
    shown = (lattice.words != NO_WORD) & (start <= middles) & (middles <= end) & (best | (posteriors > _NEGLIGIBLE))
    order = np.lexsort([-posteriors, ~best])
    by_word: dict[str, list[_Rival]] = defaultdict(list)
    rival_of = {}
    for arc in order[shown[order]].tolist():
        word = lattice.vocabulary[lattice.words[arc]]
        rival = next((each for each in by_word[word] if each.start <= middles[arc] < each.end), None)
        if rival is None:
            by_word[word].append(rival := _Rival(word, starts[arc], ends[arc], best[arc]))
        rival.posterior = min(1.0, rival.posterior + posteriors[arc])
        rival_of[arc] = rival
    return rival_of


def _links(lattice: Lattice, posteriors: np.ndarray, rival_of: dict[int, _Rival]) -> dict[tuple[_Rival, _Rival], float]:
    """The posterior that one word follows another, with a pause between them or without."""
    through = np.bincount(lattice.targets, posteriors)
    last_words: dict[int, dict[_Rival, float]] = defaultdict(lambda: defaultdict(float))  # given the node
    links: dict[tuple[_Rival, _Rival], float] = defaultdict(float)
    for arc in np.flatnonzero(posteriors > _NEGLIGIBLE).tolist():
        before, after = last_words[lattice.sources[arc]], last_words[lattice.targets[arc]]
        share = posteriors[arc] / through[lattice.targets[arc]]
        if arc in rival_of:
            after[rival_of[arc]] += share
            for earlier, probability in before.items():
                links[earlier, rival_of[arc]] += probability * posteriors[arc]
        elif lattice.words[arc] == NO_WORD:
            for earlier, probability in before.items():
                after[earlier] += probability * share
    return links


def _lanes(rivals: Sequence[_Rival], seconds_a_letter: float) -> dict[_Rival, int]:
    """Each takes the free lane nearest the middle."""

    def clash(one: _Rival, other: _Rival) -> bool:
        letters = (max(4, len(one.word)) + max(4, len(other.word))) / 2 + 1
        overlap = one.start < other.middle < one.end or other.start < one.middle < other.end
        return overlap or abs(one.middle - other.middle) < letters * seconds_a_letter

    lanes: dict[_Rival, int] = {}
    for rival in rivals:
        taken = {lane for other, lane in lanes.items() if clash(rival, other)}
        nearest = (sign * distance for distance in count(0 if rival.best else 1) for sign in (1, -1))
        lanes[rival] = next(lane for lane in nearest if lane not in taken)
    return lanes
