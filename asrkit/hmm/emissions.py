"""The log-likelihood of a state at a frame, for kernels that need only a few states of each frame."""

from typing import NamedTuple

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.simd import WIDTH
from asrkit.scorers.gmm import GmmScorer, PackedMixtures, aligned_rows, load_block, score_state
from asrkit.scorers.protocol import StateScorer, score_blocks

_NO_MIXTURES = PackedMixtures(np.zeros(1, np.int64), np.zeros(0, np.float32), np.zeros((0, 0), np.float32), 0)


class Emissions(NamedTuple):
    frames: np.ndarray
    """Features for `mixtures` to score on demand or, without mixtures, the (frames, states) scores."""
    mixtures: PackedMixtures
    state_count: int

    @staticmethod
    def of_table(log_likelihoods: np.ndarray) -> "Emissions":
        table = plain(log_likelihoods, np.float32)
        return Emissions(table, _NO_MIXTURES, table.shape[1])

    @staticmethod
    def of(scorer: StateScorer, features: np.ndarray) -> "Emissions":
        if isinstance(scorer, GmmScorer):
            return Emissions(scorer.checked(features), scorer.packed, scorer.state_count)
        nothing = np.zeros((0, scorer.state_count), np.float32)
        return Emissions.of_table(np.vstack([nothing, *score_blocks(scorer, features)]))


class Scratch(NamedTuple):
    """For each state, its scores in the last few blocks of WIDTH frames that it was asked about."""

    blocks: np.ndarray
    shares: np.ndarray
    scores: np.ndarray
    scored_blocks: np.ndarray
    depth: int


@kernel
def new_scratch(emissions: Emissions, depth: int) -> Scratch:
    """`depth` is how many blocks to remember: a power of two."""
    length, dimensions = emissions.frames.shape if emissions.mixtures.largest else (0, 0)
    blocks = np.zeros(((length + WIDTH - 1) // WIDTH, dimensions, WIDTH), np.float32)
    for block in range(len(blocks)):
        load_block(emissions.frames, block * WIDTH, blocks[block])
    rows = emissions.state_count * depth
    return Scratch(blocks, aligned_rows(emissions.mixtures.largest), aligned_rows(rows), np.full(rows, -1), depth)


@step
def emission(emissions: Emissions, scratch: Scratch, t: int, state: int) -> float:
    if emissions.mixtures.largest == 0:
        return emissions.frames[t, state]
    block = t // WIDTH
    row = state * scratch.depth + (block & scratch.depth - 1)
    if scratch.scored_blocks[row] != block:
        scratch.scored_blocks[row] = block
        simd.store(scratch.scores, row, score_state(emissions.mixtures, state, scratch.blocks[block], scratch.shares))
    return scratch.scores[row, t % WIDTH]
