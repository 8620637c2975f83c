"""Grammars: the only sentences that may be recognised, from JSGF or a list of phrases."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from asrkit.errors import AsrkitError, require
from asrkit.language.automaton import LanguageModel
from asrkit.language.grammar.determinisation import determinise
from asrkit.language.grammar.expansions import FIRST, LAST, Automaton, Expansion, GrammarError, Route
from asrkit.language.grammar.phrases import parse_json_phrases, parse_phrases
from asrkit.text import fold
from asrkit.text.files import numbered_lines, read_text, require_plain_text
from asrkit.text.formats import structured_format

# The header or, as people leave that out, the start of a rule.
_JSGF = re.compile(r"^[ \t]*+#JSGF|<[^<>\s]++>\s*+=", re.IGNORECASE | re.MULTILINE)
_HEADER = re.compile(r"\s*+#JSGF[ \t]++\S++[ \t]++([\w-]++)", re.IGNORECASE)
_OTHER_FORMATS = {
    "an SRGS grammar": r"\s*+(?:#ABNF|(?:<[?!][^<>]*+>\s*+)*+<grammar[\s>])",
    "a Sphinx FSG grammar": r"\s*+(?:#.*+\s*+)*+FSG_BEGIN",
}


@dataclass(frozen=True, eq=False)
class Grammar:
    """The only sentences that may be recognised, with their probabilities and tags.

    Make one with `read_grammar`, `Grammar.from_jsgf` or `Grammar.from_phrases`.

    Attributes
    ----------
    language_model : LanguageModel
        The deterministic automaton that the decoder searches.
    automaton : Automaton
        The automaton before determinisation, which still has the tags.

    Examples
    --------
    >>> grammar = Grammar.from_jsgf("public <move> = go (left {L} | right {R})+;")
    >>> grammar.tags(["go", "left", "left", "right"])
    ('L', 'L', 'R')
    """

    language_model: LanguageModel
    automaton: Automaton = field(repr=False)

    @classmethod
    def from_phrases(cls, phrases: Iterable[str], path: str | Path | None = None) -> Self:
        """Make a grammar of equally likely phrases.

        Parameters
        ----------
        phrases : iterable of str
            Their words keep their spelling and lose the punctuation around them.
        path : str or Path, optional
            The file to name in error messages.

        Returns
        -------
        Grammar
        """
        require(not isinstance(phrases, str), "Give a list of phrases, not one string.")
        return cls._compile(lambda: (parse_phrases((None, phrase) for phrase in phrases), {}), path)

    @classmethod
    def from_jsgf(cls, text: str, path: str | Path | None = None) -> Self:
        """Compile a grammar in the JSpeech Grammar Format.

        Parameters
        ----------
        text : str
            The rules. The header and the `grammar` line may be left out.
        path : str or Path, optional
            The file to name in error messages.

        Returns
        -------
        Grammar
            It allows the sentences of each public rule.
        """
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
        """Find the tags of a sentence.

        Parameters
        ----------
        words : iterable of str
            The grammar's tokens, in any letter case.

        Returns
        -------
        tuple of str
            The tags along the likeliest way to match the words. There are none if the grammar does not allow them.
        """
        routes = self.automaton.epsilon_closure({FIRST: Route(0.0)})
        for word in map(fold, words):
            onward: dict[int, Route] = {}
            for state, route in routes.items():
                for label, cost, target in self.automaton.word_arcs[state]:
                    is_cheaper = target not in onward or route.cost + cost < onward[target].cost
                    if is_cheaper and fold(str(label)) == word:
                        onward[target] = Route(route.cost + cost, route.events)
            routes = self.automaton.epsilon_closure(onward)
        return self.automaton.tags_along(routes[LAST]) if LAST in routes else ()


def read_grammar(path: str | Path, encoding: str = "utf-8") -> Grammar:
    """Read a grammar from JSGF, a JSON list of phrases, or a file with one phrase a line.

    Parameters
    ----------
    path : str or Path
        The file, whose format is told by its content. In a list of phrases, lines that begin with # are comments.
    encoding : str
        The file's encoding. If the file is not in it, the encoding in its JSGF header is used.

    Returns
    -------
    Grammar
    """
    text = _read_declared(path, encoding)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, text):
            raise AsrkitError(f"This is {name}. Write it as JSGF, or as one phrase a line.", path)
    if structured_format(text) == "JSON" or re.match(r'\s*+\[\s*+"', text):
        return Grammar._compile(lambda: (parse_json_phrases(text), {}), path)
    if _JSGF.search(text):
        return Grammar.from_jsgf(text, path)
    lines = numbered_lines(require_plain_text(text, path, "JSGF rules or one phrase a line"))
    return Grammar._compile(lambda: (parse_phrases(each for each in lines if not each[1].startswith("#")), {}), path)


def _read_declared(path: str | Path, encoding: str) -> str:
    """Read a file in the given encoding or, if it is not in that, in the one that its JSGF header names.

    The header comes second because editors save a file as UTF-8 without changing its header.
    """
    try:
        text = read_text(path, encoding)
    except AsrkitError:
        with suppress(AsrkitError):
            if header := _HEADER.match(read_text(path, "iso8859_1")):
                return read_text(path, header[1])
        raise
    header = _HEADER.match(text)
    # ISO 2022, which Java calls JIS, is valid UTF-8 but for its meaning. Its escape characters give it away.
    return read_text(path, header[1].replace("JIS", "iso2022_jp")) if header and "\x1b" in text else text
