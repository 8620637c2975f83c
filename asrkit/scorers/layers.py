"""A matrix and its biases: what a regression gives, and what fitted scorers are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from asrkit.errors import require


class Step(Protocol):
    @property
    def shape(self) -> tuple[int, ...]:
        """How many inputs and outputs."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Layer:
    weights: np.ndarray
    """(inputs, outputs)"""
    biases: np.ndarray
    rectified: bool = False

    def __post_init__(self) -> None:
        require(self.weights.ndim == 2 and self.biases.shape == self.weights.shape[1:], "a bias for each output")
        require(np.isfinite(self.weights.sum() + self.biases.sum()), "finite weights")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs @ self.weights
        outputs += self.biases
        return np.maximum(outputs, 0, out=outputs) if self.rectified else outputs


def through(steps: Sequence[Step], values: np.ndarray) -> np.ndarray:
    for step in steps:
        values = step(values)
    return values


def size_after(steps: Sequence[Step], size: int) -> int:
    for step in steps:
        require(step.shape[0] == size, "each layer to take what the one before it gives")
        size = step.shape[1]
    return size
