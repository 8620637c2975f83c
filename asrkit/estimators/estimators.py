"""The estimators written here. Each makes a scorer from aligned speech."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit._core.progress import log
from asrkit.errors import AsrkitError, require
from asrkit.estimators import regression
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.inputs import FEATURES
from asrkit.estimators.lfmmi import learn_sequences
from asrkit.estimators.softmax import train_layers
from asrkit.estimators.state_moments import held_out_rows, state_moments
from asrkit.gmm.mixture import COVARIANCES, Mixture
from asrkit.gmm.scorer import MixtureScorer
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.protocol import StateScorer

LAYER_FRAMES, MIXTURE_FRAMES = 6_000_000, 900_000
USUAL_PASSES = 0.7
"""Neighbouring frames are so alike that a part of one pass does nearly as well as the whole."""
SEQUENCE_SHARE, SEQUENCE_RATE = 0.35, 0.4
"""Of the sample, and of the rate of learning frame by frame."""
MOST_UNITS, FRAMES_PER_UNIT = 16_384, 100
PENALTIES, USUAL_PENALTY = (0.001, 0.005, 0.025, 0.125, 0.625), 0.025
_PLS_STEPS = 32


@dataclass(frozen=True)
class Settings:
    """What is None is chosen to suit the estimator and the speech."""

    features: str | None = None
    """The name of a feature map."""
    units: int | None = None
    """Random features, exemplars, or the MLP's width."""
    frames: int | None = None
    """The sample that a classifier, or the softmax layer of ridge and PLS, learns from."""
    passes: float | None = None
    """Over that sample, frame by frame, for the softmax layer and the MLP."""
    directions: int | None = None
    """Of ridge's or PLS's outputs, which the softmax layer takes."""
    penalty: float | None = None
    """Ridge's, as a share of the mean variance of its inputs."""
    components: int | None = None
    """Of PLS, or the most Gaussians in a state's mixture."""

    def __post_init__(self) -> None:
        if self.features not in (None, *FEATURES):
            raise AsrkitError(f"unknown features {self.features!r}: choose from {', '.join(FEATURES)}")
        for name in ("units", "frames", "directions", "components"):
            value = getattr(self, name)
            require(value is None or (isinstance(value, int) and value > 0), f"{name} to be a whole number above zero")
        require((self.units or 0) <= MOST_UNITS, f"at most {MOST_UNITS:,} units")
        penalty, passes = self.penalty or 0, USUAL_PASSES if self.passes is None else self.passes
        require(isinstance(passes, int | float) and 0 < passes < np.inf, "a number of passes above zero")
        require(isinstance(penalty, int | float) and 0 <= penalty < np.inf, "a penalty of zero or more")

    def inputs(self, speech: AlignedSpeech, usual: str) -> FeatureMap:
        name = self.features or usual
        units = np.clip(speech.training.frame_count // FRAMES_PER_UNIT, 256, 1024 if name == "exemplars" else 4096)
        return FEATURES[name](speech, self.units or int(units))


def ridge(speech: AlignedSpeech, settings: Settings) -> StateScorer:
    inputs = settings.inputs(speech, "random")
    moments = state_moments(speech, inputs)
    unit = max(float(moments.covariance.diagonal().mean()), 1e-12)
    penalty = USUAL_PENALTY if settings.penalty is None else settings.penalty
    if settings.penalty is None and speech.held_out.shards:
        penalty = (
            regression.best_penalty(moments, [unit * each for each in PENALTIES], *held_out_rows(speech, inputs)) / unit
        )
        log.info(f"Chose penalty {penalty:g} on held-out speech")
    fitted = regression.ridge(moments, unit * penalty)
    return _calibrated(f"ridge at penalty {penalty:g}", speech, settings, inputs, moments, fitted)


def pls(speech: AlignedSpeech, settings: Settings) -> StateScorer:
    inputs = settings.inputs(speech, "random")
    moments = state_moments(speech, inputs)
    count = min(settings.components or max(inputs.size // 2, 128), inputs.size)
    together = max(1, count // _PLS_STEPS)
    if settings.components is None and speech.held_out.shards:
        fitted, count = regression.best_pls(moments, count, together, *held_out_rows(speech, inputs))
        log.info(f"Chose {count:,} components on held-out speech")
    else:
        fitted = regression.pls(moments, count, together)
    return _calibrated(f"PLS of {count:,} components", speech, settings, inputs, moments, fitted)


def _calibrated(
    name: str, speech: AlignedSpeech, settings: Settings, inputs: FeatureMap, moments: regression.Moments, fitted: Layer
) -> StateScorer:
    """Least squares ranks the likeliest states well, and the others badly. A softmax layer mends that."""
    most = settings.directions or int(np.clip(speech.state_count // 2, 64, 384))
    directions = regression.output_directions(moments, fitted, most)
    require(directions.shape[1], "speech whose states differ")
    softmax = _layers(speech, settings, inputs.then(directions), rate=min(0.03, 2 / directions.shape[1]))
    return LayeredScorer(name, inputs, (directions, *softmax))


def mlp(speech: AlignedSpeech, settings: Settings) -> StateScorer:
    """Three rectified hidden layers. The last is narrow, since the states are many."""
    inputs, units = settings.inputs(speech, "spliced"), settings.units or 384
    return LayeredScorer("MLP", inputs, _layers(speech, settings, inputs, 0.002, hidden=(units, units, -(-units // 2))))


def _layers(
    speech: AlignedSpeech, settings: Settings, inputs: FeatureMap, rate: float, hidden: tuple[int, ...] = ()
) -> tuple[Layer, ...]:
    """They learn frame by frame, and then more gently from sequences."""
    rows, states = speech.rows(settings.frames or LAYER_FRAMES, inputs)
    layers = train_layers(rows, states, speech.log_priors(), settings.passes or USUAL_PASSES, rate, hidden)
    phones, frames = speech.model.phones.tree.phone_of_states, int(SEQUENCE_SHARE * len(states))
    learn_sequences(layers, rows, states, phones, frames, SEQUENCE_RATE * rate)
    return layers


def mixtures(speech: AlignedSpeech, settings: Settings, covariance: str) -> StateScorer:
    """A state with too few frames takes one broad Gaussian, of all the speech."""
    frames, states = speech.sample(settings.frames or MIXTURE_FRAMES)
    own = np.split(
        frames[np.argsort(states, kind="stable")], np.bincount(states, minlength=speech.state_count).cumsum()[:-1]
    )
    own = [each if len(each) > 2 else frames[:: len(frames) // 1000 + 1] for each in own]
    within = np.mean([each.var(axis=0) for each in own], axis=0) + 1e-4
    fit = partial(_mixture, covariance=covariance, most=settings.components or 8, within=within)
    return MixtureScorer.of(list(parallel_map(fit, own, "Mixtures")))


def _mixture(frames: np.ndarray, covariance: str, most: int, within: np.ndarray) -> Mixture:
    components = int(np.clip(len(frames) // (400 if covariance == "full" else 50), 1, most))
    floor = within * (0.05 + 10 * components / len(frames))  # the fewer its frames, the less a variance is trusted
    return Mixture.fit(frames, components, covariance, floor=floor, iterations=10)


OWN: dict[str, Callable[[AlignedSpeech, Settings], StateScorer]] = {
    "ridge": ridge,
    "pls": pls,
    "mlp": mlp,
    **{f"gmm-{covariance}": partial(mixtures, covariance=covariance) for covariance in COVARIANCES},
}
