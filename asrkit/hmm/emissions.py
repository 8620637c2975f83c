"""Emission log-likelihoods, log p(x_t | state), for algorithms that need only a few states in each frame.

Alignment visits a small part of all the tied states, so a GMM scores a state only when it is asked for. SIMD
instructions score WIDTH frames at once, and the results are cached, since a path stays in a state for several
frames. Any other scorer gives its whole table in advance.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.simd import WIDTH
from asrkit.gmm.scorer import MixtureScorer, PackedMixtures, aligned_rows, load_block, score_state
from asrkit.scorers.protocol import StateScorer, score_blocks

_NO_MIXTURES = PackedMixtures(np.zeros(1, np.int64), np.zeros(0, np.float32), np.zeros((0, 0), np.float32), 0)


class Emissions(NamedTuple):
    """The log-likelihoods of one utterance: either a table of them, or a GMM and the features that it scores."""

    frames: np.ndarray
    """The features that `mixtures` scores on demand or, if there are none, the (frames, states) table."""
    mixtures: PackedMixtures
    state_count: int

    @staticmethod
    def of_table(log_likelihoods: np.ndarray) -> "Emissions":
        """Wrap log-likelihoods of shape (frames, states) that are already computed."""
        table = plain(log_likelihoods, np.float32)
        return Emissions(table, _NO_MIXTURES, table.shape[1])

    @staticmethod
    def of(scorer: StateScorer, features: np.ndarray) -> "Emissions":
        """Score features on demand if the scorer is a GMM, and all at once otherwise."""
        if isinstance(scorer, MixtureScorer) and scorer.suits_kernels:
            return Emissions(scorer.checked(features), scorer.packed, scorer.state_count)
        nothing = np.zeros((0, scorer.state_count), np.float32)
        return Emissions.of_table(np.vstack([nothing, *score_blocks(scorer, features)]))


class Scratch(NamedTuple):
    """The cache of a GMM's scores: for each state, those of the last few blocks of WIDTH frames that it scored."""

    blocks: np.ndarray
    shares: np.ndarray
    scores: np.ndarray
    scored_blocks: np.ndarray
    depth: int


@kernel
def new_scratch(emissions: Emissions, depth: int) -> Scratch:
    """Make an empty cache that keeps `depth` blocks for each state. `depth` must be a power of two."""
    length, dimensions = emissions.frames.shape if emissions.mixtures.largest else (0, 0)
    blocks = np.zeros(((length + WIDTH - 1) // WIDTH, dimensions, WIDTH), np.float32)
    for block in range(len(blocks)):
        load_block(emissions.frames, block * WIDTH, blocks[block])
    rows = emissions.state_count * depth
    return Scratch(blocks, aligned_rows(emissions.mixtures.largest), aligned_rows(rows), np.full(rows, -1), depth)


@step
def emission(emissions: Emissions, scratch: Scratch, t: int, state: int) -> float:
    """Return the log-likelihood of frame `t` in a tied state."""
    if emissions.mixtures.largest == 0:
        return emissions.frames[t, state]
    block = t // WIDTH
    row = state * scratch.depth + (block & scratch.depth - 1)
    if scratch.scored_blocks[row] != block:
        scratch.scored_blocks[row] = block
        simd.store(scratch.scores, row, score_state(emissions.mixtures, state, scratch.blocks[block], scratch.shares))
    return scratch.scores[row, t % WIDTH]
