from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from asrkit._core.storage import load_record, save_record
from asrkit.errors import AsrkitError
from asrkit.estimators.classifier_scorer import as_arrays
from asrkit.estimators.scikit_learn import NAMED
from asrkit.model_format import PARTS, UPGRADES


@pytest.fixture
def speech(rng):
    states = rng.choice([1, 4, 5, 9], 700)
    return (rng.normal(size=(700, 6)) + rng.normal(size=(10, 6))[states]).astype(np.float32), states


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["svm-rbf", "knn", "tree"])
def test_the_saved_arrays_predict_what_scikit_learn_does(name, speech, rng, tmp_path):
    fitted, rows = clone(NAMED[name].prototype).fit(*speech), rng.normal(size=(200, 6)).astype(np.float32)
    save_record(as_arrays(fitted, *speech), tmp_path, PARTS)
    loaded, method = load_record(tmp_path, PARTS, UPGRADES), "decision_function" if "svm" in name else "predict_proba"
    assert loaded.classes_.tolist() == [1, 4, 5, 9]
    np.testing.assert_allclose(getattr(loaded, method)(rows), getattr(fitted, method)(rows), atol=1e-3)


def test_settings_that_the_arrays_lack_keep_the_classifier_itself(speech):
    for settings in {"weights": "distance"}, {"p": 1}:
        fitted = KNeighborsClassifier(**settings).fit(*speech)
        assert as_arrays(fitted, *speech) is fitted


def test_a_tree_with_a_loop_is_refused(speech):
    tree = as_arrays(clone(NAMED["tree"].prototype).fit(*speech), *speech)
    with pytest.raises(AsrkitError, match="before its children"):
        replace(tree, children=np.minimum(tree.children, 0))
