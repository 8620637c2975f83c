"""Exemplar-based sparse representations (Gemmeke, Virtanen and Hurmalainen, 2011).

A window of mel spectra y is explained as a sparse, non-negative sum of exemplars A of speech and of noise.
The activations x minimise the Kullback-Leibler divergence KL(y ‖ xA) + sparsity · Σx. With 1 as a row of ones, that
is done by the multiplicative update

    x ← x · ((y / xA) Aᵀ) / (1Aᵀ + sparsity)
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.errors import require

SPARSITY, ITERATIONS = 1.0, 30
_TINY = 1e-12


def activations(spectra: np.ndarray, atoms: np.ndarray, sparsity: float, iterations: int) -> np.ndarray:
    """Return the activations, of shape (windows, exemplars), for rows of positive magnitudes."""
    shares = np.ascontiguousarray(atoms.T / (atoms.sum(axis=1) + sparsity))
    found = np.ones((len(spectra), len(atoms)), spectra.dtype)
    for _ in range(iterations):
        found *= (spectra / (found @ atoms)) @ shares
        np.maximum(found, _TINY, out=found)  # denormal numbers are slow
    return found


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Gives the root of each exemplar's activation over the mean activation, and last the mean log magnitude."""

    atoms: np.ndarray

    def __post_init__(self) -> None:
        require(
            self.atoms.ndim == 2 and self.atoms.min() > 0 and np.isfinite(self.atoms.sum()),
            "Exemplars must be positive.",
        )

    @classmethod
    def of(cls, log_magnitudes: np.ndarray) -> Self:
        spectra = _levelled(log_magnitudes)
        return cls(spectra / np.linalg.norm(spectra, axis=1, keepdims=True))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.atoms.shape[1], len(self.atoms) + 1

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        found = activations(_levelled(inputs), self.atoms, SPARSITY, ITERATIONS)
        return np.column_stack([np.sqrt(found / found.mean(axis=1, keepdims=True)), inputs.mean(axis=1)])


def _levelled(log_magnitudes: np.ndarray) -> np.ndarray:
    return np.exp(np.maximum(log_magnitudes - log_magnitudes.max(axis=1, keepdims=True), -20))
