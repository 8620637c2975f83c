"""A multilayer perceptron (MLP) that tells the HMM states apart: the hybrid of Bourlard and Morgan (1994).

Three hidden layers of rectified units lead to a softmax over the states. The last is narrow, since the states are many.
"""

import numpy as np

from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.network import projected_scorer, trained_layers
from asrkit.estimators.settings import Settings
from asrkit.estimators.state_moments import state_moments
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.protocol import StateScorer

USUAL_UNITS, RATE = 384, 0.002
PRINCIPAL_COMPONENTS = 512


def mlp_scorer(speech: AlignedSpeech, inputs: FeatureMap, settings: Settings) -> StateScorer:
    """Train an MLP on a feature map. It sees an encoder's wide frames through their principal components."""
    units = settings.units or USUAL_UNITS
    hidden = (units, units, -(-units // 2))
    if not speech.encoder:
        return LayeredScorer("MLP", inputs, trained_layers(speech, inputs, settings, RATE, hidden))
    moments = state_moments(speech, inputs)
    variances, axes, _ = moments.principal
    weights = (axes / np.sqrt(variances))[:, : settings.directions or PRINCIPAL_COMPONENTS]
    components = Layer(np.ascontiguousarray(weights), -moments.input_mean @ weights)
    return projected_scorer("principal components, and an MLP", speech, settings, moments, components, hidden[:-1])
