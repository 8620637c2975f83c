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

    def scores(self, speech: Speech, states: np.ndarray) -> np.ndarray:
        """Return log-likelihoods of shape (frames, given states), less that of the best of all states."""
        if isinstance(self.scorer, MixtureScorer):
            scores = self.scorer.of_states(states).log_likelihoods(speech.features)
            # One Gaussian a state finds a frame's best state for a fraction of the work.
            best = [block.max(axis=1) for block in score_blocks(self.scorer.merged, speech.features)]
            return scores - np.concatenate(best)[:, None]
        blocks = score_blocks(self.scorer, speech.features)
        return np.vstack([block[:, states] - block.max(axis=1, keepdims=True) for block in blocks])
