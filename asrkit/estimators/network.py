"""From a regression to a scorer: the small network that turns its main directions into log-likelihoods.

Least squares ranks the likeliest states well, but its outputs are no probabilities, and it ranks the others badly.
So a softmax layer is trained on the main directions of its outputs. On an encoder, each frame's directions stand
beside those of two neighbours, and hidden layers come before the softmax.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.errors import require
from asrkit.estimators.aligned import AlignedSpeech, rows_of
from asrkit.estimators.descent import Batch, descend
from asrkit.estimators.encoded import projected
from asrkit.estimators.lfmmi import learn_sequences
from asrkit.estimators.regression import Moments, output_directions
from asrkit.estimators.sampled_softmax import train_sampled
from asrkit.estimators.settings import Settings
from asrkit.estimators.softmax import (
    FEWEST_STEPS,
    cross_entropy_gradient,
    initial_layers,
    shuffled_frames,
    train_layers,
)
from asrkit.estimators.strided import STRIDE, strided_rows
from asrkit.hmm.tree import Tree
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.projected import ProjectedScorer, RegressionPrior
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.shard import Shard

# On MFCCs.
USUAL_FRAMES, USUAL_PASSES = 6_000_000, 0.7
"""Neighbouring frames are so alike that a part of one pass does nearly as well as the whole."""
SEQUENCE_SHARE, SEQUENCE_RATE = 0.35, 0.4
"""LF-MMI sees this share of the frames, at this share of the learning rate of cross-entropy."""

# On MFCCs of ample speech, from a third of the frames.
AMPLE_DIRECTIONS, AMPLE_PASSES = 256, 2.0
AMPLE_SEQUENCE_SHARE, AMPLE_SEQUENCE_RATE = 0.7, 0.15

# On an encoder.
DIRECTIONS, OFFSETS, UNITS = 256, (-2, 0, 2), 768
BOTTLENECK = 192
"""The states are many, so the weights of the softmax layer are the product of two thin matrices."""
RATE, DROPOUT, BATCH_FRAMES = 0.002, 0.15, 1024
LEARNING_FRAMES, MOST_PASSES = 2_000_000, 4
"""A small corpus is passed over until about this many frames have been seen. A large one is passed over once."""
SHARDS_IN_MEMORY = 8


def scorer_of_regression(
    name: str, speech: AlignedSpeech, inputs: FeatureMap, settings: Settings, moments: Moments, regression: Layer
) -> StateScorer:
    """Train the network on the main directions of a regression of the states on `inputs`."""
    most = AMPLE_DIRECTIONS if speech.is_ample else 384
    usual = DIRECTIONS if speech.encoder else int(np.clip(speech.state_count // 2, 64, most))
    directions = output_directions(moments, regression, settings.directions or usual)
    require(directions.shape[1], "The features do not tell any of the states apart. Check the audio and its text.")
    if speech.encoder:
        return projected_scorer(name, speech, settings, moments, directions, (settings.units or UNITS,))
    if speech.is_ample:
        return LayeredScorer(name, inputs, (directions, _quick_softmax(speech, inputs.then(directions), settings)))
    softmax = trained_layers(speech, inputs.then(directions), settings, rate=min(0.03, 2 / directions.shape[1]))
    return LayeredScorer(name, inputs, (directions, *softmax))


def _quick_softmax(speech: AlignedSpeech, inputs: FeatureMap, settings: Settings) -> Layer:
    """Like `trained_layers`, but from every third frame, and at first against only a sample of the states."""
    rows, states = strided_rows(speech, inputs, settings.frames or USUAL_FRAMES)
    rate = min(0.03, 5 / inputs.size)
    layer = train_sampled(rows, states, speech.log_priors(), settings.passes or AMPLE_PASSES, rate)
    phones, frames = speech.model.phones.tree.phone_of_states, int(AMPLE_SEQUENCE_SHARE * len(states))
    learn_sequences([layer], rows, states, phones, frames, AMPLE_SEQUENCE_RATE * rate, STRIDE)
    return layer


def trained_layers(
    speech: AlignedSpeech, inputs: FeatureMap, settings: Settings, rate: float, hidden: Sequence[int] = ()
) -> tuple[Layer, ...]:
    """Train layers on a sample of the speech: frame by frame, and then more gently on sequences."""
    rows, states = speech.rows(settings.frames or USUAL_FRAMES, inputs)
    layers = train_layers(rows, states, speech.log_priors(), settings.passes or USUAL_PASSES, rate, hidden)
    phones, frames = speech.model.phones.tree.phone_of_states, int(SEQUENCE_SHARE * len(states))
    learn_sequences(layers, rows, states, phones, frames, SEQUENCE_RATE * rate)
    return layers


def projected_scorer(
    name: str, speech: AlignedSpeech, settings: Settings, moments: Moments, directions: Layer, hidden: Sequence[int]
) -> ProjectedScorer:
    """Train layers on some directions of an encoder's frames, which are read from disk a few shards at a time."""
    shards = list(parallel_map(partial(projected, layer=directions), speech.training.shards, "Projecting"))
    inputs, random = FeatureMap("spliced", directions.shape[1], OFFSETS), np.random.default_rng(0)
    layers, frames = (
        initial_layers(inputs.size, (*hidden, BOTTLENECK), speech.state_count, random),
        speech.training.frame_count,
    )
    layers[-2] = replace(layers[-2], rectified=False)
    passes = settings.passes or np.clip(LEARNING_FRAMES / frames, 1, MOST_PASSES)
    steps = max(ceil(passes * frames / BATCH_FRAMES), 1 if settings.passes else FEWEST_STEPS)
    gradient = partial(cross_entropy_gradient, log_priors=speech.log_priors())
    descend(layers, _endless_batches(shards, speech.model.phones.tree, inputs, random), steps, gradient, RATE)
    return ProjectedScorer(
        directions, LayeredScorer(name, inputs, tuple(layers)), regression_prior(moments, directions)
    )


def _endless_batches(
    shards: Sequence[Shard], tree: Tree, inputs: FeatureMap, random: np.random.Generator
) -> Iterator[Batch]:
    """Yield random frames, with some of their inputs dropped (dropout; Srivastava and others, 2014)."""
    kept = (random.random((4 * BATCH_FRAMES, inputs.size), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
    while True:
        for group in np.array_split(random.permutation(len(shards)), ceil(len(shards) / SHARDS_IN_MEMORY)):
            loaded = rows_of([shards[each] for each in group], tree, inputs)
            for rows, states in shuffled_frames(*loaded, BATCH_FRAMES, random):
                rows *= kept[random.integers(len(kept) - len(rows)) :][: len(rows)]
                yield rows, states
            del loaded


def regression_prior(moments: Moments, directions: Layer) -> RegressionPrior:
    """Return what `adapt` needs.

    A state's target in a direction is its mean there, divided by the share of that direction's variance that lies
    between the states.
    """
    scaled_means = moments.cross.T @ directions.weights  # each state's mean, times the root of its prior
    explained = np.maximum(np.square(scaled_means).sum(axis=0), 0.05)
    targets = scaled_means / np.maximum(moments.target_mean, 1e-6)[:, None] / explained
    return RegressionPrior(moments.input_mean, moments.covariance, targets)
