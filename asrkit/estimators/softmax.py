"""From a regression's or a classifier's outputs to log-likelihoods.

By Bayes' rule, log p(x | state) = log p(state | x) − log p(state) + a constant. So scores s are calibrated
when softmax(s + log priors) predicts the state, and all that is fitted here minimises that cross-entropy.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np

from asrkit.estimators.descent import descend
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layers import Layer

BATCH_FRAMES = 512
MANY_FRAMES = 2_000_000
"""With more, batches are twice as large, which saves time between them."""
FEWEST_STEPS = 300


def train_layers(
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    log_priors: np.ndarray,
    passes: float,
    rate: float,
    hidden: Sequence[int] = (),
) -> tuple[Layer, ...]:
    """A softmax layer, after any `hidden` ones."""
    random = np.random.default_rng(0)
    sizes = [inputs.shape[1], *hidden]
    layers = [
        Layer(random.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5, _zeros(shape[1]), rectified=True)
        for shape in pairwise(sizes)
    ]
    layers.append(Layer(_zeros(sizes[-1], len(log_priors)), _zeros(len(log_priors))))
    improve_layers(layers, inputs, states, log_priors, passes, rate, random)
    return tuple(layers)


def improve_layers(
    layers: Sequence[Layer],
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    log_priors: np.ndarray,
    passes: float,
    rate: float,
    random: np.random.Generator,
) -> None:
    """In place."""
    batches_a_pass = -(-len(states) // (BATCH_FRAMES if len(states) < MANY_FRAMES else 2 * BATCH_FRAMES))
    passes = max(passes, FEWEST_STEPS // batches_a_pass)
    orders = (random.permutation(len(states)) for _ in range(ceil(passes)))
    batches = [batch for order in orders for batch in np.array_split(order, batches_a_pass)]
    gradient = partial(cross_entropy_gradient, log_priors=log_priors)
    descend(layers, inputs, states, batches[: ceil(passes * batches_a_pass)], gradient, rate)


def cross_entropy_gradient(states: np.ndarray, scores: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    errors = _softmax(scores + log_priors)
    errors[np.arange(len(states)), states] -= 1
    return errors


def best_scale(log_posteriors: np.ndarray, states: np.ndarray) -> float:
    """The inverse temperature at which a classifier is as sure as it should be."""
    from scipy.optimize import minimize_scalar

    def cross_entropy(log_scale: float) -> float:
        posteriors = _softmax(log_posteriors * np.float32(np.exp(log_scale)))
        return -np.log(posteriors[np.arange(len(states)), states]).mean(dtype=np.float64)

    return float(np.exp(minimize_scalar(cross_entropy, bounds=(-8, 4), options={"xatol": 0.01}).x))


def _softmax(scores: np.ndarray) -> np.ndarray:
    """In place. The floor keeps out denormal numbers, which slow a matrix product many times over."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)
