"""Teaching layers to tell whole sequences of states apart: lattice-free MMI (Povey and others, 2016).

A softmax spends much of its weights on frames that the search would get right from their neighbours. Here the
loss is that of half a second of speech, among all the paths that a bigram of the states allows:

    loss = log Σ over all paths − log Σ over the paths near the alignment

Its gradient in the scores is the difference of the two sums' state posteriors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from asrkit.estimators.descent import descend
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layers import Layer

STRETCH_FRAMES, BATCH_STRETCHES = 48, 32
SCALE = 0.15
"""Of scores and durations against the bigram, as in the search, since neighbouring frames say much the same."""
TOLERANCE_FRAMES = 4
"""How far a state may move from where the alignment has it."""
MARGIN = 1.5
"""By which the right phone's scores are asked to win."""
_JUMP = 1e-4


@dataclass(frozen=True)
class StateBigram:
    steps: csr_array
    """From the state of one frame to that of the next."""
    jumps: np.ndarray
    """Into each state, at the start or from any other, so that no sequence is impossible."""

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
        """By forward-backward. Both are of shape (frames, states, stretches)."""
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
        """`states` is (frames, stretches), and `scores` has a row for each of them. The factor SCALE is left out."""
        scores -= np.float32(MARGIN) * (self.phone_of_state[states.reshape(-1, 1)] == self.phone_of_state)
        scores -= scores.max(axis=1, keepdims=True)
        likelihoods = np.exp(np.maximum(SCALE * scores, -15))  # the floor keeps out denormal numbers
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


def learn_sequences(
    layers: Sequence[Layer],
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    phone_of_state: np.ndarray,
    frames: int,
    rate: float,
) -> None:
    """In place, from up to `frames` of the rows, which are in the order of speech."""
    firsts = STRETCH_FRAMES * np.random.default_rng(0).permutation(len(states) // STRETCH_FRAMES)
    stretches = firsts[: frames // STRETCH_FRAMES] + np.arange(STRETCH_FRAMES)[:, None]
    batches = [stretches[:, at : at + BATCH_STRETCHES] for at in range(0, stretches.shape[1], BATCH_STRETCHES)]
    loss = SequenceLoss(StateBigram.of(states, len(phone_of_state)), phone_of_state.astype(np.int16))
    descend(layers, inputs, states, batches, loss.gradient, rate)
