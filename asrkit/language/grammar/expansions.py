"""What a grammar is made of, and its expansion into an automaton with choices and silent arcs."""

from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import chain
from math import log
from typing import Any, NamedTuple, Self

MAX_DEPTH = 200
MAX_PARTS = 500_000
"""Of a grammar with every reference replaced by its rule."""
TOO_DEEP = f"groups and rules are nested more than {MAX_DEPTH} deep"

FIRST, LAST = 0, 1
"""The states in which every sentence begins and ends."""


class GrammarError(Exception):
    """Carries a cause and a line to the place that knows the file."""

    def __init__(self, message: str, line: int | None = None):
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Series:
    parts: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[tuple[float, "Expansion"], ...]
    """Each with its cost."""

    @classmethod
    def evenly(cls, *options: "Expansion") -> Self:
        return cls(tuple((log(len(options)), option) for option in options))


@dataclass(frozen=True)
class Repeat:
    """Once or more."""

    part: "Expansion"


@dataclass(frozen=True)
class Tag:
    text: str


@dataclass(frozen=True)
class Reference:
    name: str
    line: int | None


Expansion = str | Series | Choice | Repeat | Tag | Reference
NULL, VOID = Series(()), Choice(())


class Arc(NamedTuple):
    label: str | None
    """A word or, on a silent arc, perhaps a tag."""
    cost: float
    target: int


class Route(NamedTuple):
    cost: float
    tags: Any = None
    """None, or the earlier tags and the last one."""


@dataclass
class Automaton:
    rules: dict[str, Expansion]
    word_arcs: list[list[Arc]] = field(default_factory=lambda: [[], []])
    silent_arcs: list[list[Arc]] = field(default_factory=lambda: [[], []])
    _open_rules: dict[str, tuple[int, int]] = field(default_factory=dict)
    _parts: int = 0

    @classmethod
    def expand(cls, root: Expansion, rules: dict[str, Expansion]) -> Self:
        automaton = cls(rules)
        automaton._add(root, FIRST, LAST, 0.0, 0)
        automaton._drop_dead_ends()
        return automaton

    def follow_silently(self, routes: dict[int, Route]) -> dict[int, Route]:
        """The cheapest route to each state that needs no further word, by Dijkstra's algorithm."""
        reached: dict[int, Route] = {}
        queue = sorted((route.cost, turn, state, route) for turn, (state, route) in enumerate(routes.items()))
        turn = len(queue)
        while queue:
            _, _, state, route = heappop(queue)
            if state not in reached:
                reached[state] = route
                for tag, cost, target in self.silent_arcs[state]:
                    turn += 1
                    onward = Route(route.cost + cost, route.tags if tag is None else (route.tags, tag))
                    heappush(queue, (onward.cost, turn, target, onward))
        return reached

    def _new_state(self) -> int:
        self.word_arcs.append([])
        self.silent_arcs.append([])
        return len(self.word_arcs) - 1

    def _add(self, expansion: Expansion, source: int, target: int, cost: float, depth: int) -> None:
        """No new arc enters `source` or leaves `target`, so that alternatives can share them."""
        self._parts += 1
        if depth > MAX_DEPTH:
            raise GrammarError(TOO_DEEP)
        if self._parts > MAX_PARTS:
            raise GrammarError(f"the grammar expands to more than {MAX_PARTS:,} parts")
        match expansion:
            case str(word):
                self.word_arcs[source].append(Arc(word, cost, target))
            case Tag(text):
                self.silent_arcs[source].append(Arc(text, cost, target))
            case Series(()):
                self.silent_arcs[source].append(Arc(None, cost, target))
            case Series(parts):
                for place, part in enumerate(parts, 1):
                    after = target if place == len(parts) else self._new_state()
                    self._add(part, source, after, cost, depth + 1)
                    source, cost = after, 0.0
            case Choice(options):
                for option_cost, option in options:
                    self._add(option, source, target, cost + option_cost, depth + 1)
            case Repeat(part):
                before, after = self._new_state(), self._new_state()
                self.silent_arcs[source].append(Arc(None, cost, before))
                self.silent_arcs[after] += Arc(None, log(2), before), Arc(None, log(2), target)
                self._add(part, before, after, 0.0, depth + 1)
            case Reference():
                self.silent_arcs[source].append(Arc(None, cost, self._enter(expansion, target, depth)))

    def _enter(self, rule: Reference, target: int, depth: int) -> int:
        """The state in which a rule begins. A rule that ends with itself loops back to its own beginning."""
        if rule.name in self._open_rules:
            entry, rule_target = self._open_rules[rule.name]
            if target != rule_target:
                message = f"<{rule.name}> refers to itself before its end; only right recursion is allowed"
                raise GrammarError(message, rule.line)
            return entry
        entry = self._new_state()
        self._open_rules[rule.name] = entry, target
        self._add(self.rules[rule.name], entry, target, 0.0, depth + 1)
        del self._open_rules[rule.name]
        return entry

    def _drop_dead_ends(self) -> None:
        sources: list[list[int]] = [[] for _ in self.word_arcs]
        for state, arcs in chain(enumerate(self.word_arcs), enumerate(self.silent_arcs)):
            for arc in arcs:
                sources[arc.target].append(state)
        alive, waiting = set(), [LAST]
        while waiting:
            if (state := waiting.pop()) not in alive:
                alive.add(state)
                waiting += sources[state]
        for arcs in chain(self.word_arcs, self.silent_arcs):
            arcs[:] = [arc for arc in arcs if arc.target in alive]
