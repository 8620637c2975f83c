"""Choosing a new scorer's scale, its LM weight, and its weight beside the GMM, on held-out speech.

The new scorer has not heard that speech, but the model that it joins may have. So the choice is made with a
GMM and a language model that have been made to forget it.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from asrkit._core.progress import log
from asrkit.errors import require
from asrkit.language import LanguageModel, estimate, perplexity
from asrkit.model import Model
from asrkit.scorers import gmm_update
from asrkit.scorers.fusion import FusedScorer, ScaledScorer
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.protocol import StateScorer
from asrkit.training import tuning
from asrkit.training.aligned import AlignedSpeech
from asrkit.training.transcripts import sentence_of

FUSION_WEIGHTS, USUAL_FUSION_WEIGHT = np.array([0.25, 0.5, 0.75]), 0.5
SPREAD_UTTERANCES, SPREAD_FRAMES = 20, 200
RIVALS = 10


def with_scorer(speech: AlignedSpeech, scorer: StateScorer, fuse: bool = False) -> Model:
    """The model of the speech with a new scorer, alone or fused with the GMM, and weights that suit it."""
    model, shards = speech.model, speech.held_out.shards
    scorer = ScaledScorer(scorer, _spread(speech, model.scorer) / _spread(speech, scorer))
    usual = replace(model, scorer=FusedScorer(model.gmm, scorer, USUAL_FUSION_WEIGHT) if fuse else scorer)
    if not shards:
        log.info("Keeping the usual weights: there is too little speech to hold some out")
        return usual
    language_model = _fair_language_model(speech)
    if not fuse:
        return tuning.tuned(usual, tuning.held_out_lattices(usual, shards, language_model))

    gmm = _fair_gmm(speech)
    trials = (replace(model, scorer=FusedScorer(gmm, scorer, weight)) for weight in FUSION_WEIGHTS.tolist())
    heard = [tuning.held_out_lattices(trial, shards, language_model) for trial in trials]
    errors = np.array([tuning.word_errors(each, model.weights) for each in heard])
    weight = _smooth_minimum(errors)
    log.info(f"Chose fusion weight {weight:g}, from {errors.tolist()} held-out errors at {FUSION_WEIGHTS.tolist()}")
    fused = replace(model, scorer=FusedScorer(model.gmm, scorer, weight))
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


def _smooth_minimum(errors: np.ndarray) -> float:
    """A difference within chance hardly moves the weight from the usual one."""
    strangeness = ((FUSION_WEIGHTS - USUAL_FUSION_WEIGHT) / 0.2) ** 2 / 2
    plausibility = np.exp((errors.min() - errors) / (np.sqrt(errors.min() + 4) / 2) - strangeness)
    return round(float(plausibility @ FUSION_WEIGHTS / plausibility.sum()), 2)


def _fair_gmm(speech: AlignedSpeech) -> GmmScorer:
    gmm = speech.model.gmm
    for _ in range(3):
        gmm = gmm_update.update(gmm, speech.training.accumulate(speech.model, gmm))
    return gmm


def _fair_language_model(speech: AlignedSpeech) -> LanguageModel:
    """A language model that predicts the held-out sentences as well as one made from them has seen them."""
    lexicon, given = speech.model.lexicon, speech.model.language_model
    training, held_out = (
        [sentence_of(take.script, lexicon) for shard in part.shards for take in shard.takes if take.speed == 1]
        for part in (speech.training, speech.held_out)
    )
    if (
        not any(held_out)
        or perplexity(given, held_out).value > 1.2 * perplexity(estimate(training + held_out), held_out).value
    ):
        return given
    return estimate(training, extra_words=lexicon.words)
