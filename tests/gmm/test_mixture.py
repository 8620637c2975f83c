import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import parametrize_with_checks

from asrkit.errors import AsrkitError
from asrkit.gmm.classifier import GmmClassifier
from asrkit.gmm.mixture import COVARIANCES, Mixture
from asrkit.gmm.scorer import MixtureScorer


def blobs(sizes=(150, 100, 80), apart=4.0):
    rng = np.random.default_rng(0)
    parts = [
        rng.normal(size=(size, 3)) @ (np.eye(3) + rng.normal(size=(3, 3)) / 4) + apart * k
        for k, size in enumerate(sizes)
    ]
    return np.vstack(parts), np.repeat(np.arange(len(sizes)), sizes)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_em_ends_where_scikit_learns_does(covariance):
    x, _ = blobs()
    ours = Mixture.fit(x, 3, covariance, tolerance=1e-12, iterations=500)
    kind = covariance.replace("diagonal", "diag")
    theirs = GaussianMixture(3, covariance_type=kind, tol=1e-12, max_iter=500, random_state=0).fit(x)
    assert_allclose(ours.log_likelihoods(x), theirs.score_samples(x), atol=1e-4)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_constant_or_few_frames_give_a_smaller_finite_mixture(covariance):
    for frames in (np.ones((30, 2)), np.ones((1, 2))):
        mixture = Mixture.fit(frames, 4, covariance)
        assert len(mixture.weights) == 1 and np.isfinite(mixture.log_likelihoods(frames + 5)).all()


def test_mixtures_score_states():
    x, y = blobs()
    mixtures = [Mixture.fit(x[y == state], state + 1, "full") for state in range(3)]
    expected = [
        sum(
            w * multivariate_normal(m, c).pdf(x)
            for w, m, c in zip(each.weights, each.means, each.covariances, strict=True)
        )
        for each in mixtures
    ]
    assert_allclose(np.exp(MixtureScorer.of(mixtures).log_likelihoods(x)).T, expected, atol=1e-6)


def test_refuses_an_unknown_type_and_a_covariance_that_is_none():
    with pytest.raises(AsrkitError, match="spherical, diagonal"):
        Mixture.fit(blobs()[0], 2, "diag")
    with pytest.raises(AsrkitError, match="positive"):
        Mixture(np.ones(1), np.zeros((1, 2)), np.array([[[1.0, 2], [2, 1]]]))


@parametrize_with_checks([GmmClassifier(), GmmClassifier(2, "full", "likelihood")])
def test_the_classifier_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_only_the_bayes_rule_favours_the_commoner_class():
    x, y = np.array([[-2.0], [0]] * 9 + [[0], [2]]), [0] * 18 + [1] * 2
    assert GmmClassifier(rule="bayes").fit(x, y).predict([[0.5]]) == 0
    assert GmmClassifier(rule="likelihood").fit(x, y).predict([[0.5]]) == 1


def test_unlabelled_rows_help():
    x, y = blobs(apart=3)
    few = np.concatenate([np.flatnonzero(y == label)[:3] for label in range(3)])
    alone, helped = (GmmClassifier(floor=0.01).fit(x[few], y[few], more) for more in (None, x))
    assert helped.score(x, y) > max(0.95, alone.score(x, y))
    assert_allclose(helped.priors_, np.bincount(y) / len(y), atol=0.04)


def test_detects_by_the_likelihood_ratio():
    classifier = GmmClassifier().fit([[-2], [0], [0], [2]], ["no", "no", "yes", "yes"])
    x = np.array([[-1.0], [0.25], [2]])
    assert_allclose(classifier.log_likelihood_ratio(x, "yes"), 2 * x[:, 0], atol=1e-4)
    assert classifier.detect(x, "yes").tolist() == [False, True, True]
    assert classifier.detect(x, "yes", threshold=1).tolist() == [False, False, True]
    with pytest.raises(AsrkitError, match="label"):
        classifier.detect(x, "maybe")
