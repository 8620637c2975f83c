"""From text as people write it to the sentences of words that a language model counts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from asrkit.language.automaton import END, MARKERS, START, UNKNOWN
from asrkit.text import spoken_forms
from asrkit.text.long_files import plain_lines

_REMEMBERED_TOKENS = 1 << 18
_BOUNDARIES = MARKERS[START], MARKERS[END]
_PUNCTUATION = '.,;:!?…"“”„‟«»‹›()[]{}¡¿*_-‐–—•。、，；：！？「」『』（）।॥،؛؟۔'
_QUOTES = "'‘’‚`"
_BETWEEN_WORDS = re.compile(r"--+|\.{3}|[–—…;!?。、，；！？]|(?<=[^\W\d]),")
SPEAKABLE = re.compile(r"[\w%&+@°℃℉№‰×÷±§¢]")
_NUMBER = re.compile(r"-?\.?\d")
_NEEDS_CONTEXT = re.compile(r"[\d\[{(<*]")  # numbers and non-speech tags may span tokens
_SENTENCE_END = re.compile(r"[.!?…。！？।॥؟۔]\W*$")
_ABBREVIATION = re.compile(r"\W*+(?:(?:[^\W\d]\.){2,}|(?:mrs?|ms|dr|prof|st|jr|sr|vs|[a-hj-z])\.)\W*")


def written_words(text: str) -> list[str]:
    """Split a text into words in their own spelling, without the punctuation around them."""
    tokens = _BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFC", text)).split()
    return [word for word in map(_bare, tokens) if SPEAKABLE.search(word) and word.lower() not in _BOUNDARIES]


def _bare(token: str) -> str:
    word = token.rstrip(_PUNCTUATION)
    word = word if _NUMBER.match(word) else word.lstrip(_PUNCTUATION)
    if word[:1] in _QUOTES and word[-1:] in _QUOTES:  # but 'tis and goin' keep theirs
        return word.strip(_QUOTES + _PUNCTUATION)
    return word


def read_sentences(
    path: str | Path, encoding: str = "utf-8", language: str = "en", verbatim: bool = False
) -> Iterator[list[str]]:
    """Read a text file as the sentences of spoken words that a language model counts.

    Parameters
    ----------
    path : str or Path
        Plain text, which may be compressed. Subtitles, XML and other structured files are refused.
    encoding : str
        The file's encoding, unless it has a byte-order mark.
    language : str
        The code of the language in which numbers are read out.
    verbatim : bool
        Take each line as a sentence, and whatever stands between spaces as a word.

    Yields
    ------
    list of str
        The words of a sentence, in lower case. A sentence ends at a full stop or the like, or with its line.
    """
    speak = lru_cache(_REMEMBERED_TOKENS)(partial(_speak, language))
    for line in plain_lines(path, encoding, "plain sentences"):
        tokens = line.split()
        if "<" in line:
            tokens = [token for token in tokens if token.lower() not in _BOUNDARIES]
        if verbatim:
            yield from filter(None, [tokens])
        else:
            # Most tokens are read the same wherever they stand, and remembering those saves most of the time.
            in_context = _NEEDS_CONTEXT.search(line)
            spoken = _speak(language, " ".join(tokens)) if in_context else chain.from_iterable(map(speak, tokens))
            yield from filter(None, _join(spoken))


def _speak(language: str, text: str) -> list[tuple[Sequence[str], bool]]:
    """For each token of a text, give its likeliest words and whether it ends a sentence."""
    text = unicodedata.normalize("NFC", text.lower())
    if text.isalpha():
        return [((text,), False)]
    return [
        (tuple(filter(SPEAKABLE.search, token.readings[0])), _ends_sentence(token.written))
        for token in spoken_forms(text, {MARKERS[UNKNOWN]}, language)
    ]


def _ends_sentence(token: str) -> bool:
    return bool(_SENTENCE_END.search(token[-8:])) and not _ABBREVIATION.fullmatch(token)


def _join(tokens: Iterable[tuple[Sequence[str], bool]]) -> Iterator[list[str]]:
    """Gather the words of tokens into sentences."""
    sentence: list[str] = []
    for words, is_last in tokens:
        sentence += words
        if is_last:
            yield sentence
            sentence = []
    yield sentence
