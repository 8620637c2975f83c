"""Any fitted scikit-learn classifier of states as a scorer: scale · (its scores) − log priors."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from asrkit.errors import require
from asrkit.estimators.softmax import best_scale
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer, through
from asrkit.scorers.protocol import StateScorer

_LINEAR = (LinearDiscriminantAnalysis, LinearSVC, LogisticRegression, RidgeClassifier, SGDClassifier)
_UNSEEN_LOG_LIKELIHOOD = -30.0
_PRIOR_SHARE = 0.02
"""This much of each prior is added to a probability, since trees and neighbours give most states none."""


@dataclass(frozen=True, eq=False)
class ClassifierScorer:
    """Scores states by a fitted scikit-learn classifier, which sees the frames through a feature map."""

    name: str
    inputs: FeatureMap
    classifier: Any
    """Its classes are state numbers. It need not have seen them all."""
    log_priors: np.ndarray
    scale: float = 1.0

    def __post_init__(self) -> None:
        require(
            is_classifier(self.classifier) and len(self.classifier.classes_) > 2, "Give a classifier of many states."
        )

    def __str__(self) -> str:
        return f"{self.name}, from {self.inputs}"

    @property
    def state_count(self) -> int:
        return len(self.log_priors)

    @property
    def context(self) -> int:
        return self.inputs.context

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        scores, seen = np.zeros((len(features), self.state_count), np.float32), self.classifier.classes_
        if len(features):
            found = self.scale * self._scores(self.inputs(features)) - self.log_priors[seen]
            scores[:] = found.mean(axis=1, keepdims=True) + _UNSEEN_LOG_LIKELIHOOD
            scores[:, seen] = found
        return scores

    def calibrated(self, inputs: np.ndarray, states: np.ndarray) -> Self:
        """Return the scorer with the scale that suits rows of `self.inputs` that the classifier has not seen."""
        known = np.isin(states, self.classifier.classes_)
        if not known.any():
            return self
        columns = self.classifier.classes_.searchsorted(states[known])
        return replace(self, scale=best_scale(self._scores(inputs[known]), columns))

    def plain(self) -> StateScorer:
        """Return the same scorer as arrays that can be saved, if the classifier is linear or an MLP."""
        if not is_plain(self.classifier):
            return self
        *hidden, last = _layers(self.classifier)
        seen = self.classifier.classes_
        found = self.scale * np.vstack([last.weights, last.biases])
        found[-1] -= self.log_priors[seen]
        rows = np.repeat(found.mean(axis=1, keepdims=True), self.state_count, axis=1).astype(np.float32)
        rows[-1] += _UNSEEN_LOG_LIKELIHOOD
        rows[:, seen] = found
        return LayeredScorer(self.name, self.inputs, (*hidden, Layer(rows[:-1], rows[-1])))

    def _scores(self, inputs: np.ndarray) -> np.ndarray:
        if is_plain(self.classifier):
            return through(_layers(self.classifier), inputs)
        if hasattr(self.classifier, "decision_function"):
            return self.classifier.decision_function(inputs)
        require(hasattr(self.classifier, "predict_proba"), "The classifier needs decision_function or predict_proba.")
        priors = np.exp(self.log_priors[self.classifier.classes_])
        return np.log(self.classifier.predict_proba(inputs) + _PRIOR_SHARE * priors)


def is_plain(classifier: Any) -> bool:
    """Tell whether a classifier is only a few matrices, and so can be saved."""
    return type(classifier) in _LINEAR or (type(classifier) is MLPClassifier and classifier.activation == "relu")


def _layers(classifier: Any) -> list[Layer]:
    if isinstance(classifier, MLPClassifier):
        parts = list(zip(classifier.coefs_, classifier.intercepts_, strict=True))
    else:
        parts = [(classifier.coef_.T, np.broadcast_to(classifier.intercept_, len(classifier.coef_)))]
    return [
        Layer(weights.astype(np.float32), biases.astype(np.float32), rectified=number < len(parts) - 1)
        for number, (weights, biases) in enumerate(parts)
    ]
