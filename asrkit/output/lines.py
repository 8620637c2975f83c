"""The formats that give each transcript lines of its own: plain text, JSON Lines, and NIST's TRN and CTM."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from asrkit.output.voices import channel_name
from asrkit.text import id_field
from asrkit.transcript import Phone, Transcript, Word


def milliseconds(seconds: float) -> int:
    """Round a time down to milliseconds, so that it never lies past the end of its recording."""
    return math.floor(seconds * 1000 + 1e-3)


def text_lines(transcript: Transcript, with_id: bool) -> str:
    """Write `ID WORDS` for each channel or, without ids, the words of each turn after the name of its channel."""
    if with_id:
        return "".join(f"{name} {text}".strip() + "\n" for name, text in _texts_by_id(transcript))
    turns = (
        (f"[channel {channel}] " if channel else "") + " ".join(word.word for word in words)
        for channel, words in groupby(transcript.words, key=lambda word: word.channel)
    )
    return "\n".join(turns) + "\n"


def trn_lines(transcript: Transcript) -> str:
    return "".join(f"{text} ({name})\n" for name, text in _texts_by_id(transcript))


def _texts_by_id(transcript: Transcript) -> list[tuple[str, str]]:
    """Channels that were recognised one by one each get an id of their own."""
    name = id_field(transcript.id)
    if all(word.channel is None for word in transcript.words):
        return [(name, transcript.text)]
    return [(f"{name}-channel{part.channel}", part.text) for part in transcript.by_channel()]


def json_line(transcript: Transcript) -> str:
    record: dict[str, Any] = {"id": transcript.id, "text": transcript.text, **_meaning(transcript)}
    if transcript.recording:
        record |= {"recording": transcript.recording, "speaker": transcript.speaker}
        record |= _span(transcript.start, transcript.end)
    if channel := channel_name(transcript):
        record["channel"] = int(channel) if channel.isdecimal() else channel
    record["words"] = [_word_record(word) for word in transcript.words]
    if transcript.gaps is not None:
        record["gaps"] = [_span(*gap) for gap in transcript.gaps]
    if transcript.phrases:
        record["phrases"] = [
            {"text": phrase.text, **_meaning(phrase), **_span(phrase.start, phrase.end)}
            for phrase in transcript.phrases
        ]
    if not transcript.final:
        record["final"] = False
    return json.dumps(record, ensure_ascii=False) + "\n"


def _meaning(transcript: Transcript) -> dict[str, Any]:
    """What a grammar or a keyword spotter says of the words."""
    record: dict[str, Any] = {"intent": transcript.intent, "slots": transcript.slots} if transcript.intent else {}
    record |= {name: value for name in ("tags", "rejected", "heard", "keyword") if (value := getattr(transcript, name))}
    return record | ({} if transcript.confidence is None else {"confidence": round(transcript.confidence, 4)})


def ctm_lines(transcripts: Iterable[Transcript], phones: bool) -> str:
    """Write one recording's words or phones, sorted by channel and then by time, as sclite requires."""
    rows = (row for transcript in transcripts for part in transcript.by_channel() for row in _ctm_rows(part, phones))
    return "".join(
        f"{place} {start / 1000:.3f} {(end - start) / 1000:.3f} {label}\n"
        for place, start, end, label in sorted(rows, key=lambda row: row[:2])
    )


def _ctm_rows(transcript: Transcript, phones: bool) -> Iterator[tuple[str, int, int, str]]:
    place = f"{id_field(transcript.source)} {channel_name(transcript) or 1}"
    for word in transcript.words:
        if phones:
            for phone in word.phones or ():
                yield place, milliseconds(phone.start), milliseconds(phone.end), phone.phone
        elif word.start is not None and word.end is not None:
            confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
            yield place, milliseconds(word.start), milliseconds(word.end), word.word.replace(" ", "_") + confidence


def _span(start: float | None, end: float | None) -> dict[str, float | None]:
    times = {"start": start, "end": end}
    return {name: None if time is None else milliseconds(time) / 1000 for name, time in times.items()}


def _word_record(word: Word) -> dict[str, Any]:
    record: dict[str, Any] = {"word": word.word, **measures(word)}
    if word.channel is not None:
        record["channel"] = word.channel
    if word.speaker:
        record["speaker"] = word.speaker
    if word.phones is not None:
        record["phones"] = list(map(_phone_record, word.phones))
    return record


def _phone_record(phone: Phone) -> dict[str, Any]:
    return {"phone": phone.phone, **measures(phone), **({"heard": phone.heard} if phone.heard else {})}


def measures(unit: Word | Phone) -> dict[str, float | None]:
    """The times and scores of a word or a phone, rounded for writing. A score that is not finite is None."""
    record = _span(unit.start, unit.end)
    for name in ("confidence", "score", "start_uncertainty", "end_uncertainty", "pronunciation"):
        if (value := getattr(unit, name, None)) is not None:
            record[name] = round(float(value), 4) if math.isfinite(value) else None
    return record
