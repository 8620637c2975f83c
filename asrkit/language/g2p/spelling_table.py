"""Pronouncing words by a table from spelling to phones, for languages that are written much as they are spoken."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from asrkit.errors import AsrkitError
from asrkit.language.g2p.letters import characters, is_spoken
from asrkit.lexicon import Entry, Lexicon
from asrkit.lexicon.ipa import is_mark
from asrkit.lexicon.reader import read_symbol_table
from asrkit.text.alternatives import best_combinations
from asrkit.text.non_speech import without_tags

MAX_VARIANTS = 8
_SILENT = {"-", "∅"}
_LONGEST_SPELLING, _FEWEST_LETTERS = 4, 5

Phones = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SpellingTable:
    """Says how each letter, or group of letters, is pronounced. The longest spelling that matches is taken.

    Parameters
    ----------
    rows : tuple of (str, tuple of str)
        A spelling and its phones, which may be none. A spelling that is listed twice may be said in either way.
        A mark of tone or length, such as "˥", joins the phone before it. An accent that no row has is passed over.

    Examples
    --------
    >>> table = SpellingTable((("n", ("n",)), ("ng", ("ŋ",)), ("a", ("a",)), ("◌́", ("˥",))))
    >>> table.guess("Ngána")[0].phones
    ('ŋ', 'a˥', 'n', 'a')
    """

    rows: tuple[tuple[str, Phones], ...]

    @classmethod
    def in_lexicon(cls, lexicon: Lexicon) -> Self | None:
        """Return the table that a lexicon really is, if it lists little but letters with one phone each."""
        if max(map(len, lexicon.words), default=0) > _LONGEST_SPELLING:
            return None
        entries = lexicon.entries()
        letters = sum(len(entry.word) == 1 == len(entry.phones) and _is_alphabetic(entry.word) for entry in entries)
        is_table = letters >= max(_FEWEST_LETTERS, len(entries) / 2)
        return cls(tuple(entry[:2] for entry in entries)) if is_table else None

    def __contains__(self, word: object) -> bool:
        """Whether the table spells all of a token, with any punctuation or digits in it."""
        return isinstance(word, str) and without_tags(word) == word and bool(self._split(characters(word)))

    def guess(self, word: str, count: int = MAX_VARIANTS) -> list[Entry]:
        """Return up to `count` pronunciations of a word, or none if it has a letter that the table lacks."""
        letters = "".join(each for each in characters(word) if is_spoken(each) or each in self._letters)
        ways = best_combinations(self._split(letters), count)
        return [Entry(word, phones) for phones in dict.fromkeys(map(_joined, ways)) if phones]

    @cached_property
    def _phones(self) -> dict[str, list[Phones]]:
        phones: dict[str, list[Phones]] = {}
        for spelling, said in self.rows:
            phones.setdefault(characters(spelling.replace("◌", "")), []).append(said)
        return phones

    @cached_property
    def _letters(self) -> set[str]:
        return set("".join(self._phones))

    @cached_property
    def _patterns(self) -> dict[str, list[tuple[str, re.Pattern[str]]]]:
        """For each first letter its spellings, longest first. Their patterns allow a tone mark inside a digraph."""
        patterns: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
        for spelling in sorted(filter(None, self._phones), key=len, reverse=True):
            pattern = re.compile("([\u0300-\u036f]*?)".join(map(re.escape, spelling)))
            patterns.setdefault(spelling[0], []).append((spelling, pattern))
        return patterns

    def _split(self, letters: str) -> list[list[Phones]]:
        """Return the ways to say each part of a word, or nothing if some letter has no row."""
        parts: list[list[Phones]] = []
        while letters:
            for spelling, pattern in self._patterns.get(letters[0], ()):
                if match := pattern.match(letters):
                    parts.append(self._phones[spelling])
                    letters = "".join(match.groups()) + letters[match.end() :]
                    break
            else:
                if not unicodedata.combining(letters[0]):
                    return []
                letters = letters[1:]
        return parts


def read_spelling_table(path: str | Path, encoding: str = "utf-8") -> SpellingTable:
    """Read a table from spelling to phones.

    Parameters
    ----------
    path : str or Path
        Each line holds a letter or a group of letters, and then its phones. A silent letter has none, or a hyphen.
    encoding : str
        The file's encoding, unless it has a byte-order mark.

    Returns
    -------
    SpellingTable
    """
    rows = [(spelling, () if set(said) <= _SILENT else said) for _, spelling, said in read_symbol_table(path, encoding)]
    if not any(said for _, said in rows):
        raise AsrkitError("No line has a spelling and then its phones.", path)
    return SpellingTable(tuple(rows))


def _is_alphabetic(letter: str) -> bool:
    """A Chinese character is a word, and not a letter."""
    return letter.isalpha() and unicodedata.east_asian_width(letter) != "W"


def _joined(parts: Iterable[Phones]) -> Phones:
    phones: list[str] = []
    for symbol in (symbol for part in parts for symbol in part):
        if not is_mark(symbol):
            phones.append(symbol)
        elif phones:
            phones[-1] += symbol.replace("◌", "")
    return tuple(unicodedata.normalize("NFC", phone) for phone in phones)
