"""One recording as a Praat TextGrid: the user's own tiers in their order, and then those of the results."""

from collections.abc import Sequence
from typing import Any

from asrkit.output.tiers import annotation_of, in_sequence, names_for_old_tiers, recording_end, result_tiers
from asrkit.text.annotation import Interval, PointTier
from asrkit.transcript import Transcript


def textgrid(transcripts: Sequence[Transcript], doubts: bool = False) -> str:
    from praatio.utilities.textgrid_io import getTextgridAsStr

    results = result_tiers(transcripts, doubts)
    own = annotation.tiers if (annotation := annotation_of(transcripts)) else ()
    names = names_for_old_tiers([tier.name for tier in own], [tier.name for tier in results])
    end = max([recording_end(transcripts), *(each.end for tier in own for each in tier.intervals)])
    span = {"xmin": 0, "xmax": end}

    def entry(name: str, intervals: list[Interval], are_points: bool = False) -> dict[str, Any]:
        if are_points:
            return {"class": "TextTier", "name": name, **span, "entries": [each[1:] for each in intervals]}
        return {"class": "IntervalTier", "name": name, **span, "entries": in_sequence(intervals, end)}

    grid = [entry(names[tier.name], tier.intervals, isinstance(tier, PointTier)) for tier in own]
    grid += [entry(tier.name, tier.intervals) for tier in results]
    return getTextgridAsStr(
        {**span, "tiers": grid}, "long_textgrid", includeBlankSpaces=True, minimumIntervalLength=None
    )
