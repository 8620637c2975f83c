from itertools import product

import numpy as np
import pytest
from scipy import stats

from asrkit import compare_systems


def compared(words, errors_of_a, errors_of_b):
    def texts(errors):
        return {str(key): "x " * bad + "w " * (words[key] - bad) for key, bad in enumerate(errors)}

    return compare_systems(texts(0 * words), texts(errors_of_a), texts(errors_of_b))


@pytest.mark.parametrize("seed", range(6))
def test_the_p_value_counts_every_choice_of_signs(seed):
    a, b = np.random.default_rng(seed).integers(0, 6, (2, 2 * seed + 1))
    result = compared(np.full(len(a), 8), a, b)
    sums = np.array(list(product([-1, 1], repeat=len(a)))) @ (b - a)
    assert result.p_value == pytest.approx(np.mean(abs(sums) >= abs(sum(b - a))))
    assert (result.a_better, result.b_better, result.tied) == (sum(a < b), sum(b < a), sum(a == b))
    assert [each.substitutions for each in result.b.utterances.values()] == b.tolist()


def test_the_interval_agrees_with_the_paired_bootstrap_and_the_t_test(rng):
    words = rng.integers(3, 30, 300)
    hardness = rng.uniform(0, 0.6, 300)
    a, b = rng.binomial(words, hardness), rng.binomial(words, 0.9 * hardness)
    result, draws = compared(words, a, b), rng.integers(300, size=(4000, 300))
    bootstrap = np.percentile((b - a)[draws].sum(axis=1) / words[draws].sum(axis=1), [2.5, 97.5])
    np.testing.assert_allclose(result.interval, bootstrap, atol=0.002)
    assert result.difference == pytest.approx((b - a).sum() / words.sum())
    expected = stats.ttest_rel(b[:8] / 30, a[:8] / 30).confidence_interval()
    np.testing.assert_allclose(compared(np.full(8, 30), a[:8], b[:8]).interval, expected)


def test_equal_systems_and_a_single_utterance():
    same = compared(np.full(5, 4), *[np.arange(5)] * 2)
    assert (same.difference, same.interval, same.p_value) == (0, (0, 0), 1)
    alone = compared(np.array([9]), [8], [0])
    assert (alone.interval, alone.p_value) == (None, pytest.approx(1)) and "no interval" in str(alone)
