"""Another state-likelihood estimator in a trained model, which keeps its states, lexicon and decoder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from asrkit._core.progress import log
from asrkit.errors import AsrkitError, require
from asrkit.estimators.aligned import AlignedSpeech, aligned_speech
from asrkit.estimators.calibration import with_scorer
from asrkit.estimators.estimators import OWN, Settings
from asrkit.model import Model
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.preparation import CorpusLike

Estimator = Callable[[AlignedSpeech], StateScorer]


def fit(
    corpus: CorpusLike,
    model: Model,
    estimator: str | Estimator | Any = "ridge",
    *,
    fuse: bool = False,
    realign: int = 0,
    jobs: int | None = None,
    work: str | Path | None = None,
    **settings: Any,
) -> Model:
    """Fit an estimator on the model's alignments of a corpus, and return the model with it as the scorer.

    `estimator` is a name, a scikit-learn classifier, or a function from AlignedSpeech to a StateScorer.
    `fuse` combines it with the GMM. `realign` is how many times to align with it and fit again.
    `settings` are the fields of `Settings`.
    """
    chosen = estimator_of(estimator, Settings(**settings))
    if fuse:
        _ = model.gmm  # refused before the work, if there is none
    with aligned_speech(corpus, model, jobs=jobs, work=work) as speech:
        scorer = chosen(speech)
        for _round in range(realign):
            speech.realign(scorer)
            scorer = chosen(speech)
        log.info(f"Fitted {scorer}")
        return with_scorer(speech, scorer, fuse)


def fit_scorer(speech: AlignedSpeech, estimator: str | Estimator | Any = "ridge", **settings: Any) -> StateScorer:
    """The step of `fit` between `aligned_speech` and `with_scorer`, to try many on one alignment."""
    return estimator_of(estimator, Settings(**settings))(speech)


def estimator_of(estimator: str | Estimator | Any, settings: Settings) -> Estimator:
    if callable(estimator):
        require(settings == Settings(), "no settings with an estimator of your own")
        return estimator
    if isinstance(estimator, str) and estimator in OWN:
        return partial(OWN[estimator], settings=settings)  # type: ignore[call-arg]

    from asrkit.estimators.scikit_learn import NAMED, Classifier

    if hasattr(estimator, "get_params"):
        return partial(Classifier(type(estimator).__name__, estimator), settings=settings)
    if estimator not in NAMED:
        raise AsrkitError(f"unknown estimator {estimator!r}: choose from {', '.join([*OWN, *NAMED])}")
    return partial(NAMED[estimator], settings=settings)


def check_saveable(name: str) -> None:
    if name in OWN:
        return
    from asrkit.estimators.classifier_scorer import is_plain
    from asrkit.estimators.scikit_learn import NAMED

    if name in NAMED and not is_plain(NAMED[name].prototype):
        raise AsrkitError(
            f"{name} cannot be saved, since a model holds only plain arrays: "
            "try it with `asrkit crossval`, or with asrkit.fit in Python"
        )
