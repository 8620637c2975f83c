"""Grammars: the only sentences that may be recognised, from JSGF or a list of phrases."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from asrkit.errors import AsrkitError, require
from asrkit.language.automaton import LanguageModel
from asrkit.language.grammar.determinisation import determinise
from asrkit.language.grammar.expansions import (
    FIRST,
    LAST,
    MAX_PARTS,
    Automaton,
    Choice,
    Expansion,
    GrammarError,
    Route,
    Series,
)
from asrkit.language.ngram.sentences import written_words
from asrkit.text import fold, read_text

# The header or, as people leave that out, the start of a rule.
_JSGF = re.compile(r"^[ \t]*+#JSGF|<[^<>\s]++>\s*+=", re.IGNORECASE | re.MULTILINE)
_SRGS = re.compile(r"\s*+(?:#ABNF|<\?xml|<grammar\s)")


@dataclass(frozen=True, eq=False)
class Grammar:
    """
    >>> grammar = Grammar.from_jsgf("public <move> = go (left {L} | right {R})+;")
    >>> grammar.tags(["go", "left", "left", "right"])
    ('L', 'L', 'R')
    """

    language_model: LanguageModel
    automaton: Automaton = field(repr=False)

    @classmethod
    def from_phrases(cls, phrases: Iterable[str], path: str | Path | None = None) -> Self:
        """Equally likely phrases. `path` is only for messages."""
        require(not isinstance(phrases, str), "a list of phrases, not one string")
        return cls._compile(lambda: (_choice_of(phrases), {}), path)

    @classmethod
    def from_jsgf(cls, text: str, path: str | Path | None = None) -> Self:
        """Any one of the public rules. `path` is only for messages."""
        from asrkit.language.grammar.jsgf import parse_jsgf

        return cls._compile(lambda: parse_jsgf(text), path)

    @classmethod
    def _compile(cls, parse: Callable[[], tuple[Expansion, dict[str, Expansion]]], path: str | Path | None) -> Self:
        try:
            automaton = Automaton.expand(*parse())
            return cls(determinise(automaton), automaton)
        except GrammarError as error:
            raise AsrkitError(str(error), path or "grammar", error.line) from None

    def tags(self, words: Iterable[str]) -> tuple[str, ...]:
        """The tags along the likeliest way to say the words: none if the grammar does not allow them."""
        routes = self.automaton.follow_silently({FIRST: Route(0.0)})
        for word in map(fold, words):
            onward: dict[int, Route] = {}
            for state, route in routes.items():
                for label, cost, target in self.automaton.word_arcs[state]:
                    is_cheaper = target not in onward or route.cost + cost < onward[target].cost
                    if is_cheaper and fold(str(label)) == word:
                        onward[target] = Route(route.cost + cost, route.tags)
            routes = self.automaton.follow_silently(onward)
        tags, earlier = [], routes[LAST].tags if LAST in routes else None
        while earlier:
            earlier, tag = earlier
            tags.append(tag)
        return tuple(reversed(tags))


def read_grammar(path: str | Path, encoding: str = "utf-8") -> Grammar:
    """Read JSGF or, if the file is not that, a phrase a line. Lines that begin with # are comments."""
    text = read_text(path, encoding)
    if _SRGS.match(text):
        raise AsrkitError("this is an SRGS grammar; write it as JSGF, or as a phrase a line", path)
    if _JSGF.search(text):
        return Grammar.from_jsgf(text, path)
    return Grammar.from_phrases((line for line in text.split("\n") if not line.lstrip().startswith("#")), path)


def _choice_of(phrases: Iterable[str]) -> Choice:
    distinct: dict[str, Series] = {}
    parts = 0
    for words in filter(None, map(written_words, phrases)):
        distinct.setdefault(fold(" ".join(words)), Series(tuple(words)))
        if (parts := parts + 1 + len(words)) > MAX_PARTS:
            raise GrammarError(f"there are more than {MAX_PARTS:,} phrases and words")
    return Choice.evenly(*distinct.values())
