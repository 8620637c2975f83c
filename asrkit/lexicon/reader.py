"""Lexicon files: a line holds a word, then none, one or four probabilities, then its phones."""

import csv
import re
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.lexicon.lexicon import Entry, Lexicon
from asrkit.text.files import numbered_lines, read_text, require_plain_text

MAX_PHONES = 10_000
"""The most different phones that a lexicon may have."""

_FLOOR = 0.001
"""Published lexicons round rare events to 0, which would forbid them."""
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^;;;.*|^#+(?:\s.*|$)|\s#(?!\d).*")
_FROM_A_SPREADSHEET = re.compile(r'".+"$|.*\D[,;].')
_NUMBER = re.compile(r"-?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?")

Rows = dict[int, list[str]]
"""The fields of each line, by its number."""


def read_lexicon(path: str | Path, encoding: str = "utf-8") -> Lexicon:
    """Read a pronouncing dictionary in the format of CMUdict, Kaldi or Montreal Forced Aligner.

    Parameters
    ----------
    path : str or Path
        Each line holds a word, then none, one or four probabilities, then its phones, which may be any strings.
    encoding : str
        The file's encoding, unless it has a byte-order mark.

    Returns
    -------
    Lexicon
    """
    rows = _rows(path, encoding)
    if rows and all(_FROM_A_SPREADSHEET.match(row[0]) for row in rows.values()):
        raise AsrkitError(
            "The fields must have spaces or tabs between them, and no quotes around them.", path, min(rows)
        )
    weighted = _has_probabilities(rows)
    entries = {line: _entry(row, weighted, path, line) for line, row in rows.items()}
    if bare := [line for line, entry in entries.items() if not entry.phones]:
        others = f", nor have {len(bare) - 1} more words" if len(bare) > 1 else ""
        raise AsrkitError(f"{entries[bare[0]].word[:80]!r} has no phones{others}.", path, bare[0])
    if len({phone for entry in entries.values() for phone in entry.phones}) > MAX_PHONES:
        raise AsrkitError(f"The file has more than {MAX_PHONES:,} different phones. Is it a lexicon?", path)
    if not entries:
        raise AsrkitError("The file holds no pronunciations.", path)
    return Lexicon.from_entries(entries.values())


def read_symbol_table(path: str | Path, encoding: str = "utf-8") -> list[tuple[int, str, tuple[str, ...]]]:
    """Read a small table in which each line gives a symbol its phones. Return each line's number, symbol and phones.

    Spaces or tabs follow the symbol, or commas or semicolons as a spreadsheet saves them.
    """
    text = require_plain_text(read_text(path, encoding), path, "a symbol and its phones on each line")
    lines = {number: bare for number, line in numbered_lines(text) if (bare := _COMMENT.sub("", line).strip())}
    delimiter = next((each for each in ",;" if sum(each in line for line in lines.values()) > len(lines) / 2), "\t")
    rows = []
    for number, line in lines.items():
        cells = [cell for cell in next(csv.reader([line[:1000]], delimiter=delimiter)) if cell.strip()]
        if len(cells) > 2:  # A third column might be more phones, or a remark.
            message = "There must be two columns: a symbol, and its phones with spaces between them."
            raise AsrkitError(message, path, number)
        if fields := " ".join(cells).split():
            rows.append((number, fields[0], tuple(fields[1:])))
    if not rows:
        raise AsrkitError("The file is empty.", path)
    return rows


def _rows(path: str | Path, encoding: str) -> Rows:
    """Split each line into fields, leaving out comments."""
    text = require_plain_text(read_text(path, encoding), path, "a word and its phones on each line")
    lines = {
        number: _COMMENT.sub("", line).rstrip() if "#" in line or line[0] == ";" else line
        for number, line in numbered_lines(text)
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
    """Split a line of a file in which a tab ends every word. There, "new york" is one word."""
    head, _, rest = line.partition("\t")
    words = head.split()
    is_phrase = len(words) > 1 and not _NUMBER.fullmatch(words[1])
    return ["_".join(words), *rest.split()] if is_phrase else line.split()


def _has_probabilities(rows: Rows) -> bool:
    """Tell whether the second column holds probabilities. A whole number can also be a phone, as in SAMPA."""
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
        raise AsrkitError("There must be one or four probabilities before the phones.", path, line)
    numbers = [float(field.replace(",", ".")) for field in row[1 : 1 + count]]
    if min(numbers) < 0 or max(numbers[:2]) > 1 or max(numbers) > 1e6:
        raise AsrkitError(f"A probability of {word[:80]!r} is out of range.", path, line)
    numbers = [max(number, _FLOOR) for number in numbers]
    if count == 4:
        numbers[1] = min(numbers[1], 1 - _FLOOR)
    return Entry(word, tuple(row[1 + count :]), *numbers)
