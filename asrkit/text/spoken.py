"""Text normalisation: from text as people write it to the words that they may have said."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from asrkit.text import numerals
from asrkit.text.alternatives import best_combinations
from asrkit.text.non_speech import without_speakers, without_tags
from asrkit.text.punctuation import Known, known_form, split_words
from asrkit.text.vocabulary import trim

MAX_READINGS = 16

Reading = tuple[str, ...]

_PLAIN = str.maketrans("’‘−‐‑", "''---", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=[^\W\d])[´`′ʹ＇]")
_CAPITALS = re.compile("(?<![A-Z'’])[A-Z]{2,5}(?![A-Z]|['’][A-Z])")


class Token(NamedTuple):
    """A run of text between spaces, and the ways to say it."""

    written: str
    readings: tuple[Reading, ...]
    """The likeliest first. What is not spoken, such as a dash or [laughs], has one empty reading."""


def spoken_forms(text: str, known: Known, language: str | None = "en") -> list[Token]:
    """Find the words that a speaker may have said for each token of a text.

    Parameters
    ----------
    text : str
        The text as it was written, with numbers, punctuation and non-speech tags.
    known : container of str
        The words of the lexicon. A token that is among them is read as it stands. Others lose their punctuation
        and are split at hyphens.
    language : str, optional
        A language code. In English, numbers, dates, units, addresses, signs and abbreviations are written out. In
        other languages numbers are. A number that cannot be written out stays in digits, as a word that has no
        pronunciation.

    Returns
    -------
    list of Token
        One for each run of `text` between spaces.

    Examples
    --------
    >>> spoken_forms("$1!", {"dollar"})
    [Token(written='$1!', readings=(('one', 'dollar'), ('a', 'dollar')))]
    >>> [token.readings[0] for token in spoken_forms("(lacht) 21", (), "de")]
    [(), ('einundzwanzig',)]
    """
    written, speech = text.split(), without_tags(without_speakers(text)).split()
    # The lexicon may have a whole tag, such as [noise]. A word inside a tag, as in [a door slams], is never speech.
    is_known = [
        token in known
        and token.lower() not in ("<s>", "</s>")
        and (token == left or token[-1] == ":" or without_tags(token) != token)
        for token, left in zip(written, speech, strict=True)
    ]
    tokens = [token if keep else _tidy(left) for token, left, keep in zip(written, speech, is_known, strict=True)]
    if numerals.base_language(language) == "en":
        readings = _english(tokens, is_known, known)
    else:
        readings = [
            [token] if keep else [_in_any_language(token, known, language)]
            for token, keep in zip(tokens, is_known, strict=True)
        ]
    return [
        Token(token, tuple(dict.fromkeys(tuple(phrase.split()) for phrase in phrases))[:MAX_READINGS])
        for token, phrases in zip(written, readings, strict=True)
    ]


def possible_initialisms(tokens: Sequence[str]) -> set[str]:
    """Find the tokens, such as LED, whose capitals suggest that they may be said letter by letter.

    Capitals suggest nothing in a text that is written in capitals throughout, as many corpora are.
    """
    candidates = {token for token in tokens if not token.islower() and _CAPITALS.search(token)}
    if not candidates:
        return candidates
    capitals = sum(token.isupper() and len(token) > 1 for token in tokens)
    others = sum(token[:1].isalpha() and not token.isupper() for token in tokens)
    return candidates if capitals <= max(1, 3 * others) else set()


def _tidy(token: str) -> str:
    """Remove invisible characters, and replace the many kinds of apostrophes and hyphens with plain ones."""
    if token.isascii() and token.isalnum():
        return token
    return _ACCENT_AS_APOSTROPHE.sub("'", unicodedata.normalize("NFC", token).translate(_PLAIN))


def _english(tokens: list[str], is_known: list[bool], known: Known) -> list[list[str]]:
    from asrkit.text.english.context import in_context, move_currencies  # its patterns are slow to compile
    from asrkit.text.english.tokens import pieces_of

    @cache
    def read(token: str, keep: bool) -> list[str]:
        if keep and token not in initialisms and token in known:
            return [token]
        return [
            " ".join(words) for words in best_combinations(pieces_of(token, known, token in initialisms), MAX_READINGS)
        ]

    initialisms = possible_initialisms(tokens)
    move_currencies(tokens)
    readings = list(map(read, tokens, is_known))
    for place in range(1, len(tokens)):
        if tokens[place - 1][-1:].isdecimal() or tokens[place - 1][:1].isdecimal() or tokens[place][:1].isdecimal():
            pair = slice(place - 1, place + 1)
            readings[pair] = in_context(tokens[place - 1], tokens[place], readings[place - 1], readings[place])
    return readings


def _in_any_language(token: str, known: Known, language: str | None) -> str:
    """Strip a token's punctuation, and write out its numbers if the language's words for them are known."""
    form = known_form(token, known)
    if numerals.has_number(token) and (form is None or any(map(numerals.is_unit_sign, token))):
        spoken = numerals.read_numbers(token, language)
        return trim(token, "C").strip(".,;:!?…()[]“”„«»\"'") if spoken is None else " ".join(split_words(spoken))
    if len(sign := token.rstrip(".,;:!?)")) == 1 and numerals.is_unit_sign(sign):
        return numerals.sign_names(language).get(sign, "")
    return form or " ".join(split_words(token))
