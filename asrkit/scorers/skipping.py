"""Frame skipping: neighbouring frames sound alike, so one frame's scores can serve for two."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.scorers.fusion import ScaledScorer
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.protocol import StateScorer


@dataclass(frozen=True, eq=False)
class SkippingScorer:
    """Scores every other frame and repeats each row. The scorer is a LayeredScorer, or looks at no neighbours."""

    scorer: StateScorer

    @property
    def state_count(self) -> int:
        return self.scorer.state_count

    @property
    def context(self) -> int:
        return self.scorer.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        if isinstance(self.scorer, LayeredScorer):
            scores = self.scorer.at(np.arange(0, len(features), 2), features)
        else:
            scores = self.scorer.log_likelihoods(features[::2])
        return np.repeat(scores, 2, axis=0)[: len(features)]


def with_skipping_layers(scorer: StateScorer) -> StateScorer:
    """Make a scorer of fitted layers skip frames. Those see many neighbours, and so lose little. Others stay whole."""
    if isinstance(scorer, ScaledScorer) and isinstance(scorer.scorer, LayeredScorer):
        return replace(scorer, scorer=SkippingScorer(scorer.scorer))
    return scorer
