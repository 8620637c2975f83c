"""The readings of one English token.

A token is cut into pieces, such as a price, a sign and a word, and each piece has a list of alternative readings.
The classes of pieces follow Sproat and others (2001), "Normalization of non-standard words". No reading is chosen
here: the audio decides among them.
"""

import re
import unicodedata
from collections.abc import Iterator

from asrkit.text.alternatives import best_combinations
from asrkit.text.english import numbers, tables
from asrkit.text.english.numbers import NUMBER, WHOLE
from asrkit.text.punctuation import Known, known_form, split_words
from asrkit.text.vocabulary import trim

CURRENCY = f"[{''.join(tables.CURRENCIES)}]"
CURRENCY_CODE = "|".join(map(re.escape, tables.CURRENCY_CODES))
_SCALE = "|".join([*tables.SCALES, *tables.SCALES.values()])
_UNIT = "|".join(sorted(tables.UNITS, key=len, reverse=True))
_MEASURE = rf"(?:{_UNIT})[²³]?(?:/(?:{_UNIT})[²³]?)?(?![^\W_]|')"

# The first class that matches wins. Each is named by its last group.
_PIECE = re.compile(
    rf"""(?P<currency>{CURRENCY})(?:(?P<least>{NUMBER})(?P<least_scale>{_SCALE})?[-–](?P=currency)?)?
        (?P<amount>{NUMBER})(?:-?(?P<scale>{_SCALE})\b)?(?P<money>)
    | (?P<price>{NUMBER})(?P<currency_after>{CURRENCY})
    | (?<![0-9][-/.])(?P<date>(?:[0-9]{{4}}(?P<mark>[-/.])[0-9]{{1,2}}(?P=mark)[0-9]{{1,2}}
        | [0-9]{{1,2}}(?P<other_mark>[-/.])[0-9]{{1,2}}(?P=other_mark)(?:[0-9]{{4}}|(?<!\.)[0-9]{{2}})
        | [0-9]{{1,2}}-(?:{"|".join(month[:3] for month in tables.MONTHS)})[a-z]{{0,6}}-(?:[0-9]{{4}}|[0-9]{{2}}))
        (?![0-9]|[-/.][0-9]))
    | (?P<telephone>(?:[0-9]{{1,3}}[-.])?(?:\([0-9]{{3}}\)-?|[0-9]{{3}}[-.])[0-9]{{3}}[-.][0-9]{{4}}(?![0-9])
        | [0-9]{{3}}-[0-9]{{4}}(?<!00)(?![0-9]))
    | (?P<hours>[0-2]?[0-9]):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9]))?(?![0-9])(?P<clock>)
    | (?<=[0-9])(?P<half_day>[ap])\.?m\b
    | (?<=[0-9])(?P<time_of_date>t)(?=[0-9]{{2}}:)
    | (?P<dotted>[0-9]++(?:\.[0-9]++){{2,}}+)
    | (?P<feet>[0-9])['′](?P<inches>1?[0-9])(?![0-9])
    | (?<![0-9/])(?P<above>[0-9]{{1,3}})[/⁄](?P<below>[0-9]{{1,4}})(?:st|nd|rd|th)?s?(?![0-9]|/[0-9])
    | (?P<ordinal>{WHOLE})(?:st|nd|rd|th)\b
    | (?P<decade>1,000|[0-9]{{1,4}})'?s\b
    | (?P<number>{NUMBER})
    | (?<=[0-9])(?P<between>[-–x*:/^])(?=[0-9]|{CURRENCY})
    | (?<=[0-9])-?(?P<suffix>{_MEASURE}|(?:{_SCALE}|x)\b)
    | (?<![^(\[“"'=])(?P<before>[-\#~<>*])(?=\.?[0-9]|{CURRENCY})
    | (?:(?<=%)|(?<=[0-9](?:st|nd|rd|th|am|pm))|(?<=0s))(?P<to>[-–])(?=[0-9])
    | (?P<degrees>°[cf]?(?![a-z])|°)
    | (?P<sign>[{"".join(tables.SIGNS)}]|{CURRENCY})
    | (?<=\b[a-g])(?P<sharp>\#)
    | ^(?P<hashtag>\#)(?=[a-z])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"(?P<scheme>(?:https?|ftp)://)\S+|www\.\S+|[\w.+-]++@[\w-]++\.\S+"
    rf"|(?:[\w-]{{2,}}+\.)+(?:{tables.DOMAINS})(?:/\S*)?",
    re.IGNORECASE,
)
_SPOKEN_SIGN = re.compile(rf"{CURRENCY}|[%°+]|^[-#~][0-9]|\b[A-Ga-g]#")
_ROMAN = re.compile(r"(?=..)(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})")
_INITIALISM = re.compile(r"([A-Z]{2,5})('?s)?")


def pieces_of(token: str, known: Known, may_be_initialism: bool = False) -> Iterator[list[str]]:
    """Yield the alternative readings of each piece of a token."""
    if (token.isascii() and token.isalpha()) or (known_form(token, known) and not _SPOKEN_SIGN.search(token)):
        yield from _words(token, known, may_be_initialism)
        return
    token = _plain(token)
    if address := _ADDRESS.fullmatch(trim(token)):
        yield from _address(address, known)
        return
    position = 0
    for match in _PIECE.finditer(token):
        yield from _words(token[position : match.start()], known, may_be_initialism)
        yield _readings(match)
        position = match.end()
    yield from _words(token[position:], known, may_be_initialism)


def unit(written: str, is_single: bool = False) -> list[str]:
    """Read a unit of measure such as km/h or m². There are no readings if it is not one."""
    if not re.fullmatch(_MEASURE, written := _plain(written).lower()):
        return []
    first, _, per = written.partition("/")
    plurals = tables.UNITS[first.rstrip("²³")].split("|")
    singulars = [_singular(name) for name in plurals]
    names = singulars + plurals[:1] if is_single else plurals + singulars[:1]
    if power := {"²": ("square", "squared"), "³": ("cubic", "cubed")}.get(first[-1]):
        names = [f"{power[0]} {names[0]}", f"{names[0]} {power[1]}"]
    if per:
        divisor = "second squared" if per == "s²" else unit(per, is_single=True)[0]
        names = [f"{names[0]} {word} {divisor}" for word in ("per", "an" if divisor == "hour" else "a")]
    return names


def _singular(name: str) -> str:
    irregular = {"feet": "foot", "inches": "inch", "celsius": "celsius"}
    return irregular.get(name) or re.sub(r"(?<=\w\w)s\b", "", name, count=1)


def _plain(token: str) -> str:
    """Replace ligatures, wide forms, other scripts' digits and currency codes. Powers stay as they are."""
    token = re.sub("(?=[¼-¾⅐-⅞])", " ", token).replace("№", "number ")
    token = re.sub("[^²³™]+", lambda part: unicodedata.normalize("NFKC", part[0]), token)
    token = re.sub(r"\d", lambda digit: str(int(digit[0])), token)
    return re.sub(rf"(?i)\b(?:{CURRENCY_CODE})(?=[0-9])", lambda code: tables.CURRENCY_CODES[code[0].casefold()], token)


def _readings(match: re.Match[str]) -> list[str]:
    text, earlier = match[0].lower(), match.string[max(match.start() - 3, 0) : match.start()]
    match match.lastgroup:
        case "money":
            prices = numbers.money(match["currency"], match["amount"], _scale(match["scale"]))
            if not match["least"]:
                return prices
            least = match["least"], _scale(match["least_scale"])
            starts = [f"{numbers.number(least[0])[0]} {least[1]}", numbers.money(match["currency"], *least)[0]]
            return _in_turn(starts, ["to"], prices)
        case "currency_after":
            return numbers.money(match["currency_after"], match["price"])
        case "date":
            return _date(*re.split("[-/.]", text))
        case "telephone":
            groups = re.findall("[0-9]+", text)
            return numbers.digit_by_digit("".join(groups)) + _in_turn(*map(numbers.number, groups))
        case "clock":
            readings = numbers.clock(match["hours"], match["minutes"], match["seconds"])
            has_half_day = re.match(r"(?i)[ap]\.?m", match.string[match.end() : match.end() + 3])
            return sorted(readings, key=lambda reading: "o'clock" in reading) if has_half_day else readings
        case "half_day":
            return [f"{text[0]} m"]
        case "time_of_date":
            return ["at", ""]
        case "dotted":
            parts = [numbers.number(part)[0] for part in text.split(".")]
            digits = [numbers.digit_by_digit(part)[0] for part in text.split(".")]
            return [mark.join(each) for each in (parts, digits) for mark in (" point ", " dot ", " ")]
        case "inches":
            return _in_turn(numbers.number(match["feet"]), ["foot", "feet", ""], numbers.number(match["inches"]))
        case "below":
            readings = numbers.fraction(match["above"], match["below"])
            return numbers.after_whole_number(readings) if re.search("[0-9] $", earlier) else readings
        case "ordinal":
            return numbers.ordinal(match["ordinal"])
        case "decade":
            plural, seconds = numbers.decade(match["decade"]), [f"{numbers.number(match['decade'])[0]} seconds"]
            return plural + seconds if match["decade"].endswith("0") or "'" in text else seconds + plural
        case "number":
            return numbers.number(text)
        case "between" | "to":
            return tables.SIGNS_BETWEEN_NUMBERS[text].split("|")
        case "suffix":
            return _suffix(match["suffix"], is_single=bool(re.search(r"(?<![0-9.,])1$", earlier)) or text[0] == "-")
        case "before":
            return tables.SIGNS_BEFORE_NUMBERS[text].split("|")
        case "degrees":
            return unit(text)
        case "sharp":
            return ["sharp"]
        case "hashtag":
            return ["hashtag", ""]
    return list(tables.CURRENCIES[text][1::-1]) if text in tables.CURRENCIES else tables.SIGNS[text].split("|")


def _in_turn(*choices: list[str]) -> list[str]:
    return [" ".join(words) for words in best_combinations(choices, 12)]


def _scale(written: str | None) -> str:
    return tables.SCALES.get(written.lower(), written.lower()) if written else ""


def _suffix(written: str, is_single: bool) -> list[str]:
    """Read the letters after a number, as in 5km, 1.5M or 3D."""
    scales = [_scale(written)] if written.lower() in tables.SCALES else []
    units, letter = unit(written, is_single), [written] if len(written) == 1 and written.isalpha() else []
    if written.lower() == "x":
        return ["times", "x"]
    if written.isupper():  # 5M is likelier a number than a length, and 5G a name than a weight
        return (letter + scales if written in "BGT" else scales) + units + letter or [written]
    return (units + letter + scales if written in "bt" else units + scales + letter) or [written]


def _date(first: str, second: str, third: str) -> list[str]:
    """Read a date in each order that its fields allow, and as three plain numbers."""
    if not second.isdecimal():
        month = [name[:3] for name in tables.MONTHS].index(second[:3].casefold()) + 1
        return numbers.date(str(month), first, third) or _in_turn(
            numbers.number(first), [second], numbers.number(third)
        )
    plain = _in_turn(*map(numbers.number, (first, second, third)))
    if len(first) == 4:
        return numbers.date(second, third, first) + plain
    american, british = numbers.date(first, second, third), numbers.date(second, first, third)
    plain.insert(0, " ".join([numbers.in_words(first), numbers.in_words(second), numbers.number(third)[0]]))
    return american[:3] + british[:4] + plain[:2] + american[3:] + british[4:]


def _address(match: re.Match[str], known: Known) -> Iterator[list[str]]:
    """Read a web or e-mail address. Speakers often leave out its scheme and its www."""
    scheme = match["scheme"] or ""
    if scheme:
        yield [" ".join(scheme[:-3]) + " colon slash slash", ""]
    for part in re.findall(r"(?i)\bwww\.|[0-9]+|[^\W\d_]+|.", match[0][len(scheme) :]):
        if part.lower() == "www.":
            yield ["w w w dot", ""]
        elif part.isdecimal():
            yield numbers.number(part)
        elif not part.isalpha():
            yield tables.SIGNS_IN_ADDRESSES.get(part, "").split("|")
        elif len(part) > 4 or part.lower() in ("com", "org", "net"):
            yield [part]
        else:
            is_word = (part in known or len(part) > 2) and re.search("(?i)[aeiouy]", part)
            yield [part, " ".join(part)] if is_word else [" ".join(part)]


def _words(text: str, known: Known, may_be_initialism: bool) -> Iterator[list[str]]:
    """Yield the alternative readings of each word in a stretch that has no numbers or spoken signs."""
    core, form = trim(text), known_form(text, known)
    if core.lower() in tables.ABBREVIATIONS and (form is None or f"{core}." in text):
        yield tables.ABBREVIATIONS[core.lower()].split("|")
    elif form:
        yield [form, *(_letters(core, known) if may_be_initialism else ())]
    elif core in ("²", "³"):
        yield ["squared" if core == "²" else "cubed", ""]
    elif ("/" in core or not re.search("(?i)[aeiu]|^.?$|^ms$", core)) and (names := unit(core)):
        yield names + _letters(core, known)
    elif core.lower().endswith("in") and f"{core}'" in text and f"{core}g" in known:
        yield [f"{core}g"]
    elif len(words := split_words(re.sub("[:_]|(?=[²³])", " ", text))) != 1:
        joined = "".join(words)  # such as to-day, or U.S.A.
        if words and joined in known and not all(word in known for word in words):
            yield [joined]
            return
        separator = "/" if "/" in core else "." if re.search(r"\w\w\.[a-z]", core) else None
        for place, word in enumerate(words):
            if place and separator:
                yield ["", "slash", "or", "per"] if separator == "/" else ["", "dot"]
            yield from _words(word, known, may_be_initialism)
    elif letters := _letters(core, known):
        yield [core, *letters] if re.search("[AEIOUY]", core) and not _ROMAN.fullmatch(core) else letters
    else:
        yield words


def _letters(word: str, known: Known) -> list[str]:
    """Read capitals as a Roman numeral, or letter by letter if the letters are known words."""
    if _ROMAN.fullmatch(word):
        return [*numbers.roman(word), " ".join(word)]
    if (match := _INITIALISM.fullmatch(word)) and all(letter in known for letter in match[1]):
        return [" ".join(match[1]) + ("'s" if match[2] else "")]
    return []
