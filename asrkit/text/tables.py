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
    """Make an id safe for formats in which a space or a parenthesis ends a field.

    Parameters
    ----------
    name : str
        The id of an utterance or a recording.

    Returns
    -------
    str
        The id in Unicode's composed form, with an underscore for each such character.
    """
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", name))


def read_table(path: Path, encoding: str = "utf-8") -> dict[str, tuple[int, str]]:
    """Read a table as Kaldi writes them, where each line starts with a unique id.

    Parameters
    ----------
    path : Path
        A file such as `text` or `utt2spk`.
    encoding : str
        The encoding of a file with no byte-order mark.

    Returns
    -------
    dict of str to (int, str)
        For each id, the number of its line and the rest of that line.
    """
    table: dict[str, tuple[int, str]] = {}
    for number, line in read_lines(path, encoding):
        key, *rest = line.split(maxsplit=1)
        key = unicodedata.normalize("NFC", key)
        if key in table:
            raise AsrkitError(f"The id {key[:80]!r} is on line {table[key][0]} too.", path, number)
        table[key] = number, "".join(rest)
    return table


def parse_objects(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Parse JSON Lines.

    Parameters
    ----------
    lines : iterable of (int, str)
        Numbered lines, as from `read_lines`.
    path : Path
        The file, for error messages.

    Yields
    ------
    (int, dict)
        The number of each line, and its object.
    """
    for number, line in lines:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise AsrkitError("Each line must hold one whole JSON object, as in JSON Lines.", path, number)
        yield number, value
