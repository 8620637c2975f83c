"""Fitting another scorer on a trained model's alignments: the table of estimators, and the steps of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from asrkit._core.progress import log
from asrkit.errors import UsageError
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.calibration import check_fusion, with_scorer
from asrkit.estimators.inputs import FEATURES, feature_map
from asrkit.estimators.mixtures import mixture_scorer
from asrkit.estimators.mlp import mlp_scorer
from asrkit.estimators.pls import pls_scorer
from asrkit.estimators.preparation import aligned_speech
from asrkit.estimators.ridge import ridge_scorer
from asrkit.estimators.settings import Settings
from asrkit.features import FrontEnd
from asrkit.gmm.mixture import COVARIANCES
from asrkit.model import Model
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.preparation import CorpusLike

Estimator = Callable[[AlignedSpeech], StateScorer]


class Method(NamedTuple):
    """An estimator that goes by a name, and the settings that it uses."""

    fit: Callable[[AlignedSpeech, FeatureMap, Settings], StateScorer]
    features: str | None
    """The feature map that it usually sees MFCCs through. With None it sees single frames, and has no choice."""
    settings: tuple[str, ...]
    encoder_settings: tuple[str, ...] | None = None
    """It is None if the estimator does not suit an encoder's wide frames."""


_NETWORK = ("units", "passes", "directions")
OWN = {
    "ridge": Method(ridge_scorer, "random", ("frames", "passes", "directions", "penalty"), (*_NETWORK, "penalty")),
    "pls": Method(pls_scorer, "random", ("frames", "passes", "directions", "components"), (*_NETWORK, "components")),
    "mlp": Method(mlp_scorer, "spliced", ("frames", "passes", "units"), _NETWORK),
    **{
        f"gmm-{covariance}": Method(partial(mixture_scorer, covariance=covariance), None, ("frames", "components"))
        for covariance in COVARIANCES
    },
}


def fit(
    corpus: CorpusLike,
    model: Model,
    estimator: str | Estimator | Any = "ridge",
    *,
    encoder: str | Path | FrontEnd | None = None,
    layers: Sequence[int] | None = None,
    states: int | None = None,
    states_per_phone: int | None = None,
    copies: bool = True,
    generated_words: bool = True,
    fuse: bool = False,
    realign: int = 0,
    jobs: int | None = None,
    work: str | Path | None = None,
    **settings: Any,
) -> Model:
    """Fit a new scorer of HMM states on a model's alignments of a corpus.

    A setting that is left out suits the amount of speech, or is chosen on held-out speech. One that the estimator
    does not use is refused.

    Parameters
    ----------
    corpus : path, Corpus or iterable of Utterance
    model : Model
        Its GMM aligns the corpus. The new model keeps its lexicon and its language model.
    estimator : str, classifier or callable
        A name such as "ridge", "pls" or "mlp", a scikit-learn classifier, or a function from `AlignedSpeech` to a
        scorer.
    encoder : str, path or FrontEnd, optional
        Fit on the hidden states of a pretrained encoder, in place of the model's features. It is a name on the
        Hugging Face hub, a folder, an ONNX file, or any object that follows the front end protocol.
    layers : sequence of int, optional
        The layers of the encoder to use, counted from 1.
    states, states_per_phone : int, optional
        The most tied states, and the states in each phone, at the encoder's frame rate.
    copies : bool
        Whether to learn from altered copies of the speech too. The less speech there is, the more copies it gets.
    generated_words : bool
        Whether a model on an encoder may write words that its transcripts lack. It applies if there is no lexicon,
        and the language model was made from those transcripts alone.
    fuse : bool
        Whether to combine the new scores with the GMM's, in place of replacing them.
    realign : int
        How many times to align with the new scorer, and fit again.
    jobs : int, optional
        The number of cores to use, by default all. It never changes the result.
    work : path, optional
        A folder for the features. After an interruption, the same call finds there what the encoder had done.
    features : {"spliced", "discriminants", "random", "exemplars"}, optional
        The feature map through which the estimator sees MFCCs.
    units : int, optional
        The number of random features, exemplars or hidden units.
    frames : int, optional
        How many frames of MFCCs a classifier or a softmax layer learns from.
    passes : float, optional
        How often a softmax layer or the MLP sees each frame.
    directions : int, optional
        How many directions of the regression's outputs are kept.
    penalty : float, optional
        The penalty of ridge, as a share of the mean variance of its inputs.
    components : int, optional
        The components of PLS, or the most Gaussians in a state.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = fit("sample_audio", Model.load(), "ridge", features="discriminants", copies=False)
    >>> print(model.scorer)  # doctest: +ELLIPSIS
    ridge at penalty 0.025, from ...
    """
    chosen = estimator_of(estimator, Settings(**settings), encoder is not None)
    check_fusion(fuse, encoder)
    if fuse:
        _ = model.gmm  # A model without one is refused before the work.
    with aligned_speech(
        corpus, model, encoder=encoder, layers=layers, states=states, states_per_phone=states_per_phone, copies=copies,
        generated_words=generated_words, jobs=jobs, work=work,
    ) as speech:  # fmt: skip
        scorer = chosen(speech)
        for _round in range(realign):
            speech.realign(scorer)
            scorer = chosen(speech)
        log.info(f"Fitted {scorer}")
        return with_scorer(speech, scorer, fuse)


def fit_scorer(speech: AlignedSpeech, estimator: str | Estimator | Any = "ridge", **settings: Any) -> StateScorer:
    """Take the step of `fit` between `aligned_speech` and `with_scorer`, to try many estimators on one alignment.

    Parameters
    ----------
    speech : AlignedSpeech
    estimator, **settings
        As in `fit`.

    Returns
    -------
    StateScorer
    """
    return estimator_of(estimator, Settings(**settings), speech.encoder is not None)(speech)


def estimator_of(estimator: str | Estimator | Any, settings: Settings, on_encoder: bool) -> Estimator:
    """Return the estimator with its settings, or refuse a setting that it would ignore."""
    usable = usable_settings(estimator, settings.features, on_encoder)
    if unused := [name for name, value in asdict(settings).items() if value is not None and name not in usable]:
        who = f"{estimator if isinstance(estimator, str) else 'this estimator'}{' on an encoder' * on_encoder}"
        takes = f"With these features it takes only {', '.join(usable)}." if usable else "It takes no settings."
        raise UsageError(f"The setting {unused[0]} does not apply to {who}. {takes}")
    if callable(estimator):
        return estimator
    method = _method(estimator)
    features = None if on_encoder else settings.features or method.features
    return lambda speech: method.fit(speech, feature_map(speech, features, settings.units), settings)


def usable_settings(estimator: str | Estimator | Any, features: str | None, on_encoder: bool) -> tuple[str, ...]:
    """Return the names of the settings that an estimator and its feature map use."""
    if features not in (None, *FEATURES):
        raise UsageError(f"There are no features {features!r}. Choose from {', '.join(FEATURES)}.")
    if callable(estimator):
        return ()
    method = _method(estimator)
    if on_encoder:
        if method.encoder_settings is None:
            raise UsageError("On an encoder, the estimator must be ridge, pls, mlp or a function of your own.")
        return method.encoder_settings
    if method.features is None:
        return method.settings
    has_units = (features or method.features) in ("random", "exemplars")
    return tuple(dict.fromkeys(("features", *method.settings, *["units"] * has_units)))


def _method(estimator: str | Any) -> Method:
    if isinstance(estimator, str) and estimator in OWN:
        return OWN[estimator]

    from asrkit.estimators.scikit_learn import NAMED, Classifier

    if hasattr(estimator, "get_params"):
        return Method(Classifier(type(estimator).__name__, estimator), "discriminants", ("frames",))
    if estimator not in NAMED:
        raise UsageError(f"There is no estimator {estimator!r}. Choose from {', '.join([*OWN, *NAMED])}.")
    return Method(NAMED[estimator], "discriminants", ("frames",))
