import numpy as np
import pytest
from scipy.optimize import minimize

from asrkit.adaptation import fmllr, mllt
from asrkit.adaptation.lda import LdaStatistics
from asrkit.adaptation.speaker import SpeakerAdapter
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer

STATES, DIMENSIONS, FRAMES = 12, 4, 20_000


@pytest.fixture
def sample():
    """A model, frames drawn from it with their states, and a matrix to distort them with."""
    rng = np.random.default_rng(0)
    gmm = MixtureScorer.single(rng.normal(0, 2, (STATES, DIMENSIONS)), rng.uniform(0.2, 3, (STATES, DIMENSIONS)))
    states = np.sort(rng.integers(0, STATES, FRAMES))
    features = rng.normal(gmm.means[states], np.sqrt(gmm.variances[states])).astype(np.float32)
    distortion = np.eye(DIMENSIONS) + rng.normal(0, 0.2, (DIMENSIONS, DIMENSIONS))
    return gmm, features, Posteriors(np.arange(FRAMES), states, np.ones(FRAMES, np.float32)), distortion


def test_lda_matches_scikit_learn(sample):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    _, features, held, distortion = sample
    features = features @ distortion + 1
    halves = [LdaStatistics.of(features, held.select(held.frames % 2 == half), STATES) for half in (0, 1)]
    expected = LinearDiscriminantAnalysis(solver="eigen").fit(features, held.states).scalings_[:, :2].T
    np.testing.assert_allclose(np.abs((halves[0] + halves[1]).projection(2)), np.abs(expected), atol=2e-3)


def test_fmllr_undoes_a_distortion(sample):
    gmm, features, held, distortion = sample
    distorted = features @ distortion.T + 0.7
    transform = SpeakerAdapter(gmm, fmllr.neutral_prior(gmm).scaled_to(1)).updated(distorted, held).transform
    assert np.abs(fmllr.apply(transform, distorted) - features).mean() < 0.03


def test_rows_in_turn_reach_the_optimum_of_a_general_optimiser(sample):
    gmm, features, held, distortion = sample
    statistics = fmllr.fmllr_statistics(gmm, features @ distortion.T, held.states).scaled_to(1)
    start = fmllr.identity(DIMENSIONS)
    best = minimize(lambda flat: -statistics.objective(flat.reshape(start.shape)), start.ravel().astype(float))
    np.testing.assert_allclose(statistics.best_transform(start), best.x.reshape(start.shape), atol=1e-3)


def test_without_speech_the_transform_is_the_identity(sample):
    gmm, features, held, _ = sample
    transform = SpeakerAdapter(gmm, fmllr.neutral_prior(gmm)).updated(features, held.select(slice(0))).transform
    np.testing.assert_allclose(transform, fmllr.identity(DIMENSIONS), atol=1e-4)


def test_mllt_makes_the_covariances_diagonal_again(sample):
    _, features, held, distortion = sample
    features = (features @ distortion.T).astype(np.float32)
    for _ in range(8):
        groups = [features[held.states == state] for state in range(STATES)]
        gmm = MixtureScorer.single(
            np.array([each.mean(0) for each in groups]), np.array([each.var(0) for each in groups])
        )
        features = features @ mllt.rotate(gmm, mllt.mllt_statistics(gmm, features, held))[0].T
    assert max(np.abs(np.corrcoef(each.T) - np.eye(DIMENSIONS)).max() for each in groups) < 0.09
