"""What the pictures share. This is where matplotlib is first imported."""

import io
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.output.destination import open_output

try:
    import matplotlib.figure
except ImportError:
    raise AsrkitError("pictures need matplotlib: pip install 'asrkit[plot]'") from None

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, PINK, SKY = COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
GREY = "#777777"
USUAL_SECONDS, MOST_SECONDS = 10, 60
_LONGEST_LABEL = 30


class Figure(matplotlib.figure.Figure):
    def __init__(self, width: float, height: float):
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        """Notebooks only show figures by themselves once pyplot is in use."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """In the format that the suffix names."""
    with open_output(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def plain(text: object) -> str:
    """A label that matplotlib will not read as mathematics, and that leaves room for the picture."""
    label = "".join(each if each.isprintable() else " " for each in str(text))
    return (label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…").replace("$", r"\$")


def window(first: float, last: float, start: float | None, end: float | None) -> tuple[float, float]:
    """The seconds to show, of something that lasts from `first` to `last`."""
    start = first if start is None else max(first, start)
    end = min(start + USUAL_SECONDS if end is None else end, last)
    if not start < end:
        raise AsrkitError(f"nothing to draw: choose a start and an end between {first:.2f} and {last:.2f} s")
    if end - start > MOST_SECONDS:
        raise AsrkitError(f"a picture shows at most {MOST_SECONDS} s: choose a later start or an earlier end")
    return start, end


def width_for(seconds: float) -> float:
    """In inches: enough for the name of a short phone."""
    return max(8.0, 4.0 * seconds)
