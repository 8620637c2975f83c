"""A classifier with a Gaussian mixture for each class.

The maximum-likelihood rule takes the class with the highest p(x | class), and the Bayes rule the one with
the highest p(x | class) · p(class).
"""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from asrkit.errors import require
from asrkit.gmm.mixture import Mixture


class GmmClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that fits a Gaussian mixture to each class.

    Parameters
    ----------
    rule : {"bayes", "likelihood"}
        Whether the classes' priors count in a decision.
    components, covariance, floor, iterations, tolerance, random_state
        As for `Mixture.fit`.

    Examples
    --------
    >>> GmmClassifier().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"]).predict([[7]]).tolist()
    ['high']
    """

    def __init__(
        self,
        components: int = 1,
        covariance: str = "diagonal",
        rule: str = "bayes",
        floor: float = 1e-6,
        iterations: int = 100,
        tolerance: float = 1e-3,
        random_state: int = 0,
    ):
        self.components, self.covariance, self.rule, self.floor = components, covariance, rule, floor
        self.iterations, self.tolerance, self.random_state = iterations, tolerance, random_state

    def fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Fit to rows `X` of shape (rows, d) with labels `y`. EM also learns from `unlabelled` rows, if given."""
        require(self.rule in ("bayes", "likelihood"), 'The rule must be "bayes" or "likelihood".')
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
        labelled = [X[numbers == number] for number in range(len(counts))]
        options: dict[str, Any] = {"floor": self.floor, "iterations": self.iterations, "tolerance": self.tolerance}
        self.mixtures_ = [
            Mixture.fit(own, self.components, self.covariance, seed=self.random_state, **options) for own in labelled
        ]
        self.priors_ = counts / len(y)
        if unlabelled is not None and len(unlabelled):
            self._learn_from(labelled, self._checked(unlabelled))
        return self

    def _learn_from(self, labelled: list[np.ndarray], unlabelled: np.ndarray) -> None:
        """EM in which a labelled row belongs to its class, and any other to each class by its posterior."""
        counts, before = np.array([len(own) for own in labelled]), -np.inf
        for _ in range(self.iterations):
            joint = self._log_likelihoods(unlabelled) + np.log(self.priors_)
            posteriors = np.exp(log_softmax(joint, axis=1))
            for number, own in enumerate(labelled):
                frames = np.vstack([own, unlabelled])
                responsibilities = self.mixtures_[number].expect(frames)[0]
                responsibilities[len(own) :] *= posteriors[:, [number]]
                self.mixtures_[number] = Mixture.maximise(frames, responsibilities, self.covariance, self.floor)
            self.priors_ = (counts + posteriors.sum(axis=0)) / (counts.sum() + len(unlabelled))
            if abs((log_likelihood := logsumexp(joint, axis=1).mean()) - before) < self.tolerance:
                return
            before = log_likelihood

    def log_likelihoods(self, X: Any) -> np.ndarray:
        """Return log p(x | class), of shape (rows, classes)."""
        return self._log_likelihoods(self._checked(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self.log_likelihoods(X) + (self.rule == "bayes") * np.log(self.priors_), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def log_likelihood_ratio(self, X: Any, label: Any) -> np.ndarray:
        """Return, for each row, log p(x | label) − log p(x | any other class)."""
        scores, own = self.log_likelihoods(X), self.classes_ == label
        require(own.any() and not own.all(), "The label must name one of two or more classes.")
        others = self.priors_[~own]
        return scores[:, own][:, 0] - logsumexp(scores[:, ~own], axis=1, b=others / others.sum())

    def detect(self, X: Any, label: Any, threshold: float = 0.0) -> np.ndarray:
        """Whether each row's log-likelihood ratio for one class is above the threshold."""
        return self.log_likelihood_ratio(X, label) > threshold

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64)

    def _log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        return np.column_stack([mixture.log_likelihoods(frames) for mixture in self.mixtures_])
