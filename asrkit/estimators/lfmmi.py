"""Lattice-free maximum mutual information (LF-MMI; Povey and others, 2016): training on sequences of states.

Training frame by frame wastes effort on mistakes that the search would correct from the neighbouring frames.
Here the loss is that of a chunk of speech, among all the paths that a bigram of the states allows:

    loss = log Σ over all paths (the denominator) − log Σ over the paths near the alignment (the numerator)

Its gradient in the scores is the difference between the state posteriors of the two sums, which forward-backward
gives. As in boosted MMI, a margin is taken off the right phone's scores, so that it learns to win by that much.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from asrkit.estimators.descent import Batch, descend
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layers import Layer

CHUNK_FRAMES, BATCH_CHUNKS = 48, 32
SCALE = 0.15
"""The acoustic scale. Scores count for less than the bigram, since neighbouring frames say much the same."""
TOLERANCE_FRAMES = 4
"""How far a state may move from where the alignment has it."""
MARGIN = 1.5
_JUMP = 1e-4


@dataclass(frozen=True)
class StateBigram:
    """The denominator graph: an HMM with a node for each tied state."""

    steps: csr_array
    """The weight of going from the state of one frame to that of the next."""
    jumps: np.ndarray
    """The weight of entering each state from anywhere, so that no sequence is impossible (a "leaky" HMM)."""

    @classmethod
    def of(cls, states: np.ndarray, state_count: int) -> Self:
        moves = np.flatnonzero(states[1:] != states[:-1])
        pairs = csr_array((np.ones(len(moves)), (states[moves], states[moves + 1])), (state_count, state_count))
        frames, exits = np.bincount(states, minlength=state_count) + 2, pairs.sum(axis=1) + 1
        steps = diags_array((exits / frames) ** SCALE / exits) @ pairs + diags_array((1 - exits / frames) ** SCALE)
        return cls(steps.astype(np.float32), (_JUMP * frames / frames.sum()).astype(np.float32))

    def among(self, states: np.ndarray) -> "StateBigram":
        return StateBigram(self.steps[states][:, states], self.jumps[states])

    def posteriors(self, likelihoods: np.ndarray) -> np.ndarray:
        """Run forward-backward. Its input and its result have the shape (frames, states, chunks)."""
        into, posteriors = self.steps.T.tocsr(), np.empty_like(likelihoods)
        forward = np.zeros_like(likelihoods[0])
        for now, posterior in zip(likelihoods, posteriors, strict=True):
            forward = (into @ forward + self.jumps[:, None]) * now
            forward = np.divide(forward, forward.sum(axis=0), out=posterior)
        backward = np.ones_like(forward)
        for now, posterior in zip(likelihoods[::-1], posteriors[::-1], strict=True):
            posterior *= backward
            posterior /= posterior.sum(axis=0)
            backward *= now
            backward /= self.jumps @ backward
            backward = self.steps @ backward + 1
        return posteriors


@dataclass(frozen=True)
class SequenceLoss:
    bigram: StateBigram
    phone_of_state: np.ndarray

    def gradient(self, states: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`states` is (frames, chunks), and `scores` has a row for each of them. The factor SCALE is left out."""
        scores -= np.float32(MARGIN) * (self.phone_of_state[states.reshape(-1, 1)] == self.phone_of_state)
        scores -= scores.max(axis=1, keepdims=True)
        likelihoods = np.exp(np.maximum(SCALE * scores, -15))  # The floor keeps out denormal numbers.
        likelihoods = np.ascontiguousarray(likelihoods.reshape(*states.shape, -1).transpose(0, 2, 1))
        errors, present = self.bigram.posteriors(likelihoods), np.unique(states)
        allowed = _near(states[:, None] == present[:, None])
        errors[:, present] -= self.bigram.among(present).posteriors(likelihoods[:, present] * allowed)
        return errors.transpose(0, 2, 1).reshape(scores.shape)


def _near(held: np.ndarray) -> np.ndarray:
    near = held.copy()
    for shift in range(1, TOLERANCE_FRAMES + 1):
        near[shift:] |= held[:-shift]
        near[:-shift] |= held[shift:]
    return near


def shuffled_chunks(inputs: np.ndarray | Rows, states: np.ndarray, random: np.random.Generator) -> Iterator[Batch]:
    """Yield random batches of chunks from rows in the order of speech. The states have the shape (frames, chunks)."""
    chunks = CHUNK_FRAMES * random.permutation(len(states) // CHUNK_FRAMES) + np.arange(CHUNK_FRAMES)[:, None]
    for first in range(0, chunks.shape[1], BATCH_CHUNKS):
        batch = chunks[:, first : first + BATCH_CHUNKS]
        yield inputs[batch.ravel()], states[batch]


def learn_sequences(
    layers: Sequence[Layer],
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    phone_of_state: np.ndarray,
    frames: int,
    rate: float,
) -> None:
    """Train layers further, in place, on up to `frames` of the rows, which are in the order of speech."""
    loss = SequenceLoss(StateBigram.of(states, len(phone_of_state)), phone_of_state.astype(np.int16))
    steps = ceil(min(frames, len(states)) // CHUNK_FRAMES / BATCH_CHUNKS)
    descend(layers, shuffled_chunks(inputs, states, np.random.default_rng(0)), steps, loss.gradient, rate)
