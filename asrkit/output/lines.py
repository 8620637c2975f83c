"""Formats in which each transcript is written on lines of its own: text, JSON, TRN and CTM."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from asrkit.text import id_field
from asrkit.transcript import Phone, Transcript, Word


def milliseconds(seconds: float) -> int:
    """Rounded down, so that no time lies past the end of its recording."""
    return math.floor(seconds * 1000 + 1e-3)


def text_line(transcript: Transcript, with_id: bool) -> str:
    return f"{id_field(transcript.id) if with_id else ''} {transcript.text}".strip() + "\n"


def trn_line(transcript: Transcript) -> str:
    return f"{transcript.text} ({id_field(transcript.id)})\n"


def json_line(transcript: Transcript) -> str:
    record: dict[str, Any] = {"id": transcript.id, "text": transcript.text}
    if transcript.recording:
        record |= {"recording": transcript.recording, "speaker": transcript.speaker}
        record |= _span(transcript.start, transcript.end)
    record["words"] = [_word(word) for word in transcript.words]
    if transcript.gaps is not None:
        record["gaps"] = [_span(*gap) for gap in transcript.gaps]
    if transcript.tags:
        record["tags"] = transcript.tags
    if not transcript.final:
        record["final"] = False
    return json.dumps(record, ensure_ascii=False) + "\n"


def ctm_lines(transcripts: Iterable[Transcript], phones: bool) -> str:
    """Of one recording, in order of time."""
    rows = sorted((row for transcript in transcripts for row in _ctm_rows(transcript, phones)), key=lambda row: row[1])
    return "".join(
        f"{name} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} {label}\n" for name, start, end, label in rows
    )


def _ctm_rows(transcript: Transcript, phones: bool) -> Iterator[tuple[str, int, int, str]]:
    name = id_field(transcript.source)
    for word in transcript.words:
        if phones:
            for phone in word.phones or ():
                yield name, milliseconds(phone.start), milliseconds(phone.end), phone.phone
        elif word.start is not None and word.end is not None:
            confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
            yield name, milliseconds(word.start), milliseconds(word.end), word.word.replace(" ", "_") + confidence


def _span(start: float | None, end: float | None) -> dict[str, float | None]:
    times = {"start": start, "end": end}
    return {name: None if time is None else milliseconds(time) / 1000 for name, time in times.items()}


def _word(word: Word) -> dict[str, Any]:
    record = {"word": word.word, **_measures(word)}
    if word.phones is not None:
        record["phones"] = [{"phone": phone.phone, **_measures(phone)} for phone in word.phones]
    return record


def _measures(unit: Word | Phone) -> dict[str, Any]:
    record = _span(unit.start, unit.end)
    for name in ("confidence", "score", "start_uncertainty", "end_uncertainty"):
        if (value := getattr(unit, name, None)) is not None:
            record[name] = round(float(value), 4) if math.isfinite(value) else None
    return record
