"""The fitted scorers that a saved model may hold, and their parts."""

from asrkit.scorers.exemplars import Exemplars
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.fusion import FusedScorer, ScaledScorer
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.mixture import Mixture, MixtureScorer

TYPES = {
    kind.__name__: kind
    for kind in (Exemplars, FeatureMap, FusedScorer, Layer, LayeredScorer, Mixture, MixtureScorer, ScaledScorer)
}
