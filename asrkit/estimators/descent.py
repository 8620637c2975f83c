"""Gradient descent on a stack of layers, for any loss of their scores."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from asrkit._core.progress import progress
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layers import Layer

WARMING_STEPS = 20
_TINY = 1e-12  # or the moments of a unit that never fires would decay into denormal numbers

Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the states of some frames and their scores, to the gradient of a loss in those scores."""


def descend(
    layers: Sequence[Layer],
    inputs: np.ndarray | Rows,
    states: np.ndarray,
    batches: Sequence[np.ndarray],
    gradient: Gradient,
    rate: float,
) -> None:
    """In place, by Adam at a rate that falls to zero. A batch is the numbers of its frames, in any shape."""
    learners = [_Learner(layer) for layer in layers]
    for step, batch in enumerate(progress(batches, "Learning")):
        found = backpropagated(layers, inputs[batch.ravel()], partial(gradient, states[batch]))
        for learner, (below, errors) in zip(learners, found, strict=True):
            learner.step(below, errors, rate * min((step + 1) / WARMING_STEPS, 1 - step / len(batches)))


def backpropagated(
    layers: Sequence[Layer], inputs: np.ndarray, gradient: Callable[[np.ndarray], np.ndarray]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's inputs, and the gradient in its outputs before they are rectified."""
    values = [inputs]
    for layer in layers:
        values.append(layer(values[-1]))
    errors = [gradient(values.pop())]
    for layer, below in zip(layers[:0:-1], values[:0:-1], strict=True):
        errors.insert(0, (errors[0] @ layer.weights.T) * (below > 0))
    return list(zip(values, errors, strict=True))


class _Learner:
    """Steps as if the layer's inputs had a mean of zero. Rectified ones are all positive, which ties each
    weight's gradient to all the others' and slows learning."""

    def __init__(self, layer: Layer):
        self.weights, self.biases = layer.weights, layer.biases
        self.for_weights, self.for_biases = _Adam(layer.weights), _Adam(layer.biases)
        self.centre = np.zeros(len(layer.weights), np.float32)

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
