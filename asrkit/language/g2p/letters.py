"""The letters of a word in any script."""

import unicodedata

from asrkit.text import fold

_JOINERS = ("Mn", "Mc", "Me")
_UNSPOKEN = "'-‐‑"


def spelling(word: str) -> tuple[str, ...]:
    """A word's letters, to serve as its phones where there is no lexicon.

    >>> spelling("L'Été")
    ('l', 'é', 't', 'é')
    """
    letters: list[str] = []
    for sign in signs(word):
        if letters and unicodedata.category(sign) in _JOINERS:
            letters[-1] += sign
        else:
            letters.append(sign)
    spoken = [letter for letter in letters if letter not in _UNSPOKEN]
    return tuple(unicodedata.normalize("NFC", letter) for letter in spoken or letters or word)


def signs(word: str) -> str:
    """A folded word with its accents and Hangul syllables taken apart, and nothing that is invisible."""
    parts = unicodedata.normalize("NFD", fold(unicodedata.normalize("NFKC", word)))
    return "".join(sign for sign in parts if unicodedata.category(sign) not in ("Cc", "Cf", "Zs", "Zl", "Zp"))


def is_spoken(sign: str) -> bool:
    return sign not in _UNSPOKEN


def base_letter(sign: str) -> str:
    """The letter under a stroke or hook, which Unicode does not take apart: o for ø."""
    try:
        return unicodedata.lookup(unicodedata.name(sign).partition(" WITH ")[0])
    except (KeyError, ValueError):
        return sign
