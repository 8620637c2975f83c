"""Pictures of what the recogniser does. Each function returns a matplotlib figure."""

from asrkit.output.plots.alignment import plot_alignment
from asrkit.output.plots.canvas import save_figure
from asrkit.output.plots.confusion import plot_confusion
from asrkit.output.plots.lattice import plot_lattice
from asrkit.output.plots.regions import plot_phone_regions, plot_regions
from asrkit.output.plots.training import plot_training
from asrkit.output.plots.trellis import plot_trellis

__all__ = [
    "plot_alignment",
    "plot_confusion",
    "plot_lattice",
    "plot_phone_regions",
    "plot_regions",
    "plot_training",
    "plot_trellis",
    "save_figure",
]
