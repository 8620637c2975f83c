"""The cepstral mean, whose removal cancels a microphone's gain and colour.

Only loud frames count, so the mean does not depend on how much silence surrounds the speech. The mean of
a short clip says more about its words than its microphone, so it is drawn towards the training mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit._core.parallel import Additive

LOUD_RANGE = 33.0
"""How far below the loudest frame's C0 a frame still counts: 30 dB with 23 bands."""
PRIOR_FRAMES = 100.0


@dataclass(frozen=True)
class MeanStatistics(Additive):
    count: float
    total: np.ndarray

    @classmethod
    def of(cls, cepstra: np.ndarray) -> Self:
        loud = cepstra[cepstra[:, 0] >= cepstra[:, 0].max(initial=-np.inf) - LOUD_RANGE]
        return cls(len(loud), loud.sum(axis=0, dtype=np.float64))

    def at_most(self, frames: float) -> "MeanStatistics":
        """The same mean, held less firmly."""
        share = min(1.0, frames / max(self.count, 1))
        return MeanStatistics(self.count * share, self.total * share)

    def mean(self, prior: np.ndarray | None = None) -> np.ndarray:
        mean = self.total / max(self.count, 1)
        if prior is not None:  # C0 is left out, so that the gain never matters
            mean[1:] = (self.total + PRIOR_FRAMES * prior)[1:] / (self.count + PRIOR_FRAMES)
        return mean.astype(np.float32)
