"""Frame skipping: neighbouring frames sound alike, so a rough search can use one frame's scores for two."""

from dataclasses import dataclass

import numpy as np

from asrkit.scorers.protocol import StateScorer


@dataclass(frozen=True, eq=False)
class SkippingScorer:
    """Scores every other frame with a scorer that looks at no neighbours, and repeats each row."""

    scorer: StateScorer

    context = 0

    @property
    def state_count(self) -> int:
        return self.scorer.state_count

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        return np.repeat(self.scorer.log_likelihoods(features[::2]), 2, axis=0)[: len(features)]
