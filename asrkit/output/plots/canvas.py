"""What the pictures share. This is where matplotlib is first imported."""

import io
from pathlib import Path

from asrkit._core.storage.outputs import write_output
from asrkit.errors import AsrkitError, UsageError

try:
    import matplotlib.figure
except ImportError:
    raise AsrkitError("Pictures need matplotlib. Install it with: pip install 'asrkit[plot]'") from None

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, PINK, SKY = COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
GREY = "#777777"
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
DEFAULT_SECONDS, MAX_SECONDS = 10, 60
_LONGEST_LABEL = 30


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure, sized in inches, that lays itself out and shows itself in a notebook."""

    def __init__(self, width: float, height: float):
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        """Draw the figure for a notebook, which by itself shows figures only once pyplot is in use."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def save_figure(figure: Figure, path: str | Path) -> None:
    """Save a figure atomically, and never over a recording or a read-only file.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        What one of the plotting functions returned.
    path : str or Path
        The file to write. Its suffix, which is .png, .svg or .pdf, chooses the format.
    """
    if (suffix := Path(path).suffix.lower()) not in PICTURE_SUFFIXES:
        raise UsageError("The name of a picture must end in .png, .svg or .pdf.", path)
    with write_output(path, PICTURE_SUFFIXES, "a picture") as file:
        figure.savefig(file, format=suffix[1:], dpi=150)


def plain(text: object) -> str:
    """Make a label that matplotlib will not read as mathematics, and that leaves room for the picture."""
    label = "".join(each if each.isprintable() else " " for each in str(text))
    return (label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…").replace("$", r"\$")


def window(first: float, last: float, start: float | None, end: float | None) -> tuple[float, float]:
    """Choose the span to draw, from the wanted `start` and `end` and the `first` and `last` times that exist."""
    start = first if start is None else max(first, start)
    end = min(start + DEFAULT_SECONDS if end is None else end, last)
    if not start < end:
        raise AsrkitError(f"There is nothing to draw. Choose a start and an end between {first:.2f} and {last:.2f} s.")
    if end - start > MAX_SECONDS:
        raise AsrkitError(f"A picture shows at most {MAX_SECONDS} s. Choose a later start or an earlier end.")
    return start, end


def width_for(seconds: float) -> float:
    """The width in inches at which even a short phone has room for its name."""
    return max(8.0, 4.0 * seconds)
