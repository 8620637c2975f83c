"""Separating words from the punctuation around and between them, in any language."""

import unicodedata
from typing import Protocol

from asrkit.text.vocabulary import trim

_JOINERS = "':·_"
"""Between letters, these are part of the word."""


class Known(Protocol):
    """Anything that tells whether it has a word, such as a set, a vocabulary or a lexicon."""

    def __contains__(self, word: str, /) -> bool: ...


def known_form(token: str, known: Known) -> str | None:
    """Find the known word that is left by stripping the least punctuation, as 'em is from ('em)."""
    core = trim(token)
    start = token.find(core)
    end = start + len(core)
    forms = (token[max(start - before, 0) : end + after] for before, after in ((1, 1), (0, 1), (1, 0), (0, 0)))
    return next((form for form in forms if form in known), None) if core else None


def split_words(text: str) -> list[str]:
    """Split a text at spaces, punctuation and symbols."""
    spaced = (each if each in _JOINERS or unicodedata.category(each)[0] not in "PS" else " " for each in text)
    return list(filter(None, map(trim, "".join(spaced).split())))
