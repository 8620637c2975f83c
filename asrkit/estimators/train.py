"""Training from a corpus to a finished model: the GMM-HMM, and then any scorer on a pretrained encoder."""

from pathlib import Path

from asrkit._core.parallel import workers
from asrkit.corpus import Corpus
from asrkit.features import FrontEnd
from asrkit.language import LanguageModel
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.training import recipe
from asrkit.training.data.preparation import CorpusLike, reporting_once


def train(
    corpus: CorpusLike,
    lexicon: Lexicon | SpellingTable | str | Path | None = None,
    lm: LanguageModel | str | Path | None = None,
    *,
    until: str | None = None,
    encoder: str | Path | FrontEnd | None = None,
    language: str | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    states_per_phone: int | None = None,
    front_end: FrontEnd | None = None,
    viterbi: bool = False,
    jobs: int | None = None,
    work: str | Path | None = None,
) -> Model:
    """Train a GMM-HMM on transcribed speech, from a flat start, and perhaps a scorer on a pretrained encoder.

    Parameters
    ----------
    corpus : path, Corpus or iterable of Utterance
    lexicon : Lexicon, SpellingTable or path, optional
        By default words are pronounced as they are spelled.
    lm : LanguageModel or path, optional
        By default a trigram is made from the transcripts.
    until : {"mono", "tri", "lda", "sat", "mmi"}, optional
        The last stage to run. Stages that the corpus is too small for are skipped. By default it is "mmi", or "sat"
        with an encoder, since the GMM then only aligns.
    encoder : str, path or FrontEnd, optional
        After the GMM, fit ridge on the hidden states of this pretrained encoder, as `fit` does.
    language : str, optional
        A code such as "it", in which numbers are read out. English is recognised by itself.
    states, gaussians : int, optional
        The most tied states and Gaussians. By default they follow from the amount of speech.
    states_per_phone : {1, 2, 3}, optional
        By default it is 3 for frames of 10 ms, and fewer for longer frames.
    front_end : FrontEnd, optional
        Your own features, in place of MFCCs.
    viterbi : bool
        Whether to train on best paths, in place of Baum-Welch's posteriors.
    jobs : int, optional
        The number of cores to use, by default all. It never changes the result.
    work : path, optional
        A folder for features and checkpoints, from which the same call resumes after an interruption.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = train("sample_audio", until="mono", gaussians=100)
    >>> print(model.history[-1].objective > model.history[0].objective)
    True
    """
    if encoder is not None:
        from asrkit.estimators.fit import fit
        from asrkit.estimators.preparation import open_encoder

        encoder = open_encoder(encoder)  # A wrong name is refused before the work.
        corpus = corpus if isinstance(corpus, str | Path | Corpus) else list(corpus)  # It is read twice.
    with workers(jobs), reporting_once():
        model = recipe.train(
            corpus, lexicon, lm, until=until or ("mmi" if encoder is None else "sat"), language=language, states=states,
            gaussians=gaussians, states_per_phone=states_per_phone, front_end=front_end, viterbi=viterbi, work=work,
        )  # fmt: skip
        return model if encoder is None else fit(corpus, model, encoder=encoder, work=work)
