"""The statistics for regressing the states on a feature map, in one pass over the shards.

A state's target is 1 / √prior in its own frames and 0 elsewhere, so rare states count as much as common ones.
"""

import numpy as np

from asrkit.estimators.aligned import BLOCK_ROWS, UNALIGNED, AlignedSpeech, best_states, sample_shard
from asrkit.estimators.regression import Moments, RegressionStatistics
from asrkit.hmm.tree import Tree
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.training.data.shard import Shard

COVARIANCE_FRAMES_PER_INPUT, FEWEST_COVARIANCE_FRAMES = 40, 50_000
HELD_OUT_FRAMES = 8000


def state_moments(speech: AlignedSpeech, inputs: FeatureMap) -> Moments:
    """The sums by state are of every frame, and the covariance of a sample."""
    wanted = max(COVARIANCE_FRAMES_PER_INPUT * inputs.size, FEWEST_COVARIANCE_FRAMES)
    stride, tree = max(1.0, speech.training.frame_count / wanted), speech.model.phones.tree
    statistics = speech.training.sum(
        "Regression", _statistics, tree=tree, inputs=inputs, heights=_heights(speech), stride=stride
    )
    return statistics.moments()


def held_out_rows(speech: AlignedSpeech, inputs: FeatureMap) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets to choose settings on."""
    rows, states = speech.sample(HELD_OUT_FRAMES, inputs, held_out=True)
    return rows, (states[:, None] == np.arange(speech.state_count)) * _heights(speech)


def _heights(speech: AlignedSpeech) -> np.ndarray:
    return np.exp(-speech.log_priors() / 2)


def _statistics(
    shard: Shard, tree: Tree, inputs: FeatureMap, heights: np.ndarray, stride: float
) -> RegressionStatistics:
    features, states = shard.features, best_states(shard, tree)
    frames = np.argsort(states, kind="stable")[(states == UNALIGNED).sum() :]
    sums = np.zeros((tree.state_count, inputs.size), np.float32)
    for first in range(0, len(frames), BLOCK_ROWS):  # in this order a block holds only a few states
        block = frames[first : first + BLOCK_ROWS]
        present = np.unique(states[block])
        sums[present] += (present[:, None] == states[block]) @ inputs.at(block, features, shard.frame_offsets)
    counts = np.bincount(states[frames], minlength=tree.state_count)
    return RegressionStatistics.of_states(counts, sums, heights, sample_shard(shard, tree, inputs, stride)[0])
