"""Looking at neighbouring frames: splicing, deltas and projections.

A frame of 25 ms shows a spectrum but not how it moves. Splicing puts each frame side by side with its neighbours,
and a matrix then reduces that long vector. Deltas (Furui, 1986) are one fixed choice of the matrix,

    Δc_t = Σ_{n=1,2} n (c_{t+n} − c_{t−n}) / 10

and linear discriminant analysis learns a better one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.errors import require

DELTA_CONTEXT = 4


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """Splices each frame with `context` frames on either side, multiplies by `matrix` and adds `offset`."""

    context: int
    matrix: np.ndarray
    """(outputs, (2 * context + 1) * inputs)"""
    offset: np.ndarray | float = 0.0

    def __post_init__(self) -> None:
        fits = self.matrix.ndim == 2 and self.context >= 0 and self.matrix.shape[1] % (2 * self.context + 1) == 0
        require(fits, "A projection must have a column for each feature of each spliced frame.")
        require(np.shape(self.offset) in ((), (len(self.matrix),)), "A projection must have an offset for each row.")
        require(np.isfinite(self.matrix.sum() + np.sum(self.offset)), "A projection must be finite.")

    def __repr__(self) -> str:
        return f"<Projection of {self.inputs} features over ±{self.context} frames to {len(self.matrix)}>"

    @classmethod
    def deltas(cls, dimensions: int) -> Self:
        """Return the projection to each feature, its slope over ±2 frames, and the slope of that slope."""
        slope = np.arange(-2, 3) / 10
        taps = [np.pad([1.0], DELTA_CONTEXT), np.pad(slope, 2), np.convolve(slope, slope)]
        return cls(DELTA_CONTEXT, np.kron(np.array(taps), np.eye(dimensions)).astype(np.float32))

    @property
    def inputs(self) -> int:
        """The number of features in a frame before splicing."""
        return self.matrix.shape[1] // (2 * self.context + 1)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return splice(features, self.context) @ self.matrix.T + self.offset

    def followed_by(self, transform: np.ndarray) -> Self:
        """Return the projection that also applies the affine map [A b] to its outputs."""
        matrix, offset = transform[:, :-1], np.broadcast_to(np.float32(self.offset), len(self.matrix))
        return replace(self, matrix=matrix @ self.matrix, offset=matrix @ offset + transform[:, -1])


def splice(features: np.ndarray, context: int) -> np.ndarray:
    """Put each frame side by side with its neighbours. The first and last frames are repeated at the edges.

    Parameters
    ----------
    features : np.ndarray [shape=(frames, d)]
    context : int
        The number of neighbours on each side.

    Returns
    -------
    np.ndarray [shape=(frames, (2 * context + 1) * d)]
    """
    frames, dimensions = features.shape
    neighbours = np.arange(frames)[:, None] + np.arange(-context, context + 1)
    return features.take(neighbours, axis=0, mode="clip").reshape(frames, (2 * context + 1) * dimensions)


def add_deltas(features: np.ndarray) -> np.ndarray:
    """Append to each frame how fast its features change, and how fast that changes, as Kaldi's `add-deltas` does.

    Parameters
    ----------
    features : np.ndarray [shape=(frames, d)]

    Returns
    -------
    np.ndarray [shape=(frames, 3 * d)]

    Examples
    --------
    >>> ramp = np.arange(20.0)[:, None]
    >>> add_deltas(ramp)[10].round(3) + 0
    array([10.,  1.,  0.])
    """
    return Projection.deltas(features.shape[1])(features)
