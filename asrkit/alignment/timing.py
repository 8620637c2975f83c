"""From alignments in frames to a transcript in seconds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from asrkit.acoustic_model import AcousticModel
from asrkit.alignment.forced import Alignment
from asrkit.alignment.script import Script
from asrkit.corpus import Problem
from asrkit.recognition.segmentation import Segment
from asrkit.recognition.sources import Source, transcript_of
from asrkit.transcript import Phone, Transcript, Word

SHORTEST_GAP_SECONDS, GAPS_APART_SECONDS = 0.1, 1.0


class AlignedChunk(NamedTuple):
    first_frame: int
    first_token: int
    alignment: Alignment


def timed(
    acoustic: AcousticModel, source: Source, script: Script, segments: Sequence[Segment], chunks: Iterable[AlignedChunk]
) -> Transcript | Problem:
    """Put the chunks of a recording together. Their frames are numbered through all of its segments."""
    # Segments leave out digital silence, so each frame has its own time.
    step, end = acoustic.frame_seconds, source.start + segments[-1].end
    starts = np.concatenate([source.start + each.start + step * np.arange(len(each.frames)) for each in segments])
    ends = np.minimum(np.append(starts[1:], end), starts + step * 1.001)
    words = [Word(written, None, None, phones=()) for written in script.written]
    unexplained = np.zeros(len(starts), bool)
    for first_frame, first_token, alignment in chunks:
        unexplained[first_frame : first_frame + len(alignment.gaps)] = alignment.gaps
        for token, rows in groupby(alignment.phones.tolist(), key=lambda row: row[0]):
            phones = []
            for _, phone, first, stop, score, before, after in rows:
                span = float(starts[first_frame + first]), float(ends[first_frame + stop - 1])
                phones.append(Phone(acoustic.phones.names[phone], *span, score, before * step, after * step))
            number = script.spoken[first_token + token]
            words[number] = _word(script.written[number], tuple(phones))
    if script.unpronounceable and not script.spoken:
        return Problem(source.id, "no word of the text can be pronounced with this model")
    if script.spoken and all(word.start is None for word in words):
        return Problem(source.id, "the text was not heard in the audio" if len(starts) else "the audio holds no speech")
    gaps = _gaps(starts[unexplained], ends[unexplained], words)
    return replace(transcript_of(source, segments[-1].end), words=tuple(words), gaps=gaps)


def _word(written: str, phones: tuple[Phone, ...]) -> Word:
    score = sum(phone.score or 0.0 for phone in phones) / len(phones)
    first, last = phones[0], phones[-1]
    return Word(written, first.start, last.end, None, score, first.start_uncertainty, last.end_uncertainty, phones)


def _gaps(starts: np.ndarray, ends: np.ndarray, words: list[Word]) -> tuple[tuple[float, float], ...]:
    """Join frames of unexplained speech across short pauses, but never across a word."""
    if not len(starts):
        return ()
    words_before = np.array([word.start for word in words if word.start is not None]).searchsorted(starts)
    breaks = np.flatnonzero((starts[1:] - ends[:-1] > GAPS_APART_SECONDS) | (np.diff(words_before) > 0)) + 1
    spans = zip(starts[np.append(0, breaks)].tolist(), ends[np.append(breaks, len(ends)) - 1].tolist(), strict=True)
    return tuple((start, end) for start, end in spans if end - start >= SHORTEST_GAP_SECONDS)
