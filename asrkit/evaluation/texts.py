"""The text of each id, from a file of references or hypotheses."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.text import id_field, parse_objects, read_lines

Lines = list[tuple[int, str]]

_TRN = re.compile(r"(?P<text>(?:.*\s)?)\((?P<id>[^\s()]++)(?: -?[\d.]++)?\)")
"""Sphinx writes a score after the id."""
_ALTERNATIVES = re.compile(r"(?<!\S)\{ [^{}/]++/ |\s<ALT_BEGIN>")
_CTM = re.compile(r"\S++\s++\S++\s++\d*+\.\d++\s++\d*+\.\d++\s++\S++(?:\s++\S++){0,3}")


def read_texts(path: str | Path, encoding: str = "utf-8") -> dict[str, str]:
    """Read JSON Lines, CTM, TRN or Kaldi's `text`. Ids are returned as `id_field` writes them."""
    path = Path(path)
    lines = [(number, line) for number, line in read_lines(path, encoding) if not line.startswith(";;")]
    if path.suffix.lower() in (".json", ".jsonl") or (lines and lines[0][1].startswith("{")):
        return _by_id((_from_json(*record, path) for record in parse_objects(lines, path)), path)
    for number, line in lines:
        if _ALTERNATIVES.search(line):
            raise AsrkitError("sclite's alternatives cannot be scored here: keep one of them", path, number)
    if path.suffix.lower() == ".ctm" or _most_match(_CTM, lines):
        return _from_ctm(lines, path)
    if path.suffix.lower() == ".trn" or _most_match(_TRN, lines):
        return _by_id((_from_trn(*line, path) for line in lines), path)
    return _by_id(((number, key := line.split()[0], line[len(key) :].strip()) for number, line in lines), path)


def _most_match(pattern: re.Pattern[str], lines: Lines) -> bool:
    """Not all, so that one damaged line is reported and does not change how the others are read."""
    return sum(bool(pattern.fullmatch(line)) for _, line in lines) > len(lines) / 2


def _by_id(records: Iterable[tuple[int, str, str]], path: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    for line, name, text in records:
        if (key := id_field(name)) in texts:
            raise AsrkitError(f"the id {name[:80]!r} is on an earlier line too", path, line)
        texts[key] = text
    return texts


def _from_json(line: int, record: dict[str, object], path: Path) -> tuple[int, str, str]:
    if not isinstance(record.get("id"), str | int) or not isinstance(text := record.get("text"), str):
        raise AsrkitError('expected an "id" and a "text"', path, line)
    return line, str(record["id"]), text


def _from_trn(number: int, line: str, path: Path) -> tuple[int, str, str]:
    if not (match := _TRN.fullmatch(line)):
        raise AsrkitError("expected words, and then an id in parentheses", path, number)
    return number, match["id"], match["text"].strip()


def _from_ctm(lines: Lines, path: Path) -> dict[str, str]:
    """A recording's channels follow one another, so that overlapping speech does not mix."""
    words = defaultdict(list)
    for number, line in lines:
        try:
            recording, channel, start, duration, word, *_ = line.split()
            if not math.isfinite(float(start) + float(duration)):
                raise ValueError
        except ValueError:
            raise AsrkitError("expected a recording, a channel, a start, a duration and a word", path, number) from None
        words[id_field(recording)].append((channel, float(start), number, word))
    return {key: " ".join(word for *_, word in sorted(timed)) for key, timed in words.items()}
