"""The estimation that MLLT and fMLLR share (Gales, 1998). Both choose the W = [A b] that maximises

    count · log |det A| + Σ_d (w_d · k_d − ½ w_d G_d w_dᵀ)

where w_d is a row of W. With the other rows fixed, the best w_d has a closed form, so rows are taken in turn.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit._core.parallel import Additive
from asrkit.errors import require

_FRAMES_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class AffineStatistics(Additive):
    """The count, k and G of the objective above."""

    count: float
    linear: np.ndarray
    """k: (rows, columns)"""
    quadratic: np.ndarray
    """G: (rows, columns, columns)"""

    def __post_init__(self) -> None:
        rows, columns = self.linear.shape
        require(
            columns >= rows and self.quadratic.shape == (rows, columns, columns),
            "The statistics need a matrix for each row.",
        )

    @classmethod
    def of(cls, inputs: np.ndarray, precisions: np.ndarray, targets: np.ndarray) -> Self:
        """Accumulate for `inputs` that should be mapped near `targets`, whose precisions are (frames, rows)."""
        inputs, columns = np.ascontiguousarray(inputs, np.float32), inputs.shape[1]
        upper, lower = np.triu_indices(columns)
        packed = np.zeros((precisions.shape[1], len(upper)))
        products = np.empty((_FRAMES_AT_ONCE, len(upper)), np.float32)
        for first in range(0, len(inputs), _FRAMES_AT_ONCE):
            block = slice(first, first + _FRAMES_AT_ONCE)
            _pair_products(inputs[block], products)
            packed += precisions[block].T @ products[: len(inputs[block])]
        quadratic = np.empty((len(packed), columns, columns))
        quadratic[:, upper, lower] = quadratic[:, lower, upper] = packed
        return cls(float(len(inputs)), ((precisions * targets).T @ inputs).astype(np.float64), quadratic)

    def scaled_to(self, count: float) -> "AffineStatistics":
        factor = count / max(self.count, 1e-9)
        return AffineStatistics(count, self.linear * factor, self.quadratic * factor)

    def objective(self, transform: np.ndarray) -> float:
        volume = np.linalg.slogdet(transform[:, : len(transform)])[1]
        spread = np.einsum("di,dij,dj->", transform, self.quadratic, transform)
        return float(self.count * volume + np.vdot(transform, self.linear) - spread / 2)

    def best_transform(self, initial: np.ndarray, sweeps: int = 20) -> np.ndarray:
        """Maximise the objective, by updating every row of `initial` that many times."""
        require(initial.shape == self.linear.shape, "The transform must have the shape of the statistics.")
        ridge = 1e-9 * max(self.count, 1.0) * np.eye(initial.shape[1])  # constant features stay finite
        inverses = np.linalg.inv(self.quadratic + ridge)
        transform = np.array(initial, np.float64, order="C")
        cofactors = np.ascontiguousarray(np.linalg.inv(transform[:, : len(transform)]).T)
        least_squares = np.ascontiguousarray((inverses @ self.linear[:, :, None])[:, :, 0])
        _sweep_rows(transform, cofactors, inverses, least_squares, float(self.count), sweeps)
        return transform.astype(np.float32)


@kernel
def _pair_products(frames: np.ndarray, products: np.ndarray) -> None:
    """Fill `products` with the upper triangle of each frame's outer product."""
    for t in range(len(frames)):
        place = 0
        for i in range(frames.shape[1]):
            rest, out = frames[t, i:], products[t, place:]
            factor = rest[0]
            for j in range(len(rest)):
                out[j] = factor * rest[j]
            place += len(rest)


@step
def _dot(short: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for i in range(len(short)):
        total += short[i] * other[i]
    return total


@kernel
def _sweep_rows(
    transform: np.ndarray,
    cofactors: np.ndarray,
    inverses: np.ndarray,
    least_squares: np.ndarray,
    count: float,
    sweeps: int,
) -> None:
    """w_d = (α c_d + k_d) G_d⁻¹, where c_d is a row of A⁻ᵀ and α solves a quadratic."""
    rows, columns = transform.shape
    direction = np.empty(columns)
    for turn in range(sweeps * rows):
        d = turn % rows
        cofactor, row = cofactors[d], transform[d]
        for j in range(columns):
            direction[j] = _dot(cofactor, inverses[d, j])
        a, b = _dot(cofactor, direction), _dot(cofactor, least_squares[d])
        alpha = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a)
        for j in range(columns):
            row[j] = alpha * direction[j] + least_squares[d, j]
        # Keep A⁻ᵀ in step, by Sherman and Morrison's formula.
        growth = _dot(cofactor, row)
        for j in range(rows):
            cofactor[j] /= growth
        for other in range(rows):
            if other != d:
                overlap = _dot(cofactors[other], row)
                for j in range(rows):
                    cofactors[other, j] -= overlap * cofactor[j]
