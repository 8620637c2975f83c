"""From samples to a vector of features for each frame."""

from asrkit.features.context import Projection, add_deltas, splice
from asrkit.features.frames import Frames
from asrkit.features.mfcc import Mfcc
from asrkit.features.normalisation import MeanStatistics, Normaliser
from asrkit.features.protocol import FrontEnd

__all__ = ["Frames", "FrontEnd", "MeanStatistics", "Mfcc", "Normaliser", "Projection", "add_deltas", "splice"]
