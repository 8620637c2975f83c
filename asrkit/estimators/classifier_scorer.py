"""From a fitted scikit-learn classifier to a scorer: calibrating it, and copying it into arrays that can be saved."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from asrkit._core.ragged import offsets_by_row
from asrkit.estimators.softmax import best_scale
from asrkit.scorers.classifiers import (
    UNSEEN_LOG_LIKELIHOOD,
    ClassifierScorer,
    DecisionTree,
    KernelMachine,
    NearestNeighbours,
)
from asrkit.scorers.layered import LayeredScorer
from asrkit.scorers.layers import Layer, through
from asrkit.scorers.protocol import StateScorer

_LINEAR = (LinearDiscriminantAnalysis, LinearSVC, LogisticRegression, RidgeClassifier, SGDClassifier)


def calibrated(scorer: ClassifierScorer, rows: np.ndarray, states: np.ndarray) -> StateScorer:
    """Choose the scale on rows that the classifier has not seen. A linear one or an MLP then becomes plain layers."""
    seen, layers = scorer.classifier.classes_, _layers(scorer.classifier)
    if (known := np.isin(states, seen)).any():
        scores = through(layers, rows[known]) if layers else scorer.class_scores(rows[known])
        scorer = replace(scorer, scale=best_scale(scores, seen.searchsorted(states[known])))
    if not layers:
        return scorer
    *hidden, last = layers
    found = scorer.scale * np.vstack([last.weights, last.biases])
    found[-1] -= scorer.log_priors[seen]
    table = np.repeat(found.mean(axis=1, keepdims=True), scorer.state_count, axis=1).astype(np.float32)
    table[-1] += UNSEEN_LOG_LIKELIHOOD
    table[:, seen] = found
    return LayeredScorer(scorer.name, scorer.inputs, (*hidden, Layer(table[:-1], table[-1])))


def as_arrays(classifier: Any, rows: np.ndarray, states: np.ndarray) -> Any:
    """Return a copy that can be saved of a tree, neighbours or a kernel machine, and any other classifier as it is.

    `rows` and `states` are what it was fitted on.
    """
    kind, classes = type(classifier), getattr(classifier, "classes_", np.zeros(0, int))
    if kind is DecisionTreeClassifier:
        tree = classifier.tree_
        leaves, labels = np.nonzero((tree.value[:, 0] > 0) & (tree.children_left < 0)[:, None])
        nodes = np.array(tree.feature), np.array(tree.threshold), np.c_[tree.children_left, tree.children_right]
        return DecisionTree(
            classes, *nodes, offsets_by_row(leaves, tree.node_count), labels, tree.value[leaves, 0, labels]
        )
    if kind is KNeighborsClassifier and (classifier.weights, classifier.effective_metric_) == ("uniform", "euclidean"):
        return NearestNeighbours(classes, rows, classes.searchsorted(states), int(classifier.n_neighbors))
    if (
        kind is Pipeline
        and len(classifier) == 2
        and _is_rbf(kernel := classifier[0])
        and type(classifier[1]) in _LINEAR
    ):
        weights = kernel.normalization_.T @ classifier[1].coef_.T
        layer = replace(_layers(classifier[1])[0], weights=weights.astype(np.float32))
        return KernelMachine(classes, kernel.components_, float(kernel.gamma or 1 / rows.shape[1]), layer)
    return classifier


def _is_rbf(step: Any) -> bool:
    return type(step) is Nystroem and step.kernel == "rbf" and not step.kernel_params


def _layers(classifier: Any) -> list[Layer]:
    """Return the layers of a linear classifier or of a ReLU network, and none for any other."""
    if type(classifier) is MLPClassifier and classifier.activation == "relu":
        parts = list(zip(classifier.coefs_, classifier.intercepts_, strict=True))
    elif type(classifier) in _LINEAR:
        parts = [(classifier.coef_.T, np.broadcast_to(classifier.intercept_, len(classifier.coef_)))]
    else:
        return []
    return [
        Layer(weights.astype(np.float32), biases.astype(np.float32), rectified=number < len(parts) - 1)
        for number, (weights, biases) in enumerate(parts)
    ]
