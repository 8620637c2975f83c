"""What a transcript's file holds besides the words to align, so that an output can keep it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Interval(NamedTuple):
    """A labelled span of a recording, in seconds."""

    start: float
    end: float
    label: str

    def widened(self, seconds: float) -> "Interval":
        """Return an interval with the same middle that lasts at least this long, so that it can be seen."""
        more = max(seconds - (self.end - self.start), 0) / 2
        return Interval(max(self.start - more, 0), self.end + more, self.label)


class Tier(NamedTuple):
    """An interval tier, with only those intervals that have a label."""

    name: str
    intervals: list[Interval]


class PointTier(Tier):
    """A tier of Praat's points. Each is an interval that ends where it starts."""


class Caption(NamedTuple):
    """One cue of a subtitle file, without its times."""

    text: str
    """Its lines as they are aligned: without markup, and without the dashes that show a change of speaker."""
    plain: str
    """Its lines without markup."""
    marked_up: str
    """Its lines as the file has them."""
    settings: str = ""
    """What follows the times, such as a position on the screen."""
    voice: str = ""
    """The speaker that WebVTT's voice tag names."""


@dataclass(frozen=True, eq=False, repr=False)
class Annotation:
    """The tiers of a TextGrid or an ELAN document, or the cues of subtitles."""

    format: str
    """One of "textgrid", "eaf", "srt" and "vtt"."""
    tiers: Sequence[Tier] = ()
    captions: Sequence[Caption] = ()
    parents: Mapping[str, str] = field(default_factory=dict)
    """In ELAN, the tier that each dependent tier belongs to."""
    participants: Mapping[str, str] = field(default_factory=dict)
    """In ELAN, the speaker of each tier that names one."""
    types: Mapping[str, str] = field(default_factory=dict)
    """In ELAN, the name of each tier's type."""
    xml: str = ""
    """The whole ELAN document."""
