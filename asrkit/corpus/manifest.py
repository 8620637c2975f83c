"""Manifests: a CSV, TSV or JSON Lines file with a row for each utterance."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES, audio_info
from asrkit.corpus.columns import find_columns, parse_channel, parse_time
from asrkit.corpus.lhotse import holds_cuts, read_cut_manifest
from asrkit.corpus.names import number_repeats, path_names, speakers_of
from asrkit.corpus.rows import Row, json_rows, table_rows
from asrkit.corpus.utterance import Corpus, Problem, Utterance, find_audio
from asrkit.errors import AsrkitError
from asrkit.text import parse_objects, read_text
from asrkit.text.files import numbered_lines

MANIFEST_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")

_ROUNDING_SECONDS = 1.0
"""A duration may be off by this much, because it was rounded."""
_DURATIONS_TO_VERIFY = 5

Span = tuple[float, float | None]


def is_manifest(path: Path) -> bool:
    """Tell whether a file has the suffix of a manifest."""
    return _suffix(path) in MANIFEST_SUFFIXES


def names_audio(path: Path, encoding: str) -> bool:
    """Tell a manifest from JSON Lines that hold results."""
    if "json" not in _suffix(path):
        return True
    if holds_cuts(text := read_text(path, encoding)):
        return True
    objects = parse_objects(numbered_lines(text), path)
    return any("audio" in find_columns(tuple(first)) for _, first in islice(objects, 1))


def read_manifest(path: Path, encoding: str, known: Mapping[Path, Utterance] | None = None) -> Corpus:
    """Read a manifest. `known` has the ids and speakers that a folder gives its recordings, by absolute path."""
    known, content = known or {}, read_text(path, encoding)
    if holds_cuts(content):
        return read_cut_manifest(content, path)
    rows = list((json_rows if "json" in _suffix(path) else table_rows)(content, path))
    _check_decimal_marks(rows, path)
    _check_ids(rows, path)
    found = [_find_recording(row.cells.get("audio", ""), path.parent) for row in rows]
    files = [file or path.parent / row.cells.get("audio", "") for file, row in zip(found, rows, strict=True)]
    rows_of_file = Counter(files)
    names = dict(zip(rows_of_file, path_names(list(rows_of_file)), strict=True))
    names |= {file: known[file].id for file in names if file in known}
    ids = number_repeats(row.cells.get("id") or names[file] for file, row in zip(files, rows, strict=True))
    speakers = speakers_of(
        {
            name: row.cells.get("speaker") or (known[file].speaker if file in known else "")
            for name, file, row in zip(ids, files, rows, strict=True)
        }
    )
    first_channel = 0 if any(re.fullmatch(r"0[0.,]*", row.cells.get("channel", "")) for row in rows) else 1
    usable, problems = [], []
    for row, file, name in zip(rows, found, ids, strict=True):
        try:
            start, end = _span(row, is_shared=bool(file and rows_of_file[file] > 1))
            channel = parse_channel(row.cells["channel"], first_channel) if row.cells.get("channel") else None
        except AsrkitError as error:
            raise AsrkitError(str(error), path, row.line) from None
        if file is None:
            problems.append(Problem(name, f"{path}:{row.line}: There is no file {row.cells.get('audio', '')!r}."))
        elif end is not None and end <= start:
            reason = f"{path}:{row.line}: The row ends at {end:g} s, which is not after its start at {start:g} s."
            problems.append(Problem(name, reason))
        else:
            text = " ".join(row.cells["text"].split()) if "text" in row.cells else None
            utterance = Utterance(name, file, speakers[name], text, start, end, channel=channel)
            is_part = start or end or (channel and rows_of_file[file] > 1)
            usable.append((row, replace(utterance, recording=names[file]) if is_part else utterance))
    _check_times_are_seconds(usable, path)
    _check_lone_durations(usable, path)
    return Corpus([utterance for _, utterance in usable], problems, [path, *filter(None, found)])


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".xz")).suffix


def _find_recording(written: str, home: Path) -> Path | None:
    """Common Voice keeps its audio in clips/. LJSpeech keeps it in wavs/, and leaves out the suffix."""
    places = [home, Path(), home / "clips", home / "wavs", home / "wav"]
    suffixes = [""] if Path(written).suffix.lower() in AUDIO_SUFFIXES else ["", ".wav", ".flac", ".mp3"]
    return next(filter(None, (find_audio(written + suffix, places) for suffix in suffixes)), None)


def _seconds(row: Row, key: str) -> float | None:
    return parse_time(row.cells[key], row.columns[key].per_second) if row.cells.get(key) else None


def _span(row: Row, is_shared: bool) -> Span:
    """Return a row's start and end. `is_shared` says that other rows use the same recording."""
    start, end = _seconds(row, "start"), _seconds(row, "end")
    if end is not None:
        return start or 0.0, end
    # With no start, a duration describes the whole file and is often rounded. Of several rows, the first may omit it.
    if start is None and not is_shared:
        return 0.0, None
    if start is None and row.cells.get("place"):
        place = row.cells["place"][:40]
        raise AsrkitError(f"{place!r} seems to mark a part of the recording. Use columns named start and end for that.")
    duration = _seconds(row, "duration")
    return start or 0.0, None if duration is None else (start or 0.0) + duration


def _check_ids(rows: list[Row], path: Path) -> None:
    lines: dict[str, int] = {}
    for line, cells, _ in rows:
        if cells.get("id") and lines.setdefault(cells["id"], line) != line:
            raise AsrkitError(f"The id {cells['id'][:80]!r} is on line {lines[cells['id']]} too.", path, line)


def _check_decimal_marks(rows: list[Row], path: Path) -> None:
    """Refuse a mix of decimal marks: beside 1.5, the comma of 1,234 may separate thousands."""
    times = [(row.line, row.cells.get(key, "")) for row in rows for key in ("start", "end", "duration")]
    commas = [(line, time) for line, time in times if "," in time]
    if commas and any("." in time for _, time in times):
        line, time = commas[0]
        raise AsrkitError(f"{time[:40]!r} is ambiguous. Write all times with the same decimal mark.", path, line)


def _check_times_are_seconds(usable: list[tuple[Row, Utterance]], path: Path) -> None:
    """Refuse samples and milliseconds under plain headings, as SpeechBrain and Whisper write them."""
    spans = [(each.end, row, each) for row, each in usable if each.end is not None]
    if spans and all(end.is_integer() for end, _, _ in spans):
        end, row, utterance = max(spans, key=lambda span: span[0])
        if end >= 100 and (length := _recording_seconds(utterance)) and end > 10 * length:
            message = (
                f"The row ends at {end:.0f}, but the recording lasts {length:.1f} s. Convert samples to seconds, "
                "or name columns of milliseconds start_ms and end_ms."
            )
            raise AsrkitError(message, path, row.line)


def _check_lone_durations(usable: list[tuple[Row, Utterance]], path: Path) -> None:
    """Refuse durations with no start that are shorter than their recordings: they do not say which part is meant.

    Opening every recording would be slow, and the shortest durations show what the column means.
    """
    stated = []
    for row, utterance in usable:
        with suppress(AsrkitError):  # A cell such as "n/a" claims nothing.
            if utterance.end is None and (duration := _seconds(row, "duration")):
                stated.append((duration, row, utterance))
    for duration, row, utterance in sorted(stated, key=lambda each: each[0])[:_DURATIONS_TO_VERIFY]:
        if (length := _recording_seconds(utterance)) > duration + _ROUNDING_SECONDS:
            message = (
                f"The duration is {duration:g} s, but the recording lasts {length:.1f} s. "
                "Add a column named start to use a part of it, or remove the duration to use it all."
            )
            raise AsrkitError(message, path, row.line)


def _recording_seconds(utterance: Utterance) -> float:
    """Return 0 for audio that cannot be read, which is reported when it is used."""
    with suppress(AsrkitError):
        return audio_info(utterance.path).duration
    return 0.0
