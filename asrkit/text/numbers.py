"""The ways in which a written number may be read aloud, the likeliest first."""

import re

from asrkit.errors import AsrkitError

WHOLE = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]++)"
NUMBER = rf"{WHOLE}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++"
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "¥": ("yen", "yen", "sen", "sen"),
}

_MAX_DIGITS = 15
"""Longer numbers are read digit by digit."""
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}


def in_words(digits: str, form: str = "cardinal", language: str = "en") -> str:
    from num2words import num2words

    if len(digits) > _MAX_DIGITS:
        names = [in_words(str(digit), language=language) for digit in range(10)]
        return " ".join(names[int(digit)] for digit in digits)
    try:
        return re.sub(r"[-,\s]+", " ", num2words(int(digits), to=form, lang=language))
    except (NotImplementedError, OverflowError):
        raise AsrkitError(f"cannot read {digits} aloud in the language {language!r}") from None


def number(written: str) -> list[str]:
    whole, _, fraction = written.replace(",", "").partition(".")
    if fraction:
        starts = _cardinal(whole) if whole.strip("0") else ["zero", "", "oh"] if whole else [""]
        return [f"{start} point {end}" for start in starts for end in _one_by_one(fraction)]
    if len(whole) > 1 and whole[0] == "0":
        return [*reversed(_one_by_one(whole)), in_words(whole)]
    readings = _cardinal(whole)
    if len(whole) in (3, 4) and not whole.endswith("000"):
        paired = f"{in_words(whole[:-2])} {_after_hundreds(whole[-2:], 'hundred')}"
        is_year = written == whole and (1100 <= int(whole) < 2000 or 2010 <= int(whole) < 2100)
        readings.insert(0 if is_year else len(readings), paired)
    return readings + (_one_by_one(whole) if written == whole and len(whole) > 2 else [])


def ordinal(digits: str) -> list[str]:
    return _with_and_without_and(in_words(digits.replace(",", ""), "ordinal"))


def decade(digits: str) -> list[str]:
    """Such as 1980s."""
    return [re.sub("y$", "ie", re.sub("x$", "xe", number(digits)[0])) + "s"]


def fraction(above: str, below: str) -> list[str]:
    part = {"2": "half", "4": "quarter"}.get(below) or in_words(below, "ordinal")
    named = [f"one {part}", f"a {part}", f"and a {part}"] if above == "1" else [f"{in_words(above)} {part}s"]
    return [*named, f"{in_words(above)} {in_words(below)}"]


def clock(hours: str, minutes: str) -> list[str]:
    endings = ["o'clock", "", "hundred"] if minutes == "00" else [_after_hundreds(minutes, "")]
    return [f"{in_words(hours)} {ending}" for ending in endings]


def money(currency: str, written: str) -> list[str]:
    unit, units, cent, cents = CURRENCIES[currency]
    whole, _, change = written.replace(",", "").partition(".")
    if len(change) not in (0, 2):
        return [f"{reading} {units}" for reading in number(written)]
    amounts = _cardinal(whole or "0")
    large = [f"{amount} {unit if whole == '1' else units}" for amount in amounts]
    if change in ("", "00"):
        return [*large, f"a {unit}" if whole == "1" else f"{amounts[0]} {unit}"]
    small = f"{in_words(change)} {cent if change == '01' else cents}"
    if not whole.strip("0"):
        return [small]
    short = _after_hundreds(change, "")
    return [f"{large[0]} and {small}", f"{large[0]} {small}", f"{amounts[0]} {short}", f"{large[0]} {short}"]


def roman(letters: str) -> list[str]:
    values = [_ROMAN[letter] for letter in letters]
    total = sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
    return [in_words(str(total)), "the " + in_words(str(total), "ordinal")]


def _cardinal(digits: str) -> list[str]:
    readings = _with_and_without_and(in_words(digits))
    return readings + [
        "a" + each[3:] for each in readings if each.startswith(("one hundred", "one thousand", "one million"))
    ]


def _with_and_without_and(words: str) -> list[str]:
    return list(dict.fromkeys([words.replace(" and ", " "), words]))


def _after_hundreds(two_digits: str, round_word: str) -> str:
    return round_word if two_digits == "00" else "oh " * (two_digits[0] == "0") + in_words(two_digits)


def _one_by_one(digits: str) -> list[str]:
    words = " ".join(_DIGITS[int(digit)] for digit in digits)
    return list(dict.fromkeys([words, words.replace("zero", "oh")]))
