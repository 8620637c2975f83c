"""The scorer of an encoder's frames: a few directions of each frame, and a small network over neighbouring ones."""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer


@dataclass(frozen=True, eq=False, repr=False)
class RegressionPrior:
    """What `adapt` needs to know of the training speech, to solve for the directions again with new speech."""

    mean: np.ndarray
    covariance: np.ndarray
    """The covariance of the encoder's features."""
    targets: np.ndarray
    """(states, directions): regressing these on the features gives the directions."""


@dataclass(frozen=True, eq=False, repr=False)
class ProjectedScorer:
    """Projects each frame before `network` puts it beside its neighbours, since the frames are wide."""

    directions: Layer
    network: LayeredScorer
    prior: RegressionPrior | None = None
    """A model is smaller without it, but cannot be adapted."""

    def __post_init__(self) -> None:
        inputs, outputs = self.directions.shape
        require(outputs == self.network.inputs.dimensions, "The network must take as many directions as there are.")
        if self.prior:
            shapes = self.prior.mean.shape, self.prior.covariance.shape, self.prior.targets.shape
            fits = shapes == ((inputs,), (inputs, inputs), (self.state_count, outputs))
            require(fits, "The statistics for adaptation must fit the directions and the states.")

    def __str__(self) -> str:
        return f"{self.directions.shape[1]:,} directions by {self.network}"

    @property
    def state_count(self) -> int:
        return self.network.state_count

    @property
    def context(self) -> int:
        return self.network.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        size = self.directions.shape[0]
        require(np.shape(features)[1:] == (size,), f"The features must have the shape (frames, {size}).")
        return self.network.log_likelihoods(self.directions(features))
