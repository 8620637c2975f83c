"""Splitting a manifest into rows of cells, whether a spreadsheet or a script wrote it."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from asrkit.audio import AUDIO_SUFFIXES
from asrkit.corpus.columns import Column, find_columns, unreadable_time_heading
from asrkit.errors import AsrkitError
from asrkit.text.files import numbered_lines
from asrkit.text.tables import parse_objects

_TITLE_ROWS = 20


class Row(NamedTuple):
    """One row of a manifest. Its cells and their columns have the keys of `find_columns`."""

    line: int
    cells: dict[str, str]
    columns: dict[str, Column]


def json_rows(text: str, path: Path) -> Iterator[Row]:
    """Read JSON Lines, whose keys are the headings."""
    for line, record in parse_objects(numbered_lines(text), path):
        values, columns = list(record.values()), _readable_columns(list(record), path, line)
        cells = {key: values[column.position] for key, column in columns.items() if values[column.position] is not None}
        if "audio" not in cells:
            raise AsrkitError('The object needs a key that names the recording, such as "audio".', path, line)
        if nested := [key for key, value in cells.items() if key != "place" and isinstance(value, list | dict)]:
            raise AsrkitError(f"The {nested[0]} must be a string or a number.", path, line)
        yield Row(line, {key: str(value).strip() for key, value in cells.items()}, columns)


def table_rows(text: str, path: Path) -> Iterator[Row]:
    """Read a CSV or TSV table with headings, or LJSpeech's table without them."""
    header = _find_header(text)
    if header is None:
        yield from _ljspeech_rows(text, path)
        return
    skipped, delimiter, headings = header
    columns = _readable_columns(headings, path, skipped)
    try:
        records = list(_records(text, skipped, delimiter, csv.QUOTE_MINIMAL, path))
    except AsrkitError:
        if delimiter not in "\t|":
            raise
        # Spreadsheets quote the cells of a TSV. Scripts do not, and then a quote is part of the text.
        records = list(_records(text, skipped, delimiter, csv.QUOTE_NONE, path))
    for line, cells in records:
        if any(cells[len(headings) :]):
            message = f"The row has more cells than headings. Put text that holds {delimiter!r} in quotes."
            raise AsrkitError(message, path, line)
        if any(cells) and cells != headings:
            filled = {position: cell for position, cell in enumerate(cells) if cell}
            yield Row(line, {key: filled[at] for key, (at, _) in columns.items() if at in filled}, columns)


def _readable_columns(headings: Sequence[str], path: Path, line: int) -> dict[str, Column]:
    """Find the columns. Passing over one with unknown times would give every row the whole recording."""
    if heading := unreadable_time_heading(headings):
        message = f"The column {heading[:40]!r} cannot be read. Give times in seconds, in columns named start and end."
        raise AsrkitError(message, path, line)
    return find_columns(tuple(headings))


def _ljspeech_rows(text: str, path: Path) -> Iterator[Row]:
    """Read rows of ID|text or ID|text|normalised text. Its imitators put a speaker before or after the text."""
    lines = [(number, bare) for number, line in numbered_lines(text) if (bare := line.rstrip("| "))]
    # Quotation marks are part of the text, unless a spreadsheet has put them around every cell.
    rows = [(number, line[1:-1].split('"|"') if line[0] == '"' else line.split("|")) for number, line in lines]
    if max((len(cells) for _, cells in rows), default=0) < 2:
        raise AsrkitError("The table needs a row of headings, with a column named audio, path or file.", path)
    has_sentences = [any(" " in "".join(cells[at : at + 1]).strip() for _, cells in rows) for at in (1, 2)]
    keys = ["audio", "speaker" if has_sentences == [False, True] else "text"]
    keys += ["speaker" if has_sentences == [True, False] else "text"]
    for line, cells in rows:
        if len(cells) > len(keys):
            raise AsrkitError("A table with more than three columns needs a row of headings.", path, line)
        yield Row(line, {key: cell.strip() for key, cell in zip(keys, cells, strict=False) if cell.strip()}, {})


def _find_header(text: str) -> tuple[int, str, list[str]] | None:
    """Return the line number, the delimiter and the headings that name the most known columns."""
    candidates = []
    for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS], 1):
        for delimiter in "|" if "|" in line else ",;\t":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            headings = [cell.strip() for cell in cells]
            if "audio" in find_columns(tuple(headings)):
                candidates.append((number, delimiter, headings))
    return max(candidates, key=lambda each: (len(find_columns(tuple(each[2]))), len(each[2])), default=None)


def _records(text: str, skipped: int, delimiter: str, quoting: int, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    line = skipped + 1
    try:
        for cells in reader:
            if any(_swallows_a_row(cell, delimiter) for cell in cells):
                raise csv.Error("one cell runs on into the next row")
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise AsrkitError(f"The quotes do not pair up ({error}).", path, line) from None


def _swallows_a_row(cell: str, delimiter: str) -> bool:
    """Tell whether a stray quote has pulled the next row, with its audio file, into this cell."""
    if "\n" not in cell:
        return False
    parts = cell.lower().replace("\n", delimiter).split(delimiter)
    return any(part.strip().endswith(tuple(AUDIO_SUFFIXES)) for part in parts)
