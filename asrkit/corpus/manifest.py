"""Manifests: a CSV, TSV or JSON Lines file with a row for each utterance."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES, MAX_SECONDS
from asrkit.corpus.names import numbered, path_names, speakers_of
from asrkit.corpus.utterance import Corpus, Problem, Utterance, find_audio
from asrkit.errors import AsrkitError
from asrkit.text import parse_objects, read_lines, read_text

MANIFEST_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
COLUMNS = {
    "audio": "audio audiofilepath audiopath audiofile audiofilename wav wavpath wavfile wavfilename path "
    "filepath file filename",
    "text": "text transcript transcription sentence words wrd",
    "id": "id utteranceid uttid utt key",
    "speaker": "speaker speakerid spk spkid clientid",
    "start": "start starttime begin offset",
    "end": "end endtime stop",
    "duration": "duration",
}
"""The headings that each column may have, in order of preference, without case, spaces or punctuation."""

_TITLE_ROWS = 20
_DECORATION = re.compile(r"[\W_](?:s|secs?|seconds)[)\]]?$|[\W_]")
_IN_MILLISECONDS = re.compile(r"(?:start|begin|offset|end|stop)(?:time)?(?:ms|msec|milliseconds)")
_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")

Row = tuple[int, dict[str, str]]
"""A line's number, and its cells under the keys of `COLUMNS`."""


def is_manifest(path: Path) -> bool:
    return _suffix(path) in MANIFEST_SUFFIXES


def names_audio(path: Path, encoding: str) -> bool:
    """False for JSON Lines that hold results, and so are no manifest."""
    if "json" not in _suffix(path):
        return True
    return any("audio" in _columns(first) for _, first in islice(parse_objects(read_lines(path, encoding), path), 1))


def read_manifest(path: Path, encoding: str) -> Corpus:
    rows = list(_json_rows(path, encoding) if "json" in _suffix(path) else _table_rows(path, encoding))
    _check_decimal_marks(rows, path)
    _check_ids(rows, path)
    places = [path.parent, Path(), path.parent / "clips"]  # the last is Common Voice's
    found = [find_audio(row.get("audio", ""), places) for _, row in rows]
    files = [file or path.parent / row.get("audio", "") for file, (_, row) in zip(found, rows, strict=True)]
    distinct = list(dict.fromkeys(files))
    recordings = dict(zip(distinct, path_names(distinct), strict=True))
    spans = [_span(row, path, line) for line, row in rows]
    ids = numbered(row.get("id") or recordings[file] for file, (_, row) in zip(files, rows, strict=True))
    speakers = speakers_of({name: row.get("speaker", "") for name, (_, row) in zip(ids, rows, strict=True)})
    utterances, problems = [], []
    for (line, row), file, (start, end), name in zip(rows, found, spans, ids, strict=True):
        if file is None:
            problems.append(Problem(name, f"{path}:{line}: there is no file {row.get('audio', '')!r}"))
        elif end is not None and end <= start:
            problems.append(Problem(name, f"{path}:{line}: ends at {end:g} s, not after its start at {start:g} s"))
        else:
            text = " ".join(row["text"].split()) if "text" in row else None
            recording = recordings[file] if start or end else ""
            utterances.append(Utterance(name, file, speakers[name], text, start, end, recording))
    return Corpus(utterances, problems, [path, *filter(None, found)])


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".xz")).suffix


def _columns(headings: Iterable[str]) -> dict[str, int]:
    """Where each known column is."""
    plain = list(map(_plain, headings))
    found = {key: [name for name in names.split() if name in plain] for key, names in COLUMNS.items()}
    return {key: plain.index(names[0]) for key, names in found.items() if names}


def _plain(heading: str) -> str:
    return _DECORATION.sub("", heading.lower())


def _check_units(headings: Iterable[str], path: Path, line: int) -> None:
    """Passing over such a column would give every row the whole recording."""
    for heading in headings:
        if _IN_MILLISECONDS.fullmatch(_plain(heading)):
            raise AsrkitError(f"{heading[:40]!r} is in milliseconds: give a start and an end in seconds", path, line)


def _json_rows(path: Path, encoding: str) -> Iterator[Row]:
    for line, record in parse_objects(read_lines(path, encoding), path):
        values = list(record.values())
        row = {key: values[index] for key, index in _columns(record).items() if values[index] is not None}
        if "audio" not in row:
            raise AsrkitError('expected a key that names the recording, such as "audio"', path, line)
        if "start" not in row:
            _check_units(record, path, line)
        if nested := [key for key, value in row.items() if isinstance(value, list | dict)]:
            raise AsrkitError(f"expected the {nested[0]} to be a string or a number", path, line)
        yield line, {key: str(value).strip() for key, value in row.items()}


def _table_rows(path: Path, encoding: str) -> Iterator[Row]:
    text = read_text(path, encoding)
    skipped, delimiter, headings = _header(text, path)
    columns = _columns(headings)
    if "start" not in columns:
        _check_units(headings, path, skipped)
    try:
        records = list(_records(text, skipped, delimiter, csv.QUOTE_MINIMAL, path))
    except AsrkitError:
        if delimiter != "\t":
            raise
        # Spreadsheets quote the cells of a TSV. Scripts do not, and then a quote is part of the text.
        records = list(_records(text, skipped, delimiter, csv.QUOTE_NONE, path))
    for line, cells in records:
        if any(cells[len(headings) :]):
            raise AsrkitError(f"more cells than headings: put text that holds {delimiter!r} in quotes", path, line)
        if any(cells) and cells != headings:
            yield line, {key: cells[index] for key, index in columns.items() if index < len(cells) and cells[index]}


def _header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """The line of the headings, the delimiter and the headings: whichever name the most known columns."""
    candidates = []
    for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            headings = [cell.strip() for cell in cells]
            if "audio" in _columns(headings):
                candidates.append((number, delimiter, headings))
    if not candidates:
        raise AsrkitError("expected a row of headings, with a column named audio, path or file", path)
    return max(candidates, key=lambda each: (len(_columns(each[2])), len(each[2])))


def _records(text: str, skipped: int, delimiter: str, quoting: int, path: Path) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    line = skipped + 1
    try:
        for cells in reader:
            if any(_swallows_a_row(cell, delimiter) for cell in cells):
                raise csv.Error("one runs on into the next row")
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise AsrkitError(f"the quotes do not pair up ({error})", path, line) from None


def _swallows_a_row(cell: str, delimiter: str) -> bool:
    if "\n" not in cell:
        return False
    parts = cell.lower().replace("\n", delimiter).split(delimiter)
    return any(part.strip().endswith(tuple(AUDIO_SUFFIXES)) for part in parts)


def _check_ids(rows: list[Row], path: Path) -> None:
    lines: dict[str, int] = {}
    for line, row in rows:
        if row.get("id") and lines.setdefault(row["id"], line) != line:
            raise AsrkitError(f"the id {row['id'][:80]!r} is on line {lines[row['id']]} too", path, line)


def _check_decimal_marks(rows: list[Row], path: Path) -> None:
    """Beside 1.5, the comma of 1,234 may separate thousands."""
    times = [(line, row.get(key, "")) for line, row in rows for key in ("start", "end", "duration")]
    commas = [(line, time) for line, time in times if "," in time]
    if commas and any("." in time for _, time in times):
        line, time = commas[0]
        raise AsrkitError(f"{time[:40]!r} is ambiguous: write all times with one decimal mark only", path, line)


def _span(row: dict[str, str], path: Path, line: int) -> tuple[float, float | None]:
    def seconds(key: str) -> float:
        if match := _TIME.fullmatch(row[key]):
            hours, minutes, rest, exponent = match.groups("")
            time = 3600 * int(hours or 0) + 60 * int(minutes or 0) + float(rest.replace(",", ".") + exponent)
            if time <= MAX_SECONDS:
                return time
        raise AsrkitError(f"the {key} {row[key][:40]!r} is not a time, such as 75.5 or 1:15.5", path, line)

    start = seconds("start") if row.get("start") else 0.0
    if row.get("end"):
        return start, seconds("end")
    # A duration with no start only describes the file, and is often rounded.
    return start, start + seconds("duration") if row.get("start") and row.get("duration") else None
