"""From samples to (frames, dimensions)."""

from asrkit.features.context import add_deltas, delta_matrix, splice
from asrkit.features.front_end import FrontEnd
from asrkit.features.mfcc import Mfcc
from asrkit.features.normalisation import MeanStatistics

__all__ = ["FrontEnd", "MeanStatistics", "Mfcc", "add_deltas", "delta_matrix", "splice"]
