"""English readings that depend on a neighbouring token, as in € 5, $5 million, May 5, 5 km and No. 5."""

import re

from asrkit.text.english import numbers, tables
from asrkit.text.english.numbers import NUMBER
from asrkit.text.english.tokens import CURRENCY, CURRENCY_CODE, unit
from asrkit.text.vocabulary import trim

_MONTHS = {"sept": "september"} | {name: month for month in tables.MONTHS for name in (month, month[:3])}
_DAY = re.compile(r"([12][0-9]|3[01]|0?[1-9])(?:st|nd|rd|th)?")
_PRICE = re.compile(rf"\W*?({CURRENCY})({NUMBER})")


def move_currencies(tokens: list[str]) -> None:
    """Join each currency that stands apart to its amount, as in € 5 or 3.50 €, and leave an empty token behind."""
    for place in range(1, len(tokens)):
        first, second = tokens[place - 1 : place + 1]
        if second[:1].isdecimal() and (currency := _currency(first.lstrip("([“\"'"))):
            if place < 2 or not tokens[place - 2][-1:].isdecimal():
                tokens[place - 1 : place + 1] = "", currency + second
        elif re.fullmatch(r"[0-9,]*+\.[0-9]{2}", first) and (currency := _currency(second.rstrip(".,;:!?)]”\"'"))):
            tokens[place - 1 : place + 1] = currency + first, ""


def _currency(token: str) -> str | None:
    is_currency = re.fullmatch(f"{CURRENCY}|{CURRENCY_CODE}", token := token.lower())
    return tables.CURRENCY_CODES.get(token, token) if is_currency else None


def in_context(first: str, second: str, before: list[str], after: list[str]) -> tuple[list[str], list[str]]:
    """Revise the readings of two neighbouring tokens.

    `before` are the readings of the `first` token so far, and `after` are those of the `second`.
    """
    word, next_word = trim(first).lower(), trim(second).lower()
    follows_number = first[-1:].isdecimal()
    if (price := _PRICE.fullmatch(first)) and (
        scale := tables.SCALES.get(next_word, next_word)
    ) in tables.SCALES.values():
        one, several = tables.CURRENCIES[price[1]][:2]
        return numbers.number(price[2]), [f"{scale} {several}", f"{scale} {one}", scale]
    if word in _MONTHS and (day := _DAY.fullmatch(next_word)):
        nth = numbers.ordinal(day[1])[0]
        return _as_month(word, before), [*after, nth, f"the {nth}"]
    if next_word in _MONTHS and (day := _DAY.fullmatch(first.lstrip("(").lower())):
        nth = numbers.ordinal(day[1])[0]
        return [*before, f"the {nth} of", f"{nth} of", nth], _as_month(next_word, after)
    if word in _MONTHS and re.fullmatch("[0-9]{4}", next_word):
        return _as_month(word, before), after
    if first.lower() == "no." and second[:1].isdecimal():
        return ["number", *before], after
    if not follows_number:
        return before, after
    if re.fullmatch("[0-9]/[0-9]{1,2}|[¼-¾⅐-⅞]", trim(second)) and first.isdecimal():
        return before, numbers.after_whole_number(after)
    if re.fullmatch(r"[ap]\.?m", next_word):
        return sorted(before, key=lambda reading: "o'clock" in reading), [f"{next_word[0]} m", *after]
    if second in ("-", "–", "x"):
        return before, after + tables.SIGNS_BETWEEN_NUMBERS[second].split("|")
    if next_word in tables.CURRENCY_CODES:
        return before, [tables.CURRENCIES[tables.CURRENCY_CODES[next_word]][1], *after]
    if names := unit(second.rstrip(".,;:!?)]”\"'"), is_single=first == "1"):
        return before, after + names if next_word in ("in", "ha", "gal") else names + after
    return before, after


def _as_month(word: str, readings: list[str]) -> list[str]:
    return readings if word == _MONTHS[word] else [_MONTHS[word], *readings]
