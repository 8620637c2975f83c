"""Choosing a new scorer's scale, its LM weight, and its weight beside the GMM, on held-out speech.

The new scorer has not heard that speech, but the model that it joins may have. So the choice is made with a
GMM and a language model that are estimated again without it.
"""

from itertools import islice

import numpy as np

from asrkit._core.progress import log
from asrkit.errors import UsageError, require
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.gmm import update as gmm_update
from asrkit.gmm.scorer import MixtureScorer
from asrkit.model import Model
from asrkit.recognition.passes import searches_with_gmm
from asrkit.scorers.fusion import FusedScorer, ScaledScorer
from asrkit.scorers.protocol import StateScorer
from asrkit.training import tuning

FUSION_WEIGHTS, USUAL_FUSION_WEIGHT = np.array([0.25, 0.5, 0.75]), 0.5
SPREAD_UTTERANCES, SPREAD_FRAMES = 20, 200
RIVALS = 10
CLASSIFIER_BEAM = 13.0
"""A classifier's scores fall off less steeply than a GMM's, so on its own it loses more paths to the beam."""
RESCORING_BEAM = 11.0
"""If it only rescores the GMM's lattices, a narrower search than the GMM's own makes up for some of that time."""
ENCODER_SCALE_PER_SECOND, ENCODER_BEAM = 140.0, 10.0
"""An encoder's scores are multiplied by this times the frame's seconds. The best LM weight is then near a GMM's."""
MOST_TUNING_ROUNDS = 3


def with_scorer(speech: AlignedSpeech, scorer: StateScorer, fuse: bool = False) -> Model:
    """Put a scorer into the model of some aligned speech, with weights that are chosen on its held-out part.

    Parameters
    ----------
    speech : AlignedSpeech
    scorer : StateScorer
        It must score the states of `speech.model` from the features of `speech`.
    fuse : bool
        Whether to combine its scores with the GMM's, in place of replacing them.

    Returns
    -------
    Model
    """
    if speech.encoder:
        check_fusion(fuse, speech.encoder)
        return _with_encoder_scorer(speech, scorer)
    model, shards = speech.model, speech.held_out.shards
    scorer = ScaledScorer(scorer, _spread(speech, model.scorer) / _spread(speech, scorer))
    if fuse:
        usual = model.with_acoustic(scorer=FusedScorer(model.gmm, scorer, USUAL_FUSION_WEIGHT))
    else:
        only_rescores = searches_with_gmm(model.acoustic, len(model.language_model.words))
        usual = model.with_acoustic(scorer=scorer, beam=RESCORING_BEAM if only_rescores else CLASSIFIER_BEAM)
    if not shards:
        log.info("Keeping the usual weights: there is too little speech to hold some out")
        return usual
    language_model = tuning.unbiased_language_model(model, speech.training.shards, shards)
    if not fuse:
        return tuning.tuned(usual, tuning.held_out_lattices(usual, shards, language_model))

    gmm = _gmm_without_held_out(speech)
    trials = (model.with_acoustic(scorer=FusedScorer(gmm, scorer, weight)) for weight in FUSION_WEIGHTS.tolist())
    heard = [tuning.held_out_lattices(trial, shards, language_model) for trial in trials]
    errors = np.array([tuning.word_errors(each, model.weights) for each in heard])
    weight = round(
        tuning.smooth_minimum(FUSION_WEIGHTS[:, None], errors, np.array(USUAL_FUSION_WEIGHT), np.array(0.2)).item(), 2
    )
    log.info(f"Chose fusion weight {weight:g}, from {errors.tolist()} held-out errors at {FUSION_WEIGHTS.tolist()}")
    fused = model.with_acoustic(scorer=FusedScorer(model.gmm, scorer, weight))
    return tuning.tuned(fused, heard[np.abs(FUSION_WEIGHTS - weight).argmin()])


def check_fusion(fuse: bool, encoder: object) -> None:
    if fuse and encoder is not None:
        raise UsageError("An encoder's scores cannot be fused with the GMM's, which are of other states and frames.")


def _with_encoder_scorer(speech: AlignedSpeech, scorer: StateScorer) -> Model:
    """With little speech the best weights may lie far from the usual ones, so the search is repeated nearer them."""
    scaled = ScaledScorer(scorer, ENCODER_SCALE_PER_SECOND * speech.model.frame_seconds)
    model, shards = speech.model.with_acoustic(scorer=scaled, beam=ENCODER_BEAM), speech.held_out.shards
    if not shards:
        log.info("Keeping the usual weights: there is too little speech to hold some out")
        return model
    language_model = tuning.unbiased_language_model(model, speech.training.shards, shards)
    for _round in range(MOST_TUNING_ROUNDS):
        before, lattices = model.weights, tuning.held_out_lattices(model, shards, language_model)
        model = tuning.tuned(model, lattices)
        if (
            abs(model.weights.language - before.language) < 2
            and abs(model.weights.word_penalty - before.word_penalty) < 0.5
        ):
            break
    return model


def _spread(speech: AlignedSpeech, scorer: StateScorer) -> float:
    """Return how far the best state of a frame usually lies above its nearest rivals."""
    utterances = islice(speech.utterances(held_out=bool(speech.held_out.shards)), SPREAD_UTTERANCES)
    scores = np.vstack([scorer.log_likelihoods(features[:SPREAD_FRAMES]) for _, features, _ in utterances])
    require(scores.shape[1] == speech.state_count, f"The scorer must give (frames, {speech.state_count}) scores.")
    best = np.sort(scores, axis=1)[:, -RIVALS - 1 :]
    spread = float(np.median(best[:, -1] - best[:, :-1].mean(axis=1)))
    require(0 < spread < np.inf, "The scorer must give finite log-likelihoods that differ between the states.")
    return spread


def _gmm_without_held_out(speech: AlignedSpeech) -> MixtureScorer:
    gmm = speech.model.gmm
    for _ in range(3):
        gmm = gmm_update.update(gmm, speech.training.accumulate(speech.model, gmm))
    return gmm
