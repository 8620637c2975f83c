"""A feature map and a few matrices: what ridge, PLS, the linear classifiers and the MLP all become."""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layers import Layer, size_after, through


@dataclass(frozen=True, eq=False, repr=False)
class LayeredScorer:
    """Passes each frame through a feature map and then the layers, the last of which gives the scores."""

    name: str
    inputs: FeatureMap
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        require(self.layers and self.state_count > 0, "The scorer needs a layer that scores the states.")

    def __str__(self) -> str:
        return f"{self.name}, from {self.inputs} to {' to '.join(f'{each.shape[1]:,}' for each in self.layers)}"

    @property
    def state_count(self) -> int:
        return size_after(self.layers, self.inputs.size)

    @property
    def context(self) -> int:
        return self.inputs.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return self.at(np.arange(len(features)), features)

    def at(self, frames: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return the log-likelihoods of only some frames of an utterance."""
        return through(self.layers, self.inputs.at(frames, features, np.array([0, len(features)])))
