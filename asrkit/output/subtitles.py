"""One recording as SubRip or WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from asrkit.output.lines import milliseconds
from asrkit.transcript import Transcript

LINE_LENGTH = 42
MAX_LINES = 2
MAX_SECONDS = 7.0
MAX_PAUSE = 0.7

_SENTENCE_END = re.compile(r"(?:[!?。]|[^.]{4}\.)[\"'”’)]*$")
"""A full stop after a few letters may end an abbreviation."""


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str


def srt(transcripts: Sequence[Transcript]) -> str:
    blocks = []
    for number, cue in enumerate(_cues(transcripts), 1):
        # SubRip has no escapes. An invisible word joiner keeps players from seeing a tag or a time.
        text = re.sub(r"<|\{(?=\\)|--(?=>)", "\\g<0>\u2060", "\n".join(_wrap(cue.text)))
        blocks.append(f"{number}\n{_times(cue).replace('.', ',')}\n{text}\n\n")
    return "".join(blocks)


def vtt(transcripts: Sequence[Transcript]) -> str:
    several_speakers = len({transcript.speaker for transcript in transcripts}) > 1
    blocks = ["WEBVTT\n\n"]
    for cue in _cues(transcripts):
        voice = f"<v {html.escape(' '.join(cue.speaker.split()), quote=False)}>" if several_speakers else ""
        text = html.escape("\n".join(_wrap(cue.text)), quote=False)
        blocks.append(f"{_times(cue)}\n{voice}{text}\n\n")
    return "".join(blocks)


def _cues(transcripts: Sequence[Transcript]) -> list[Cue]:
    cues: list[Cue] = []
    for transcript in transcripts:
        first = len(cues)
        for word in transcript.words:
            if word.start is None or word.end is None:
                continue
            alone = Cue(word.start, word.end, word.word, transcript.speaker)
            if len(cues) > first and (longer := _extended(cues[-1], alone)):
                cues[-1] = longer
            else:
                cues.append(alone)
    return sorted(cues)


def _extended(cue: Cue, word: Cue) -> Cue | None:
    text = f"{cue.text} {word.text}"
    in_time = word.start - cue.end <= MAX_PAUSE and word.end - cue.start <= MAX_SECONDS
    if in_time and len(_wrap(text)) <= MAX_LINES and not _SENTENCE_END.search(cue.text.rpartition(" ")[2]):
        return cue._replace(end=word.end, text=text)
    return None


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _times(cue: Cue) -> str:
    start = milliseconds(cue.start)
    stamps = (start, max(milliseconds(cue.end), start + 1))
    return " --> ".join(f"{t // 3_600_000:02}:{t // 60_000 % 60:02}:{t // 1000 % 60:02}.{t % 1000:03}" for t in stamps)
