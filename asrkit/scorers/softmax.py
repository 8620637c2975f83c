"""From a regression's or a classifier's outputs to log-likelihoods.

By Bayes' rule, log p(x | state) = log p(state | x) − log p(state) + a constant. So scores s are calibrated
when softmax(s + log priors) predicts the state, and both functions here minimise that cross-entropy.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from asrkit.progress import progress
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layers import Layer

BATCH_FRAMES = 512
MANY_FRAMES = 2_000_000
"""With more, batches are twice as large, which saves time between them."""
FEWEST_STEPS, WARMING_STEPS = 300, 20
_TINY = 1e-12  # or the moments of a unit that never fires would decay into denormal numbers


def train_layers(
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    log_priors: np.ndarray,
    passes: int,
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
    passes: int,
    rate: float,
    random: np.random.Generator,
) -> None:
    """In place, by Adam at a rate that falls to zero."""
    learners = [_Learner(layer) for layer in layers]
    batches_a_pass = -(-len(states) // (BATCH_FRAMES if len(states) < MANY_FRAMES else 2 * BATCH_FRAMES))
    passes = max(passes, FEWEST_STEPS // batches_a_pass)
    batches = [
        batch for _ in range(passes) for batch in np.array_split(random.permutation(len(states)), batches_a_pass)
    ]
    for step, batch in enumerate(progress(batches, "Softmax")):
        found = backpropagated(layers, inputs[batch], states[batch], log_priors)
        for learner, (below, errors) in zip(learners, found, strict=True):
            learner.step(below, errors, rate * min((step + 1) / WARMING_STEPS, 1 - step / len(batches)))


def backpropagated(
    layers: Sequence[Layer], inputs: np.ndarray, states: np.ndarray, log_priors: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's inputs, and the gradient of the cross-entropy in its outputs before they are rectified."""
    values = [inputs]
    for layer in layers:
        values.append(layer(values[-1]))
    errors = [_softmax(values.pop() + log_priors)]
    errors[0][np.arange(len(states)), states] -= 1
    for layer, below in zip(layers[:0:-1], values[:0:-1], strict=True):
        errors.insert(0, (errors[0] @ layer.weights.T) * (below > 0))
    return list(zip(values, errors, strict=True))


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


class _Learner:
    """Steps as if the layer's inputs had a mean of zero. Rectified ones are all positive, which ties each
    weight's gradient to all the others' and slows learning."""

    def __init__(self, layer: Layer):
        self.weights, self.biases = layer.weights, layer.biases
        self.for_weights, self.for_biases = _Adam(layer.weights), _Adam(layer.biases)
        self.centre = _zeros(len(layer.weights))

    def step(self, inputs: np.ndarray, errors: np.ndarray, rate: float) -> None:
        self.centre += 0.1 * (inputs.mean(axis=0) - self.centre)
        change = self.for_weights.change((inputs - self.centre).T @ errors, rate)
        self.weights += change
        self.biases += self.for_biases.change(errors.sum(axis=0), rate) - self.centre @ change


class _Adam:
    def __init__(self, values: np.ndarray):
        self.mean = np.zeros_like(values)
        self.square = np.zeros_like(values)
        self.steps = 0

    def change(self, gradient: np.ndarray, rate: float) -> np.ndarray:
        self.steps += 1
        gradient += _TINY
        self.mean += max(0.1, 1 / self.steps) * (gradient - self.mean)
        self.square += max(0.002, 1 / self.steps) * (gradient * gradient - self.square)
        return -rate * self.mean / (np.sqrt(self.square) + 1e-3)
