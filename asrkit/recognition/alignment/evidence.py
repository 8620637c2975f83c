"""How well each state fits each frame, against how well any speech could."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.recognition.passes import Speech
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_update import sum_by_state
from asrkit.scorers.protocol import StateScorer, score_blocks


@dataclass(frozen=True, eq=False)
class Judge:
    scorer: StateScorer
    gap_cost: float
    """For each frame of speech without text. The right words cost about 1.5, and wrong ones over 10."""

    @cached_property
    def _background(self) -> GmmScorer:
        """A GMM with one Gaussian a state finds a frame's best state for a fraction of the work."""
        gmm = self.scorer
        assert isinstance(gmm, GmmScorer)
        means = sum_by_state(gmm, gmm.weights[:, None] * gmm.means)
        spreads = gmm.variances + (gmm.means - means[gmm.state_of]) ** 2
        return GmmScorer.single(means, sum_by_state(gmm, gmm.weights[:, None] * spreads))

    def scores(self, speech: Speech, states: np.ndarray) -> np.ndarray:
        """(frames, given states) log-likelihoods, less that of the best of all states."""
        if isinstance(self.scorer, GmmScorer):
            scores = self.scorer.of_states(states).log_likelihoods(speech.features)
            best = np.concatenate([block.max(axis=1) for block in score_blocks(self._background, speech.features)])
            return scores - best[:, None]
        blocks = score_blocks(self.scorer, speech.features)
        return np.vstack([block[:, states] - block.max(axis=1, keepdims=True) for block in blocks])
