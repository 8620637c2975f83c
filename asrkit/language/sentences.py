"""From text as people write it to the sentences of words that a language model counts."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from asrkit.language.model import END, MARKERS, START, UNKNOWN
from asrkit.text import read_lines

_BOUNDARIES = MARKERS[START], MARKERS[END]
_PUNCTUATION = '.,;:!?…"“”„‟«»‹›()[]{}¡¿*_-‐–—•。、，；：！？「」『』（）।॥،؛؟۔'
_QUOTES = "'‘’‚`"
_BETWEEN_WORDS = re.compile(r"--+|\.{3}|[–—…;!?。、，；！？]|(?<=[^\W\d]),")
_NUMBER = re.compile(r"-?\.?\d")
_SENTENCE_END = re.compile(r"[.!?…。！？।॥؟۔]\W*$")
_INITIALS = re.compile(r"(?:[^\W\d]\.){2,}|(?:mrs?|ms|dr|prof|st|jr|sr|vs|etc|[a-hj-z])\.", re.IGNORECASE)


def written_words(text: str) -> list[str]:
    """The words of a text in their own spelling, without the punctuation around them."""
    tokens = _BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFC", text)).split()
    return [word for word in map(_bare, tokens) if word and word.lower() not in _BOUNDARIES]


def _bare(token: str) -> str:
    word = token.rstrip(_PUNCTUATION)
    word = word if _NUMBER.match(word) else word.lstrip(_PUNCTUATION)
    if word[:1] in _QUOTES and word[-1:] in _QUOTES:  # but 'tis and goin' keep theirs
        return word.strip(_QUOTES + _PUNCTUATION)
    return word


def read_sentences(path: str | Path, encoding: str = "utf-8", verbatim: bool = False) -> Iterator[list[str]]:
    """Lower-case words without punctuation. A sentence ends at a full stop or the like, or with its line.

    With `verbatim`, a sentence is a line, and a word is whatever stands between spaces.
    """
    for _, line in read_lines(path, encoding):
        tokens = line.split()
        if "<" in line:
            tokens = [token for token in tokens if token.lower() not in _BOUNDARIES]
        yield from filter(None, [tokens] if verbatim else _split_sentences(tokens))


def _split_sentences(tokens: list[str]) -> Iterator[list[str]]:
    sentence: list[str] = []
    for words, is_last in map(_normalise, tokens):
        sentence += words
        if is_last:
            yield sentence
            sentence = []
    yield sentence


@lru_cache(maxsize=1 << 18)
def _normalise(token: str) -> tuple[tuple[str, ...], bool]:
    """A token's words, and whether it ends a sentence."""
    if token.lower() == MARKERS[UNKNOWN]:
        return (MARKERS[UNKNOWN],), False
    words = (word.strip(_QUOTES + _PUNCTUATION) for word in written_words(token.lower()))
    spoken = tuple(word.replace("’", "'") for word in words if any(map(str.isalnum, word)))
    return spoken, bool(_SENTENCE_END.search(token[-8:])) and not _INITIALS.fullmatch(token)
