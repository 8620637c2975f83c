"""Weighted subset construction (Mohri, 1997): a grammar's automaton with one arc for each word in a state.

A new state is a set of old ones, each with the cost that it still owes. An arc costs what the cheapest of
its old arcs does, and the others carry the difference along.
"""

from collections import defaultdict
from math import inf

import numpy as np

from asrkit._core.ragged import offsets_of
from asrkit.language.automaton import END, MARKERS, NO_HISTORY, START, LanguageModel
from asrkit.language.grammar.expansions import FIRST, LAST, Automaton, GrammarError, Route

MAX_STEPS = 2_000_000
MAX_VARIANTS = 16
"""Of one set of states, with different debts. Rival loops would make endless ones, so the nearest serves."""

Debts = tuple[tuple[int, float], ...]
Arcs = dict[str, tuple[float, int]]
"""The cost and the target of each word."""


def determinise(automaton: Automaton) -> LanguageModel:
    subsets = _Subsets(automaton)
    subsets.number({FIRST: 0.0})
    states = [subsets.arcs_of(debts) for debts in subsets.found]  # which grows meanwhile
    if not states[0].keys() - {MARKERS[END]}:
        raise GrammarError("the grammar allows no words")
    return _to_model(states)


class _Subsets:
    def __init__(self, automaton: Automaton):
        self.automaton = automaton
        self.found: list[Debts] = []
        self._numbers: dict[Debts, int] = {}
        self._variants: dict[tuple[int, ...], dict[Debts, int]] = defaultdict(dict)
        self._steps = 0

    def arcs_of(self, debts: Debts) -> Arcs:
        arcs: Arcs = {}
        by_word: dict[str, dict[int, float]] = defaultdict(dict)
        for state, debt in debts:
            if state == LAST:
                arcs[MARKERS[END]] = debt, 0
            self._spend(len(self.automaton.word_arcs[state]))
            for word, cost, target in self.automaton.word_arcs[state]:
                costs = by_word[str(word)]
                costs[target] = min(costs.get(target, inf), debt + cost)
        for word, costs in by_word.items():
            least = min(costs.values())
            arcs[word] = least, self.number({state: cost - least for state, cost in costs.items()})
        return arcs

    def number(self, arrivals: dict[int, float]) -> int:
        """The new state for the old ones that a word has just led to."""
        key = _rounded(arrivals)
        if key not in self._numbers:
            routes = self.automaton.follow_silently({state: Route(debt) for state, debt in key})
            self._spend(sum(3 + len(self.automaton.silent_arcs[state]) for state in routes))
            waiting = {s: route.cost for s, route in routes.items() if self.automaton.word_arcs[s] or s == LAST}
            self._numbers[key] = self._variant(_rounded(waiting))
        return self._numbers[key]

    def _variant(self, debts: Debts) -> int:
        variants = self._variants[tuple(state for state, _ in debts)]
        if debts not in variants and len(variants) < MAX_VARIANTS:
            variants[debts] = len(self.found)
            self.found.append(debts)
        if debts not in variants:
            self._spend(len(debts) * MAX_VARIANTS // 4)
            debts = min(variants, key=lambda other: sum(abs(a[1] - b[1]) for a, b in zip(debts, other, strict=True)))
        return variants[debts]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise GrammarError(f"the grammar is too large or ambiguous to compile in {MAX_STEPS:,} steps")


def _rounded(debts: dict[int, float]) -> Debts:
    return tuple(sorted((state, round(debt, 6)) for state, debt in debts.items()))


def _to_model(states: list[Arcs]) -> LanguageModel:
    """Each further word that leads to a state gets a history of its own, which backs off to it for free."""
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
