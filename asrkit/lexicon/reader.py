"""Lexicon files."""

import re
from pathlib import Path

from asrkit.lexicon.lexicon import Entry, Lexicon
from asrkit.text import read_lines


def read_lexicon(path: str | Path, encoding: str = "utf-8") -> Lexicon:
    rows = (line.split() for _, line in read_lines(path, encoding))
    return Lexicon.from_entries(Entry(re.sub(r"\(\d+\)$", "", row[0]), tuple(row[1:])) for row in rows)
