"""The letters of a word in any script."""

import unicodedata

from asrkit.text import fold
from asrkit.text.numerals import has_number

_COMBINING_MARKS = ("Mn", "Mc", "Me")
_UNSPOKEN = "'-‐‑"


def spelling(word: str) -> tuple[str, ...]:
    """Split a word into letters, to serve as its phones where there is no lexicon.

    Parameters
    ----------
    word : str
        A word in any script.

    Returns
    -------
    tuple of str
        Its letters in lower case, each with its accents. Digits count as letters only where they mark tones, as in
        "ma3". A word with other digits has no spelling, and gives an empty tuple.

    Examples
    --------
    >>> spelling("L'Été")
    ('l', 'é', 't', 'é')
    """
    if has_number(word):
        return ()
    letters: list[str] = []
    for character in characters(word):
        if letters and unicodedata.category(character) in _COMBINING_MARKS:
            letters[-1] += character
        else:
            letters.append(character)
    spoken = [letter for letter in letters if letter not in _UNSPOKEN]
    return tuple(unicodedata.normalize("NFC", letter) for letter in spoken or letters or word)


def characters(word: str) -> str:
    """Fold a word's case, take its accents and Hangul syllables apart, and drop what is invisible."""
    parts = unicodedata.normalize("NFD", fold(unicodedata.normalize("NFKC", word)))
    return "".join(
        character for character in parts if unicodedata.category(character) not in ("Cc", "Cf", "Zs", "Zl", "Zp")
    )


def is_spoken(character: str) -> bool:
    """Tell whether a character is anything but an apostrophe or a hyphen."""
    return character not in _UNSPOKEN


def base_letter(character: str) -> str:
    """Return the letter under a stroke or hook, which Unicode does not take apart: o for ø."""
    try:
        return unicodedata.lookup(unicodedata.name(character).partition(" WITH ")[0])
    except (KeyError, ValueError):
        return character
