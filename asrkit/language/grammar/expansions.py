"""The expansions that a grammar's rules are made of, and their conversion to a finite-state automaton.

This is Thompson's construction (1968) with weights. Each expansion is built between two given states. A word is one
arc, a series passes through new states, the alternatives of a choice lie side by side, and a repeat loops back by an
epsilon arc, which takes no word. A reference is replaced by a copy of its rule, except that a rule that ends with
itself (right recursion) loops back to its beginning. Costs are negative natural logarithms of probabilities.
"""

from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import chain
from math import log
from typing import Any, NamedTuple, Self

MAX_DEPTH = 200
MAX_PARTS = 500_000
"""The most parts that a grammar may have once every reference is replaced by its rule."""
TOO_DEEP = f"Groups and rules are nested more than {MAX_DEPTH} deep."

FIRST, LAST = 0, 1
"""The states in which every sentence begins and ends."""


class GrammarError(Exception):
    """A fault in a grammar. It becomes an AsrkitError in the caller that knows the file's name."""

    def __init__(self, message: str, line: int | None = None):
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Series:
    """Expansions that are spoken one after the other."""

    parts: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    """Alternatives, of which one is spoken."""

    options: tuple[tuple[float, "Expansion"], ...]
    """Pairs of a cost and an expansion."""

    @classmethod
    def evenly(cls, *options: "Expansion") -> Self:
        """Make a choice among equally likely options."""
        return cls(tuple((log(len(options)), option) for option in options))


@dataclass(frozen=True)
class Repeat:
    """An expansion that is spoken once or more."""

    part: "Expansion"


@dataclass(frozen=True)
class Tagged:
    """An expansion with a tag, which is reported when it matches."""

    part: "Expansion"
    tag: str


@dataclass(frozen=True)
class Reference:
    """The use of a rule by its name."""

    name: str
    line: int | None
    is_intent: bool = False
    """Whether this is the use of a public rule as the whole sentence."""


Expansion = str | range | Series | Choice | Repeat | Tagged | Reference
NULL, VOID = Series(()), Choice(())
SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}


class Recursion(NamedTuple):
    """A rule's reference to itself, after which only tags remain. They are due when the rule ends."""

    rule_end: int
    resume: int
    """The state just after the reference."""


class Intent(NamedTuple):
    """Marks the way into the public rule of this name."""

    name: str


class TagStart(NamedTuple):
    """Marks where a tagged item begins. Its tag marks where it ends."""


class Arc(NamedTuple):
    label: str | Recursion | Intent | TagStart | None
    """A word or, on an epsilon arc, a tag, a mark or nothing."""
    cost: float
    target: int


class Route(NamedTuple):
    """The cheapest known path to a state."""

    cost: float
    events: Any = None
    """A linked list of the labels of epsilon arcs and the ends of recursive rules: None, or (earlier ones, last)."""


@dataclass
class Automaton:
    """A nondeterministic automaton, with a list of word arcs and a list of epsilon arcs for each state."""

    rules: dict[str, Expansion]
    word_arcs: list[list[Arc]] = field(default_factory=lambda: [[], []])
    epsilon_arcs: list[list[Arc]] = field(default_factory=lambda: [[], []])
    tag_after: dict[int, tuple[str, int]] = field(default_factory=dict)
    """For each state whose only arc is a tag: that tag, and the state that it leads to."""
    _open_rules: dict[str, tuple[int, int]] = field(default_factory=dict)
    _recursive_ends: set[int] = field(default_factory=set)
    _parts: int = 0

    @classmethod
    def expand(cls, root: Expansion, rules: dict[str, Expansion]) -> Self:
        """Build the automaton of `root`, whose references name the `rules`."""
        automaton = cls(rules)
        automaton._add(root, FIRST, LAST, 0.0, 0)
        automaton._drop_dead_ends()
        return automaton

    def epsilon_closure(self, routes: dict[int, Route]) -> dict[int, Route]:
        """Find the cheapest route to each state that needs no further word, by Dijkstra's algorithm."""
        reached: dict[int, Route] = {}
        queue = sorted((route.cost, turn, state, route) for turn, (state, route) in enumerate(routes.items()))
        turn = len(queue)
        while queue:
            _, _, state, route = heappop(queue)
            if state not in reached:
                if state in self._recursive_ends:
                    route = Route(route.cost, (route.events, state))
                reached[state] = route
                for label, cost, target in self.epsilon_arcs[state]:
                    turn += 1
                    onward = Route(route.cost + cost, route.events if label is None else (route.events, label))
                    heappush(queue, (onward.cost, turn, target, onward))
        return reached

    def _new_state(self) -> int:
        self.word_arcs.append([])
        self.epsilon_arcs.append([])
        return len(self.word_arcs) - 1

    def _add(self, expansion: Expansion, source: int, target: int, cost: float, depth: int) -> None:
        """Build an expansion. No new arc enters `source` or leaves `target`, so alternatives can share them."""
        self._parts += 1
        if depth > MAX_DEPTH:
            raise GrammarError(TOO_DEEP)
        if self._parts > MAX_PARTS:
            raise GrammarError(f"The grammar expands to more than {MAX_PARTS:,} parts.")
        match expansion:
            case str(word):
                self.word_arcs[source].append(Arc(word, cost, target))
            case range():
                self._add(Choice.evenly(*map(str, expansion)), source, target, cost, depth)
            case Tagged(part, tag):
                before, after = self._new_state(), self._new_state()
                self.tag_after[after] = tag, target
                self.epsilon_arcs[source].append(Arc(TagStart(), cost, before))
                self.epsilon_arcs[after].append(Arc(tag, 0.0, target))
                self._add(part, before, after, 0.0, depth + 1)
            case Series(()):
                self.epsilon_arcs[source].append(Arc(None, cost, target))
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
                self.epsilon_arcs[source].append(Arc(None, cost, before))
                self.epsilon_arcs[after] += Arc(None, log(2), before), Arc(None, log(2), target)
                self._add(part, before, after, 0.0, depth + 1)
            case Reference():
                self.epsilon_arcs[source].append(self._enter(expansion, target, cost, depth))

    def _enter(self, rule: Reference, target: int, cost: float, depth: int) -> Arc:
        """Make the arc into a rule. A rule that ends with itself loops back to its own beginning."""
        if rule.name in self._open_rules:
            entry, rule_target = self._open_rules[rule.name]
            if target == rule_target:
                return Arc(None, cost, entry)
            end = target
            while end != rule_target and end in self.tag_after:
                end = self.tag_after[end][1]
            if end != rule_target:
                message = f"<{rule.name}> refers to itself before its end. Only right recursion is allowed."
                raise GrammarError(message, rule.line)
            self._recursive_ends.add(end)
            return Arc(Recursion(end, target), cost, entry)
        entry = self._new_state()
        self._open_rules[rule.name] = entry, target
        self._add(self.rules[rule.name], entry, target, 0.0, depth + 1)
        del self._open_rules[rule.name]
        return Arc(Intent(rule.name) if rule.is_intent else None, cost, entry)

    def _drop_dead_ends(self) -> None:
        """Remove the arcs into states from which no sentence can end."""
        sources: list[list[int]] = [[] for _ in self.word_arcs]
        for state, arcs in chain(enumerate(self.word_arcs), enumerate(self.epsilon_arcs)):
            for arc in arcs:
                sources[arc.target].append(state)
        alive, waiting = set(), [LAST]
        while waiting:
            if (state := waiting.pop()) not in alive:
                alive.add(state)
                waiting += sources[state]
        for arcs in chain(self.word_arcs, self.epsilon_arcs):
            arcs[:] = [arc for arc in arcs if arc.target in alive]
