"""Everything between the samples and the scorer, except the transform of one speaker."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.errors import require
from asrkit.features.context import splice
from asrkit.features.mfcc import Mfcc
from asrkit.features.normalisation import MeanStatistics


@dataclass(frozen=True, eq=False)
class FrontEnd:
    mfcc: Mfcc
    typical_mean: np.ndarray
    """The cepstral mean of the training speech."""
    context: int
    projection: np.ndarray
    """(dimensions, spliced coefficients): deltas, or LDA and MLLT."""
    offset: np.ndarray | float = 0.0

    def __post_init__(self) -> None:
        coefficients = len(self.mfcc.basis)
        require(self.typical_mean.shape == (coefficients,), "a mean for each coefficient")
        require(self.projection.shape[1:] == ((2 * self.context + 1) * coefficients,), "a fitting projection")
        require(np.shape(self.offset) in ((), (self.dimensions,)), "an offset for each dimension")
        require(np.isfinite(self.projection.sum() + self.typical_mean.sum() + np.sum(self.offset)), "finite features")

    @property
    def dimensions(self) -> int:
        return len(self.projection)

    def of_speaker(self, cepstra: list[np.ndarray]) -> list[np.ndarray]:
        """The features of utterances that share one mean."""
        first, *others = map(MeanStatistics.of, cepstra)
        mean = sum(others, first).mean(self.typical_mean)
        return [self.project(each - mean) for each in cepstra]

    def project(self, normalised: np.ndarray) -> np.ndarray:
        return splice(normalised, self.context) @ self.projection.T + self.offset

    def followed_by(self, transform: np.ndarray) -> "FrontEnd":
        """With an affine map [A b] applied to its features."""
        matrix, offset = transform[:, :-1], np.broadcast_to(np.float32(self.offset), self.dimensions)
        return replace(self, projection=matrix @ self.projection, offset=matrix @ offset + transform[:, -1])
