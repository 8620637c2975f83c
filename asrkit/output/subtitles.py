"""One recording as SubRip or WebVTT subtitles.

Words are gathered into a cue until a sentence ends, the speaker pauses, or the cue is full. Every token of the
text is shown, also one that has no times, such as a dash, a remark in brackets or a word that was not heard. A text
that came as subtitles keeps its own cues, and only their times change.
"""

import html
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from asrkit.output.lines import milliseconds
from asrkit.output.voices import voices
from asrkit.text.annotation import Caption
from asrkit.transcript import Transcript

LINE_LENGTH = 42
MAX_LINES = 2
MAX_SECONDS = 7.0
MAX_PAUSE = 0.7
_UNTIMED_WORD_SECONDS = 0.4

_SENTENCE_END = re.compile(r"(?:[!?。]|[^.\s]{4}\.)[\s\"'”’»)]*$")
"""A full stop counts only after four characters, because a shorter word may be an abbreviation."""
_CLOSING_MARK = re.compile(r"[.,;:!?…。”’»)\]]+")
_OPENING_MARK = re.compile(r"[¿¡“‘«(\[]+")


class Cue(NamedTuple):
    """Text that is on the screen from `start` to `end`, in seconds."""

    start: float
    end: float
    text: str
    settings: str = ""


def srt(transcripts: Sequence[Transcript]) -> str:
    cues = _own_cues(transcripts, "srt", lambda caption: _in_subrip(caption.plain))
    for label, part in () if cues else voices(transcripts, name_speakers=False):
        prefix = f"[{label}] " if label else ""
        cues += [cue._replace(text=_in_subrip("\n".join(_wrap(prefix + cue.text)))) for cue in _cues(part, prefix)]
    numbered = enumerate(sorted(cues, key=lambda cue: cue.start), 1)
    return "".join(f"{number}\n{_times(cue, ',')}\n{cue.text}\n\n" for number, cue in numbered)


def vtt(transcripts: Sequence[Transcript]) -> str:
    cues = _own_cues(transcripts, "vtt", lambda caption: _in_webvtt(caption.plain))
    for label, part in () if cues else voices(transcripts):
        cues += [cue._replace(text=_in_webvtt("\n".join(_wrap(cue.text)), label)) for cue in _cues(part)]
    blocks = (f"{_times(cue, '.')}\n{cue.text}\n\n" for cue in sorted(cues, key=lambda cue: cue.start))
    return "WEBVTT\n\n" + "".join(blocks)


def _in_subrip(text: str) -> str:
    """SubRip has no escapes. An invisible word joiner keeps players from seeing a tag or a time."""
    return re.sub(r"<|\{(?=\\)|--(?=>)", "\\g<0>\u2060", text)


def _in_webvtt(text: str, speaker: str = "") -> str:
    voice = f"<v {html.escape(' '.join(speaker.split()), quote=False)}>" if speaker else ""
    return voice + html.escape(text, quote=False)


def _own_cues(transcripts: Sequence[Transcript], format: str, convert: Callable[[Caption], str]) -> list[Cue]:
    """If the text came as subtitles, return its own cues with new times. Markup is kept within one format."""
    own, transcript = transcripts[0].annotation, transcripts[0]
    sizes = [len(caption.text.split()) for caption in own.captions] if own else []
    if not own or len(transcripts) > 1 or sum(sizes) != len(transcript.words):
        return []
    spans: list[tuple[float, float] | None] = []
    for first, end in pairwise(accumulate(sizes, initial=0)):
        times = [time for word in transcript.words[first:end] for time in (word.start, word.end) if time is not None]
        spans.append((times[0], times[-1]) if times else None)
    return [
        Cue(*span, caption.marked_up, caption.settings) if own.format == format else Cue(*span, convert(caption))
        for caption, span in zip(own.captions, _filled(spans, transcript.start, transcript.end), strict=True)
    ]


def _filled(spans: list[tuple[float, float] | None], start: float, end: float) -> list[tuple[float, float]]:
    """Give the cues in which nothing was heard the pause where they stand, or else a part of a neighbour's time."""
    filled: list[tuple[float, float]] = []
    waiting = 0
    for span in [*spans, (end, end)]:
        if span is None:
            waiting += 1
            continue
        first, last = filled[-1][1] if filled else start, span[0]
        if (short := waiting * _UNTIMED_WORD_SECONDS - (last - first)) > 0 and filled:
            first -= min(short, (first - filled[-1][0]) / 2)
            filled[-1] = filled[-1][0], first
        elif short > 0:
            last += min(short, (span[1] - last) / 2)
        step = min(MAX_SECONDS, (last - first) / max(waiting, 1))
        filled += [(first + place * step, first + (place + 1) * step) for place in range(waiting)] + [(last, span[1])]
        waiting = 0
    return filled[:-1]


def _cues(transcript: Transcript, prefix: str = "") -> list[Cue]:
    """Gather the words into cues, each of which leaves room for the prefix."""
    cues: list[Cue] = []
    for word in _timed_words(transcript):
        if cues and _fits(cues[-1], word, prefix):
            cues[-1] = Cue(cues[-1].start, word.end, f"{cues[-1].text} {word.text}")
        else:
            cues.append(word)
    return cues


def _fits(cue: Cue, word: Cue, prefix: str) -> bool:
    in_time = word.start - cue.end <= MAX_PAUSE and word.end - cue.start <= MAX_SECONDS
    sentence_ended = _SENTENCE_END.search(cue.text) and cue.end > cue.start
    return in_time and not sentence_ended and len(_wrap(f"{prefix}{cue.text} {word.text}")) <= MAX_LINES


def _timed_words(transcript: Transcript) -> list[Cue]:
    """Give every token a time. A few untimed ones join a neighbour, and a longer run fills the pause where it is."""
    timed: list[Cue] = []
    untimed: list[str] = []
    for word in transcript.words:
        if word.start is None or word.end is None:
            untimed.append(word.word)
            continue
        if len(" ".join(untimed)) > LINE_LENGTH:
            timed += _spread(untimed, timed[-1].end if timed else transcript.start, word.start)
            untimed = []
        if timed and (count := _count_trailing(timed[-1].text, untimed)):
            timed[-1], untimed = _followed_by(timed[-1], untimed[:count]), untimed[count:]
        timed.append(Cue(word.start, word.end, " ".join([*untimed, word.word])))
        untimed = []
    if timed and len(" ".join(untimed)) <= LINE_LENGTH:
        return [*timed[:-1], _followed_by(timed[-1], untimed)]
    return [*timed, *_spread(untimed, timed[-1].end if timed else transcript.start, transcript.end)]


def _count_trailing(previous: str, tokens: list[str]) -> int:
    """How many of the tokens belong with the previous word. Those that open a sentence go with the next word."""
    for count, token in enumerate(tokens):
        ended = _SENTENCE_END.search(" ".join([previous, *tokens[:count]]))
        if _OPENING_MARK.fullmatch(token) or (ended and not _CLOSING_MARK.fullmatch(token)):
            return count
    return len(tokens)


def _followed_by(word: Cue, tokens: Iterable[str]) -> Cue:
    return word._replace(text=" ".join([word.text, *tokens]))


def _spread(tokens: list[str], start: float, end: float) -> Iterator[Cue]:
    """Time the tokens at the pace of speech, or faster if they would not be over by `end`."""
    step = min(_UNTIMED_WORD_SECONDS, max(0.0, end - start) / max(1, len(tokens)))
    return (Cue(start + index * step, start + (index + 1) * step, token) for index, token in enumerate(tokens))


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _times(cue: Cue, decimal_mark: str) -> str:
    start = milliseconds(cue.start)
    stamps = (
        f"{t // 3_600_000:02}:{t // 60_000 % 60:02}:{t // 1000 % 60:02}{decimal_mark}{t % 1000:03}"
        for t in (start, max(milliseconds(cue.end), start + 1))
    )
    return f"{' --> '.join(stamps)} {cue.settings}".rstrip()
