"""The interface that every acoustic scorer follows."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np

BLOCK_FRAMES = 256


@runtime_checkable
class StateScorer(Protocol):
    """Anything that says how well each frame fits each HMM state. Your own class needs no base class."""

    @property
    def state_count(self) -> int:
        """The number of tied states."""

    @property
    def context(self) -> int:
        """How many frames on either side a frame's scores depend on."""

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """Turn (frames, dimensions) into (frames, states) log-likelihoods, up to a constant for each frame."""


def score_blocks(scorer: StateScorer, features: np.ndarray) -> Iterator[np.ndarray]:
    """Yield an utterance's scores a block at a time, so that memory does not grow with its length."""
    for first in range(0, len(features), BLOCK_FRAMES):
        before = min(first, scorer.context)
        scores = scorer.log_likelihoods(features[first - before : first + BLOCK_FRAMES + scorer.context])
        yield scores[before : before + BLOCK_FRAMES]
