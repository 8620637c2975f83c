"""One HTML page, with its sound inside, on which the doubtful stretches of alignments can be heard."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import soundfile

from asrkit._core.storage.outputs import write_output
from asrkit.corpus import Utterance
from asrkit.errors import AsrkitError
from asrkit.output.destination import write_text
from asrkit.output.doubts import MAX_LINES, Doubts, Excerpt, Piece
from asrkit.transcript import Phone

REPORT_SUFFIXES = (".html", ".htm")
LONGEST_CLIP_SECONDS = 20
MAX_FAILURES = 1000
_MAX_PIECES = 60
_MARGIN_SECONDS = 0.2
_SAMPLE_RATE = 16000


def write_report(doubts: Doubts, path: str | Path) -> None:
    """Write an HTML page on which the doubtful parts of alignments can be checked by ear.

    The page holds its own sound, so it needs neither the corpus nor a network.

    Parameters
    ----------
    doubts : Doubts
        The record of an alignment run, after all results have passed through it.
    path : str or Path
        The file to write.
    """

    def items(excerpts: Sequence[Excerpt]) -> str:
        return "\n".join(_item(excerpt, doubts.utterances.get(excerpt.id)) for excerpt in excerpts)

    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    page = template.substitute(
        totals="<br>".join(doubts.totals()),
        stretch_count=_count_shown(len(doubts.worst), doubts.stretches, "most doubtful"),
        longest=LONGEST_CLIP_SECONDS,
        stretches=items(doubts.worst),
        line_limit=f": its first {MAX_LINES} lines" if len(doubts.opening) == MAX_LINES else "",
        lines=items(doubts.opening),
        failure_count=_count_shown(MAX_FAILURES, len(doubts.failures), "earliest"),
        failures="\n".join(
            f"<li><b>{escape(id)}</b>: {escape(reason)}</li>" for id, reason in doubts.failures[:MAX_FAILURES]
        ),
    )
    with write_output(path, REPORT_SUFFIXES, "an HTML page") as file:
        write_text(file, page)


def _count_shown(limit: int, total: int, which: str) -> str:
    return f"the {limit:,} {which} of {total:,}" if limit < total else f"{total:,}" if total else "none"


def _item(excerpt: Excerpt, utterance: Utterance | None) -> str:
    start, end = _clip_span(excerpt, utterance)
    speakers = "" if excerpt.speakers in ("", excerpt.id) else f' <b class="speaker">{escape(excerpt.speakers)}</b>'
    heading = f"<b>{escape(excerpt.place)}</b>{speakers} <i>{excerpt.reason}</i>"
    try:
        sound = _sound(utterance, start, end)
    except AsrkitError as error:
        sound, end, heading = "", start, f"{heading} (no sound: {escape(str(error))})"
    pieces = [*excerpt.before, *_abridged(excerpt.pieces), *excerpt.after]
    whole = f'<button data-start="0" data-end="{end - start:.3f}" aria-label="Play it all">▶</button>'
    words = " ".join(_word(piece, start, end) for piece in pieces)
    return f'<li data-sound="{sound}"><p>{whole if sound else ""} {heading}</p><p dir="auto">{words}</p></li>'


def _clip_span(excerpt: Excerpt, utterance: Utterance | None) -> tuple[float, float]:
    """The start and end of a clip that holds the excerpt, and as much of its context as there is room for."""
    pieces = (*excerpt.before, *excerpt.pieces, *excerpt.after)
    start = max(pieces[0].start, excerpt.pieces[0].start - LONGEST_CLIP_SECONDS / 4) - _MARGIN_SECONDS
    start = max(start, utterance.start if utterance else 0)
    return start, min(pieces[-1].end + _MARGIN_SECONDS, start + LONGEST_CLIP_SECONDS)


def _sound(utterance: Utterance | None, start: float, end: float) -> str:
    """Encode a clip as Ogg Vorbis in base 64. Unlike MP3, it keeps its timing to the sample."""
    if utterance is None:
        raise AsrkitError("The corpus has no utterance with this id.")
    samples, file = replace(utterance, start=start, end=end).load(_SAMPLE_RATE), io.BytesIO()
    samples = np.pad(samples, (0, 512))  # Browsers may drop the last few samples.
    soundfile.write(file, samples, _SAMPLE_RATE, format="OGG", compression_level=0.8)
    return base64.b64encode(file.getvalue()).decode()


def _abridged(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Leave out the middle of a long run, since whole chapters may be unspoken."""
    if (hidden := len(pieces) - _MAX_PIECES) < 2:
        return pieces
    half = _MAX_PIECES // 2
    return [*pieces[:half], Piece("unspoken", f"… {hidden:,} more …", 0, 0), *pieces[-half:]]


def _word(piece: Piece, clip_start: float, clip_end: float) -> str:
    text = escape(piece.text) or f"{piece.end - piece.start:.1f} s without text"
    if max(piece.start, clip_start) >= min(piece.end, clip_end):
        return f'<span class="{piece.kind}">{text}</span>'
    word = _button(piece, piece.kind, text, clip_start, clip_end)
    phones = "".join(_phone(phone, clip_start, clip_end) for phone in piece.phones)
    return f'<span class="word">{word}<small dir="ltr">{phones}</small></span>' if phones else word


def _phone(phone: Phone, clip_start: float, clip_end: float) -> str:
    text = escape(phone.phone) + (f"→{escape(phone.heard)}" if phone.heard else "")
    return _button(phone, "phone poor" if phone.heard else "phone", text, clip_start, clip_end)


def _button(unit: Piece | Phone, classes: str, text: str, clip_start: float, clip_end: float) -> str:
    start, end = (min(max(time, clip_start), clip_end) - clip_start for time in (unit.start, unit.end))
    score = "" if unit.score is None else f", score {unit.score:.1f}"
    return (
        f'<button class="{classes}" data-start="{start:.3f}" data-end="{end:.3f}" '
        f'title="{unit.start:.2f} to {unit.end:.2f} s{score}">{text}</button>'
    )
