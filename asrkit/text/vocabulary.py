"""Finding a word whatever its letter case, Unicode form or kind of apostrophe."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def fold(word: str) -> str:
    """Reduce a word to the form in which its spellings are equal.

    Parameters
    ----------
    word : str

    Returns
    -------
    str
        The word with its case folded, its accents composed (NFC) and its apostrophes straight.

    Examples
    --------
    >>> fold("Don’t")
    "don't"
    """
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).casefold()).translate(_APOSTROPHES)


def trim(token: str, categories: str = "PSC") -> str:
    """Strip punctuation and the like from both ends of a token.

    Parameters
    ----------
    token : str
    categories : str
        The first letters of the Unicode categories to strip: by default punctuation, symbols and controls.

    Returns
    -------
    str
    """
    if token.isalpha():
        return token
    return token.strip("".join(each for each in set(token) if unicodedata.category(each)[0] in categories))


class Vocabulary:
    """Finds words in a list, whatever their letter case, Unicode form or kind of apostrophe.

    Parameters
    ----------
    words : sequence of str

    Examples
    --------
    >>> Vocabulary(["go", "us", "US"]).find("Go"), Vocabulary(["go", "us", "US"]).find("US")
    (0, 2)
    """

    def __init__(self, words: Sequence[str]):
        self.words = words

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(reversed(self.words), reversed(range(len(self.words))), strict=True))

    @cached_property
    def _folded(self) -> dict[str, int]:
        if fold(together := "\n".join(self.words)) == together:
            return self._exact
        return {fold(self.words[index]): index for index in reversed(range(len(self.words)))}

    def find(self, word: str) -> int | None:
        """Return the first index of a word, or None if it is absent. The exact spelling is tried first."""
        index = self._exact.get(word)
        return self._folded.get(fold(word)) if index is None else index

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None
