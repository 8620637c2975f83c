"""Affine layers, y = x W + b, which regressions give and fitted scorers are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from asrkit.errors import require


class Step(Protocol):
    """Anything that turns rows of one size into rows of another."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of inputs and outputs."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """Call it on rows x for x W + b. If it is `rectified`, negative outputs become zero (ReLU)."""

    weights: np.ndarray
    """(inputs, outputs)"""
    biases: np.ndarray
    rectified: bool = False

    def __post_init__(self) -> None:
        require(self.weights.ndim == 2 and self.biases.shape == self.weights.shape[1:], "Each output needs one bias.")
        require(np.isfinite(self.weights.sum() + self.biases.sum()), "The weights of a layer must be finite.")

    def __repr__(self) -> str:
        return f"<Layer from {self.shape[0]:,} to {self.shape[1]:,}>"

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
    """Return the size of a row after the steps, and check that they fit together."""
    for step in steps:
        require(step.shape[0] == size, "Each layer must take as many inputs as the one before it gives.")
        size = step.shape[1]
    return size
