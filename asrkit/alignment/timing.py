"""From alignments in frames to a transcript in seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from asrkit.alignment.dictionary import Dictionary
from asrkit.alignment.forced import Alignment
from asrkit.alignment.pronunciation import word_probability
from asrkit.alignment.refinement import Boundaries
from asrkit.alignment.script import Script
from asrkit.frame_states import FrameStates
from asrkit.hmm.phone_set import base_name
from asrkit.recognition.segmentation import Segment
from asrkit.recognition.sources import Source, transcript_of
from asrkit.transcript import Phone, Transcript, Word

SHORTEST_GAP_SECONDS, GAPS_APART_SECONDS = 0.1, 1.0


class AlignedChunk(NamedTuple):
    first_frame: int
    first_token: int
    alignment: Alignment
    boundaries: Boundaries
    pronunciations: np.ndarray | None = None
    """If pronunciation was scored: for each phone, the probability that it was said, and its best rival."""
    rivals: np.ndarray | None = None
    frames: FrameStates | None = None


@dataclass(frozen=True)
class _Clock:
    """The times of frames that are numbered through all segments. Those leave out digital silence."""

    starts: np.ndarray
    ends: np.ndarray
    step: float

    def seconds(self, frames: np.ndarray, is_end: bool) -> np.ndarray:
        """Convert places between frames, or within them. Where the clock jumps, an end is before the jump."""
        whole = (np.ceil(frames - 1e-6) - 1 if is_end else np.floor(frames + 1e-6)).astype(int)
        whole = whole.clip(0, len(self.starts) - 1)
        return np.minimum(self.starts[whole] + (frames - whole) * self.step, self.ends[whole]).round(7)


def timed(
    dictionary: Dictionary, source: Source, script: Script, segments: Sequence[Segment], chunks: Sequence[AlignedChunk]
) -> Transcript:
    """Put the chunks of a recording together."""
    step, end = dictionary.model.frame_seconds, source.start + segments[-1].end
    starts = np.concatenate([source.start + each.start + step * np.arange(len(each.frames)) for each in segments])
    clock = _Clock(starts, np.minimum(np.append(starts[1:], end), starts + step * 1.001), step)
    words = [
        Word(written, None, None, phones=(), speaker=speaker, is_speech=number not in script.non_speech)
        for number, (written, speaker) in enumerate(zip(script.written, _speakers(source, script), strict=True))
    ]
    unexplained, places = np.zeros(len(starts), bool), np.full(len(starts), -1)
    for chunk in chunks:
        frames, found = slice(chunk.first_frame, chunk.first_frame + len(chunk.alignment.gaps)), chunk.alignment
        unexplained[frames] = found.gaps
        places[frames] = np.where(found.gap_places < 0, -1, chunk.first_token + found.gap_places)
        for token, group in groupby(_phones(chunk, clock, script, dictionary), key=lambda pair: pair[0]):
            number = script.spoken[chunk.first_token + token]
            words[number] = _placed(words[number], tuple(phone for _, phone in group))
    for place in script.tags.keys() & set(np.unique(places).tolist()):
        sound = np.flatnonzero(places == place)
        if len(sound) * step >= SHORTEST_GAP_SECONDS:
            _place_tags(words, script.tags[place], float(starts[sound[0]]), float(clock.ends[sound[-1]]))
            unexplained[sound] = False
    gaps = _gaps(starts[unexplained], clock.ends[unexplained], words)
    kept = [chunk.frames for chunk in chunks if chunk.frames is not None]
    states = replace(FrameStates.chain(kept), times=starts) if kept else None
    return replace(transcript_of(source, segments[-1].end), words=tuple(words), gaps=gaps, frames=states)


def _speakers(source: Source, script: Script) -> list[str]:
    """Return each token's speaker, from the voices of WebVTT or else from the labels in the text."""
    captions = source.annotation.captions if source.annotation else ()
    voices = [caption.voice for caption in captions for _ in caption.text.split()]
    if len(voices) != len(script.speakers):
        return script.speakers
    return [voice or label for voice, label in zip(voices, script.speakers, strict=True)]


def _phones(chunk: AlignedChunk, clock: _Clock, script: Script, dictionary: Dictionary) -> Iterator[tuple[int, Phone]]:
    """Yield each phone with its token. Those of the user's words get the user's symbols."""
    records, names, own = chunk.alignment.phones, dictionary.model.phones.names, dictionary.own
    starts = clock.seconds(chunk.first_frame + chunk.boundaries.starts / clock.step, is_end=False).tolist()
    ends = clock.seconds(chunk.first_frame + chunk.boundaries.ends / clock.step, is_end=True).tolist()
    errors = chunk.boundaries.start_errors.tolist(), chunk.boundaries.end_errors.tolist()
    rows, scores = records[["token", "pronunciation", "place", "phone"]].tolist(), records["score"].tolist()
    first = 0
    while first < len(rows):
        token, pronunciation, place, number = rows[first]
        spelled = script.symbols.get(pronunciation)
        symbol, count = spelled.symbol_at(place) if spelled else (names[number], 1)
        last = first + count - 1
        score = sum(scores[first : last + 1]) / count
        phone = Phone(symbol, starts[first], ends[last], score, errors[0][first], errors[1][last])
        if chunk.pronunciations is not None and chunk.rivals is not None:
            worst = first + int(chunk.pronunciations[first : last + 1].argmin())
            rival, probability = names[chunk.rivals[worst]], float(chunk.pronunciations[worst])
            heard = own.symbol_for(rival) if own and own.is_foreign and spelled else base_name(rival)
            phone = replace(phone, pronunciation=probability, heard=heard if probability < 0.5 else None)
        yield token, phone
        first = last + 1


def _placed(word: Word, phones: tuple[Phone, ...]) -> Word:
    first, last = phones[0], phones[-1]
    probabilities = [phone.pronunciation for phone in phones if phone.pronunciation is not None]
    return replace(
        word,
        start=first.start,
        end=last.end,
        score=sum(phone.score or 0.0 for phone in phones) / len(phones),
        start_uncertainty=first.start_uncertainty,
        end_uncertainty=last.end_uncertainty,
        phones=phones,
        pronunciation=word_probability(probabilities) if probabilities else None,
    )


def _place_tags(words: list[Word], numbers: list[int], start: float, end: float) -> None:
    """Share a sound among the tokens of the tags that stand for it, without overlapping the words around them."""
    start = max([start, *(word.end for word in words[max(numbers[0] - 3, 0) : numbers[0]] if word.end is not None)])
    end = min([end, *(word.start for word in words[numbers[-1] : numbers[-1] + 4] if word.start is not None)])
    bounds = np.linspace(start, end, len(numbers) + 1).tolist()
    for place, number in enumerate(numbers if end > start else ()):
        words[number] = replace(words[number], start=bounds[place], end=bounds[place + 1])


def _gaps(starts: np.ndarray, ends: np.ndarray, words: list[Word]) -> tuple[tuple[float, float], ...]:
    """Join frames of unexplained speech across short pauses, but never across a word."""
    if not len(starts):
        return ()
    spans = np.array([(word.start, word.end) for word in words if word.start is not None]).reshape(-1, 2)
    words_before = spans.mean(axis=1).searchsorted(starts)
    breaks = np.flatnonzero((starts[1:] - ends[:-1] > GAPS_APART_SECONDS) | (np.diff(words_before) > 0)) + 1
    firsts, lasts = np.append(0, breaks), np.append(breaks, len(ends)) - 1
    # The words' boundaries are finer than frames, and may reach a little into a gap.
    earliest, latest = np.append(-np.inf, spans[:, 1]), np.append(spans[:, 0], np.inf)
    starts, ends = np.maximum(starts, earliest[words_before]), np.minimum(ends, latest[words_before])
    gaps = zip(starts[firsts].tolist(), ends[lasts].tolist(), strict=True)
    return tuple((start, end) for start, end in gaps if end - start >= SHORTEST_GAP_SECONDS)
