import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge

from asrkit.errors import AsrkitError
from asrkit.estimators.pls import best_pls, pls
from asrkit.estimators.regression import RegressionStatistics, output_directions
from asrkit.estimators.ridge import best_penalty, ridge


def problem(rows=300, inputs=12, noise=1.0):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, inputs)) @ rng.normal(size=(inputs, inputs)) + 3
    return x, x @ rng.normal(size=(inputs, 4)) / inputs + noise * rng.normal(size=(rows, 4)) - 2


def streamed(x, y):
    return (RegressionStatistics.of(x[:7], y[:7]) + RegressionStatistics.of(x[7:], y[7:])).moments()


@pytest.mark.parametrize("penalty", [0, 0.01, 3])
def test_ridge_is_scikit_learns(penalty):
    x, y = problem()
    assert_allclose(ridge(streamed(x, y), penalty)(x), Ridge(penalty * len(x)).fit(x, y).predict(x), atol=1e-7)


@pytest.mark.parametrize("components", [1, 3, 8])
def test_pls_is_scikit_learns(components):
    x, y = problem()
    expected = PLSRegression(components, scale=False, tol=1e-20, max_iter=5000).fit(x, y).predict(x)
    assert_allclose(pls(streamed(x, y), components)(x), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("fit", [lambda m: ridge(m, 0), lambda m: pls(m, 99), lambda m: pls(m, 99, together=3)])
def test_an_unseen_state_a_constant_and_a_repeated_column_leave_least_squares(fit, dtype):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200, 5))
    y = np.eye(5)[x[:, :4].argmax(axis=1)]
    wider = np.column_stack([x, np.full(len(x), 0.7), x[:, 0] - x[:, 1]])
    found = fit(streamed(wider.astype(dtype), y.astype(dtype)))
    assert_allclose(found(wider), LinearRegression().fit(x, y).predict(x), atol=1e-3)


def test_constant_inputs_give_the_mean():
    x, y = np.full((20, 3), 0.1), np.arange(40.0).reshape(20, 2)
    for layer in (ridge(streamed(x, y), 0), pls(streamed(x, y), 2)):
        assert_allclose(layer(x), np.tile(y.mean(axis=0), (20, 1)))


def test_sums_by_state_are_one_hot_targets():
    x, _ = problem()
    one_hot, heights = np.eye(4)[np.arange(len(x)) % 3], np.array([1.0, 2, 3, 4])
    found = RegressionStatistics.of_states(one_hot.sum(axis=0), one_hot.T @ x, heights, x).moments()
    assert_allclose(ridge(found, 0.1)(x), Ridge(0.1 * len(x)).fit(x, one_hot * heights).predict(x), atol=1e-8)


def test_held_out_rows_choose_as_a_search_would():
    x, y = problem(rows=200, inputs=30, noise=2)
    moments, held = streamed(x[:45], y[:45]), (x[45:], y[45:])

    def error(layer):
        return np.square(layer(held[0]) - held[1]).sum()

    penalties = [0.001, 1.0, 30.0, 1e5]
    assert best_penalty(moments, penalties, *held) == min(penalties, key=lambda each: error(ridge(moments, each)))
    layer, count = best_pls(moments, 20, 1, *held)
    assert count == min(range(1, 21), key=lambda each: error(pls(moments, each))) < 20
    assert_allclose(layer.weights, pls(moments, count).weights)


def test_output_directions_are_the_whitened_principal_components():
    x, y = problem()
    moments = streamed(x, y)
    outputs = ridge(moments, 0)(x)
    expected = np.linalg.svd(outputs - outputs.mean(axis=0))[0][:, :2] * np.sqrt(len(x))
    assert_allclose(np.abs(output_directions(moments, ridge(moments, 0), 2)(x)), np.abs(expected), atol=1e-7)


def test_refuses_rows_that_are_not_numbers():
    with pytest.raises(AsrkitError, match="finite"):
        RegressionStatistics.of(np.full((2, 2), np.nan), np.ones((2, 1))).moments()
