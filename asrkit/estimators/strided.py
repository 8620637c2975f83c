"""Every third frame of the training speech, through a feature map, as one byte for each number.

Neighbouring frames are so alike that a third of them teach nearly as much as all. Held as bytes, those fit in memory,
and so the feature map is computed only once for all passes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.estimators.aligned import UNALIGNED, AlignedSpeech, best_states, mapped
from asrkit.hmm.tree import Tree
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.training.data.shard import Shard

STRIDE = 3
_STEPS_PER_UNIT = 12
"""A byte then spans ten standard deviations each way."""


@dataclass(frozen=True, eq=False)
class ByteRows:
    """Rows of numbers with unit variance, each rounded to a byte."""

    rounded: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rounded.shape

    def __getitem__(self, frames: np.ndarray) -> np.ndarray:
        return self.rounded[frames] * np.float32(1 / _STEPS_PER_UNIT)


def strided_rows(speech: AlignedSpeech, inputs: FeatureMap, most: int) -> tuple[ByteRows, np.ndarray]:
    """Return the rows and the states in the order of speech, from whole utterances of about `most` frames in all."""
    shards, share = speech.training.shards, min(most / speech.training.frame_count, 1.0)
    # It is filled shard by shard, so that the rows are never in memory twice.
    rounded = np.empty((sum(len(_chosen_frames(shard, share)) for shard in shards), inputs.size), np.int8)
    states, filled = [], 0
    work = partial(_of_shard, tree=speech.model.phones.tree, inputs=inputs, share=share)
    for rows, own_states in parallel_map(work, shards, "Sampling"):
        rounded[filled : (filled := filled + len(rows))] = rows
        states.append(own_states)
    return ByteRows(rounded[:filled]), np.concatenate(states)


def _chosen_frames(shard: Shard, share: float) -> np.ndarray:
    lengths = np.diff(shard.frame_offsets)
    return np.flatnonzero(np.repeat(np.arange(len(lengths)) % (1 / share) < 1, lengths))[::STRIDE]


def _of_shard(shard: Shard, tree: Tree, inputs: FeatureMap, share: float) -> tuple[np.ndarray, np.ndarray]:
    states, frames = best_states(shard, tree), _chosen_frames(shard, share)
    frames = frames[states[frames] != UNALIGNED]
    rows = mapped(inputs, frames, shard.features, shard.frame_offsets)
    return np.rint(rows * _STEPS_PER_UNIT).clip(-127, 127).astype(np.int8), states[frames]
