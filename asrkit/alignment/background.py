"""Scores relative to a background model, which say how well a state fits a frame compared with the best state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.update import sum_by_state
from asrkit.scorers.protocol import StateScorer, score_blocks


@dataclass(frozen=True, eq=False)
class NormalisedScorer:
    """Gives log-likelihood ratios, as the goodness of pronunciation measure does (Witt and Young, 2000)."""

    scorer: StateScorer

    @cached_property
    def _background(self) -> MixtureScorer:
        """A GMM with one Gaussian a state finds a frame's best state for a fraction of the work."""
        gmm = self.scorer
        assert isinstance(gmm, MixtureScorer)
        means = sum_by_state(gmm, gmm.weights[:, None] * gmm.means)
        spreads = gmm.variances + (gmm.means - means[gmm.state_of]) ** 2
        return MixtureScorer.single(means, sum_by_state(gmm, gmm.weights[:, None] * spreads))

    def scores(self, speech: Speech, states: np.ndarray) -> np.ndarray:
        """Return log-likelihoods of shape (frames, given states), less that of the best of all states."""
        if isinstance(self.scorer, MixtureScorer):
            scores = self.scorer.of_states(states).log_likelihoods(speech.features)
            best = np.concatenate([block.max(axis=1) for block in score_blocks(self._background, speech.features)])
            return scores - best[:, None]
        blocks = score_blocks(self.scorer, speech.features)
        return np.vstack([block[:, states] - block.max(axis=1, keepdims=True) for block in blocks])
