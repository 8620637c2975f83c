"""From an encoder to a model: a scorer of the shared states, and the weights for the search."""

from dataclasses import replace

import numpy as np
from channels import RATE, excerpt
from evaluate import said
from speech import saved

import asrkit
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.encoded import AlignedUtterance, augmented, encode
from asrkit.estimators.network import regression_prior
from asrkit.estimators.preparation import unfitted
from asrkit.estimators.regression import output_directions
from asrkit.estimators.state_moments import state_moments
from asrkit.hmm.context import SILENCE, pack
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.projected import ProjectedScorer
from asrkit.training import tuning
from asrkit.training.data.shard import TrainingUtterance
from asrkit.training.speech import TrainingSpeech

NOISE_CLIPS = 150
PENALTY, PASSES = 0.001, 1.3
GMM_FRAME_SECONDS = 0.01
FIRST_WEIGHTS = asrkit.Weights(16.0, 0.5)


def listed(pairs, folder):
    """Aligned utterances in the form that asrkit's `encode` takes."""
    folder.mkdir(parents=True, exist_ok=True)
    for utterance, contexts in pairs:
        np.save(path := folder / f"{utterance.id}.npy", contexts)
        yield AlignedUtterance(TrainingUtterance(utterance, []), path, slice(0, len(contexts)), GMM_FRAME_SECONDS)


def copies(pairs, channels, folder):
    """A copy of each utterance with its clean alignment, and clips of sounds that are not speech.

    Half of the copies come through the student's rooms, noises and codecs. asrkit's own augmentation then changes
    the speed of all, and cuts some into short clips.
    """
    rng = np.random.default_rng(0)
    heard = [
        (saved(each, lambda each=each: channels(each.load(RATE), rng, harshness=1.7), folder), contexts)
        for each, contexts in pairs[::2]
    ]
    sounds = []
    for number, frames in enumerate(rng.integers(100, 600, NOISE_CLIPS)):
        sound = excerpt(channels.noise, frames * RATE // 100, rng)
        utterance = saved(asrkit.Utterance(f"noise-{number}", folder, "", ""), sound.copy, folder)
        sounds.append((utterance, np.repeat(pack(SILENCE, SILENCE, SILENCE, 0, 1), frames)))
    return augmented(list(listed(heard + pairs[1::2], folder)), 1) + list(listed(sounds, folder))


def encoded(gmm, phones, encoder, utterances, folder):
    model = unfitted(gmm, encoder, phones)
    shards = encode(utterances, model.acoustic, model.lexicon, folder)
    return AlignedSpeech(model, TrainingSpeech(shards), TrainingSpeech([]))


def fitted(speech):
    """Ridge and a small network. The statistics for `adapt` would be twice as large as both, so they are left out."""
    scorer = asrkit.fit_scorer(speech, "ridge", penalty=PENALTY, passes=PASSES)
    return asrkit.with_scorer(speech, replace(scorer, prior=None))


def with_own_layer(speech, layer, log_priors):
    """Score the student's frames with the layer that it was trained with.

    That layer is split into ridge's directions and the rest, which changes no score, so that `adapt` can move them.
    """
    moments = state_moments(speech, FeatureMap("plain", speech.dimensions))
    directions = output_directions(moments, asrkit.ridge(moments, PENALTY * moments.mean_variance), speech.dimensions)
    spread = directions.weights.T @ moments.covariance
    weights, biases = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
    rest = np.linalg.solve(spread @ directions.weights, spread) @ weights
    states = Layer(rest, np.float32(biases + moments.input_mean @ weights - log_priors))
    network = LayeredScorer("ridge", FeatureMap("plain", len(rest)), (states,))
    return asrkit.with_scorer(speech, ProjectedScorer(directions, network, regression_prior(moments, directions)))


def tuned(model, utterances):
    """Choose the weights, and calibrate the confidences, on other speakers."""
    model = replace(model, weights=FIRST_WEIGHTS)
    results = asrkit.load(model).transcribe_corpus(utterances, lattices=True)
    return tuning.tuned(
        model, [(said(each.text), result.lattice) for each, result in zip(utterances, results, strict=True)]
    )
