"""Semantic interpretation: the intent, the slots and the tags of a sentence that a grammar allows.

The sentence is run through the grammar's automaton. The labels along the cheapest route tell which public rule it
belongs to, and where each tagged item begins and ends.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asrkit.language.grammar.expansions import FIRST, LAST, Automaton, Intent, Recursion, Route, TagStart
from asrkit.text import fold


class Interpretation(NamedTuple):
    """What a sentence means under a grammar."""

    intent: str | None
    """The name of the public rule that matched. A list of phrases has no rules."""
    slots: dict[str, str]
    """For a tag `{name}`, the words that its item matched. For `{name=value}`, that value."""
    tags: tuple[str, ...]
    """The text of each tag, in the order in which the items end."""


class _Word(NamedTuple):
    text: str


def interpret(automaton: Automaton, words: Iterable[str]) -> Interpretation:
    """Interpret the words, in any letter case. The result is empty if the grammar does not allow them."""
    intent, slots, tags = None, {}, []
    said: list[str] = []
    starts: list[int] = []
    for event in _events(automaton, _cheapest_route(automaton, words)):
        match event:
            case Intent(name):
                intent = name
            case _Word(text):
                said.append(text)
            case TagStart():
                starts.append(len(said))
            case str(tag):
                tags.append(tag)
                (name, is_given, value), matched = tag.partition("="), " ".join(said[starts.pop() :])
                if name.strip() and (matched or is_given):
                    slots[name.strip()] = value.strip().strip("\"'") if is_given else matched
    return Interpretation(intent, slots, tuple(tags))


def _cheapest_route(automaton: Automaton, words: Iterable[str]) -> Route:
    routes = automaton.epsilon_closure({FIRST: Route(0.0)})
    for word in map(fold, words):
        onward: dict[int, Route] = {}
        for state, route in routes.items():
            for label, cost, target in automaton.word_arcs[state]:
                is_cheaper = target not in onward or route.cost + cost < onward[target].cost
                if is_cheaper and fold(str(label)) == word:
                    onward[target] = Route(route.cost + cost, (route.events, _Word(str(label))))
        routes = automaton.epsilon_closure(onward)
    return routes.get(LAST, Route(0.0))


def _events(automaton: Automaton, route: Route) -> Iterator[object]:
    """Yield the words, marks and tags of a complete route, in order."""
    events, earlier = [], route.events
    while earlier:
        earlier, event = earlier
        events.append(event)
    stack: list[Recursion] = []
    for event in reversed(events):
        if isinstance(event, Recursion):
            stack.append(event)
        elif isinstance(event, int):
            yield from _unwind(automaton, stack, event)
        else:
            yield event


def _unwind(automaton: Automaton, stack: list[Recursion], state: int) -> Iterator[str]:
    """Return from each recursion into the rule that ends at `state`, and yield the tags on the way."""
    ends: list[int] = []
    while True:
        if stack and stack[-1].rule_end == state:
            ends.append(state)
            state = stack.pop().resume
        elif not ends:
            return
        elif ends[-1] == state:
            ends.pop()
        else:
            tag, state = automaton.tag_after[state]
            yield tag
