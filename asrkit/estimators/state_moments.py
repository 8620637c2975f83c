"""The statistics for regressing the states on a feature map, in one pass over the shards.

A state's target is 1 / √prior in its own frames and 0 elsewhere, so rare states count as much as common ones.
"""

from dataclasses import replace

import numpy as np

from asrkit.estimators.aligned import BLOCK_ROWS, UNALIGNED, AlignedSpeech, best_states, mapped, sampled_frames
from asrkit.estimators.regression import Moments, RegressionStatistics
from asrkit.hmm.tree import Tree
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.training.data.shard import Shard

COVARIANCE_FRAMES_PER_INPUT, FEWEST_COVARIANCE_FRAMES = 40, 50_000
ENCODER_COVARIANCE_FRAMES = 200_000
"""An encoder predicts the states so well that the noise of a smaller sample would be much of the error."""
HELD_OUT_FRAMES = 8000
AMPLE_STRIDE = 4
"""Of ample speech, only one in so many of a state's frames go into its sum."""


def state_moments(speech: AlignedSpeech, inputs: FeatureMap) -> Moments:
    """Return the moments of the inputs and the targets. The covariance is taken from a sample of the frames."""
    fewest = ENCODER_COVARIANCE_FRAMES if speech.encoder else FEWEST_COVARIANCE_FRAMES
    stride = max(1.0, speech.training.frame_count / max(COVARIANCE_FRAMES_PER_INPUT * inputs.size, fewest))
    # Some of an encoder's features have huge means, which would swamp their covariance in float32.
    origin = inputs(next(speech.training.shards[0].utterance_features())).mean(axis=0)
    arguments = {"tree": speech.model.phones.tree, "inputs": inputs, "heights": _heights(speech), "stride": stride}
    arguments["sum_stride"] = AMPLE_STRIDE if speech.is_ample else 1
    moments = speech.training.sum("Regression", _statistics, origin=origin, **arguments).moments()
    return replace(moments, input_mean=moments.input_mean + origin)


def held_out_rows(speech: AlignedSpeech, inputs: FeatureMap) -> tuple[np.ndarray, np.ndarray]:
    """Return inputs and targets from the held-out speech, to choose settings on."""
    rows, states = speech.sample(HELD_OUT_FRAMES, inputs, held_out=True)
    return rows, (states[:, None] == np.arange(speech.state_count)) * _heights(speech)


def _heights(speech: AlignedSpeech) -> np.ndarray:
    return np.exp(-speech.log_priors() / 2)


def _statistics(
    shard: Shard,
    tree: Tree,
    inputs: FeatureMap,
    heights: np.ndarray,
    stride: float,
    sum_stride: int,
    origin: np.ndarray,
) -> RegressionStatistics:
    features, states = shard.features, best_states(shard, tree)
    frames = np.argsort(states, kind="stable")[(states == UNALIGNED).sum() :: sum_stride]
    sums = np.zeros((tree.state_count, inputs.size), np.float32)
    for first in range(0, len(frames), BLOCK_ROWS):  # In this order a block holds only a few states.
        block = frames[first : first + BLOCK_ROWS]
        present = np.unique(states[block])
        sums[present] += (present[:, None] == states[block]) @ inputs.at(block, features, shard.frame_offsets)
    counts = np.bincount(states[frames], minlength=tree.state_count)
    sums -= counts[:, None].astype(np.float32) * origin
    sample = mapped(inputs, sampled_frames(states, stride), features, shard.frame_offsets)
    sample -= origin
    return RegressionStatistics.of_states(counts, sums, heights, sample)
