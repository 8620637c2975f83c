"""From a regression's or a classifier's outputs to log-likelihoods.

By Bayes' rule, log p(x | state) = log p(state | x) − log p(state) + a constant. So scores s are calibrated
when softmax(s + log priors) predicts the state, and both functions here minimise that cross-entropy.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from asrkit.progress import progress
from asrkit.scorers.layers import Layer

BATCH_FRAMES = 512
FEWEST_STEPS = 300


def train_layers(
    inputs: np.ndarray, states: np.ndarray, log_priors: np.ndarray, passes: int, rate: float, hidden: Sequence[int] = ()
) -> tuple[Layer, ...]:
    """A softmax layer, after any `hidden` ones, by Adam at a rate that falls to zero."""
    random = np.random.default_rng(0)
    sizes = [inputs.shape[1], *hidden]
    layers = [
        Layer(random.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5, _zeros(shape[1]), rectified=True)
        for shape in pairwise(sizes)
    ]
    layers.append(Layer(_zeros(sizes[-1], len(log_priors)), _zeros(len(log_priors))))
    optimisers = [_Adam(values) for layer in layers for values in (layer.weights, layer.biases)]

    batches_a_pass = -(-len(inputs) // BATCH_FRAMES)
    passes = max(passes, FEWEST_STEPS // batches_a_pass)
    batches = [
        batch for _ in range(passes) for batch in np.array_split(random.permutation(len(inputs)), batches_a_pass)
    ]
    for step, batch in enumerate(progress(batches, "Softmax")):
        found = gradients(layers, inputs[batch].astype(np.float32, copy=False), states[batch], log_priors)
        for optimiser, gradient in zip(optimisers, found, strict=True):
            optimiser.step(gradient, rate * (1 - step / len(batches)))
    return tuple(layers)


def gradients(
    layers: Sequence[Layer], inputs: np.ndarray, states: np.ndarray, log_priors: np.ndarray
) -> list[np.ndarray]:
    """Of the summed cross-entropy, for the weights and the biases of each layer in turn."""
    values = [inputs]
    for layer in layers:
        values.append(layer(values[-1]))
    errors = _softmax(values.pop() + log_priors)
    errors[np.arange(len(states)), states] -= 1
    found: list[np.ndarray] = []
    for layer, below in zip(reversed(layers), reversed(values), strict=True):
        found = [below.T @ errors, errors.sum(axis=0), *found]
        if below is not inputs:
            errors = (errors @ layer.weights.T) * (below > 0)
    return found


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


class _Adam:
    def __init__(self, values: np.ndarray):
        self.values = values
        self.mean = np.zeros_like(values)
        self.square = np.zeros_like(values)
        self.steps = 0

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self.steps += 1
        self.mean += max(0.1, 1 / self.steps) * (gradient - self.mean)
        self.square += max(0.002, 1 / self.steps) * (gradient * gradient - self.square)
        self.values -= rate * self.mean / (np.sqrt(self.square) + 1e-3)
