"""Scores relative to a background model, which say how well a state fits a frame compared with the best state."""

from dataclasses import dataclass

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.gmm.scorer import MixtureScorer
from asrkit.scorers.protocol import StateScorer, score_blocks


@dataclass(frozen=True, eq=False)
class NormalisedScorer:
    """Gives log-likelihood ratios, as the goodness of pronunciation measure does (Witt and Young, 2000)."""

    scorer: StateScorer
    is_rough: bool = False
    """Whether the scores only serve to adapt to the speaker, for which a GMM need score only every other frame."""

    def scores(self, speech: Speech, states: np.ndarray) -> np.ndarray:
        """Return log-likelihoods of shape (frames, given states), less that of the best of all states."""
        if isinstance(self.scorer, MixtureScorer):
            stride = 2 if self.is_rough else 1
            features = speech.features[::stride]
            scores = self.scorer.log_likelihoods_of(states, features)
            # One Gaussian a state finds a frame's best state for a fraction of the work.
            best = np.concatenate([block.max(axis=1) for block in score_blocks(self.scorer.merged, features)])
            return np.repeat(scores - best[:, None], stride, axis=0)[: len(speech)]
        blocks = score_blocks(self.scorer, speech.features)
        return np.vstack([block[:, states] - block.max(axis=1, keepdims=True) for block in blocks])
