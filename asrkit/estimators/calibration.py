"""Choosing a new scorer's scale, its LM weight, and its weight beside the GMM, on held-out speech.

The new scorer has not heard that speech, but the model that it joins may have. So the choice is made with a
GMM and a language model that have been made to forget it.
"""

from itertools import islice

import numpy as np

from asrkit._core.progress import log
from asrkit.errors import require
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.gmm import update as gmm_update
from asrkit.gmm.scorer import MixtureScorer
from asrkit.model import Model
from asrkit.scorers.fusion import FusedScorer, ScaledScorer
from asrkit.scorers.protocol import StateScorer
from asrkit.search import Beams
from asrkit.training import tuning

FUSION_WEIGHTS, USUAL_FUSION_WEIGHT = np.array([0.25, 0.5, 0.75]), 0.5
SPREAD_UTTERANCES, SPREAD_FRAMES = 20, 200
RIVALS = 10
CLASSIFIER_BEAM = 13.0
"""A classifier's scores fall off less steeply than a GMM's, so on its own it loses more paths to the beam."""


def with_scorer(speech: AlignedSpeech, scorer: StateScorer, fuse: bool = False) -> Model:
    """The model of the speech with a new scorer, alone or fused with the GMM, and weights that suit it."""
    model, shards = speech.model, speech.held_out.shards
    scorer = ScaledScorer(scorer, _spread(speech, model.scorer) / _spread(speech, scorer))
    if fuse:
        model = model.with_acoustic(beam=Beams.beam)
        usual = model.with_acoustic(scorer=FusedScorer(model.gmm, scorer, USUAL_FUSION_WEIGHT))
    else:
        usual = model.with_acoustic(scorer=scorer, beam=CLASSIFIER_BEAM)
    if not shards:
        log.info("Keeping the usual weights: there is too little speech to hold some out")
        return usual
    language_model = tuning.unbiased_language_model(model, speech.training.shards, shards)
    if not fuse:
        return tuning.tuned(usual, tuning.held_out_lattices(usual, shards, language_model))

    gmm = _fair_gmm(speech)
    trials = (model.with_acoustic(scorer=FusedScorer(gmm, scorer, weight)) for weight in FUSION_WEIGHTS.tolist())
    heard = [tuning.held_out_lattices(trial, shards, language_model) for trial in trials]
    errors = np.array([tuning.word_errors(each, model.weights) for each in heard])
    weight = round(
        tuning.smooth_minimum(FUSION_WEIGHTS[:, None], errors, np.array(USUAL_FUSION_WEIGHT), np.array(0.2)).item(), 2
    )
    log.info(f"Chose fusion weight {weight:g}, from {errors.tolist()} held-out errors at {FUSION_WEIGHTS.tolist()}")
    fused = model.with_acoustic(scorer=FusedScorer(model.gmm, scorer, weight))
    return tuning.tuned(fused, heard[np.abs(FUSION_WEIGHTS - weight).argmin()])


def _spread(speech: AlignedSpeech, scorer: StateScorer) -> float:
    """How far the best state of a frame usually lies above its nearest rivals."""
    utterances = islice(speech.utterances(held_out=bool(speech.held_out.shards)), SPREAD_UTTERANCES)
    scores = np.vstack([scorer.log_likelihoods(features[:SPREAD_FRAMES]) for _, features, _ in utterances])
    require(scores.shape[1] == speech.state_count, f"log-likelihoods of shape (frames, {speech.state_count})")
    best = np.sort(scores, axis=1)[:, -RIVALS - 1 :]
    spread = float(np.median(best[:, -1] - best[:, :-1].mean(axis=1)))
    require(0 < spread < np.inf, "finite log-likelihoods that differ between the states")
    return spread


def _fair_gmm(speech: AlignedSpeech) -> MixtureScorer:
    gmm = speech.model.gmm
    for _ in range(3):
        gmm = gmm_update.update(gmm, speech.training.accumulate(speech.model, gmm))
    return gmm
