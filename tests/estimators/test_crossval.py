import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

import asrkit
from asrkit.cli import main
from asrkit.estimators import crossval
from asrkit.estimators.folds import random_splits, speaker_folds

UTTERANCES = [asrkit.Utterance(str(number), Path(), f"s{number % 7}") for number in range(40)]


def run(corpus, line):
    return CliRunner().invoke(main, ["crossval", str(corpus), *line.split()])


def test_folds_test_each_utterance_once_and_share_no_speaker():
    folds = speaker_folds(UTTERANCES, 3)
    assert sorted(int(each.id) for fold in folds for each in fold.test) == list(range(40))
    assert not any({each.speaker for each in fold.training} & {each.speaker for each in fold.test} for fold in folds)


def test_random_splits_differ():
    splits = random_splits(UTTERANCES, 3, 0.25)
    assert all(len(test) == 10 and set(test) == set(UTTERANCES) - set(training) for training, test in splits)
    assert len({tuple(split.test) for split in splits}) == 3


def test_measures_of_single_words_are_scikit_learns():
    said, heard = np.random.default_rng(0).choice(["yes", "no", "stop"], (2, 50), p=[0.6, 0.3, 0.1]).tolist()
    accuracy = accuracy_score(said, heard)
    expected = [1 - accuracy, accuracy, *precision_recall_fscore_support(said, heard, average="macro")[:3]]
    assert list(crossval.Fold.of({}, list(zip(said, heard, strict=True))).measures.values()) == pytest.approx(expected)


def test_insertions_and_deletions_count():
    fold = crossval.Fold.of({}, [("go left now", "go now"), ("Stop!", "stop it")])
    assert fold.measures["wer"] == 0.5 and fold.confusions["left", ""] == fold.confusions["", "it"] == 1


def test_the_grid_is_searched_without_the_test_fold(toy_corpus, toy_model, monkeypatch):
    good, trained_on = asrkit.Model.load(toy_model), []

    def train(utterances, *_):
        trained_on.append({each.speaker for each in utterances})
        return good

    monkeypatch.setattr(crossval, "train", train)
    result = run(toy_corpus, "--folds 2 --grid estimator=ridge,gmm --grid directions=1 --grid units=1 --json")
    folds = json.loads(result.stdout)["folds"]
    assert [fold["settings"] for fold in folds] == [{"estimator": "gmm"}] * 2
    assert trained_on[0] < trained_on[1] and trained_on[2] < trained_on[3] and not trained_on[1] & trained_on[3]


def test_the_grid_trains_each_size(toy_corpus, toy_model, monkeypatch):
    model, asked = asrkit.Model.load(toy_model), []
    monkeypatch.setattr(crossval, "train", lambda *_, **settings: asked.append(settings) or model)
    assert run(toy_corpus, "--splits 1 --grid states=30,60 --grid gaussians=90").exit_code == 0
    assert asked == [{"states": states, "gaussians": 90} for states in (30, 60, 30)]


def test_the_command_prints_the_spread_and_a_confusion_matrix(toy_corpus):
    lines = run(toy_corpus, "--splits 2 --grid until=mono").stdout.splitlines()
    assert [line.split()[0] for line in lines[:5]] == ["fold", "1", "2", "mean", "deviation"]
    assert float(lines[3].split()[1]) < 10 and "mask" in lines[7]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--folds 9", "need 9 speakers"),
        ("--grid colour=red", "no setting"),
        ("--grid until", "a name and its values"),
        ("--grid until=forever", "until must be one of"),
        ("--grid states=0", "states must be a whole number"),
        ("--grid gaussians=many", "gaussians must be a whole number"),
        ("--grid units=5", "Name one that does"),
        ("--grid estimator=ridge --grid penalty=high", "penalty must be"),
        ("--grid estimator=rigde", "no estimator"),
    ],
)
def test_a_wrong_plan_is_refused_before_training(toy_corpus, line, message):
    result = run(toy_corpus, line)
    assert result.exit_code and message in result.output and "Training" not in result.output
