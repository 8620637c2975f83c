"""From text as people write it to the sentences of words that a language model counts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from asrkit.language.automaton import END, MARKERS, START, UNKNOWN
from asrkit.text import read_lines, spoken_forms

_REMEMBERED_TOKENS = 1 << 18
_BOUNDARIES = MARKERS[START], MARKERS[END]
_PUNCTUATION = '.,;:!?…"“”„‟«»‹›()[]{}¡¿*_-‐–—•。、，；：！？「」『』（）।॥،؛؟۔'
_QUOTES = "'‘’‚`"
_BETWEEN_WORDS = re.compile(r"--+|\.{3}|[–—…;!?。、，；！？]|(?<=[^\W\d]),")
_SPEAKABLE = re.compile(r"[\w%&+@°]")
_NUMBER = re.compile(r"-?\.?\d")
_SENTENCE_END = re.compile(r"[.!?…。！？।॥؟۔]\W*$")
_ABBREVIATION = re.compile(r"\W*+(?:(?:[^\W\d]\.){2,}|(?:mrs?|ms|dr|prof|st|jr|sr|vs|[a-hj-z])\.)\W*")


def written_words(text: str) -> list[str]:
    """The words of a text in their own spelling, without the punctuation around them."""
    tokens = _BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFC", text)).split()
    return [word for word in map(_bare, tokens) if _SPEAKABLE.search(word) and word.lower() not in _BOUNDARIES]


def _bare(token: str) -> str:
    word = token.rstrip(_PUNCTUATION)
    word = word if _NUMBER.match(word) else word.lstrip(_PUNCTUATION)
    if word[:1] in _QUOTES and word[-1:] in _QUOTES:  # but 'tis and goin' keep theirs
        return word.strip(_QUOTES + _PUNCTUATION)
    return word


def read_sentences(
    path: str | Path, encoding: str = "utf-8", language: str = "en", verbatim: bool = False
) -> Iterator[list[str]]:
    """Words as they are spoken, in lower case. A sentence ends at a full stop or the like, or with its line.

    With `verbatim`, a sentence is a line, and a word is whatever stands between spaces.
    """
    speak = lru_cache(_REMEMBERED_TOKENS)(partial(_speak, language))
    for _, line in read_lines(path, encoding):
        tokens = line.split()
        if "<" in line:
            tokens = [token for token in tokens if token.lower() not in _BOUNDARIES]
        yield from filter(None, [tokens] if verbatim else _join(map(speak, tokens)))


def _speak(language: str, token: str) -> tuple[Sequence[str], bool]:
    """A token's words, and whether it ends a sentence."""
    token = unicodedata.normalize("NFC", token.lower())
    if token.isalpha() or token == MARKERS[UNKNOWN]:
        return (token,), False
    is_last = _SENTENCE_END.search(token[-8:]) and not _ABBREVIATION.fullmatch(token)
    words = spoken_forms(token, (), language)[0].readings[0]
    return tuple(filter(_SPEAKABLE.search, words)), bool(is_last)


def _join(tokens: Iterable[tuple[Sequence[str], bool]]) -> Iterator[list[str]]:
    sentence: list[str] = []
    for words, is_last in tokens:
        sentence += words
        if is_last:
            yield sentence
            sentence = []
    yield sentence
