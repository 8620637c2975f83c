"""Reading Praat's TextGrids.

To Praat, the long and the short form are the same sequence of numbers and quoted strings, and all else is
comment. Reading them that way lets a label hold anything, and shows when a file is cut off.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.text.annotation import Interval, PointTier, Tier
from asrkit.text.files import read_text

_TOKEN = re.compile(r'"(?P<string>(?:[^"]++|"")*+)"|![^\n]*|(?P<number>[-+.]*+\d[^\s"]*)|[^\s"=]+')


def read_textgrid(path: str | Path, encoding: str = "utf-8") -> list[Tier]:
    """Read the interval tiers of a TextGrid file. Point tiers are passed over."""
    return [tier for tier in parse_textgrid(read_text(path, encoding), path) if not isinstance(tier, PointTier)]


def parse_textgrid(text: str, path: str | Path) -> list[Tier]:
    """Parse all the tiers in the text of a TextGrid. The path is for error messages."""
    values = _Values(text, path)
    if not values.string().startswith("ooTextFile") or values.string() != "TextGrid":
        raise AsrkitError("This is not a TextGrid in Praat's text format.", path)
    values.span()
    tiers = []
    for _ in values.counted() if "<absent>" not in values.text[:200] else ():
        kind, name, _span = values.string(), values.string(), values.span()
        if kind == "IntervalTier":
            intervals = [Interval(*values.span(), values.string()) for _ in values.counted()]
            tiers.append(Tier(name.strip(), [each for each in intervals if each.label.strip()]))
        else:
            points = [(values.number(), values.string()) for _ in values.counted()]
            tiers.append(PointTier(name.strip(), [Interval(time, time, label) for time, label in points]))
    values.finish()
    return tiers


class _Values:
    """The numbers and strings of a TextGrid, taken one at a time."""

    def __init__(self, text: str, path: str | Path):
        self.text, self.path, self.position = text, path, 0
        self.tokens: Iterator[re.Match[str]] = (match for match in _TOKEN.finditer(text) if match.lastgroup)

    def string(self) -> str:
        return self._next("string").replace('""', '"')

    def number(self) -> float:
        written = self._next("number")
        try:
            if math.isfinite(value := float(written)):
                return value
        except ValueError:
            pass
        raise self._error(f"{written[:40]!r} is not a number.")

    def span(self) -> tuple[float, float]:
        start, end = self.number(), self.number()
        if end < start:
            raise self._error(f"An interval ends at {end:g} s, before its start at {start:g} s.")
        return start, end

    def counted(self) -> range:
        """Read the size of the list that follows."""
        return range(int(self.number()))

    def finish(self) -> None:
        if extra := next(self.tokens, None):
            self.position = extra.start()
            raise self._error("The TextGrid has more tiers or intervals than it says.")

    def _next(self, kind: str) -> str:
        match = next(self.tokens, None)
        if match is None:
            raise self._error("The TextGrid is cut off.")
        self.position = match.start()
        if match.lastgroup != kind:
            raise self._error(f"The TextGrid should have a {kind} here, not {match[0][:40]!r}.")
        return match[kind]

    def _error(self, message: str) -> AsrkitError:
        return AsrkitError(message, self.path, self.text.count("\n", 0, self.position) + 1)
