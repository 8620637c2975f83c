"""Stochastic gradient descent on a stack of layers, for any loss of their scores.

Backpropagation gives the gradient g of each weight. Adam (Kingma and Ba, 2015) keeps running means m of g and v of
g², and moves the weight by  −rate · m / √v,  so that every weight learns at about the same pace.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np

from asrkit._core.jit import kernel
from asrkit._core.progress import progress
from asrkit.scorers.layers import Layer

WARM_UP_STEPS = 20
_TINY = 1e-12  # Without it, the moments of a unit that never fires would decay into slow, denormal numbers.

Batch = tuple[np.ndarray, np.ndarray]
"""The inputs of some frames as rows, and their states, in any shape."""
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the states of some frames and their scores, and returns the gradient of a loss in those scores."""


class Table(Protocol):
    """An array with a row of inputs for each frame, or anything that makes those rows when they are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, frames: np.ndarray, /) -> np.ndarray: ...


def descend(layers: Sequence[Layer], batches: Iterable[Batch], steps: int, gradient: Gradient, rate: float) -> None:
    """Improve the layers in place, on the first `steps` batches, at a learning rate that falls to zero."""
    learners = [_Learner(layer) for layer in layers]
    for step, (inputs, states) in enumerate(progress(islice(batches, steps), "Learning", steps)):
        found = backpropagated(layers, inputs, partial(gradient, states))
        for learner, (below, errors) in zip(learners, found, strict=True):
            learner.step(below, errors, scheduled(rate, step, steps))


def scheduled(rate: float, step: int, steps: int) -> float:
    """Return the learning rate of a step. It rises quickly to `rate`, and then falls evenly to zero."""
    return rate * min((step + 1) / WARM_UP_STEPS, 1 - step / steps)


def backpropagated(
    layers: Sequence[Layer], inputs: np.ndarray, gradient: Callable[[np.ndarray], np.ndarray]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each layer's inputs, and the gradient in its outputs before they are rectified."""
    values = [inputs]
    for layer in layers:
        values.append(layer(values[-1]))
    errors = [gradient(values.pop())]
    for number in range(len(layers) - 1, 0, -1):
        errors.insert(0, errors[0] @ layers[number].weights.T)
        if layers[number - 1].rectified:
            errors[0] *= values[number] > 0
    return list(zip(values, errors, strict=True))


class _Learner:
    """Updates one layer as if its inputs had a mean of zero.

    Rectified inputs are all positive, which ties each weight's gradient to all the others' and slows learning.
    """

    def __init__(self, layer: Layer):
        self.weights, self.biases = layer.weights, layer.biases
        self.weight_moments = np.zeros((2, layer.weights.size), np.float32)
        self.bias_moments = np.zeros((2, layer.biases.size), np.float32)
        self.centre, self.steps = np.zeros(len(layer.weights), np.float32), 0

    def step(self, inputs: np.ndarray, errors: np.ndarray, rate: float) -> None:
        self.steps += 1
        self.centre += 0.1 * (inputs.mean(axis=0) - self.centre)
        weights, biases = (inputs - self.centre).T @ errors, errors.sum(axis=0)
        adam(weights.reshape(-1), self.weight_moments[0], self.weight_moments[1], self.steps, rate)
        adam(biases, self.bias_moments[0], self.bias_moments[1], self.steps, rate)
        self.weights += weights
        self.biases += biases - self.centre @ weights


@kernel
def adam(gradients: np.ndarray, means: np.ndarray, squares: np.ndarray, steps: int, rate: float) -> None:
    """Update the running means, and replace each gradient by the change that it calls for."""
    fast, slow, stride = np.float32(max(0.1, 1 / steps)), np.float32(max(0.002, 1 / steps)), np.float32(-rate)
    for i in range(len(gradients)):
        gradient = gradients[i] + np.float32(_TINY)
        means[i] += fast * (gradient - means[i])
        squares[i] += slow * (gradient * gradient - squares[i])
        gradients[i] = stride * means[i] / (np.sqrt(squares[i]) + np.float32(1e-3))
