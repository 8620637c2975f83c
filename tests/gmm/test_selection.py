import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import norm

from asrkit.errors import AsrkitError
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.selection import SelectiveScorer
from asrkit.scorers.skipping import SkippingScorer

STATES, SIZE = 30, 5


def example(frames):
    rng = np.random.default_rng(frames)
    means = np.repeat(rng.normal(0, 3, (STATES, 4)), SIZE, axis=0) + rng.normal(size=(STATES * SIZE, 4))
    parts = rng.dirichlet(np.ones(SIZE), STATES).ravel(), means, rng.uniform(0.5, 1, means.shape)
    gmm = MixtureScorer(np.arange(STATES + 1) * SIZE, *(part.astype(np.float32) for part in parts))
    return gmm, gmm.means[np.arange(frames) // 3 % len(means)] + rng.normal(size=(frames, 4)).astype(np.float32)


@pytest.mark.parametrize("frames", [0, 1, 8, 45, 300])
def test_likely_states_are_exact_and_the_others_have_one_gaussian(frames):
    gmm, features = example(frames)
    weights = gmm.weights.reshape(STATES, SIZE, 1)
    means, variances = gmm.means.reshape(STATES, SIZE, 4), gmm.variances.reshape(STATES, SIZE, 4)
    terms = norm.logpdf(features[:, None, None], means, np.sqrt(variances)).sum(axis=3) + np.log(weights[..., 0])
    mean = (weights * means).sum(axis=1)
    deviation = np.sqrt((weights * (variances + means**2)).sum(axis=1) - mean**2)
    expected = norm.logpdf(features[:, None], mean, deviation).sum(axis=2)
    for first in range(0, frames, 8):
        run = expected[first : first + 8]
        likely = (run > run.max(axis=1, keepdims=True) - 4).any(axis=0) | (np.arange(STATES) == 7)
        assert 1 < likely.sum() < STATES
        run[:, likely] = logsumexp(terms[first : first + 8], axis=2)[:, likely]
    assert_allclose(SelectiveScorer(gmm, np.array([7]), beam=4).log_likelihoods(features), expected, atol=1e-3)


def test_skipping_gives_each_even_frames_scores_to_the_next_frame_too():
    gmm, features = example(5)
    assert_allclose(SkippingScorer(gmm).log_likelihoods(features), gmm.log_likelihoods(features)[[0, 0, 2, 2, 4]])


def test_some_states_can_be_scored_alone():
    (gmm, features), states = example(45), np.array([29, 3, 3, *range(20)])
    assert_allclose(gmm.log_likelihoods_of(states, features), gmm.log_likelihoods(features)[:, states])
    with pytest.raises(AsrkitError, match="from 0 to 29"):
        gmm.log_likelihoods_of(np.array([30]), features)
