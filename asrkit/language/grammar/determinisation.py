"""Weighted determinisation by the subset construction (Mohri, 1997).

The decoder needs at most one arc for each word in a state. Each new state is a subset S of the old states q, each
with a residual weight r(q): the part of its cost that the new arcs have not charged yet. For a word w,

    cost(S, w) = min of r(q) + c         over the old arcs q --w/c--> q' with q in S
    r'(q')     = min of r(q) + c - cost(S, w)     over those of them that lead to q'

The source is "Finite-state transducers in language and speech processing", Computational Linguistics 23(2).
"""

from collections import defaultdict
from math import inf

import numpy as np

from asrkit._core.ragged import offsets_of
from asrkit.language.automaton import END, MARKERS, NO_HISTORY, START, LanguageModel
from asrkit.language.grammar.expansions import FIRST, LAST, Automaton, GrammarError, Route

MAX_STEPS = 2_000_000
MAX_VARIANTS = 16
"""The most subsets with the same states and different residuals. Competing loops would make endlessly many."""

Subset = tuple[tuple[int, float], ...]
"""Old states, each with its residual weight."""
Arcs = dict[str, tuple[float, int]]
"""The cost and the target of each word."""


def determinise(automaton: Automaton) -> LanguageModel:
    """Make the deterministic automaton that gives each sentence the cost of its cheapest path."""
    subsets = _Subsets(automaton)
    subsets.number({FIRST: 0.0})
    states = [subsets.arcs_of(subset) for subset in subsets.found]  # the list grows as new states are found
    if not states[0].keys() - {MARKERS[END]}:
        raise GrammarError("The grammar allows no words.")
    return _to_model(states)


class _Subsets:
    """The new states, numbered as they are found."""

    def __init__(self, automaton: Automaton):
        self.automaton = automaton
        self.found: list[Subset] = []
        self._numbers: dict[Subset, int] = {}
        self._variants: dict[tuple[int, ...], dict[Subset, int]] = defaultdict(dict)
        self._steps = 0

    def arcs_of(self, subset: Subset) -> Arcs:
        """Find the arcs that leave a new state."""
        arcs: Arcs = {}
        by_word: dict[str, dict[int, float]] = defaultdict(dict)
        for state, residual in subset:
            if state == LAST:
                arcs[MARKERS[END]] = residual, 0
            self._count_steps(len(self.automaton.word_arcs[state]))
            for word, cost, target in self.automaton.word_arcs[state]:
                costs = by_word[str(word)]
                costs[target] = min(costs.get(target, inf), residual + cost)
        for word, costs in by_word.items():
            least = min(costs.values())
            arcs[word] = least, self.number({state: cost - least for state, cost in costs.items()})
        return arcs

    def number(self, arrivals: dict[int, float]) -> int:
        """Find or make the new state for the old states, with their residuals, that a word has led to."""
        key = _rounded(arrivals)
        if key not in self._numbers:
            routes = self.automaton.epsilon_closure({state: Route(residual) for state, residual in key})
            self._count_steps(sum(3 + len(self.automaton.epsilon_arcs[state]) for state in routes))
            waiting = {s: route.cost for s, route in routes.items() if self.automaton.word_arcs[s] or s == LAST}
            self._numbers[key] = self._variant(_rounded(waiting))
        return self._numbers[key]

    def _variant(self, subset: Subset) -> int:
        """Number a subset or, if its states have too many variants already, take the nearest of those."""
        variants = self._variants[tuple(state for state, _ in subset)]
        if subset not in variants and len(variants) < MAX_VARIANTS:
            variants[subset] = len(self.found)
            self.found.append(subset)
        if subset not in variants:
            self._count_steps(len(subset) * MAX_VARIANTS // 4)
            subset = min(variants, key=lambda other: sum(abs(a[1] - b[1]) for a, b in zip(subset, other, strict=True)))
        return variants[subset]

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise GrammarError(f"The grammar is too large or ambiguous to compile in {MAX_STEPS:,} steps.")


def _rounded(residuals: dict[int, float]) -> Subset:
    return tuple(sorted((state, round(residual, 6)) for state, residual in residuals.items()))


def _to_model(states: list[Arcs]) -> LanguageModel:
    """Convert the new states to a LanguageModel, in which all arcs into a history must carry the same word.

    Each further word that leads to a state gets a history of its own, which backs off to that state at no cost.
    """
    numbers = {word: number for number, word in enumerate(MARKERS)}
    first_word_into = {0: MARKERS[START]}
    further: dict[tuple[int, str], int] = {}
    rows = []
    for arcs in states:
        row = []
        for word, (cost, target) in arcs.items():
            if word != MARKERS[END] and first_word_into.setdefault(target, word) != word:
                target = further.setdefault((target, word), len(states) + len(further))
            row.append((numbers.setdefault(word, len(numbers)), cost, target))
        rows += sorted(row)
    words, costs, targets = zip(*rows, strict=True)
    backoffs = [NO_HISTORY] * len(states) + [state for state, _ in further]
    return LanguageModel(
        words=tuple(numbers),
        start=0,
        arc_offsets=offsets_of([*map(len, states)] + [0] * len(further)).astype(np.int32),
        arc_words=np.array(words, np.int32),
        arc_costs=np.array(costs, np.float32),
        arc_targets=np.array(targets, np.int32),
        backoffs=np.array(backoffs, np.int32),
        backoff_costs=np.zeros(len(backoffs), np.float32),
    )
