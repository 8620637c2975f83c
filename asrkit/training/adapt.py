"""Adapting a trained model to a little new speech.

One transform of the features takes up what all of the speech has in common. Then each Gaussian that has
heard some of it moves towards it, by maximum a posteriori estimation: μ' = (τ μ + Σγx) / (τ + Σγ).
"""

from dataclasses import replace

import numpy as np

from asrkit._core.parallel import workers
from asrkit.model import Model
from asrkit.scorers.fusion import gmm_in, with_gmm
from asrkit.scorers.gmm import GmmScorer
from asrkit.training.checkpoints import work_folder
from asrkit.training.preparation import CorpusLike, Material, prepare, report_skipped
from asrkit.training.speech import TrainingSpeech
from asrkit.transforms import fmllr

PRIOR_FRAMES = 10.0
"""τ above."""
TRANSFORM_PRIOR_FRAMES = 300.0
REMEMBERED_FRAMES = 1500.0
"""What the new speech counts as, when decoding estimates a recording's own transform."""


def adapt(model: Model, corpus: CorpusLike, *, jobs: int | None = None) -> Model:
    """The model, moved towards the voices and channels of a corpus."""
    with workers(jobs), work_folder(None) as folder:
        prepared = prepare(model, Material.of(corpus), folder, hold_out=False)
        model, speech = prepared.model, TrainingSpeech(prepared.shards)
        speech.meet(model)
        if model.adaptation:
            adapted = _with_transforms(model, model.adaptation, speech)
        else:
            adapted = _without_transforms(model, speech)
        report_skipped(prepared.problems + speech.failures)
    return adapted


def _shifts(gmm: GmmScorer, model: Model, speech: TrainingSpeech) -> np.ndarray:
    statistics = speech.accumulate(model, gmm)
    counts = statistics.counts[:, None]
    return ((statistics.sums - counts * gmm.means) / (counts + PRIOR_FRAMES)).astype(np.float32)


def _common_transform(gmm: GmmScorer, model: Model, speech: TrainingSpeech) -> Model:
    """Fold into the front end the one transform under which all the speech fits `gmm` best."""
    prior = fmllr.neutral_prior(gmm).scaled_to(TRANSFORM_PRIOR_FRAMES)
    speech.project(model.front_end)
    transform = (speech.adapt(model, gmm, prior, rounds=3) + prior).best_transform(fmllr.identity(gmm.dimensions))
    model = replace(model, front_end=model.front_end.followed_by(transform))
    speech.project(model.front_end)
    return model


def _without_transforms(model: Model, speech: TrainingSpeech) -> Model:
    gmm = model.gmm
    model = _common_transform(gmm, model, speech)
    speech.align(model)
    return replace(model, scorer=with_gmm(model.scorer, replace(gmm, means=gmm.means + _shifts(gmm, model, speech))))


def _with_transforms(model: Model, adaptation: fmllr.Adaptation, speech: TrainingSpeech) -> Model:
    unadapted, target, scorer = adaptation.unadapted, adaptation.target, model.scorer
    model = _common_transform(unadapted, model, speech)
    unadapted = replace(unadapted, means=unadapted.means + _shifts(unadapted, model, speech))
    heard = speech.adapt(model, target, adaptation.prior, rounds=3)
    if gmm := gmm_in(scorer):
        shifts = _shifts(target, model, speech)
        # After MMI the Gaussians are still the target's, and the same shift keeps what MMI taught them.
        own_shifts = shifts if shifts.shape == gmm.means.shape else _shifts(gmm, model, speech)
        if gmm is scorer:  # a fitted scorer cannot follow, so for it the target stays put
            target = replace(target, means=target.means + shifts)
        scorer = with_gmm(scorer, replace(gmm, means=gmm.means + own_shifts))
    prior = adaptation.prior + heard.scaled_to(min(heard.count, REMEMBERED_FRAMES))
    return replace(model, scorer=scorer, adaptation=fmllr.Adaptation(unadapted, target, prior))
