"""scikit-learn's classifiers as estimators, with a list of those that `fit` accepts by name."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from asrkit._core.progress import log
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.classifier_scorer import as_arrays, calibrated
from asrkit.estimators.settings import Settings
from asrkit.scorers.classifiers import ClassifierScorer
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.protocol import StateScorer

CALIBRATION_FRAMES = 5000


@dataclass(frozen=True)
class Classifier:
    """Fits a copy of an unfitted classifier, its `prototype`, to predict the states."""

    name: str
    prototype: Any
    frames: int = 50_000
    """The number of frames that it learns from."""

    def __call__(self, speech: AlignedSpeech, inputs: FeatureMap, settings: Settings) -> StateScorer:
        rows, states = speech.sample(settings.frames or self.frames, inputs)
        log.info(f"Fitting {self.name} on {len(rows):,} frames")
        # The named classifiers are stopped early on purpose.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = as_arrays(clone(self.prototype).fit(rows, states), rows, states)
        scorer = ClassifierScorer(self.name, inputs, fitted, speech.log_priors())
        return calibrated(scorer, *speech.sample(CALIBRATION_FRAMES, inputs, held_out=True))


# scikit-learn 1.10 replaced C by alpha = 1 / C.
_PENALTY = {"alpha": 0.1} if "alpha" in LogisticRegression().get_params() else {"C": 10}
_SVM = LinearSVC(dual=True, max_iter=30, tol=0.1, random_state=0)
_SPARSE = partial(SGDClassifier, "log_loss", alpha=1e-5, max_iter=5, tol=None, random_state=0)

NAMED = {
    each.name: each
    for each in (
        Classifier("lda", LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-3), 200_000),
        Classifier("logistic", LogisticRegression(max_iter=60, **_PENALTY), 100_000),
        Classifier("lasso", _SPARSE(penalty="l1"), 20_000),
        Classifier("elastic-net", _SPARSE(penalty="elasticnet", l1_ratio=0.5), 20_000),
        Classifier("svm", _SVM),
        Classifier("svm-rbf", make_pipeline(Nystroem(gamma=0.5, n_components=500, random_state=0), _SVM), 20_000),
        Classifier("knn", KNeighborsClassifier(30)),
        Classifier("tree", DecisionTreeClassifier(min_samples_leaf=20, max_features="sqrt", random_state=0), 100_000),
    )
}
