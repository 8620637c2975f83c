"""The tiers of one recording's results, for Praat and ELAN. They are named as Montreal Forced Aligner names them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count, groupby
from typing import NamedTuple

from asrkit.audio import audio_info
from asrkit.errors import AsrkitError
from asrkit.output.doubts import SHORTEST_INTERVAL, doubtful_intervals
from asrkit.output.voices import voices
from asrkit.text.annotation import Annotation, Interval
from asrkit.transcript import Transcript

_KINDS = ("words", "phones", "unplaced", "gaps", "doubts")


class ResultTier(NamedTuple):
    name: str
    intervals: list[Interval]
    kind: str
    speaker: str


def result_tiers(transcripts: Sequence[Transcript], doubts: bool) -> list[ResultTier]:
    """Give each speaker or channel a tier of words and, from an alignment, of phones and of whatever else there is."""
    found: dict[str, dict[str, list[Interval]]] = defaultdict(lambda: defaultdict(list))
    speakers = {}
    for label, part in voices(transcripts):
        speakers[label] = part.speaker
        for kind, intervals in _tiers(part, doubts).items():
            found[label][kind] += intervals
    own = annotation_of(transcripts)
    order = [own.participants.get(tier.name, tier.name) for tier in own.tiers] if own else []
    end = recording_end(transcripts)
    return [
        ResultTier(f"{label} - {kind}" if label else kind, in_sequence(found[label][kind], end), kind, speakers[label])
        for label in sorted(found, key=lambda label: order.index(label) if label in order else len(order))
        for kind in _KINDS
        if kind in found[label]
    ]


def annotation_of(transcripts: Sequence[Transcript]) -> Annotation | None:
    """Return the user's own tiers or cues, if the text came with any."""
    return next((each.annotation for each in transcripts if each.annotation), None)


def recording_end(transcripts: Sequence[Transcript]) -> float:
    """Return the length of the whole recording, of which the transcripts may cover only spans."""
    ends = [0.001, *(each.end for each in transcripts), *(word.end or 0 for each in transcripts for word in each.words)]
    if (audio := transcripts[0].audio) and any(each.recording for each in transcripts):
        with suppress(AsrkitError, OSError):
            ends.append(audio_info(audio).duration)
    return float(max(ends))


def names_for_old_tiers(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Rename the user's tiers whose names the results need, such as the `words` of an earlier alignment."""

    def free_name(name: str) -> str:
        names = (f"{name} (original{f' {number}' if number > 1 else ''})" for number in count(1))
        return next(each for each in names if each not in old)

    return {name: free_name(name) if name in new else name for name in old}


def in_sequence(intervals: Sequence[Interval], limit: float) -> list[Interval]:
    """Remove overlaps, which Praat and ELAN forbid. A label that is left with no time joins the one before it."""
    spans: list[tuple[float, float, list[str]]] = []
    for interval in sorted(intervals, key=lambda interval: interval.start):
        start = max(round(float(interval.start), 6), spans[-1][1] if spans else 0.0)
        end = min(round(float(interval.end), 6), limit)
        if end > start:
            spans.append((start, end, [interval.label]))
        elif spans:
            spans[-1][2].append(interval.label)
    return [Interval(start, end, " ".join(labels)) for start, end, labels in spans]


def _tiers(transcript: Transcript, doubts: bool) -> dict[str, list[Interval]]:
    words = transcript.words
    tiers = {"words": [Interval(w.start, w.end, w.word) for w in words if w.start is not None and w.end is not None]}
    if transcript.gaps is not None or any(word.phones is not None for word in words):
        tiers["phones"] = [Interval(p.start, p.end, p.phone) for word in words for p in word.phones or ()]
    if unplaced := list(_unplaced(transcript)):
        tiers["unplaced"] = unplaced
    if transcript.gaps:
        tiers["gaps"] = [Interval(start, end, "speech without text") for start, end in transcript.gaps]
    if doubts:
        tiers["doubts"] = list(doubtful_intervals(transcript))
    return tiers


def _unplaced(transcript: Transcript) -> Iterator[Interval]:
    """Put each run of tokens that have no times between the words around it. Mere punctuation is left out."""
    runs = [list(run) for _, run in groupby(transcript.words, key=lambda word: word.start is None)]
    for number, run in enumerate(runs):
        label = " ".join(word.word for word in run)
        if run[0].start is None and any(map(str.isalnum, label)):
            start = (runs[number - 1][-1].end if number else None) or transcript.start
            end = runs[number + 1][0].start if number + 1 < len(runs) else transcript.end
            yield Interval(start, end or start, label).widened(SHORTEST_INTERVAL)
