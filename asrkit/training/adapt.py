"""Adapting a trained model to a little new speech.

First one fMLLR transform takes up what all of the speech has in common, such as the microphone. Then MAP estimation
moves each Gaussian towards the frames that it is given.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from asrkit._core.parallel import workers
from asrkit.adaptation import fmllr
from asrkit.adaptation.map import gaussian_shifts
from asrkit.adaptation.speaker import Adaptation, SpeakerAdapter
from asrkit.gmm.scorer import MixtureScorer
from asrkit.model import Model
from asrkit.training.checkpoints import work_folder
from asrkit.training.data.preparation import CorpusLike, TranscribedCorpus, prepare, report_skipped
from asrkit.training.speech import TrainingSpeech

TRANSFORM_PRIOR_FRAMES = 300.0
REMEMBERED_FRAMES = 1500.0
"""What the new speech counts as, when decoding estimates a recording's own transform."""


def adapt_gmm(model: Model, corpus: CorpusLike, *, jobs: int | None = None) -> Model:
    """Adapt a model's GMMs. `asrkit.adapt` explains the parameters."""
    with workers(jobs), work_folder(None) as folder:
        return aligned_and_adapted(model, corpus, folder)[1]


def aligned_and_adapted(model: Model, corpus: CorpusLike, folder: Path) -> tuple[TrainingSpeech, Model]:
    """Return the aligned speech, which is kept in the folder, and the model with its GMMs adapted to it."""
    prepared = prepare(model, TranscribedCorpus.of(corpus), folder, hold_out=False)
    model, speech = prepared.model, TrainingSpeech(prepared.shards)
    speech.realign(model)
    adaptation = model.acoustic.adaptation
    adapted = _speaker_adaptive(model, adaptation, speech) if adaptation else _speaker_independent(model, speech)
    report_skipped(prepared.problems + speech.failures)
    return speech, adapted


def _map_shifts(gmm: MixtureScorer, model: Model, speech: TrainingSpeech) -> np.ndarray:
    return gaussian_shifts(gmm, speech.accumulate(model, gmm))


def _with_common_transform(gmm: MixtureScorer, model: Model, speech: TrainingSpeech) -> Model:
    """Fold into the projection the one transform under which all the speech fits `gmm` best."""
    prior, projection = fmllr.neutral_prior(gmm).scaled_to(TRANSFORM_PRIOR_FRAMES), model.acoustic.projection
    assert projection is not None  # Training gives every GMM one.
    speech.project(model)
    statistics = speech.adapt(model, SpeakerAdapter(gmm, prior), rounds=3) + prior
    model = model.with_acoustic(
        projection=projection.followed_by(statistics.best_transform(fmllr.identity(gmm.dimensions)))
    )
    speech.project(model)
    return model


def _speaker_independent(model: Model, speech: TrainingSpeech) -> Model:
    gmm = model.gmm
    model = _with_common_transform(gmm, model, speech)
    speech.align(model)
    return replace(model, acoustic=model.acoustic.with_gmm(gmm.shifted(_map_shifts(gmm, model, speech))))


def _speaker_adaptive(model: Model, adaptation: Adaptation, speech: TrainingSpeech) -> Model:
    unadapted, target = adaptation.unadapted, adaptation.target
    model = _with_common_transform(unadapted, model, speech)
    unadapted = unadapted.shifted(_map_shifts(unadapted, model, speech))
    statistics = speech.adapt(model, adaptation.adapter(), rounds=3)
    if gmm := model.acoustic.gmm:
        shifts = _map_shifts(target, model, speech)
        # After MMI the Gaussians still pair off with the target's, and the same shift keeps what MMI taught them.
        own_shifts = shifts if shifts.shape == gmm.means.shape else _map_shifts(gmm, model, speech)
        if gmm is model.scorer:  # A fused classifier cannot follow the target, so then the target stays where it is.
            target = target.shifted(shifts)
        model = replace(model, acoustic=model.acoustic.with_gmm(gmm.shifted(own_shifts)))
    prior = adaptation.prior + statistics.scaled_to(min(statistics.count, REMEMBERED_FRAMES))
    return model.with_acoustic(adaptation=Adaptation(unadapted, target, prior))
