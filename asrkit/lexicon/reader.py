"""Lexicon files: a line holds a word, then none, one or four probabilities, then its phones."""

import re
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.lexicon.lexicon import Entry, Lexicon
from asrkit.text import read_lines

MAX_PHONES = 10_000
"""Different ones in a lexicon."""

_FLOOR = 0.001
"""Published lexicons round rare events to 0, which would forbid them."""
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^;;;.*|^#+(?:\s.*|$)|\s#(?!\d).*")
_FROM_A_SPREADSHEET = re.compile(r'".+"$|.*\D[,;].')
_NUMBER = re.compile(r"-?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?")

Rows = dict[int, list[str]]
"""The fields of each line, by its number."""


def read_lexicon(path: str | Path, encoding: str = "utf-8") -> Lexicon:
    """Phones are any strings. What a model lacks is left out when it takes the lexicon."""
    rows = _rows(path, encoding)
    if rows and all(_FROM_A_SPREADSHEET.match(row[0]) for row in rows.values()):
        raise AsrkitError("expected spaces or tabs between the fields, and no quotes around them", path, min(rows))
    weighted = _has_probabilities(rows)
    entries = {line: _entry(row, weighted, path, line) for line, row in rows.items()}
    if bare := [line for line, entry in entries.items() if not entry.phones]:
        others = f", nor have {len(bare) - 1} more words" if len(bare) > 1 else ""
        raise AsrkitError(f"{entries[bare[0]].word[:80]!r} has no phones{others}", path, bare[0])
    if len({phone for entry in entries.values() for phone in entry.phones}) > MAX_PHONES:
        raise AsrkitError(f"has more than {MAX_PHONES:,} different phones: is it a lexicon?", path)
    if not entries:
        raise AsrkitError("holds no pronunciations", path)
    return Lexicon.from_entries(entries.values())


def _rows(path: str | Path, encoding: str) -> Rows:
    lines = {
        number: _COMMENT.sub("", line).rstrip() if "#" in line or line[0] == ";" else line
        for number, line in read_lines(path, encoding)
    }
    plain = {number: line for number, line in lines.items() if line and line[0] != "#"}
    tabbed = all("\t" in line for line in plain.values())
    rows = {number: _tabbed_fields(line) if tabbed else line.split() for number, line in plain.items()}
    if marked := {number: line.split() for number, line in lines.items() if line.startswith("#")}:
        # Only the other lines' phones tell the entry "#HASH HH AE SH" from a comment.
        phones = {field for row in rows.values() for field in row[1:]}
        for number, (word, *rest) in marked.items():
            if rest and all(field in phones or _NUMBER.fullmatch(field) for field in rest):
                rows[number] = [word, *rest]
    return dict(sorted(rows.items()))


def _tabbed_fields(line: str) -> list[str]:
    """Where a tab ends every word, "new york" is one word, not a word and its first phone."""
    head, _, rest = line.partition("\t")
    words = head.split()
    is_phrase = len(words) > 1 and not _NUMBER.fullmatch(words[1])
    return ["_".join(words), *rest.split()] if is_phrase else line.split()


def _has_probabilities(rows: Rows) -> bool:
    """A whole number can be a phone, as in SAMPA. It is a probability only in the company of others."""
    seconds = {row[1] for row in rows.values() if len(row) > 1}
    return any(map(_is_fraction, seconds)) or (seconds == {"1"} and all(len(row) > 2 for row in rows.values()))


def _is_fraction(field: str) -> bool:
    return not field.isdecimal() and bool(_NUMBER.fullmatch(field))


def _entry(row: list[str], weighted: bool, path: str | Path, line: int) -> Entry:
    word = _VARIANT.sub("", row[0]) if row[0][-1] == ")" else row[0]
    if not (weighted and len(row) > 1 and (row[1] in ("0", "1") or _is_fraction(row[1]))):
        return Entry(word, tuple(row[1:]))
    count = 4 if any(map(_is_fraction, row[2:5])) else 1
    if len(row) <= count or not all(map(_NUMBER.fullmatch, row[1 : 1 + count])):
        raise AsrkitError("expected one or four probabilities before the phones", path, line)
    numbers = [float(field.replace(",", ".")) for field in row[1 : 1 + count]]
    if min(numbers) < 0 or max(numbers[:2]) > 1 or max(numbers) > 1e6:
        raise AsrkitError(f"a probability of {word[:80]!r} is out of range", path, line)
    numbers = [max(number, _FLOOR) for number in numbers]
    if count == 4:
        numbers[1] = min(numbers[1], 1 - _FLOOR)
    return Entry(word, tuple(row[1 + count :]), *numbers)
