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
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from asrkit._core import simd
from asrkit._core.jit import kernel, plain, step
from asrkit._core.simd import WIDTH, Lanes
from asrkit.errors import require
from asrkit.estimators.descent import Batch, Table, descend
from asrkit.scorers.layers import Layer

CHUNK_FRAMES, BATCH_CHUNKS = 48, WIDTH
"""Each chunk of a batch has a SIMD lane."""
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
        """Run forward-backward. Its input and its result have the shape (frames, states, WIDTH)."""
        into, out_of = _SparseRows.of(self.steps.T.tocsr()), _SparseRows.of(self.steps)
        return _forward_backward(into, out_of, plain(self.jumps, np.float32), plain(likelihoods, np.float32))


class _SparseRows(NamedTuple):
    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @staticmethod
    def of(matrix: csr_array) -> "_SparseRows":
        return _SparseRows(plain(matrix.indptr, np.uint32), plain(matrix.indices, np.uint32), matrix.data)


@step
def _row_times(matrix: _SparseRows, row: int, vectors: np.ndarray) -> Lanes:
    total = simd.splat(0.0)
    for i in range(matrix.offsets[row], matrix.offsets[row + 1]):
        total += matrix.values[i] * simd.load(vectors, matrix.columns[i])
    return total


@step
def _normalise(vectors: np.ndarray) -> None:
    total = simd.splat(0.0)
    for s in range(len(vectors)):
        total += simd.load(vectors, s)
    factor = 1.0 / total
    for s in range(len(vectors)):
        simd.store(vectors, s, simd.load(vectors, s) * factor)


@kernel
def _forward_backward(into: _SparseRows, out_of: _SparseRows, jumps: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    posteriors, forward = np.empty_like(likelihoods), np.zeros_like(likelihoods[0])
    for t in range(len(likelihoods)):
        now, posterior = likelihoods[t], posteriors[t]
        for s in range(len(jumps)):
            simd.store(posterior, s, (_row_times(into, s, forward) + jumps[s]) * simd.load(now, s))
        _normalise(posterior)
        forward = posterior
    backward, emitted = np.ones_like(forward), np.empty_like(forward)
    for t in range(len(likelihoods) - 1, -1, -1):
        now, posterior, jumped = likelihoods[t], posteriors[t], simd.splat(0.0)
        for s in range(len(jumps)):
            simd.store(posterior, s, simd.load(posterior, s) * simd.load(backward, s))
            simd.store(emitted, s, simd.load(now, s) * simd.load(backward, s))
            jumped += jumps[s] * simd.load(emitted, s)
        _normalise(posterior)
        factor = 1.0 / jumped
        for s in range(len(jumps)):
            simd.store(backward, s, _row_times(out_of, s, emitted) * factor + 1.0)
    return posteriors


@dataclass(frozen=True)
class SequenceLoss:
    bigram: StateBigram
    phone_of_state: np.ndarray
    stride: int = 1
    """The scores are those of one frame in so many."""

    def gradient(self, states: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`states` is (frames, chunks), and `scores` has a row for each of them. The factor SCALE is left out."""
        chunks = states.shape[1]
        require(chunks <= WIDTH and scores.shape == (states.size, len(self.phone_of_state)), "The batch is misshapen.")
        states = states[:, np.arange(WIDTH) % chunks]  # Spare lanes repeat the chunks.
        rows = plain(scores, np.float32).reshape(len(states), chunks, -1)
        phones = plain(self.phone_of_state, np.int16)
        likelihoods = _boosted_likelihoods(rows, plain(phones[states], np.int16), phones)
        errors, present = self.bigram.posteriors(likelihoods), np.unique(states)
        allowed = _near(states[:, None] == present[:, None], TOLERANCE_FRAMES // self.stride)
        errors[:, present] -= self.bigram.among(present).posteriors(likelihoods[:, present] * allowed)
        return errors[..., :chunks].transpose(0, 2, 1).reshape(scores.shape)


@kernel
def _boosted_likelihoods(scores: np.ndarray, right_phones: np.ndarray, phone_of_state: np.ndarray) -> np.ndarray:
    """Turn scores of shape (frames, chunks, states) into likelihoods of shape (frames, states, WIDTH)."""
    frames, chunks, count = scores.shape
    likelihoods = np.empty((frames, count, WIDTH), np.float32)
    for t in range(frames):
        now, best = likelihoods[t], simd.splat(-np.inf)
        for lane in range(WIDTH):
            row, right = scores[t, lane % chunks], right_phones[t, lane]
            for s in range(count):
                now[s, lane] = row[s] - np.float32(MARGIN if phone_of_state[s] == right else 0.0)
        for s in range(count):
            best = simd.maximum(best, simd.load(now, s))
        for s in range(count):  # The floor keeps out denormal numbers.
            simd.store(now, s, simd.exp(simd.maximum(SCALE * (simd.load(now, s) - best), -15.0)))
    return likelihoods


def _near(held: np.ndarray, reach: int) -> np.ndarray:
    near = held.copy()
    for shift in range(1, reach + 1):
        near[shift:] |= held[:-shift]
        near[:-shift] |= held[shift:]
    return near


def shuffled_chunks(inputs: Table, states: np.ndarray, length: int, random: np.random.Generator) -> Iterator[Batch]:
    """Yield random batches of chunks from rows in the order of speech. The states have the shape (frames, chunks)."""
    chunks = length * random.permutation(len(states) // length) + np.arange(length)[:, None]
    for first in range(0, chunks.shape[1], BATCH_CHUNKS):
        batch = chunks[:, first : first + BATCH_CHUNKS]
        yield inputs[batch.ravel()], states[batch]


def learn_sequences(
    layers: Sequence[Layer],
    inputs: Table,
    states: np.ndarray,
    phone_of_state: np.ndarray,
    frames: int,
    rate: float,
    stride: int = 1,
) -> None:
    """Train layers further, in place, on up to `frames` of the rows, which are every `stride`-th frame in order."""
    loss = SequenceLoss(StateBigram.of(states, len(phone_of_state)), phone_of_state, stride)
    length = CHUNK_FRAMES // stride
    steps = ceil(min(frames, len(states)) // length / BATCH_CHUNKS)
    descend(layers, shuffled_chunks(inputs, states, length, np.random.default_rng(0)), steps, loss.gradient, rate)
