"""Adapting a model to a little new speech. On an encoder, that is ridge regression from old and new statistics.

Such a model projects each frame x to a short vector of directions, z = x D + b, which should lie near a target t of
the frame's state. Adaptation corrects D by regressing the error t − z on x. The new speech has n frames, covariance
C, and cross-covariance M with that error. The training speech counts as n_old frames, with its stored covariance C_old
and no error. With the penalty λ:

    D ← D + (n_old C_old + n C + λ I)⁻¹ n M

So the directions move where the new speech differs from the old, and the layers after them stay as they are.
The GMM that aligns is adapted too, as any GMM is (`training/adapt.py`).
"""

from dataclasses import replace

import numpy as np

from asrkit._core.parallel import workers
from asrkit.errors import AsrkitError
from asrkit.estimators.aligned import AlignedSpeech, labelled_utterances
from asrkit.estimators.preparation import encoded_speech, open_encoder
from asrkit.estimators.regression import RegressionStatistics
from asrkit.estimators.ridge import ridge
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.scorers.fusion import ScaledScorer
from asrkit.scorers.layers import Layer
from asrkit.scorers.projected import ProjectedScorer, RegressionPrior
from asrkit.training.adapt import adapt_gmm, aligned_and_adapted
from asrkit.training.checkpoints import work_folder
from asrkit.training.data.preparation import CorpusLike
from asrkit.training.data.shard import Shard
from asrkit.training.speech import TrainingSpeech

PRIOR_FRAMES = 30_000
"""What the training speech counts as, against the new speech."""
PENALTY = 0.01
"""As a share of the mean variance of the features."""


def adapt(model: Model, corpus: CorpusLike, *, jobs: int | None = None) -> Model:
    """Move a model towards the voices, microphones and rooms of a few minutes of transcribed speech.

    Parameters
    ----------
    model : Model
    corpus : path, Corpus or iterable of Utterance
    jobs : int, optional
        The number of cores to use, by default all.

    Returns
    -------
    Model
        It is better for speech like the corpus, and worse for other speech.
    """
    if model.aligner is None:
        return adapt_gmm(model, corpus, jobs=jobs)
    scaled = model.scorer if isinstance(model.scorer, ScaledScorer) else ScaledScorer(model.scorer, 1.0)
    if not isinstance(scorer := scaled.scorer, ProjectedScorer) or (prior := scorer.prior) is None:
        raise AsrkitError(
            "This model keeps no statistics of its training speech, so it cannot be adapted. "
            "Fit a new one on your speech with `asrkit fit --encoder`."
        )
    encoder = open_encoder(model.front_end)
    with workers(jobs), work_folder(None) as folder:
        aligned, gmm = aligned_and_adapted(model.for_alignment, corpus, folder)
        by_gmm = AlignedSpeech(gmm, aligned, held_out=TrainingSpeech([]))
        speech = encoded_speech(by_gmm, encoder, model.phones, 0, folder / "encoded")
        arguments = {"tree": model.phones.tree, "directions": scorer.directions, "prior": prior}
        moments = (_old_statistics(prior) + speech.training.sum("Regression", _new_statistics, **arguments)).moments()
        change = ridge(moments, PENALTY * moments.mean_variance)
        weights = scorer.directions.weights + change.weights
        biases = scorer.directions.biases + change.biases - prior.mean @ change.weights
    pooled = replace(prior, mean=prior.mean + moments.input_mean, covariance=moments.covariance)
    adapted = replace(scorer, directions=Layer(weights, biases), prior=pooled)
    return replace(model, lexicon=gmm.lexicon, aligner=gmm.acoustic).with_acoustic(
        scorer=replace(scaled, scorer=adapted)
    )


def _old_statistics(prior: RegressionPrior) -> RegressionStatistics:
    """All statistics here are of features less the prior's mean, which keeps the sums precise."""
    x, y = np.zeros(len(prior.mean)), np.zeros(prior.targets.shape[1])
    return RegressionStatistics(PRIOR_FRAMES, x, y, np.outer(x, y), PRIOR_FRAMES, x, PRIOR_FRAMES * prior.covariance)


def _new_statistics(shard: Shard, tree: Tree, directions: Layer, prior: RegressionPrior) -> RegressionStatistics:
    _, features, states = zip(*labelled_utterances(shard, tree), strict=True)
    rows = np.vstack(features)
    return RegressionStatistics.of(rows - prior.mean, prior.targets[np.concatenate(states)] - directions(rows))
