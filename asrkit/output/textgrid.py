"""One recording as a Praat TextGrid, with tiers named as Montreal Forced Aligner names them."""

from collections import defaultdict
from collections.abc import Sequence

from asrkit.output.voices import voices
from asrkit.text.textgrid import Interval
from asrkit.transcript import Transcript


def textgrid(transcripts: Sequence[Transcript]) -> str:
    """Give each speaker or channel a tier of words and, from an alignment, one of phones and one of any gaps."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    tiers: dict[str, list[Interval]] = defaultdict(list)
    for label, part in voices(transcripts):
        prefix = f"{label} - " if label else ""
        for kind, intervals in _tiers(part).items():
            tiers[prefix + kind] += intervals
    ends = [interval.end for intervals in tiers.values() for interval in intervals]
    end = float(max([0.001, *ends, *(transcript.end for transcript in transcripts)]))
    span = {"xmin": 0, "xmax": end}
    grid = [
        {"class": "IntervalTier", "name": name, **span, "entries": _in_sequence(intervals, end)}
        for name, intervals in tiers.items()
    ]
    return getTextgridAsStr({**span, "tiers": grid}, "long_textgrid", includeBlankSpaces=True)


def _tiers(transcript: Transcript) -> dict[str, list[Interval]]:
    words = transcript.words
    tiers = {"words": [Interval(w.start, w.end, w.word) for w in words if w.start is not None and w.end is not None]}
    if transcript.gaps is not None or any(word.phones is not None for word in words):
        tiers["phones"] = [Interval(p.start, p.end, p.phone) for word in words for p in word.phones or ()]
    if transcript.gaps:
        tiers["gaps"] = [Interval(start, end, "speech without text") for start, end in transcript.gaps]
    return tiers


def _in_sequence(intervals: list[Interval], limit: float) -> list[Interval]:
    """Remove overlaps, which Praat forbids. A label that is left with no time joins the one before it."""
    spans: list[tuple[float, float, list[str]]] = []
    for interval in sorted(intervals, key=lambda interval: interval.start):
        start = max(round(float(interval.start), 6), spans[-1][1] if spans else 0.0)
        end = min(round(float(interval.end), 6), limit)
        if end > start:
            spans.append((start, end, [interval.label]))
        elif spans:
            spans[-1][2].append(interval.label)
    return [Interval(start, end, " ".join(labels)) for start, end, labels in spans]
