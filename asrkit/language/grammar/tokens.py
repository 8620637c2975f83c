"""The tokens of phrase lists and JSGF rules: words, ranges of numbers, and syntax that is not supported."""

import re

from asrkit.language.automaton import END, MARKERS, START
from asrkit.language.grammar.expansions import NULL, Expansion, GrammarError
from asrkit.language.ngram.sentences import SPEAKABLE

MAX_RANGE = 2000
"""The most numbers in a range such as 1..120."""

_RANGE = re.compile(r"(-?[0-9]{1,15})\.\.\.?(-?[0-9]{1,15})(?:,([1-9][0-9]{0,14}))?")
_MALFORMED_RANGE = re.compile(r"[0-9]\.\.-?[0-9]|^\w\.\.\w$|^\.\.(?:[0-9]+|$)|^[0-9]+\.\.$")
_SYMBOL = re.compile(r"[*#/\\=$€£¥₠-₿<>^~|]")  # unlike punctuation, these are meant to be said


def expansion_of(token: str, line: int | None) -> Expansion:
    """Turn a token into a word, kept as it is written, or into a range of numbers. Punctuation gives NULL."""
    if match := _RANGE.fullmatch(token.rstrip(".,!?")):
        numbers = range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))
        if not 0 < len(numbers) <= MAX_RANGE:
            raise GrammarError(f"The range {token} must run upwards and hold at most {MAX_RANGE:,} numbers.", line)
        return numbers
    require_sayable(token, line)
    return token if SPEAKABLE.search(token) and token.lower() not in (MARKERS[START], MARKERS[END]) else NULL


def require_sayable(token: str, line: int | None) -> None:
    """Refuse a token that would otherwise be dropped or misread in silence."""
    if _MALFORMED_RANGE.search(token) and not _RANGE.fullmatch(token.strip("()").rstrip(").,!?")):
        raise GrammarError(f"{token[:40]} is not a range of whole numbers such as 1..120.", line)
    if _SYMBOL.search(token) and not SPEAKABLE.search(token):
        raise GrammarError(f'Write the symbol "{token[:40]}" in words, as it is said.', line)
