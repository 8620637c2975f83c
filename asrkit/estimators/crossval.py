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
from asrkit.errors import UsageError, require
from asrkit.estimators.fit import fit, usable_settings
from asrkit.estimators.folds import Split, random_splits, speaker_folds, validation_split
from asrkit.estimators.settings import Settings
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
SETTINGS = (*_OF_TRAIN, "estimator", "encoder", "fuse", "realign", *_OF_SCORER)


@dataclass(frozen=True)
class Fold:
    """The results of one fold, and the settings that it chose."""

    settings: Choice
    confusions: Counter[Pair]
    """How often each word was heard as each other. The word "" stands for none."""
    accuracy: float
    """The share of utterances with no error."""

    @classmethod
    def of(cls, settings: Choice, texts: Sequence[tuple[str, str]]) -> "Fold":
        """Count the errors, from what was said and what was heard in each utterance."""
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
    """The results of all folds."""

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
    """Estimate how well a recipe does on speech that it has not heard, and choose its settings.

    Parameters
    ----------
    corpus : path, Corpus or iterable of Utterance
    lexicon : Lexicon, optional
    lm : LanguageModel, optional
        These two are as in `train`.
    grammar : Grammar, optional
        Decode with this, and always take its closest phrase.
    grid : mapping, optional
        The values to try for each setting of `train` and `fit`. The estimator "gmm" is the trained model as it is.
        Each setting is tried with the estimators that use it, and refused if none does.
    folds : int
        The number of folds, in which each speaker is tested once.
    splits : int, optional
        Use this many random splits of the utterances in place of folds.
    test_share : float
        The share of each random split that is tested on.
    jobs : int, optional
        The number of cores to use, by default all.

    Returns
    -------
    CrossValidation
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
    """Return every combination, less the settings that its estimator does not use. All are checked before training."""
    for name, values in grid.items():
        if name not in SETTINGS:
            raise UsageError(f"There is no setting {name!r}. Choose from {', '.join(SETTINGS)}.")
        require(len(values) and not isinstance(values, str), f"The grid must have a list of values for {name}.")
    choices = []
    for values in product(*grid.values()):
        choice = dict(zip(grid, values, strict=True))
        require(choice.get("until", STAGES[0]) in STAGES, f"The setting until must be one of {', '.join(STAGES)}.")
        for name in ("viterbi", "fuse"):
            require(choice.get(name, False) in (True, False), f"The setting {name} must be true or false.")
        for name, least in (("states", 1), ("gaussians", 1), ("realign", 0)):
            count = choice.get(name, least)
            require(type(count) is int and count >= least, f"The setting {name} must be a whole number from {least}.")
        if (choice := _applicable(choice)) not in choices:
            choices.append(choice)
    if unused := [name for name in grid if all(name not in choice for choice in choices)]:
        raise UsageError(f"No estimator in the grid uses {unused[0]}. Name one that does, such as estimator=ridge.")
    return choices


def _applicable(choice: Choice) -> Choice:
    on_encoder, settings = choice.get("encoder") is not None, Settings(**_part(choice, _OF_SCORER))
    if on_encoder:
        choice = {"estimator": "ridge"} | choice
    if (estimator := choice.get("estimator", "gmm")) == "gmm":
        return _part(choice, (*_OF_TRAIN, "estimator"))
    usable = usable_settings(estimator, settings.features, on_encoder)
    return _part(choice, (*_OF_TRAIN, "estimator", "encoder" if on_encoder else "fuse", "realign", *usable))
