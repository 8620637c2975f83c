"""Ridge and partial least squares (PLS), from statistics that add.

Both need only the covariance C of the inputs and their cross-covariance M with the targets. Ridge solves

    (C + penalty · I) W = M

PLS builds W from components: each is the direction of the inputs that covaries most with what the earlier
ones leave unexplained.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh

from asrkit._core.parallel import Additive
from asrkit.errors import require
from asrkit.scorers.layers import Layer


@dataclass(frozen=True, eq=False)
class RegressionStatistics(Additive):
    """Of rows of inputs x and targets y, in the precision of the inputs.

    >>> x = np.array([[0.0], [1.0], [2.0]])
    >>> statistics = RegressionStatistics.of(x[:1], 2 * x[:1]) + RegressionStatistics.of(x[1:], 2 * x[1:])
    >>> ridge(statistics.moments(), penalty=0).weights.round(6)
    array([[2.]])
    """

    count: int
    x: np.ndarray
    y: np.ndarray
    xy: np.ndarray
    sampled_count: int
    """X'X is nearly all of the work, and a sample of the rows does almost as well for it as all."""
    sampled_x: np.ndarray
    sampled_xx: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, targets: np.ndarray) -> Self:
        require(inputs.ndim == targets.ndim == 2 and len(inputs) == len(targets), "a row of targets for each row")
        inputs = inputs.astype(np.result_type(inputs, np.float32), copy=False)
        x = _total(inputs)
        return cls(len(inputs), x, _total(targets), inputs.T @ targets, len(inputs), x, inputs.T @ inputs)

    @classmethod
    def of_states(cls, counts: np.ndarray, sums: np.ndarray, heights: np.ndarray, sample: np.ndarray) -> Self:
        """For one-hot targets of given heights, from each state's count and sum, and a sample of rows."""
        cross = sums.T * heights
        return cls(counts.sum(), _total(sums), counts * heights, cross, len(sample), _total(sample), sample.T @ sample)

    def moments(self) -> "Moments":
        require(self.count > 0 and np.isfinite(self.x.sum() + self.y.sum()), "some rows of finite numbers")
        means = self.x / self.count, self.y / self.count, self.sampled_x / self.sampled_count
        x, y, sampled = (mean.astype(self.sampled_xx.dtype) for mean in means)
        covariance = self.sampled_xx / self.sampled_count - np.outer(sampled, sampled)
        return Moments(x, y, covariance, (self.xy / self.count).astype(x.dtype) - np.outer(x, y))


@dataclass(frozen=True, eq=False)
class Moments:
    input_mean: np.ndarray
    target_mean: np.ndarray
    covariance: np.ndarray
    cross: np.ndarray

    @cached_property
    def rounding(self) -> float:
        """A variance below this is rounding error."""
        size = np.linalg.norm(self.covariance) + np.linalg.norm(self.input_mean**2)
        return float(8 * np.finfo(self.covariance.dtype).eps * size)

    @cached_property
    def principal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variances and axes of the inputs, and the cross-covariance along those axes."""
        variances, axes = _axes(self.covariance, self.rounding)
        return variances, axes, axes.T @ self.cross

    def layer(self, weights: np.ndarray) -> Layer:
        return Layer(weights, self.target_mean - self.input_mean @ weights)


def _total(rows: np.ndarray) -> np.ndarray:
    return rows.sum(axis=0, dtype=np.float64)


def _axes(covariance: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `least` and their eigenvectors, largest first."""
    values, vectors = eigh(covariance, driver="evd")
    kept = np.flatnonzero(values > least)[::-1]
    return values[kept], vectors[:, kept]


def ridge(moments: Moments, penalty: float) -> Layer:
    """Minimise the mean squared error + penalty · |W|². At zero, the shortest least-squares solution."""
    require(penalty >= 0, "a penalty of zero or more")
    variances, axes, cross = moments.principal
    return moments.layer(axes @ (cross / (variances + float(penalty))[:, None]))


def best_penalty(moments: Moments, penalties: Sequence[float], inputs: np.ndarray, targets: np.ndarray) -> float:
    """The one with the least squared error on held-out rows."""
    variances, axes, cross = moments.principal
    rotated, centred = (inputs - moments.input_mean) @ axes, targets - moments.target_mean
    return min(penalties, key=lambda penalty: np.square(centred - rotated / (variances + penalty) @ cross).sum())


def pls(moments: Moments, components: int, together: int = 1) -> Layer:
    """With fewer components if the inputs have no more to give. See `pls_components` for `together`."""
    weights = np.zeros_like(moments.cross)
    for rotations, loadings in pls_components(moments, components, together):
        weights += rotations @ loadings
    return moments.layer(weights)


def best_pls(moments: Moments, most: int, together: int, inputs: np.ndarray, targets: np.ndarray) -> tuple[Layer, int]:
    """The PLS with the least squared error on held-out rows, and its number of components."""
    inputs, residuals = inputs - moments.input_mean, targets - moments.target_mean
    weights, count = np.zeros_like(moments.cross), 0
    least, best = np.inf, (moments.layer(weights), count)
    for rotations, loadings in pls_components(moments, most, together):
        weights, count = weights + rotations @ loadings, count + len(loadings)
        residuals -= inputs @ rotations @ loadings
        if (error := np.square(residuals).sum()) < least:
            least, best = error, (moments.layer(weights), count)
    return best


def pls_components(moments: Moments, count: int, together: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Matrices from the inputs to uncorrelated components of unit variance, and from those to the targets.

    One at a time, they are the components of NIPALS. Several `together` share one singular value
    decomposition, which is what makes thousands of them affordable.
    """
    from sklearn.utils.extmath import randomized_svd

    unexplained, done = moments.cross.copy(), 0
    count = min(count, len(unexplained))
    earlier, input_loadings = np.zeros((2, count, len(unexplained)), unexplained.dtype)
    negligible = 100 * np.finfo(unexplained.dtype).eps * np.linalg.norm(unexplained)
    while done < count:
        directions, strengths, _ = randomized_svd(unexplained, min(together, count - done), random_state=0)
        if strengths[0] <= negligible:
            return
        directions = directions[:, strengths > negligible]
        directions -= earlier[:done].T @ (input_loadings[:done] @ directions)
        spread = moments.covariance @ directions
        variances, axes = _axes(directions.T @ spread, moments.rounding)
        if not len(variances):
            return
        whitening, new = axes / np.sqrt(variances), slice(done, done + len(variances))
        earlier[new], input_loadings[new] = (directions @ whitening).T, (spread @ whitening).T
        loadings = earlier[new] @ unexplained
        unexplained -= input_loadings[new].T @ loadings
        yield earlier[new].T, loadings
        done = new.stop


def output_directions(moments: Moments, regression: Layer, most: int) -> Layer:
    """From the inputs to the principal components of a regression's outputs, each of about unit variance."""
    explained = moments.cross.T @ regression.weights
    variances, axes = _axes(explained, 1e-5 * max(np.trace(explained), 1e-5))
    weights = regression.weights @ (axes[:, :most] / np.sqrt(variances[:most]))
    return Layer(weights, -moments.input_mean @ weights)
