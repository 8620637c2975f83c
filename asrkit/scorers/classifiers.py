"""A classifier of states as a scorer, and three classifiers that are only arrays, so that a model can save them.

A classifier says how likely each state is, given the frame. Dividing by the state's prior turns that into a
likelihood, as in any hybrid system (Bourlard and Morgan, 1994):

    log p(frame | state) = scale · (the classifier's score) − log P(state) + a constant

scikit-learn fits the classifiers. Those here only predict, with its names for the methods and with the same results.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from asrkit._core.ragged import are_indices, are_offsets, gather_rows
from asrkit.errors import require
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layers import Layer

UNSEEN_LOG_LIKELIHOOD = -30.0
"""A state that the classifier never saw scores this much less than the mean of the others."""
_PRIOR_SHARE = 0.02
"""This much of each prior is added to a probability, since trees and neighbours give most states none."""
_DISTANCES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierScorer:
    """Scores states by a fitted classifier, which sees the frames through a feature map."""

    name: str
    inputs: FeatureMap
    classifier: Any
    """It has `decision_function` or `predict_proba`. Its `classes_` are states, and need not be all of them."""
    log_priors: np.ndarray
    scale: float = 1.0

    def __post_init__(self) -> None:
        seen = getattr(self.classifier, "classes_", ())
        require(len(seen) > 2 and are_indices(np.asarray(seen), self.state_count), "Give a classifier of many states.")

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
            found = self.scale * self.class_scores(self.inputs(features)) - self.log_priors[seen]
            scores[:] = found.mean(axis=1, keepdims=True) + UNSEEN_LOG_LIKELIHOOD
            scores[:, seen] = found
        return scores

    def class_scores(self, rows: np.ndarray) -> np.ndarray:
        """Return the classifier's own scores for rows of `inputs`, with the shape (rows, classes)."""
        if hasattr(self.classifier, "decision_function"):
            return self.classifier.decision_function(rows)
        require(hasattr(self.classifier, "predict_proba"), "The classifier needs decision_function or predict_proba.")
        priors = np.exp(self.log_priors[self.classifier.classes_])
        return np.log(self.classifier.predict_proba(rows) + _PRIOR_SHARE * priors)


@dataclass(frozen=True, eq=False, repr=False)
class KernelMachine:
    """A linear function of a row's similarities exp(−γ ‖x − c‖²) to some centres c: an SVM with an RBF kernel."""

    classes_: np.ndarray
    centres: np.ndarray
    gamma: float
    layer: Layer

    def __post_init__(self) -> None:
        fits = self.centres.ndim == 2 and self.layer.shape == (len(self.centres), len(self.classes_))
        require(fits, "A kernel machine needs a weight for each centre and class.")

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        distances = (rows**2).sum(axis=1, keepdims=True) - 2 * rows @ self.centres.T + (self.centres**2).sum(axis=1)
        return self.layer(np.exp(-self.gamma * distances))


@dataclass(frozen=True, eq=False, repr=False)
class NearestNeighbours:
    """The `count` training rows that are nearest to a row each vote for their class."""

    classes_: np.ndarray
    points: np.ndarray
    labels: np.ndarray
    """For each point, the position of its class in `classes_`."""
    count: int

    def __post_init__(self) -> None:
        fits = self.points.ndim == 2 and self.labels.shape == self.points.shape[:1]
        require(fits and are_indices(self.labels, len(self.classes_)), "Each neighbour must have one of the classes.")
        require(0 < self.count <= len(self.points), "There must be as many points as neighbours that vote.")

    @cached_property
    def _half_norms(self) -> np.ndarray:
        return (self.points**2).sum(axis=1) / 2

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        shares, step = np.zeros((len(rows), len(self.classes_))), _DISTANCES_AT_ONCE // len(self.points) + 1
        for first in range(0, len(rows), step):
            distances = self._half_norms - rows[first : first + step] @ self.points.T  # up to a constant for each row
            votes = self.labels[distances.argpartition(self.count - 1, axis=1)[:, : self.count]]
            np.add.at(shares, (first + np.arange(len(votes))[:, None], votes), 1 / self.count)
        return shares


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree:
    """Each node compares one column of a row with a threshold. The leaf that is reached has a share for each class."""

    classes_: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    """For each node, the child for a value up to the threshold, and that for one above. A leaf has -1 for both."""
    offsets: np.ndarray
    labels: np.ndarray
    shares: np.ndarray
    """Leaf n has the classes `labels[offsets[n] : offsets[n + 1]]`, with these shares."""

    def __post_init__(self) -> None:
        nodes = len(self.columns)
        fits = self.children.shape == (nodes, 2) and self.thresholds.shape == self.offsets[1:].shape == (nodes,)
        require(fits and are_indices(self.children, nodes, -1), "Each node needs a threshold and two children.")
        descends = (self.children < 0).all(axis=1) | (self.children > np.arange(nodes)[:, None]).all(axis=1)
        require(descends.all(), "Each node of a decision tree must come before its children.")
        fits = are_offsets(self.offsets, len(self.labels)) and self.labels.shape == self.shares.shape
        require(fits and are_indices(self.labels, len(self.classes_)), "Each leaf needs classes with shares.")

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.zeros(len(rows), int)
        while len(inner := np.flatnonzero(self.children[nodes, 0] >= 0)):
            is_above = rows[inner, self.columns[nodes[inner]]] > self.thresholds[nodes[inner]]
            nodes[inner] = self.children[nodes[inner], is_above.astype(int)]
        shares, (owners, entries) = np.zeros((len(rows), len(self.classes_))), gather_rows(self.offsets, nodes)
        shares[owners, self.labels[entries]] = self.shares[entries]
        return shares
