"""The feature maps that estimators see MFCCs through, made from the training speech."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asrkit.acoustic_model import AcousticModel
from asrkit.errors import require
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.regression import RegressionStatistics, output_directions
from asrkit.estimators.ridge import ridge
from asrkit.estimators.state_moments import state_moments
from asrkit.features import Mfcc
from asrkit.scorers.exemplars import Exemplars
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layers import Layer
from asrkit.training.data.shard import Shard

OFFSETS = (-12, -8, -5, -2, 0, 2, 5, 8, 12)
NEAR_OFFSETS = (-6, -3, 0, 3, 6)
DISCRIMINANTS = 80
NOISE_SHARE = 0.2
"""The share of the exemplars that are taken from pauses."""
FRAMES_PER_UNIT = 100
_SAMPLE_FRAMES = 50_000


def spliced(speech: AlignedSpeech, units: int = 0, offsets: tuple[int, ...] = OFFSETS) -> FeatureMap:
    """Put neighbouring frames side by side, and standardise them."""
    frames = speech.sample(_SAMPLE_FRAMES)[0]
    scales = np.tile(1 / np.maximum(frames.std(axis=0), 1e-3), len(offsets))
    standardise = Layer(np.diag(scales), -scales * np.tile(frames.mean(axis=0), len(offsets)))
    return FeatureMap("spliced", speech.dimensions, offsets, (standardise,))


def discriminants(speech: AlignedSpeech, units: int = 0) -> FeatureMap:
    """Find the directions of the spliced frames that tell states apart, and scale each by how well it does."""
    inputs = spliced(speech, offsets=NEAR_OFFSETS)
    moments = state_moments(speech, inputs)
    directions = output_directions(moments, ridge(moments, 1e-3), DISCRIMINANTS)
    explained = np.square(directions.weights.T @ moments.cross).sum(axis=1)
    scales = explained / np.linalg.norm(explained)
    (standardise,) = inputs.steps
    assert isinstance(standardise, Layer)
    both = Layer(standardise.weights @ directions.weights * scales, directions(standardise.biases) * scales)
    return replace(inputs, name="discriminant", steps=(both,))


def random(speech: AlignedSpeech, units: int) -> FeatureMap:
    """Make `units` random features (Rahimi and Recht, 2007), on which ridge approximates a kernel machine."""
    inputs, draw = discriminants(speech), np.random.default_rng(0).standard_normal
    layer = Layer(draw((inputs.size, units), np.float32), draw(units, np.float32) / 2, rectified=True)
    return replace(inputs.then(layer), name="random")


def exemplars(speech: AlignedSpeech, units: int) -> FeatureMap:
    """Choose `units` exemplars from the training speech: windows of its phones, and of the noise in its pauses."""
    acoustic = speech.model.acoustic
    require(
        isinstance(acoustic.front_end, Mfcc), "Exemplars need a model with MFCCs, from which spectra can be recovered."
    )
    # A scorer is given features, not spectra, so the mel spectrum is regressed back from them.
    frame = ridge(speech.training.sum("Spectra", _spectrum_statistics, acoustic=acoustic).moments(), 1e-3)
    window = Layer(np.kron(np.eye(len(OFFSETS), dtype=np.float32), frame.weights), np.tile(frame.biases, len(OFFSETS)))
    inputs = FeatureMap("exemplar", speech.dimensions, OFFSETS, (window,))

    windows, states = speech.sample(_SAMPLE_FRAMES, inputs)
    chances, noise = 1 / np.bincount(states)[states], np.isin(states, speech.model.phones.silence_states)
    chances[noise] *= NOISE_SHARE / (1 - NOISE_SHARE) * max(chances[~noise].sum(), 1) / max(chances[noise].sum(), 1)
    chosen = np.random.default_rng(0).choice(len(states), min(units, len(states)), False, chances / chances.sum())
    return inputs.then(Exemplars.of(windows[chosen]))


def _spectrum_statistics(shard: Shard, acoustic: AcousticModel) -> RegressionStatistics:
    assert isinstance(acoustic.front_end, Mfcc)
    log_energies = np.vstack(list(shard.normalised(acoustic.normaliser))) @ np.linalg.pinv(acoustic.front_end.basis).T
    return RegressionStatistics.of(shard.features, log_energies / 2)


FEATURES: dict[str, Callable[[AlignedSpeech, int], FeatureMap]] = {
    "spliced": spliced,
    "discriminants": discriminants,
    "random": random,
    "exemplars": exemplars,
}


def feature_map(speech: AlignedSpeech, name: str | None, units: int | None) -> FeatureMap:
    """Make the feature map of this name, by default with as many units as suit the speech. None is a frame as it is."""
    if name is None:
        return FeatureMap("plain", speech.dimensions)
    most = 1024 if name == "exemplars" else 2048 if speech.is_ample else 4096  # Time is better spent on more frames.
    usual = np.clip(speech.training.frame_count // FRAMES_PER_UNIT, 256, most)
    return FEATURES[name](speech, units or int(usual))
