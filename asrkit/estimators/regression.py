"""The sufficient statistics of linear regression, which ridge (`ridge.py`) and PLS (`pls.py`) both start from.

To predict targets y from inputs x by least squares, only their means and two matrices are needed:

    C = E[(x − x̄)ᵀ (x − x̄)]    the covariance of the inputs
    M = E[(x − x̄)ᵀ (y − ȳ)]    their cross-covariance with the targets

These come from sums over the rows. So each worker sums its own part of the speech, the parts are added, and the
memory does not depend on the number of rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh

from asrkit._core.parallel import Additive
from asrkit.errors import require
from asrkit.scorers.layers import Layer


@dataclass(frozen=True, eq=False, repr=False)
class RegressionStatistics(Additive):
    """Sums over rows of inputs x and targets y. Those of separate rows add with `+`.

    Examples
    --------
    >>> x = np.array([[0.0], [1.0], [2.0]])
    >>> statistics = RegressionStatistics.of(x[:1], 2 * x[:1]) + RegressionStatistics.of(x[1:], 2 * x[1:])
    >>> statistics.moments().target_mean
    array([2.])
    """

    count: int
    x: np.ndarray
    y: np.ndarray
    xy: np.ndarray
    sampled_count: int
    """The sum of xᵀx is nearly all of the work, and a sample of the rows does almost as well for it as all."""
    sampled_x: np.ndarray
    sampled_xx: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, targets: np.ndarray) -> Self:
        """Sum some rows, in the precision of the inputs.

        Parameters
        ----------
        inputs : ndarray of shape (rows, inputs)
        targets : ndarray of shape (rows, targets)

        Returns
        -------
        RegressionStatistics
        """
        fits = inputs.ndim == targets.ndim == 2 and len(inputs) == len(targets)
        require(fits, "The inputs and the targets must be matrices with the same number of rows.")
        inputs = inputs.astype(np.result_type(inputs, np.float32), copy=False)
        x = _total(inputs)
        return cls(len(inputs), x, _total(targets), inputs.T @ targets, len(inputs), x, inputs.T @ inputs)

    @classmethod
    def of_states(cls, counts: np.ndarray, sums: np.ndarray, heights: np.ndarray, sample: np.ndarray) -> Self:
        """Sum rows whose targets are one-hot, without building those targets.

        Parameters
        ----------
        counts : ndarray of shape (states,)
            The number of rows of each state.
        sums : ndarray of shape (states, inputs)
            The sum of each state's rows.
        heights : ndarray of shape (states,)
            The value of each state's target in its own rows.
        sample : ndarray of shape (rows, inputs)
            Some of the rows, for the covariance.

        Returns
        -------
        RegressionStatistics
        """
        cross = sums.T * heights
        return cls(counts.sum(), _total(sums), counts * heights, cross, len(sample), _total(sample), sample.T @ sample)

    def moments(self) -> "Moments":
        """Return the means, the covariance and the cross-covariance, which `ridge` and `pls` take."""
        is_usable = self.count > 0 and np.isfinite(self.x.sum() + self.y.sum())
        require(is_usable, "A regression needs at least one row, and only finite numbers.")
        means = self.x / self.count, self.y / self.count, self.sampled_x / self.sampled_count
        x, y, sampled = (mean.astype(self.sampled_xx.dtype) for mean in means)
        covariance = self.sampled_xx / self.sampled_count - np.outer(sampled, sampled)
        return Moments(x, y, covariance, (self.xy / self.count).astype(x.dtype) - np.outer(x, y))


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """x̄, ȳ, C and M above."""

    input_mean: np.ndarray
    target_mean: np.ndarray
    covariance: np.ndarray
    cross: np.ndarray

    @cached_property
    def rounding(self) -> float:
        """A variance below this is rounding error."""
        size = np.linalg.norm(self.covariance) + np.linalg.norm(self.input_mean**2)
        return float(8 * np.finfo(self.covariance.dtype).eps * size)

    @property
    def mean_variance(self) -> float:
        return max(float(self.covariance.diagonal().mean()), 1e-12)

    @cached_property
    def principal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variances and the principal axes of the inputs, and the cross-covariance along those axes."""
        variances, axes = principal_axes(self.covariance, self.rounding)
        return variances, axes, axes.T @ self.cross

    def of_inputs(self, columns: np.ndarray) -> "Moments":
        """Return the moments that some of the inputs alone would have given."""
        covariance = self.covariance[np.ix_(columns, columns)]
        return Moments(self.input_mean[columns], self.target_mean, covariance, self.cross[columns])

    def layer(self, weights: np.ndarray) -> Layer:
        """Return the regression with these weights, and with the biases that take the mean input to the mean target."""
        return Layer(weights, self.target_mean - self.input_mean @ weights)


def _total(rows: np.ndarray) -> np.ndarray:
    return rows.sum(axis=0, dtype=np.float64)


def principal_axes(covariance: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues above `least` and their eigenvectors, largest first."""
    values, vectors = eigh(covariance, driver="evd")
    kept = np.flatnonzero(values > least)[::-1]
    return values[kept], vectors[:, kept]


def output_directions(moments: Moments, regression: Layer, most: int) -> Layer:
    """Return the layer from the inputs to the principal components of a regression's outputs, each of unit variance.

    This is reduced-rank regression (Izenman, 1975): a few hundred directions say nearly all that the regression
    knows about thousands of states.
    """
    explained = moments.cross.T @ regression.weights
    variances, axes = principal_axes(explained, 1e-5 * max(np.trace(explained), 1e-5))
    weights = regression.weights @ (axes[:, :most] / np.sqrt(variances[:most]))
    return Layer(weights, -moments.input_mean @ weights)
