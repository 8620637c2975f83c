"""The one place where bytes become text."""

import re
from collections.abc import Iterator
from pathlib import Path

import webencodings


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    return webencodings.decode(Path(path).read_bytes(), encoding, errors="strict")[0]


def read_lines(path: str | Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path, encoding)), 1):
        if line.strip():
            yield number, line.strip()
