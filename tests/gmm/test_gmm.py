import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from asrkit.errors import AsrkitError
from asrkit.gmm import update as gmm_update
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import accumulate, nearest_gaussians
from tests.toys import random_gmm


def gaussian_scores(gmm, features):
    return np.log(gmm.weights) + norm.logpdf(features[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)


@pytest.mark.parametrize("frames", [0, 1, 32, 77])
def test_scores_match_scipy(frames):
    rng = np.random.default_rng(frames)
    gmm, features = random_gmm(rng, states=21), rng.normal(0, 3, (frames, 4))
    expected = [logsumexp(part, axis=1) for part in np.split(gaussian_scores(gmm, features), gmm.offsets[1:-1], axis=1)]
    np.testing.assert_allclose(gmm.log_likelihoods(features), np.transpose(expected), atol=1e-4)


@pytest.mark.parametrize("in_order", [False, True])
def test_statistics_match_the_textbook(in_order):
    rng = np.random.default_rng(1)
    gmm, features = random_gmm(rng), rng.normal(size=(300, 4))
    posteriors = Posteriors(rng.integers(0, 300, 500), rng.integers(0, 5, 500), rng.random(500))
    posteriors = posteriors.by_state() if in_order else posteriors
    frames = features[posteriors.frames]
    scores = np.where(gmm.state_of == posteriors.states[:, None], gaussian_scores(gmm, frames), -np.inf)
    shares = softmax(scores, axis=1) * posteriors.weights[:, None]

    statistics = accumulate(gmm, features, posteriors)
    np.testing.assert_allclose(statistics.counts, shares.sum(axis=0), atol=0.03)
    np.testing.assert_allclose(statistics.sums, shares.T @ frames, atol=0.03)
    np.testing.assert_allclose(statistics.squares, shares.T @ frames**2, atol=0.06)
    assert statistics.log_likelihood == pytest.approx(posteriors.weights @ logsumexp(scores, axis=1), rel=1e-5)
    np.testing.assert_array_equal(nearest_gaussians(gmm, features, posteriors), scores.argmax(axis=1))


def test_splitting_and_em_find_two_clusters():
    rng = np.random.default_rng(2)
    features = np.vstack([rng.normal(-2, 1, (3000, 1)), rng.normal(3, 0.5, (1000, 1))])
    everything = Posteriors(np.arange(4000), np.zeros(4000, int), np.ones(4000))
    gmm = gmm_update.split(MixtureScorer.single(np.zeros((1, 1)), np.full((1, 1), 5.0)), np.array([4000.0]), 2)
    for _ in range(40):
        gmm = gmm_update.update(gmm, accumulate(gmm, features, everything))
    order = gmm.means[:, 0].argsort()
    found = [gmm.weights[order], gmm.means[order, 0], gmm.variances[order, 0]]
    np.testing.assert_allclose(found, [[0.75, 0.25], [-2, 3], [1, 0.25]], atol=0.06)


def test_constant_data_and_unseen_states_give_a_smaller_finite_model():
    gmm, features = random_gmm(np.random.default_rng(3)), np.ones((50, 4))
    updated = gmm_update.update(
        gmm, accumulate(gmm, features, Posteriors(np.arange(50), np.zeros(50, int), np.ones(50)))
    )
    assert updated.state_count == gmm.state_count
    assert (np.diff(updated.offsets)[1:] == 1).all()
    assert np.isfinite(updated.log_likelihoods(features)).all()


def test_features_of_the_wrong_shape_are_refused():
    with pytest.raises(AsrkitError, match=r"shape \(frames, 4\)"):
        random_gmm(np.random.default_rng(0)).log_likelihoods(np.zeros((3, 5)))
