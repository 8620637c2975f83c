"""Files of one record a line: Kaldi's tables and JSON Lines."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from asrkit.errors import AsrkitError
from asrkit.text.files import read_lines

_SEPARATORS = re.compile(r"[\s()]")


def id_field(name: str) -> str:
    """An id as it is written in formats that end a field at a space or a parenthesis."""
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", name))


def read_table(path: Path, encoding: str = "utf-8") -> dict[str, tuple[int, str]]:
    """For the id that starts each line: the line's number, and the rest of it."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in read_lines(path, encoding):
        key, *rest = line.split(maxsplit=1)
        key = unicodedata.normalize("NFC", key)
        if key in table:
            raise AsrkitError(f"the id {key[:80]!r} is on line {table[key][0]} too", path, number)
        table[key] = number, "".join(rest)
    return table


def parse_objects(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The JSON object on each line, with the line's number."""
    for number, line in lines:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise AsrkitError("expected one JSON object a line", path, number)
        yield number, value
