"""Grammars: the only sentences that may be recognised, from JSGF or a list of phrases."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from asrkit.errors import AsrkitError, UsageError, require
from asrkit.language.automaton import LanguageModel
from asrkit.language.grammar.determinisation import determinise
from asrkit.language.grammar.expansions import FIRST, SPECIAL_RULES, Automaton, Choice, Expansion, GrammarError
from asrkit.language.grammar.interpretation import Interpretation, interpret
from asrkit.language.grammar.phrases import json_phrases, parse_entries, parse_phrases
from asrkit.text import fold
from asrkit.text.files import numbered_lines, read_text, require_plain_text
from asrkit.text.formats import structured_format

Lists = Mapping[str, Iterable[str] | Path]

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
    root : Expansion
        What a sentence is made of, before the rules are filled in.
    entries : dict
        For each list, its entries by their folded words. A slot holds an entry as it was given.

    Examples
    --------
    >>> grammar = Grammar.from_jsgf("public <move> = go (left {L} | right {R})+;")
    >>> grammar.tags(["go", "left", "left", "right"])
    ('L', 'L', 'R')
    """

    language_model: LanguageModel
    automaton: Automaton = field(repr=False)
    root: Expansion = field(repr=False)
    entries: dict[str, dict[str, str]] = field(repr=False)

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
        with _naming(path or "grammar"):
            return cls._compile(parse_phrases((None, phrase) for phrase in phrases), {}, {})

    @classmethod
    def from_jsgf(
        cls, text: str, path: str | Path | None = None, lists: Lists | None = None, encoding: str = "utf-8"
    ) -> Self:
        """Compile a grammar in the JSpeech Grammar Format.

        Parameters
        ----------
        text : str
            The rules. The header and the `grammar` line may be left out.
        path : str or Path, optional
            The file to name in error messages.
        lists, encoding : optional
            As for `with_lists`. The text need not define the rules that they fill.

        Returns
        -------
        Grammar
            It allows the sentences of each public rule.
        """
        from asrkit.language.grammar.jsgf import parse_jsgf

        with _naming(path or "grammar"):
            return cls._compile(*parse_jsgf(text, lists or ()), lists or {}, encoding)

    @classmethod
    def _compile(
        cls,
        root: Expansion,
        rules: dict[str, Expansion],
        lists: Lists,
        encoding: str = "utf-8",
        earlier: Mapping[str, dict[str, str]] | None = None,
    ) -> Self:
        rules, entries = dict(rules), dict(earlier or {})
        for name, phrases in lists.items():
            if name not in rules or name in SPECIAL_RULES:
                raise GrammarError(f"There is no rule <{name[:80]}> for the list of that name to fill.")
            rules[name], entries[name] = _read_list(name, phrases, encoding)
        automaton = Automaton.expand(root, rules)
        if not automaton.epsilon_arcs[FIRST] and (empty := [name for name in entries if not entries[name]]):
            raise GrammarError(f"The grammar allows no words while the list {empty[0]} is empty.")
        return cls(determinise(automaton), automaton, root, entries)

    def with_lists(self, lists: Lists, encoding: str = "utf-8") -> Self:
        """Fill some of the rules with lists of phrases, such as the names in an address book.

        Parameters
        ----------
        lists : mapping of str to list of str or Path
            For a rule's name, the phrases that replace it, or a file with one on each line.
        encoding : str
            The encoding of such files.

        Returns
        -------
        Grammar
            A new grammar. The other rules, and lists, are as in this one.

        Examples
        --------
        >>> grammar = Grammar.from_jsgf("public <call> = call <name> {who};", lists={"name": ["Ann"]})
        >>> grammar.with_lists({"name": ["Bo", "Jo Lee"]}).interpret(["call", "jo", "lee"])
        Interpretation(intent='call', slots={'who': 'Jo Lee'}, tags=('who',))
        """
        with _naming("grammar"):
            return self._compile(self.root, self.automaton.rules, lists, encoding, self.entries)

    def interpret(self, words: Iterable[str]) -> Interpretation:
        """Find the intent, the slots and the tags of a sentence.

        Parameters
        ----------
        words : iterable of str
            The grammar's tokens, in any letter case.

        Returns
        -------
        Interpretation
            That of the likeliest way to match the words. It is empty if the grammar does not allow them.
        """
        found, entries = interpret(self.automaton, words), ChainMap(*self.entries.values())
        return found._replace(slots={name: entries.get(fold(value), value) for name, value in found.slots.items()})

    def tags(self, words: Iterable[str]) -> tuple[str, ...]:
        """Return just the tags that `interpret` finds."""
        return self.interpret(words).tags


GrammarLike = Grammar | str | PathLike[str] | Iterable[str] | None


def as_grammar(grammar: GrammarLike, lists: Lists | None = None) -> Grammar | None:
    """Turn what a user gives, which may be a file or a list of phrases, into a grammar with the lists filled in."""
    if grammar is None:
        if lists:
            raise UsageError("Lists fill the rules of a grammar, so give one too.")
        return None
    if isinstance(grammar, str | PathLike):
        if not os.path.exists(grammar):  # noqa: PTH110 (Path.exists raises an error for a long phrase.)
            raise AsrkitError("There is no such file. To give phrases, put them in a list.", grammar)
        return read_grammar(Path(grammar), lists=lists)
    grammar = grammar if isinstance(grammar, Grammar) else Grammar.from_phrases(grammar)
    return grammar.with_lists(lists) if lists else grammar


@contextmanager
def _naming(source: str | Path) -> Iterator[None]:
    """Turn a fault in a grammar into an error that says where it is."""
    try:
        yield
    except GrammarError as error:
        raise AsrkitError(str(error), source, error.line) from None


def _numbered_phrases(text: str, path: str | Path, wanted: str) -> Sequence[tuple[int | None, str]]:
    if _is_json(text):
        return json_phrases(text)
    return [each for each in numbered_lines(require_plain_text(text, path, wanted)) if not each[1].startswith("#")]


def _read_list(name: str, phrases: Iterable[str] | Path, encoding: str) -> tuple[Choice, dict[str, str]]:
    if isinstance(phrases, Path):
        with _naming(phrases):
            return parse_entries(_numbered_phrases(read_text(phrases, encoding), phrases, "one phrase a line"))
    require(not isinstance(phrases, str), f"Give the phrases of {name!r} as a list, or their file as a Path.")
    with _naming(f"the list {name}"):
        return parse_entries(enumerate(map(str, phrases), 1))


def _is_json(text: str) -> bool:
    return structured_format(text) == "JSON" or bool(re.match(r'\s*+\[\s*+"', text))


def read_grammar(path: str | Path, encoding: str = "utf-8", lists: Lists | None = None) -> Grammar:
    """Read a grammar from JSGF, a JSON list of phrases, or a file with one phrase a line.

    Parameters
    ----------
    path : str or Path
        The file, whose format is told by its content. In a list of phrases, lines that begin with # are comments.
    encoding : str
        The file's encoding. If the file is not in it, the encoding in its JSGF header is used.
    lists : mapping of str to list of str or Path, optional
        Phrases that fill the rules of those names, as for `Grammar.with_lists`.

    Returns
    -------
    Grammar
    """
    text = _read_declared(path, encoding)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, text):
            raise AsrkitError(f"This is {name}. Write it as JSGF, or as one phrase a line.", path)
    if _JSGF.search(text) and not _is_json(text):
        return Grammar.from_jsgf(text, path, lists, encoding)
    with _naming(path):
        phrases = _numbered_phrases(text, path, "JSGF rules or one phrase a line")
        return Grammar._compile(parse_phrases(phrases), {}, lists or {})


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
