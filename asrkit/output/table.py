"""Words or phones as a CSV table (RFC 4180), for R, pandas and spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator

from asrkit.output.lines import measures
from asrkit.output.voices import channel_name
from asrkit.transcript import Phone, Transcript, Word

_FORMULA_SIGNS = ("=", "+", "-", "@")
_TOUCHING_SECONDS = 0.001

Row = dict[str, str | float | None]


def csv_lines(transcripts: Iterable[Transcript], phones: bool) -> Iterator[str]:
    """Yield the header, and then for each transcript a row for each of its words or phones."""
    columns = ["file", "utterance", "speaker", "channel", "word_number", "word", "phone" if phones else "phones"]
    columns += ["previous_phone", "next_phone", "start", "end", "duration", "score", "confidence"]
    columns += ["start_uncertainty", "end_uncertainty", "pronunciation", "heard"]
    yield ",".join(columns) + "\n"
    for transcript in transcripts:
        table = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        for part in transcript.by_channel():
            table.writerows([_cell(row.get(column)) for column in columns] for row in _rows(part, phones))
        yield text.getvalue()


def _rows(transcript: Transcript, by_phone: bool) -> Iterator[Row]:
    """A word that has no phones keeps a row in a table of phones too."""
    shared: Row = {"file": transcript.source, "utterance": transcript.id, "speaker": transcript.speaker}
    shared["channel"] = channel_name(transcript)
    spoken = [phone for word in transcript.words for phone in word.phones or ()]
    last = 0
    for number, word in enumerate(transcript.words, 1):
        units: list[tuple[Word | Phone, int]] = [(word, len(word.phones or ()))]
        if by_phone and word.phones:
            units = [(phone, 1) for phone in word.phones]
        for unit, phone_count in units:
            first, last = last, last + phone_count
            row: Row = {**shared, "word_number": number, "word": word.word, **(times := measures(unit))}
            row["phone" if by_phone else "phones"] = " ".join(phone.phone for phone in spoken[first:last])
            row["speaker"] = word.speaker or transcript.speaker
            if any(phone.heard for phone in spoken[first:last]):
                row["heard"] = " ".join(phone.heard or phone.phone for phone in spoken[first:last])
            if times["start"] is not None and times["end"] is not None:
                row["duration"] = round(times["end"] - times["start"], 3)
            if phone_count and _touch(spoken, first):
                row["previous_phone"] = spoken[first - 1].phone
            if phone_count and _touch(spoken, last):
                row["next_phone"] = spoken[last].phone
            yield row


def _touch(phones: list[Phone], index: int) -> bool:
    """Whether the phone at the index follows another with no pause between them."""
    return 0 < index < len(phones) and phones[index].start - phones[index - 1].end < _TOUCHING_SECONDS


def _cell(value: str | float | None) -> str | float | None:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_SIGNS) else value
