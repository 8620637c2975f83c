"""The ways in which an English number, date, time or price may be read aloud.

Each function returns its readings with the likeliest first.
"""

import re

from asrkit.text.english.tables import CURRENCIES, MONTHS
from asrkit.text.numerals import in_words

WHOLE = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]++)"
NUMBER = rf"{WHOLE}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++"

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}


def number(written: str) -> list[str]:
    """Read a whole or decimal number, which may also be a year or a string of digits."""
    whole, _, fraction = written.replace(",", "").partition(".")
    if fraction:
        starts = _cardinal(whole) if whole.strip("0") else ["zero", "", "oh"] if whole else [""]
        return [f"{start} point {end}" for start in starts for end in digit_by_digit(fraction)]
    if len(whole) > 1 and whole[0] == "0":
        return [*reversed(digit_by_digit(whole)), in_words(whole)]
    readings = _cardinal(whole)
    if len(whole) in (3, 4) and not whole.endswith("000"):
        paired = f"{in_words(whole[:-2])} {_after_hundreds(whole[-2:], 'hundred')}"
        is_year = written == whole and (1100 <= int(whole) < 2000 or 2010 <= int(whole) < 2100)
        readings.insert(0 if is_year else len(readings), paired)
    return readings + (digit_by_digit(whole) if written == whole and len(whole) > 2 else [])


def ordinal(digits: str) -> list[str]:
    """Read the digits of 22nd."""
    return _with_and_without_and(in_words(digits.replace(",", ""), "ordinal"))


def decade(digits: str) -> list[str]:
    """Read the digits of 1980s."""
    plural = re.sub("y$", "ie", re.sub("x$", "xe", number(digits)[0])) + "s"
    return [plural.removeprefix("one ")]


def fraction(above: str, below: str) -> list[str]:
    """Read 3/4, which may also be a score, a date or just two numbers."""
    top, bottom = in_words(above), in_words(below)
    others = [f"{top} {bottom}", f"{top} out of {bottom}", f"{top} over {bottom}", f"{top} slash {bottom}"]
    others += [reading for month, day in ((above, below), (below, above)) for reading in date(month, day)[:2]]
    if not 0 < int(above) < int(below) or "0" in (above[0], below[0]) or (above, below) == ("9", "11"):
        return others
    parts = {"2": ["half"], "4": ["quarter", "fourth"]}.get(below) or [ordinal(below)[0].removeprefix("one ")]
    if above == "1":
        return [*(f"{count} {part}" for part in parts for count in ("one", "a")), parts[0], *others]
    return [*(f"{top} {part}s" for part in parts), *others]


def after_whole_number(fractions: list[str]) -> list[str]:
    """Turn the readings of 1/2 into those that it has in 2 1/2."""
    return ["and " + re.sub("^one ", "a ", fractions[0]), "and " + fractions[0], *fractions]


def date(month: str, day: str, year: str = "") -> list[str]:
    """Read a date. There are no readings if the month or the day is out of range."""
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return []
    name, nth = MONTHS[int(month) - 1], ordinal(day)[0]
    days = [f"{name} {nth}", f"the {nth} of {name}", f"{name} the {nth}", f"{nth} of {name}", f"{name} {in_words(day)}"]
    years = [""] if not year else number(year)[:3]
    if len(year) == 2:
        years = [years[0], number("20" + year)[0], number("19" + year)[0]]
    return [f"{each} {years[0]}" for each in days] + [f"{each} {other}" for other in years[1:] for each in days[:2]]


def clock(hours: str, minutes: str, seconds: str | None = None) -> list[str]:
    """Read a time of day or, with seconds, perhaps a duration."""
    hour, minute = in_words(hours), in_words(minutes)
    endings = ["o'clock", "", "hundred"] if minutes == "00" else [_after_hundreds(minutes, "")]
    names = dict.fromkeys([hour, in_words(str(int(hours) % 12 or 12))])
    readings = [f"{name} {ending}" for name in names for ending in endings]
    if seconds is not None:
        second = in_words(seconds)
        duration = f"{hour} hours {minute} minutes and {second} seconds"
        exact = [f"{readings[0]} and {second} seconds", f"{readings[0]} {_after_hundreds(seconds, '')}", duration]
        return readings + exact if seconds == "00" else exact + readings
    last, coming = list(names)[-1], in_words(str(int(hours) % 12 + 1))
    usual = {"15": f"quarter past {last}", "30": f"half past {last}", "45": f"quarter to {coming}"}
    return [*readings, usual.get(minutes, readings[0]), f"{hour} to {minute}"]


def money(currency: str, written: str, scale: str | None = None) -> list[str]:
    """Read a price. `scale` is a word such as "million"."""
    unit, units, cent, cents = CURRENCIES[currency]
    if scale:
        return [f"{amount} {scale} {name}" for amount in number(written) for name in (units, unit, "")]
    whole, _, change = written.replace(",", "").partition(".")
    if len(change) not in (0, 2):
        return [f"{reading} {units}" for reading in number(written)]
    amounts = _cardinal(whole or "0")
    large = [f"{amount} {unit if whole == '1' else units}" for amount in amounts]
    if change in ("", "00"):
        paired = [f"{reading} {units}" for reading in number(whole)[:4]] if len(whole) in (3, 4) else []
        return [*large, f"a {unit}" if whole == "1" else f"{amounts[0]} {unit}", *paired]
    small = f"{in_words(change)} {cent if change == '01' else cents}"
    if not whole.strip("0"):
        return [small]
    short = _after_hundreds(change, "")
    return [f"{large[0]} and {small}", f"{large[0]} {small}", f"{amounts[0]} {short}", f"{large[0]} {short}"]


def roman(letters: str) -> list[str]:
    """Read a Roman numeral."""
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
    """Read the end of a year or a time, such as "oh five". 00 is read as `round_word`."""
    return round_word if two_digits == "00" else "oh " * (two_digits[0] == "0") + in_words(two_digits)


def digit_by_digit(digits: str) -> list[str]:
    """Read each digit by itself, with 0 as "zero" or as "oh"."""
    words = " ".join(_DIGITS[int(digit)] for digit in digits)
    return list(dict.fromkeys([words, words.replace("zero", "oh")]))
