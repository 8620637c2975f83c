"""Inverse text normalisation: finding the numbers among spoken English words, and writing them in digits."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from asrkit.text.english.tables import CURRENCIES, MONTHS
from asrkit.text.numerals import in_words

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_TIMES = ("second", "minute", "hour", "day", "week", "month", "year", "o'clock", "am", "pm", "a.m.", "p.m.")
_MEASURES = ("percent", "degree", "mile", "meter", "kilometer", "inch", "foot", "gram", "kilogram", "liter", "ounce")
_UNITS = {*_TIMES, *_MEASURES, *(name for names in CURRENCIES.values() for name in names)}
"""Before these, "one" is a number. Elsewhere it is more often a pronoun, as in "no one" or "the red one"."""
_DETERMINERS = "the", "my", "your", "his", "her", "its", "our", "their"
_SUBJECTS = "i", "you", "he", "she", "it", "we", "they"


class Number(NamedTuple):
    first: int
    end: int
    """The number stands for the words from `first` up to here."""
    written: str


def find_numbers(words: Sequence[str]) -> Iterator[Number]:
    """Yield the numbers among words in lower case: whole ones, decimals, ordinals, years and strings of digits.

    >>> [number.written for number in find_numbers("no one paid two hundred and five on may first".split())]
    ['205', '1st']
    """
    cardinals = [_cardinals_of_ordinals().get(word, word) for word in words]
    first = 0
    while first < len(words):
        readings = [_digit_string(words, first), _year(words, first), _amount(words, cardinals, first)]
        number = max(readings, key=lambda reading: reading.end)
        if number.end > first and not _stays_a_word(words, number):
            yield number
        first = max(number.end, first + 1)


@cache
def _values() -> dict[str, int]:
    return {in_words(str(value)): value for value in [*range(20), *range(20, 100, 10)]}


@cache
def _cardinals_of_ordinals() -> dict[str, str]:
    values = _values() | {"hundred": 100} | _SCALES
    return {in_words(str(value), "ordinal").split()[-1]: word for word, value in values.items() if value}


def _at(words: Sequence[str], place: int) -> str:
    return words[place] if 0 <= place < len(words) else ""


def _digits(words: Sequence[str], first: int) -> str:
    """Return the digits that are said one by one from here on."""
    values = (0 if words[place] == "oh" else _values().get(words[place], 10) for place in range(first, len(words)))
    return "".join(map(str, takewhile(lambda value: value < 10, values)))


def _digit_string(words: Sequence[str], first: int) -> Number:
    digits = _digits(words, first)
    digits = digits[:-1] if _at(words, first + len(digits)) in ("hundred", *_SCALES) else digits
    is_string = len(digits) > 2 and set(words[first : first + len(digits)]) != {"oh"}
    return Number(first, first + is_string * len(digits), digits)


def _year(words: Sequence[str], first: int) -> Number:
    """Earlier centuries are left out, since "eleven thirty" is more often a time."""
    if 15 <= (century := _values().get(words[first], 0)) <= 20:
        if _at(words, first + 1) == "oh" and len(digits := _digits(words, first + 1)) == 2:
            return Number(first, first + 3, f"{century}{digits}")
        year, end = _below_hundred(words, first + 1)
        if year >= 10 and _at(words, end) not in _UNITS and _at(words, end).removesuffix("s") not in _TIMES:
            return Number(first, end, f"{century}{year}")
    return Number(first, first, "")


def _amount(words: Sequence[str], cardinals: Sequence[str], first: int) -> Number:
    """Read a whole number, which may end in an ordinal or go on with decimals."""
    value, end = _whole(cardinals, first)
    for last in (place for place in range(first, end) if words[place] != cardinals[place]):
        # In "a thirty second timer" the last word is a unit.
        if words[last] == "second" and _at(words, first - 1) not in (*_DETERMINERS, *MONTHS):
            value, end = _whole(words[first:last], 0)
            return Number(first, first + end, str(value))
        value, end = _whole(cardinals[first : last + 1], 0)
        ending = words[last][-2:] if value % 10 in (1, 2, 3) and value % 100 not in (11, 12, 13) else "th"
        return Number(first, first + end, f"{value}{ending}")
    if end > first and _at(words, end) == "point" and (decimals := _digits(words, end + 1)):
        return Number(first, end + 1 + len(decimals), f"{value}.{decimals}")
    if (scale := _SCALES.get(_at(words, end - 1), 0)) >= 10**6 and 0 < value < 1000 * scale:  # "5 million" is usual.
        return Number(first, end - 1, str(value // scale))
    return Number(first, end, str(value))


def _whole(words: Sequence[str], first: int) -> tuple[int, int]:
    """Return the value of the longest whole number that begins here, and its end."""
    total, end, largest = 0, first, 10**15
    while True:
        place = end + (end > first and _at(words, end) == "and")
        value, after = _hundreds(words, place)
        scale = _SCALES.get(_at(words, after), 1)
        # A second thousand begins another number, as in "two thousand and three thousand".
        if after == place or scale >= largest or (end > first and not 0 < value < 1000):
            return total, end
        total, end, largest = total + value * scale, after + (scale > 1), scale
        if scale == 1:
            return total, end


def _hundreds(words: Sequence[str], first: int) -> tuple[int, int]:
    is_one = _at(words, first) == "a" and _at(words, first + 1) in ("hundred", *_SCALES)
    value, end = (1, first + 1) if is_one else _below_hundred(words, first)
    if not value or _at(words, end) != "hundred":
        return value, end
    rest, after = _below_hundred(words, end + 1 + (_at(words, end + 1) == "and"))
    return (100 * value + rest, after) if rest and _at(words, after) != "hundred" else (100 * value, end + 1)


def _below_hundred(words: Sequence[str], first: int) -> tuple[int, int]:
    if (value := _values().get(_at(words, first))) is None:
        return 0, first
    ones = _values().get(_at(words, first + 1), 0)
    return (value + ones, first + 2) if value >= 20 and 0 < ones < 10 else (value, first + 1)


def _stays_a_word(words: Sequence[str], number: Number) -> bool:
    """A lone "one", "a" or small ordinal is seldom meant as a figure."""
    before, word, after = (_at(words, number.first + step) for step in (-1, 0, 1))
    is_date = before in MONTHS and _at(words, number.first - 2) not in _SUBJECTS  # "You may first ask" has no date.
    if number.end > number.first + 1 or is_date:
        return word == "a" and number.end == number.first + 1
    if word == "one":
        return after not in _UNITS and after not in _SCALES and not {before, after} & _values().keys()
    return word == "a" or _values().get(_cardinals_of_ordinals().get(word, ""), 10) < 10
