"""The log-likelihood of a state at a frame, for kernels that need only a few states of each frame."""

from typing import NamedTuple

import numpy as np

from asrkit import lanes
from asrkit.jit import kernel, step
from asrkit.lanes import WIDTH
from asrkit.scorers.gmm import GmmScorer, Mixtures, aligned_rows, load_block, score_state
from asrkit.scorers.protocol import StateScorer, score_blocks

_NO_MIXTURES = Mixtures(np.zeros(1, np.int64), np.zeros(0, np.float32), np.zeros((0, 0), np.float32), 0)


class Emissions(NamedTuple):
    frames: np.ndarray
    """Features for `mixtures` to score on demand or, without mixtures, the (frames, states) scores."""
    mixtures: Mixtures
    state_count: int

    @staticmethod
    def of_table(log_likelihoods: np.ndarray) -> "Emissions":
        table = np.require(log_likelihoods, np.float32, "CWE")
        return Emissions(table, _NO_MIXTURES, table.shape[1])

    @staticmethod
    def of(scorer: StateScorer, features: np.ndarray) -> "Emissions":
        if isinstance(scorer, GmmScorer):
            return Emissions(scorer.checked(features), scorer.packed, scorer.state_count)
        return Emissions.of_table(np.vstack([np.zeros((0, scorer.state_count), np.float32), *score_blocks(scorer, features)]))


class Scratch(NamedTuple):
    """The scores of the block of WIDTH frames that was last asked about."""

    block: np.ndarray
    shares: np.ndarray
    scores: np.ndarray
    scored_block: np.ndarray
    """For each state, and last for `block` itself."""


@kernel
def new_scratch(emissions: Emissions) -> Scratch:
    block, shares = aligned_rows(emissions.frames.shape[1]), aligned_rows(emissions.mixtures.largest)
    return Scratch(block, shares, aligned_rows(emissions.state_count), np.full(emissions.state_count + 1, -1))


@step
def emission(emissions: Emissions, scratch: Scratch, t: int, state: int) -> float:
    if emissions.mixtures.largest == 0:
        return emissions.frames[t, state]
    block = t // WIDTH
    if scratch.scored_block[state] != block:
        if scratch.scored_block[-1] != block:
            load_block(emissions.frames, block * WIDTH, scratch.block)
        lanes.store(scratch.scores, state, score_state(emissions.mixtures, state, scratch.block, scratch.shares))
        scratch.scored_block[state] = scratch.scored_block[-1] = block
    return scratch.scores[state, t % WIDTH]
