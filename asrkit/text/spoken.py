"""From text as people write it to the words that they may have said."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple, Protocol

from asrkit.text import english, numbers
from asrkit.text.vocabulary import trim

MAX_READINGS = 12

Reading = tuple[str, ...]

_TAG = re.compile(r"(?<!\S)[^\w\s\[<]*+(?:\[[^\[\]]{1,60}\]|<[^<>\s]{1,60}>)[^\w\s]*+(?!\S)")
_PLAIN = str.maketrans("’‘−", "''-", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_JOINERS = "':·_"
"""Between letters, these are part of the word."""
_ENGLISH = re.compile(
    rf"""(?P<currency>[$€£¥])(?P<amount>{numbers.NUMBER})
    | (?P<price>{numbers.NUMBER})(?P<currency_after>[$€£¥])
    | (?P<hours>[0-2]?[0-9]):(?P<minutes>[0-5][0-9])(?![0-9])
    | (?<![0-9/])(?P<above>[1-9])[/⁄](?P<below>[2-9])(?![0-9/])
    | (?P<ordinal>{numbers.WHOLE})(?i:st|nd|rd|th)\b
    | (?P<decade>[0-9]{{1,4}})'?s\b
    | (?P<number>{numbers.NUMBER})
    | (?P<sign>[%&+@°])
    | (?P<minus>^-(?=[0-9$€£¥]))
    | (?P<to>(?<=[0-9])[-–](?=[0-9$€£¥]))
    | (?P<hash>\#(?=[0-9]))
    """,
    re.VERBOSE,
)
_ROMAN = re.compile(r"(?=..)(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})")


class Known(Protocol):
    """Such as a set of words, a vocabulary or a lexicon."""

    def __contains__(self, word: str, /) -> bool: ...


class Token(NamedTuple):
    written: str
    readings: tuple[Reading, ...]
    """The likeliest first. What is not spoken, such as a dash or [laughs], has one empty reading."""


def spoken_forms(text: str, known: Known, language: str | None = "en") -> list[Token]:
    """A token for each run of `text` between spaces.

    A token in `known` is read as it stands. Others lose their punctuation and are split at hyphens. English
    numbers, signs and abbreviations are written out; other languages get whole numbers, and None nothing.

    >>> spoken_forms("$1!", {"dollar"})
    [Token(written='$1!', readings=(('one', 'dollar'), ('a', 'dollar')))]
    """
    written = text.split()
    untagged = (
        _TAG.sub(lambda tag: re.sub(r"\S+", "-", tag[0]), text).split() if "[" in text or "<" in text else written
    )
    tokens = []
    for token, speech in zip(written, untagged, strict=True):
        if token in known and token.lower() not in ("<s>", "</s>"):
            tokens.append(Token(token, ((token,),)))
        else:
            tokens.append(Token(token, _readings(token, known, language) if speech == token else ((),)))
    if language == "en":
        for index in range(1, len(tokens)):
            if tokens[index - 1].written[-1].isdigit() or tokens[index].written[0].isdigit():
                tokens[index - 1 : index + 1] = _in_context(tokens[index - 1], tokens[index], known)
    return tokens


def possible_initialisms(tokens: Sequence[str]) -> set[str]:
    """Find the tokens, such as LED, whose capitals suggest that they may be said letter by letter.

    Capitals suggest nothing in a text that is written in capitals throughout, as many corpora are.
    """
    capitals = [token for token in tokens if token.isupper() and len(token) > 1]
    others = sum(token[:1].isalpha() and not token.isupper() for token in tokens) if capitals else 0
    if len(capitals) > max(1, 3 * others) or (len(tokens) > 1 and not others):
        capitals = []
    return {token for token in capitals if re.fullmatch("[A-Z]{2,5}", trim(token))}


def _readings(token: str, known: Known, language: str | None) -> tuple[Reading, ...]:
    token = unicodedata.normalize("NFC", token).translate(_PLAIN)
    pieces = _english_pieces(token, known) if language == "en" else _pieces(token, known, language)
    return _split(map(" ".join, islice(product(*pieces), MAX_READINGS)))


def _split(phrases: Iterable[str]) -> tuple[Reading, ...]:
    return tuple(dict.fromkeys(tuple(phrase.split()) for phrase in phrases))


def _known_form(token: str, known: Known) -> str | None:
    """The known word that is left by stripping the least punctuation, as 'em is from ('em)."""
    core = trim(token)
    start = token.find(core)
    end = start + len(core)
    forms = (token[max(start - before, 0) : end + after] for before, after in ((1, 1), (0, 1), (1, 0), (0, 0)))
    return next((form for form in forms if form in known), None) if core else None


def _words(text: str) -> list[str]:
    spaced = (each if each in _JOINERS or unicodedata.category(each)[0] not in "PS" else " " for each in text)
    return list(filter(None, map(trim, "".join(spaced).split())))


def _pieces(token: str, known: Known, language: str | None) -> Iterator[list[str]]:
    """The alternatives for each part of a token."""
    form = _known_form(token, known)
    for word in [form] if form else _words(token):
        yield [numbers.in_words(word, language=language) if language and word.isdecimal() and not form else word]


def _english_pieces(token: str, known: Known) -> Iterator[list[str]]:
    position = 0
    if _known_form(token, known) is None or re.search("[$€£¥%°]|^-[0-9]", token):
        token = re.sub("[¼-¾⅓-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), token)
        for match in _ENGLISH.finditer(token):
            yield from _english_words(token[position : match.start()], known)
            yield _expansions(match)
            position = match.end()
    yield from _english_words(token[position:], known)


def _expansions(match: re.Match[str]) -> list[str]:
    match match.lastgroup:
        case "amount" | "currency_after":
            return numbers.money(match["currency"] or match["currency_after"], match["amount"] or match["price"])
        case "minutes":
            return numbers.clock(match["hours"], match["minutes"])
        case "below":
            return numbers.fraction(match["above"], match["below"])
        case "ordinal":
            return numbers.ordinal(match["ordinal"])
        case "decade":
            return numbers.decade(match["decade"])
        case "number":
            return numbers.number(match[0])
        case "sign":
            return english.SIGNS[match[0]].split("|")
        case "minus":
            return ["minus", "negative", ""]
        case "to":
            return ["to", ""]
    return ["number", ""]


def _english_words(text: str, known: Known) -> Iterator[list[str]]:
    core, form = trim(text), _known_form(text, known)
    if core.lower() in english.ABBREVIATIONS and (form is None or f"{core}." in text):
        yield english.ABBREVIATIONS[core.lower()].split("|")
    elif form:
        yield [form]
    elif core.lower().endswith("in") and f"{core}'" in text and f"{core}g" in known:
        yield [f"{core}g"]
    elif len(words := _words(text)) != 1:
        joined = "".join(words)  # such as to-day, or U.S.A.
        if words and joined in known and not all(word in known for word in words):
            yield [joined]
        else:
            yield from (piece for word in words for piece in _english_words(word, known))
    elif _ROMAN.fullmatch(core):
        yield [*numbers.roman(core), " ".join(core)]
    elif re.fullmatch("[A-Z]{2,5}", core) and all(letter in known for letter in core):
        yield [core, " ".join(core)] if re.search("[AEIOUY]", core) else [" ".join(core)]
    else:
        yield words


def _in_context(first: Token, second: Token, known: Known) -> tuple[Token, Token]:
    """Readings that depend on a neighbour: $5 million, May 5 and No. 5."""
    currency, amount, after = first.written[0], first.written[1:], trim(second.written)
    if currency in numbers.CURRENCIES and after.lower() in english.SCALES and re.fullmatch(numbers.NUMBER, amount):
        scale = _split(f"{after} {unit}" for unit in reversed(numbers.CURRENCIES[currency][:2]))
        return Token(first.written, _split(numbers.number(amount))), Token(second.written, scale)
    if first.written[:3].lower() in english.MONTHS and re.fullmatch("[1-3]?[0-9]", after) and after not in known:
        (day,) = numbers.ordinal(after)
        return first, Token(second.written, (*second.readings, *_split([day, f"the {day}"])))
    if first.written.lower() == "no.":
        return Token(first.written, (("number",), *first.readings)), second
    return first, second
