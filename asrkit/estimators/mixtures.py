"""A Gaussian mixture for each state, fitted by EM on the frames that were aligned with it."""

from functools import partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.settings import Settings
from asrkit.gmm.mixture import Mixture
from asrkit.gmm.scorer import MixtureScorer
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.protocol import StateScorer

USUAL_FRAMES, USUAL_COMPONENTS = 900_000, 8


def mixture_scorer(speech: AlignedSpeech, inputs: FeatureMap, settings: Settings, covariance: str) -> StateScorer:
    """Fit the mixtures. A state with too few frames takes one broad Gaussian, of all the speech."""
    frames, states = speech.sample(settings.frames or USUAL_FRAMES, inputs)
    ends = np.bincount(states, minlength=speech.state_count).cumsum()
    by_state = np.split(frames[np.argsort(states, kind="stable")], ends[:-1])
    by_state = [each if len(each) > 2 else frames[:: len(frames) // 1000 + 1] for each in by_state]
    within = np.mean([each.var(axis=0) for each in by_state], axis=0) + 1e-4
    fit = partial(_mixture, covariance=covariance, most=settings.components or USUAL_COMPONENTS, within=within)
    return MixtureScorer.of(list(parallel_map(fit, by_state, "Mixtures")))


def _mixture(frames: np.ndarray, covariance: str, most: int, within: np.ndarray) -> Mixture:
    components = int(np.clip(len(frames) // (400 if covariance == "full" else 50), 1, most))
    floor = within * (0.05 + 10 * components / len(frames))  # The fewer its frames, the less a variance is trusted.
    return Mixture.fit(frames, components, covariance, floor=floor, iterations=10)
