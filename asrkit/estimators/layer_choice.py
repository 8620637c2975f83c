"""Choosing which of an encoder's layers to use, by how well ridge on them predicts the states of held-out speech."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve

from asrkit._core.progress import log
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.state_moments import held_out_rows, state_moments
from asrkit.features.encoders import Encoder
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.training.speech import TrainingSpeech

MOST_SHARDS = 16
PENALTY = 0.01
"""As a share of the mean variance of the features."""


def best_layers(speech: AlignedSpeech, encoder: Encoder) -> tuple[int, ...]:
    """Drop one layer after another for as long as that lowers the squared error (backward elimination)."""
    shards, inputs = speech.training.shards, FeatureMap("plain", speech.dimensions)
    speech = replace(speech, training=TrainingSpeech(shards[:: len(shards) // MOST_SHARDS + 1]))
    moments, (rows, targets) = state_moments(speech, inputs), held_out_rows(speech, inputs)

    def error(layers: tuple[int, ...]) -> float:
        own = moments.of_inputs(columns := encoder.columns_of(layers))
        penalised = own.covariance + PENALTY * moments.mean_variance * np.eye(len(columns), dtype=np.float32)
        regression = own.layer(solve(penalised, own.cross, assume_a="pos"))
        return float(np.square(regression(rows[:, columns]) - targets).sum(dtype=np.float64))

    least, best = error(encoder.layers), encoder.layers
    while len(best) > 1:
        fewer = (tuple(layer for layer in best if layer != dropped) for dropped in best)
        lowest, layers = min((error(each), each) for each in fewer)
        if lowest >= least:
            break
        least, best = lowest, layers
    log.info(f"Chose layers {', '.join(map(str, best))} of the encoder on held-out speech")
    return best
