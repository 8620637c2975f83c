"""Numbers in any language: telling them from tone marks, and writing them out with num2words."""

import re
import unicodedata
from functools import cache

from asrkit._core.progress import log

MAX_DIGITS = 15
"""Longer numbers are read digit by digit."""

_SIGNS = ",%€$-"
_SIGN_NAMES = {
    "de": ("komma", "prozent", "euro", "dollar", "minus"),
    "es": ("coma", "por ciento", "euros", "dólares", "menos"),
    "fr": ("virgule", "pour cent", "euros", "dollars", "moins"),
    "it": ("virgola", "per cento", "euro", "dollari", "meno"),
    "nl": ("komma", "procent", "euro", "dollar", "min"),
    "pt": ("vírgula", "por cento", "euros", "dólares", "menos"),
    "sv": ("komma", "procent", "euro", "dollar", "minus"),
}
"""The words for `_SIGNS`, in languages where they hardly change with the number."""
_WITH_ORDINAL_SUFFIXES = ("es", "fr", "it", "nl", "pt")

# A tone follows a syllable, which has a vowel or is a nasal. It is one digit, or a contour on Chao's five levels.
_TONE = re.compile(
    r"(?:[aeiouvyà-öø-\u036f\u1e00-\u1eff][a-z:']{0,4}+|(?<![a-z])h?(?:m|ng?))(?:[1-5]{2,3}|\d)(?!\d)", re.IGNORECASE
)
_NUMBER = re.compile(
    r"(?P<minus>^-)?(?P<before>[^\w\s.,:/-])?"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:(?:[.'’]\d{3})++|(?:,\d{3}){2,}+)(?!\d))|(?P<whole>\d++))"
    r"(?:(?P<ordinal>(?:e|ème|ère|ste|de|\.?[oa])\b|(?<=\b1)(?:er|re)\b)|[.,](?P<decimals>\d++))?"
    r"(?P<after>[^\w\s.,:/-])?"
)


def has_number(word: str) -> bool:
    """Tell whether a word has digits other than tone marks.

    >>> [has_number(word) for word in ("ni3hao3", "12", "mp3")]
    [False, True, True]
    """
    return not word.isalpha() and any(map(str.isdecimal, _TONE.sub("", unicodedata.normalize("NFKC", word))))


def in_words(digits: str, form: str = "cardinal", language: str = "en") -> str:
    """Write out a whole number, as a cardinal or an ordinal, in a language that num2words has."""
    from num2words import num2words

    if len(digits) > MAX_DIGITS:
        names = [in_words(str(digit), language=language) for digit in range(10)]
        return " ".join(names[int(digit)] for digit in digits)
    return re.sub(r"[-,\s]+", " ", num2words(int(digits), to=form, lang=language))


def read_numbers(token: str, language: str | None) -> str | None:
    """Replace the numbers in a token with words, or return None if the language's words for them are unknown."""
    if not language or not (code := _supported(language)):
        return None
    names = sign_names(language)

    def spoken(match: re.Match[str]) -> str:
        words = [names["-"]] if match["minus"] else []
        is_ordinal = match["ordinal"] and code[:2] in _WITH_ORDINAL_SUFFIXES
        digits = re.sub(r"\D", "", match["grouped"] or match["whole"])
        words.append(in_words(digits, "ordinal" if is_ordinal else "cardinal", code))
        if match["ordinal"] and not is_ordinal:
            words.append(match["ordinal"])
        if decimals := match["decimals"]:
            words += [names[","], *(in_words(digit, language=code) for digit in decimals)]
        words += [names[sign] for sign in match.group("before", "after") if sign and is_unit_sign(sign)]
        return f" {' '.join(words)} "

    token = unicodedata.normalize("NFKC", token)
    if re.search(r"⁄|\d\.\d\d?\.\d", token):  # a fraction or a date is more than its numbers in turn
        return None
    try:
        return _NUMBER.sub(spoken, token)
    except (KeyError, NotImplementedError, OverflowError):  # a sign has no name, or the number is too large
        return None


def sign_names(language: str | None) -> dict[str, str]:
    """Return a language's words for the signs that go with numbers, as far as they are known."""
    return dict(zip(_SIGNS, _SIGN_NAMES.get(base_language(language), ()), strict=False))


def is_unit_sign(sign: str) -> bool:
    """Tell whether a character is a currency sign or the like, which is spoken although it is no letter."""
    return sign in "%‰°" or unicodedata.category(sign) == "Sc"


def base_language(language: str | None) -> str:
    """Return a language code without its region, such as "en" for "en-US"."""
    return re.split("[-_]", language or "")[0].lower()


@cache
def _supported(language: str) -> str | None:
    """Find num2words' code for a language. Left to itself, num2words would take "fil" for Finnish."""
    from num2words import CONVERTER_CLASSES

    for code in language.replace("-", "_"), base_language(language):
        if code in CONVERTER_CLASSES and code != "am":  # its Amharic fails on 1984, and never returns for 1234567
            return code
    log.warning(f"Numbers cannot be read out in the language {language!r}. Write them in words.")
    return None
