"""Reading references and hypotheses from JSON Lines, CTM, STM, TRN and Kaldi's `text`.

CTM, STM and TRN are the formats of NIST's scoring tool sclite, which its page "infmts" describes.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.errors import AsrkitError
from asrkit.text.files import numbered_lines, read_text, require_plain_text
from asrkit.text.formats import CTM, JSON, JSON_LINES, STM, structured_format
from asrkit.text.tables import id_field, parse_objects

TRN = "a TRN file"

_FORMAT_OF_SUFFIX = {".json": JSON_LINES, ".jsonl": JSON_LINES, ".ctm": CTM, ".stm": STM, ".trn": TRN}
_TRN_LINE = re.compile(r"(?P<text>(?:.*\s)?)\((?P<id>[^\s()]++)(?: -?[\d.]++)?\)")
"""Sphinx writes a score after the id."""
_CTM_LINE = re.compile(r"\S++\s++\S++\s++\d*+\.\d++\s++\d*+\.\d++\s++\S++(?:\s++\S++){0,3}")
_STM_LABELS = re.compile(r"^<[^\s<>]*>(?!\S)")
_ALTERNATIVES = re.compile(r"(?<!\S)\{ [^{}/]++/ |\s<ALT_BEGIN>")
_ID_WITH_CHANNEL = re.compile(r"(.+)-channel(\d+)")


class Segment(NamedTuple):
    """Some words of a reference or a hypothesis, with what is known of their place."""

    id: str
    text: str
    recording: str = ""
    channel: str = ""
    start: float = 0.0
    end: float = 0.0

    @property
    def is_excluded(self) -> bool:
        """Whether an STM file asks that the hypothesis is not scored during this segment."""
        return self.text.upper() == "IGNORE_TIME_SEGMENT_IN_SCORING"


def read_texts(path: str | Path, encoding: str = "utf-8") -> dict[str, str]:
    """Read the text of each utterance from a file of references or hypotheses.

    Parameters
    ----------
    path : str or Path
        A file of JSON Lines, CTM, STM, TRN or Kaldi's `text`. Other structured formats are refused.
    encoding : str
        The encoding of a file with no byte-order mark.

    Returns
    -------
    dict of str to str
        The text for each id, as `error_rate` takes it. Spaces and parentheses in an id become underscores.
        The channels of a recording follow one another.
    """
    texts = defaultdict(list)
    for segment in parse_segments(read_text(path, encoding), Path(path)):
        texts[segment.id].append(segment)
    return {key: joined_text(segments) for key, segments in texts.items()}


def joined_text(segments: Iterable[Segment], by_channel: bool = True) -> str:
    """Join segments in order of time. `by_channel` keeps each channel together, so overlapping speech does not mix."""
    ordered = sorted(segments, key=lambda segment: (segment.channel if by_channel else "", segment.start))
    return " ".join(segment.text for segment in ordered if segment.text and not segment.is_excluded)


def format_with_ids(text: str, path: Path) -> str | None:
    """Name the format of a text that clearly has ids. Kaldi's `text` gives None, because it looks like plain text."""
    found = structured_format(text)
    if found in (JSON, JSON_LINES):
        return JSON_LINES
    if found in (CTM, STM):
        return found
    if found or path.suffix.lower() in _FORMAT_OF_SUFFIX:
        return None if found else _FORMAT_OF_SUFFIX[path.suffix.lower()]
    # Most lines decide, so that one damaged line is reported and does not change how the others are read.
    lines = [line for _, line in numbered_lines(text) if not line.startswith(";;")]
    for name, shape in ((CTM, _CTM_LINE), (TRN, _TRN_LINE)):
        if sum(bool(shape.fullmatch(line)) for line in lines) > len(lines) / 2:
            return name
    return None


def parse_segments(text: str, path: Path) -> list[Segment]:
    """Parse the text of a file of references or hypotheses."""
    found = format_with_ids(text, path)
    if found is None:
        require_plain_text(text, path, "Kaldi text, TRN, CTM, STM or JSON Lines")
    lines = [(number, line) for number, line in numbered_lines(text) if not line.startswith(";;")]
    if found == JSON_LINES:
        records = [(number, list(_from_json(record, path, number))) for number, record in parse_objects(lines, path)]
        _check_ids([(number, segments[0]) for number, segments in records], path, "")
        return [segment for _, segments in records for segment in segments]
    parse = {CTM: _from_ctm, STM: _from_stm, TRN: _from_trn, None: _from_kaldi}[found]
    numbered = []
    for number, line in lines:
        try:
            if _ALTERNATIVES.search(line):
                raise AsrkitError("sclite's alternatives cannot be scored here. Keep one of them.")
            numbered.append((number, parse(line)))
        except AsrkitError as error:
            raise AsrkitError(str(error), path, number) from None
    if found not in (CTM, STM):
        _check_ids(numbered, path, "" if found else " For plain text, give --no-ids.")
    return [segment for _, segment in numbered]


def _check_ids(segments: list[tuple[int, Segment]], path: Path, advice: str) -> None:
    lines: dict[str, int] = {}
    for line, segment in segments:
        if lines.setdefault(segment.id, line) != line:
            raise AsrkitError(f"The id {segment.id[:80]!r} is on line {lines[segment.id]} too.{advice}", path, line)


def _from_json(record: dict[str, Any], path: Path, line: int) -> Iterator[Segment]:
    """Yield the whole text or, where the words come from several channels, each word."""
    if not isinstance(record.get("id"), str | int) or not isinstance(record.get("text"), str):
        raise AsrkitError('The object needs an "id" and a "text".', path, line)
    words = record["words"] if isinstance(record.get("words"), list) else []
    words = [word for word in words if isinstance(word, dict) and "word" in word]
    parts = words if len({str(word.get("channel")) for word in words}) > 1 else [record]
    for part in parts:
        start = part["start"] if isinstance(part.get("start"), int | float) else 0.0
        names = id_field(str(record["id"])), id_field(str(record.get("recording") or ""))
        text = record["text"] if part is record else str(part["word"])
        yield Segment(names[0], text, names[1], str(part.get("channel") or ""), start)


def _from_kaldi(line: str) -> Segment:
    name, *text = line.split(maxsplit=1)
    return _with_id(name, "".join(text))


def _from_trn(line: str) -> Segment:
    if not (match := _TRN_LINE.fullmatch(line)):
        raise AsrkitError("A TRN line needs words, and then an id in parentheses.")
    return _with_id(match["id"], match["text"].strip())


def _with_id(name: str, text: str) -> Segment:
    """For a recording with several channels, `asrkit decode` writes the ids NAME-channel1, NAME-channel2 and so on."""
    match = _ID_WITH_CHANNEL.fullmatch(name := id_field(name))
    return Segment(name, text, match[1], match[2]) if match else Segment(name, text)


def _from_ctm(line: str) -> Segment:
    fields = line.split()
    if len(fields) < 5 or not (times := _times(fields[2:4])):
        raise AsrkitError("A CTM line needs a recording, a channel, a start, a duration and a word.")
    return Segment(id_field(fields[0]), fields[4], "", fields[1], times[0], sum(times))


def _from_stm(line: str) -> Segment:
    fields = line.split(maxsplit=5)
    if not (times := _times(fields[3:5])):
        raise AsrkitError("An STM line needs a recording, a channel, a speaker, a start and an end before its words.")
    return Segment(id_field(fields[0]), _STM_LABELS.sub("", "".join(fields[5:])).strip(), "", fields[1], *times)


def _times(fields: list[str]) -> tuple[float, float] | None:
    try:
        first, second = (float(field.replace(",", ".")) for field in fields)
    except ValueError:
        return None
    return (first, second) if math.isfinite(first + second) else None
