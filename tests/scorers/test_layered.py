import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from asrkit.errors import AsrkitError
from asrkit.estimators.classifier_scorer import calibrated
from asrkit.estimators.descent import backpropagated
from asrkit.estimators.softmax import best_scale, cross_entropy_gradient, train_layers
from asrkit.features import splice
from asrkit.scorers.classifiers import ClassifierScorer
from asrkit.scorers.exemplars import activations
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer, through
from asrkit.scorers.protocol import score_blocks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(rng, scores):
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def test_splicing_stops_at_the_ends_of_each_utterance(rng):
    features, inputs = rng.normal(size=(9, 2)).astype(np.float32), FeatureMap("spliced", 2, (-2, -1, 0, 1, 2))
    expected = np.vstack([splice(features[:3], 2), splice(features[3:], 2)])
    assert_allclose(inputs.at(np.arange(9), features, np.array([0, 3, 9])), expected)
    assert inputs(features[:0]).shape == (0, 10)


def test_blocks_score_as_the_whole_does(rng):
    scorer = LayeredScorer("", FeatureMap("", 2, (-7, 0, 3)), (Layer(rng.normal(size=(6, 4)), np.zeros(4)),))
    features = rng.normal(size=(600, 2))
    assert_allclose(np.vstack(list(score_blocks(scorer, features))), scorer.log_likelihoods(features))


def test_refuses_layers_that_do_not_fit():
    with pytest.raises(AsrkitError, match="Each layer"):
        LayeredScorer("", FeatureMap("", 2), (Layer(np.zeros((3, 4)), np.zeros(4)),))


def test_activations_minimise_their_objective(rng):
    atoms, spectrum = rng.uniform(0.1, 1, (5, 8)), rng.uniform(0.5, 2, 8)

    def objective(x):
        return (x @ atoms - spectrum * np.log(x @ atoms)).sum() + 0.5 * x.sum()

    expected = minimize(objective, np.ones(5), bounds=[(1e-9, None)] * 5, tol=1e-12).x
    assert_allclose(activations(spectrum[None], atoms, 0.5, 5000)[0], expected, atol=1e-3)


def test_gradients_are_the_slopes_of_the_cross_entropy(rng):
    layers = [Layer(rng.normal(size=(3, 4)), rng.normal(size=4), True), Layer(rng.normal(size=(4, 2)), np.zeros(2))]
    x, states, log_priors = rng.normal(size=(6, 3)), rng.integers(2, size=6), np.log([0.3, 0.7])

    def loss():
        return -log_softmax(through(layers, x) + log_priors, axis=1)[np.arange(6), states].sum()

    arrays = [values for layer in layers for values in (layer.weights, layer.biases)]
    found = backpropagated(layers, x, lambda scores: cross_entropy_gradient(states, scores, log_priors))
    gradients = [each for below, errors in found for each in (below.T @ errors, errors.sum(axis=0))]
    for values, gradient in zip(arrays, gradients, strict=True):
        before, nudge = loss(), 1e-7 * rng.normal(size=values.shape)
        values += nudge
        assert loss() - before == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_softmax_layer_is_logistic_regression_less_the_priors(rng):
    x = rng.normal(size=(3000, 4)).astype(np.float32)
    states, log_priors = (drawn(rng, x @ rng.normal(size=(4, 3))), np.log(np.float32([0.6, 0.3, 0.0999, 0.0001])))
    (layer,) = train_layers(x, states, log_priors, passes=2, rate=0.1)
    expected = LogisticRegression(C=1e6).fit(x, states).predict_proba(x)
    assert_allclose(softmax(layer(x) + log_priors, axis=1)[:, :3], expected, atol=0.02)


def test_finds_the_temperature(rng):
    scores = rng.normal(size=(5000, 6))
    assert best_scale(scores, drawn(rng, 2.5 * scores)) == pytest.approx(2.5, rel=0.05)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classifier", [LogisticRegression(), MLPClassifier((5, 4), max_iter=5, random_state=0)])
def test_plain_arrays_give_the_classifiers_posteriors(classifier, rng):
    x, seen, log_priors = rng.normal(size=(90, 3)), np.array([0, 2, 3]), np.log([0.5, 0.01, 0.3, 0.19])
    classifier.fit(x, seen[drawn(rng, x)])
    scorer = ClassifierScorer("", FeatureMap("", 3), classifier, log_priors)
    layered = calibrated(scorer, x[:0], seen[:0])
    scores = layered.log_likelihoods(x)
    assert isinstance(layered, LayeredScorer)
    assert_allclose(softmax(scores + log_priors, axis=1)[:, seen], classifier.predict_proba(x), atol=1e-5)
    assert_allclose(scores[:, 1], scores[:, seen].mean(axis=1) - 30, atol=1e-4)


def test_zero_probabilities_become_finite_scores(rng):
    x = rng.normal(size=(30, 2))
    classifier = KNeighborsClassifier(1).fit(x, np.arange(30) % 3)
    scores = ClassifierScorer("", FeatureMap("", 2), classifier, np.log(np.full(4, 0.25))).log_likelihoods(x)
    assert np.isfinite(scores).all() and (scores.argmax(axis=1) == np.arange(30) % 3).all()
