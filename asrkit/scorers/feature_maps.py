"""What an estimator sees of each frame: some of its neighbours side by side, after any number of steps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.errors import require
from asrkit.scorers.layers import Step, size_after, through

WIDEST_CONTEXT = 100


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Splices the frames at `offsets` from each frame, and passes the result through `steps`."""

    name: str
    dimensions: int
    """The number of features in one frame."""
    offsets: tuple[int, ...] = (0,)
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        require(
            self.offsets and all(isinstance(offset, int) for offset in self.offsets), "Offsets must be whole frames."
        )
        require(self.context <= WIDEST_CONTEXT and self.size > 0, f"Offsets must be within ±{WIDEST_CONTEXT} frames.")

    def __str__(self) -> str:
        return f"{self.size:,} {self.name} features of ±{self.context} frames"

    @property
    def context(self) -> int:
        return max(map(abs, self.offsets))

    @property
    def size(self) -> int:
        return size_after(self.steps, len(self.offsets) * self.dimensions)

    def then(self, *steps: Step) -> Self:
        return replace(self, steps=(*self.steps, *steps))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Map every frame of an utterance."""
        return self.at(np.arange(len(features)), features, np.array([0, len(features)]))

    def at(self, frames: np.ndarray, features: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Map some frames of utterances that lie end to end at `bounds`. Neighbours stay inside their own."""
        require(
            np.shape(features)[1:] == (self.dimensions,),
            f"The features must have the shape (frames, {self.dimensions}).",
        )
        ends = bounds.searchsorted(frames, "right")[:, None]
        neighbours = np.clip(frames[:, None] + self.offsets, bounds[ends - 1], bounds[ends] - 1)
        spliced = features[neighbours].reshape(len(frames), len(self.offsets) * self.dimensions)
        return through(self.steps, spliced.astype(np.float32, copy=False))


@dataclass(frozen=True, eq=False)
class Rows:
    """A feature map of utterances laid end to end at `bounds`, computed only for the frames asked for."""

    inputs: FeatureMap
    features: np.ndarray
    bounds: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.features), self.inputs.size

    def __getitem__(self, frames: np.ndarray) -> np.ndarray:
        return self.inputs.at(frames, self.features, self.bounds)
