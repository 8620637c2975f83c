"""Cross-validation. Each fold chooses its settings on a part of its training speech, never on its test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any

import numpy as np

from asrkit._core.parallel import workers
from asrkit._core.progress import log
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError, require
from asrkit.estimators.estimators import Settings
from asrkit.estimators.fit import estimator_of, fit
from asrkit.estimators.folds import Split, random_splits, speaker_folds, validation_split
from asrkit.evaluation import Pair, align_words, scored_words
from asrkit.language import Grammar, LanguageModel
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.recognition.recognizer import Recognizer
from asrkit.training.data.preparation import CorpusLike, TranscribedCorpus, report_skipped
from asrkit.training.recipe import STAGES, train

Choice = dict[str, Any]
_OF_TRAIN = ("until", "viterbi", "states", "gaussians")
_OF_SCORER = tuple(field.name for field in fields(Settings))
SETTINGS = (*_OF_TRAIN, "estimator", "fuse", "realign", *_OF_SCORER)


@dataclass(frozen=True)
class Fold:
    settings: Choice
    confusions: Counter[Pair]
    """How often each word was heard as each other. The word "" stands for none."""
    accuracy: float
    """The share of utterances with no error."""

    @classmethod
    def of(cls, settings: Choice, texts: Sequence[tuple[str, str]]) -> "Fold":
        """From what was said and what was heard in each utterance."""
        words = [(scored_words(said), scored_words(heard)) for said, heard in texts]
        confusions = Counter(pair for said, heard in words for pair in align_words(said, heard))
        return cls(settings, confusions, sum(said == heard for said, heard in words) / len(words))

    @property
    def measures(self) -> dict[str, float]:
        """Precision, recall and F1 are means over the words that were said or heard."""
        said, heard, right = Counter[str](), Counter[str](), Counter[str]()
        for (one, other), count in self.confusions.items():
            said[one] += count
            heard[other] += count
            right[one] += count * (one == other)
        words = sorted((said.keys() | heard.keys()) - {""}) or [""]
        hits, truths, guesses = (np.array([counts[word] for word in words]) for counts in (right, said, heard))
        return {
            "wer": (self.confusions.total() - right.total()) / max(1, said.total() - said[""]),
            "accuracy": self.accuracy,
            "precision": float(np.mean(hits / np.maximum(guesses, 1))),
            "recall": float(np.mean(hits / np.maximum(truths, 1))),
            "f1": float(np.mean(2 * hits / np.maximum(truths + guesses, 1))),
        }


@dataclass(frozen=True)
class CrossValidation:
    folds: Sequence[Fold]

    @property
    def summary(self) -> dict[str, tuple[float, float]]:
        """The mean of each measure over the folds, and its sample standard deviation."""
        measures = [fold.measures for fold in self.folds]
        columns = {name: np.array([each[name] for each in measures]) for name in measures[0]}
        return {name: (float(each.mean()), float(each.std(ddof=len(each) > 1))) for name, each in columns.items()}

    @property
    def confusions(self) -> Counter[Pair]:
        return sum((fold.confusions for fold in self.folds), Counter())


def cross_validate(
    corpus: CorpusLike,
    lexicon: Lexicon | None = None,
    lm: LanguageModel | None = None,
    grammar: Grammar | None = None,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    folds: int = 5,
    splits: int | None = None,
    test_share: float = 0.2,
    jobs: int | None = None,
) -> CrossValidation:
    """Train and test on `folds` by speaker or, if given, on that many random `splits`.

    `grid` lists the values to try for any of SETTINGS, which go to `train` and `fit`. The estimator "gmm" is
    the trained model as it is. With a `grammar` the closest phrase is always taken.
    """
    choices, transcribed = _choices(grid or {}), TranscribedCorpus.of(corpus)
    report_skipped(transcribed.problems)
    utterances = transcribed.utterances
    plan = speaker_folds(utterances, folds) if splits is None else random_splits(utterances, splits, test_share)

    def trials(split: Split, choices: Sequence[Choice]) -> Iterator[Fold]:
        trained: dict[tuple[Any, ...], Model] = {}
        for choice in choices:
            if (key := tuple(map(choice.get, _OF_TRAIN))) not in trained:
                trained[key] = train(split.training, lexicon, lm, **_part(choice, _OF_TRAIN))
            model = trained[key]
            if choice.get("estimator", "gmm") != "gmm":
                model = fit(split.training, model, **_part(choice, SETTINGS[len(_OF_TRAIN) :]))
            results = Recognizer(model, grammar=grammar, reject=False).transcribe_corpus(split.test)
            heard = ("" if isinstance(each, Problem) else each.text for each in results)
            yield Fold.of(choice, [(said.text or "", text) for said, text in zip(split.test, heard, strict=True)])

    tested: list[Fold] = []
    with workers(jobs):
        for number, split in enumerate(plan, 1):
            log.info(f"Fold {number} of {len(plan)}")
            best = choices[0]
            if len(choices) > 1:
                validated = trials(validation_split(split.training, by_speaker=splits is None), choices)
                best = min(validated, key=lambda fold: fold.measures["wer"]).settings
            tested.extend(trials(split, [best]))
    return CrossValidation(tested)


def _part(choice: Choice, names: Sequence[str]) -> Choice:
    return {name: choice[name] for name in names if name in choice}


def _choices(grid: Mapping[str, Sequence[Any]]) -> list[Choice]:
    """Every combination, checked before any training."""
    for name, values in grid.items():
        if name not in SETTINGS:
            raise AsrkitError(f"unknown setting {name!r}: choose from {', '.join(SETTINGS)}")
        require(len(values) and not isinstance(values, str), f"a list of values for {name}")
    if "estimator" not in grid and (unused := [name for name in grid if name not in _OF_TRAIN]):
        raise AsrkitError(f"{unused[0]} is a setting of an estimator: name one too, such as estimator=ridge")
    choices = []
    for values in product(*grid.values()):
        choice = dict(zip(grid, values, strict=True))
        require(choice.get("until", STAGES[0]) in STAGES, f"until to be one of {', '.join(STAGES)}")
        require(all(choice.get(name, False) in (True, False) for name in ("viterbi", "fuse")), "true or false")
        for name in ("states", "gaussians"):
            require(type(count := choice.get(name, 1)) is int and count > 0, f"{name} to be a whole number above 0")
        require(isinstance(choice.get("realign", 0), int), "realign to be a whole number")
        if choice.get("estimator", "gmm") == "gmm":
            choice = _part(choice, (*_OF_TRAIN, "estimator"))
        else:
            estimator_of(choice["estimator"], Settings(**_part(choice, _OF_SCORER)))
        if choice not in choices:
            choices.append(choice)
    return choices
