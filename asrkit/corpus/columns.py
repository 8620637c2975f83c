"""What the columns of a manifest mean: their headings, and the times and channels in their cells."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from asrkit.audio import MAX_SECONDS
from asrkit.errors import AsrkitError

HEADINGS = {
    "audio": "audio audiofilepath audiopath audiofile audiofilename wav wavpath wavfile wavfilename path "
    "filepath file filename",
    "text": "text transcript transcription sentence words wrd normalizedtext normalizedtranscription",
    "id": "id utteranceid uttid utt key",
    "speaker": "speaker speakerid spk spkid clientid speakername",
    "channel": "channel channelid channelnumber channelno channelindex channelidx audiochannel chan ch",
    # These may hold anything from a date to a pair of times. They are found only to be refused where they matter.
    "place": "t0 t1 t2 in out time times timestamp timestamps timecode timerange span interval segment segments",
}
"""The headings that each column may have, in order of preference, without case, spaces or punctuation."""

_TIME_HEADING = re.compile(
    r"(?:segment|seg|utterance|utt|clip|chunk|audio|speech|turn|sentence|timestamp|time|sec|t|x)?"
    r"(?:(?P<start>start|begin|beginning|beg|onset|from|(?<=[tx])min|(?<=time)in|stime)|(?P<offset>offset)"
    r"|(?P<end>end|stop|finish|to|(?<=[tx])max|(?<=time)out|etime)|(?P<duration>duration|dur)|(?P<length>length|len))"
    r"(?:timestamp|timecode|time|ts|t|at)?(?:in)?"
    r"(?:(?P<seconds>s|secs?|seconds?|ssmsec|(?:hh?)?mmss(?:ms|msec)?)|(?P<milliseconds>ms|msecs?|millis|milliseconds?))?"
)
_START_OR_END = re.compile(
    r"(?<![a-z])(?:start|begin|onset|offset|end|stop)(?:time|sample|frame|pos)?s?(?![a-z])"
    r"|(?:from|to|first|last)[ _]?(?:sample|frame)"
)
_LENGTH = re.compile(r"(?<![a-z])(?:duration|dur|length|samples|frames)(?![a-z])")
_NOT_ABOUT_AUDIO = re.compile(r"date|year|char|text|word|token|line|page|verse")
_CLOCK_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?(?: ?s)?")
_CHANNEL_NAMES = {"a": 1, "b": 2, "l": 1, "r": 2, "left": 1, "right": 2, "mono": None, "stereo": None, "both": None}


class Column(NamedTuple):
    """Where a column is, and for times the number of its units in a second."""

    position: int
    per_second: int = 1


@lru_cache(maxsize=64)  # JSON Lines repeat their headings on every line.
def find_columns(headings: tuple[str, ...]) -> dict[str, Column]:
    """Find the columns of `HEADINGS`, and those of the times: "start", "end" and "duration"."""
    plain = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    found = {key: [name for name in names.split() if name in plain] for key, names in HEADINGS.items()}
    columns = {key: Column(plain.index(names[0])) for key, names in found.items() if names}
    times = [(position, match) for position, name in enumerate(plain) if (match := _TIME_HEADING.fullmatch(name))]
    # Of two columns for the same time, the one in seconds is taken, and then the one with the plainer name.
    for position, match in sorted(times, key=lambda time: (bool(time[1]["milliseconds"]), len(time[1][0]))):
        role = next(role for role in ("start", "offset", "end", "duration", "length") if match[role])
        if match[0] not in ("from", "to") or {"from", "to"} <= set(plain):
            columns.setdefault(role, Column(position, 1000 if match["milliseconds"] else 1))
    # To phoneticians an offset is the end that goes with an onset. To NeMo and others it is the start.
    if "offset" in columns and "start" not in columns:
        columns["start"] = columns.pop("offset")
    elif "offset" in columns and "end" not in columns and "onset" in plain[columns["start"].position]:
        columns["end"] = columns.pop("offset")
    if (length := columns.pop("length", None)) and "start" in columns and "end" not in columns:
        columns.setdefault("duration", length)
    return columns


def unreadable_time_heading(headings: Sequence[str]) -> str | None:
    """Find a heading such as "start_sample", which marks a part of the recording in a way that is not understood."""
    columns = find_columns(tuple(headings))
    if "start" in columns and ("end" in columns or "duration" in columns):
        return None
    used = {column.position for key, column in columns.items() if key != "offset"}
    for position, heading in enumerate(headings):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
        marks_a_part = _START_OR_END.search(words) or ("start" in columns and _LENGTH.search(words))
        if position not in used and marks_a_part and not _NOT_ABOUT_AUDIO.search(words):
            return heading
    return None


def parse_time(cell: str, per_second: int) -> float:
    """Convert a cell such as 75.5, 75,5 or 1:15.5 to seconds."""
    if per_second > 1 and re.search(r":|s|^[1-9]\d{0,2}[.,]\d{3}$", cell):
        raise AsrkitError(f"{cell[:40]!r} is ambiguous as milliseconds. Write a plain number, such as 75500.")
    if match := _CLOCK_TIME.fullmatch(cell):
        hours, minutes, rest, exponent = match.groups("")
        time = 3600 * int(hours or 0) + 60 * int(minutes or 0) + float(rest.replace(",", ".") + exponent)
        if time / per_second <= MAX_SECONDS:
            return time / per_second
    raise AsrkitError(f"{cell[:40]!r} is not a time, such as 75.5 or 1:15.5.")


def parse_channel(cell: str, first: int = 1) -> int | None:
    """Convert a letter, a side or a number that counts from `first` to a channel that counts from 1."""
    if number := re.fullmatch(r"(\d{1,3})(?:[.,]0+)?", cell):
        return int(number[1]) + 1 - first
    if cell.lower() not in _CHANNEL_NAMES:
        raise AsrkitError(f"{cell[:40]!r} is not a channel, such as 1, 2, A or B. Correct it, or rename the column.")
    return _CHANNEL_NAMES[cell.lower()]
