"""Utterance verification: telling noise from words, and speech outside a grammar from speech within it.

A search always returns its best words, whatever it hears. Both tests here are likelihood ratios between those words
and a background model (Rose and Paul, 1990):

- For noise, the background is silence. A clatter may be taken for a word, but it fits that word hardly better.
- For a grammar, the background is a search with all of the model's words. The phrase is accepted only if it
  explains the sound nearly as well as the best of those.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.gmm.posteriors import Posteriors
from asrkit.lattice import NO_WORD, Lattice
from asrkit.model import Model
from asrkit.recognition.passes import Passes
from asrkit.scorers.protocol import BLOCK_FRAMES, StateScorer, score_blocks
from asrkit.search import Beams, Decoder

TOLERANCE = 330.0
"""How far a phrase's log-likelihood may fall short of the background's, for the square root of its seconds. On spoken
digits and on words cut from audiobooks, this rejects as many right words as it accepts wrong ones, if a quarter of
the wrong ones differ in only one sound."""
ENCODER_TOLERANCE = 250.0
"""The same for a model on an encoder. With it, about 95% of spoken digits are kept."""
CLEAR_GAIN, FAINT_GAIN, AMPLE_TOTAL = 400.0, 250.0, 600.0
"""The log-likelihood that words must gain over silence under a GMM, for each second. Speech gains about 1,100, and
noise about 200. A faint gain is enough if it adds up to an ample total."""
FUSED_GAIN, CLASSIFIER_GAIN = 100.0, 200.0
"""The same under a classifier, beside a GMM and alone. Speech gains about 1,000, and words heard in noise about 150."""
LONG_PAUSE_SECONDS = 0.7


def is_noise(passes: Passes, lattice: Lattice, unadapted: Speech) -> bool:
    """Whether the best words of a lattice fit the speech too little better than silence does."""
    acoustic, best = passes.acoustic, lattice.only_best()
    if (gmm := acoustic.unadapted_gmm) is None:
        return _words_gain_little(passes, best, unadapted)
    (best,) = passes.rescored([best], [unadapted], gmm)
    spoken = best.words != NO_WORD
    frames = np.flatnonzero(np.repeat(spoken, np.diff(np.rint(best.times / acoustic.frame_seconds).astype(int))))
    silence = gmm.of_states(acoustic.phones.silence_states).log_likelihoods(unadapted.features[frames])
    gain = -best.acoustic[spoken].sum() - silence.max(axis=1).sum()
    if gain < (FAINT_GAIN if gain > AMPLE_TOTAL else CLEAR_GAIN) * len(frames) * acoustic.frame_seconds:
        return True
    classifier = acoustic.fused_classifier
    return classifier is not None and _states_gain_little(
        passes, classifier, unadapted, passes.alignment([lattice], [unadapted], gmm)
    )


def _states_gain_little(passes: Passes, classifier: StateScorer, speech: Speech, alignment: Posteriors) -> bool:
    """A GMM takes a tone for a vowel, but a classifier that was trained on tones does not."""
    total, silence = 0.0, passes.acoustic.phones.silence_states
    for number, scores in enumerate(score_blocks(classifier, speech.features)):
        within = alignment.select(alignment.frames // BLOCK_FRAMES == number)
        scores = scores[within.frames % BLOCK_FRAMES]
        gain = float((scores[np.arange(len(scores)), within.states] - scores[:, silence].max(axis=1)).sum())
        if gain > AMPLE_TOTAL:
            return False
        total += gain
    return total < FUSED_GAIN * len(alignment.frames) * passes.acoustic.frame_seconds


def _words_gain_little(passes: Passes, best: Lattice, speech: Speech) -> bool:
    """The test for a model without a GMM. It scores silence a word at a time, since speech soon proves itself."""
    acoustic, gain, seconds = passes.acoustic, 0.0, 0.0
    bounds, context = np.rint(best.times / acoustic.frame_seconds).astype(int), acoustic.scorer.context
    for arc in np.flatnonzero(best.words != NO_WORD):
        first, end = bounds[arc : arc + 2]
        before = min(first, context)
        scores = acoustic.scorer.log_likelihoods(speech.features[first - before : end + context])
        gain -= best.acoustic[arc] + scores[before : before + end - first, acoustic.phones.silence_states].max(1).sum()
        seconds += (end - first) * acoustic.frame_seconds
        if gain > AMPLE_TOTAL:
            return False
    return gain < CLASSIFIER_GAIN * seconds


@dataclass(frozen=True)
class BackgroundModel:
    """A quick search with all of the model's words, which a grammar's phrase is compared with."""

    passes: Passes
    tolerance: float

    @classmethod
    def of(cls, model: Model, dictation: Decoder) -> Self:
        passes = Passes.of(model, dictation, Beams(10.0, 2500, lattice=0.0))
        return cls(passes, ENCODER_TOLERANCE if model.aligner else TOLERANCE)

    def between_pauses(self, background: Lattice) -> list[slice]:
        """Cut the frames of the background's lattice in the middle of each long pause between words."""
        words, step = background.best_path(), self.passes.acoustic.frame_seconds
        gaps = ((before.end or 0, after.start or 0) for before, after in pairwise(words))
        cuts = [round((start + end) / 2 / step) for start, end in gaps if end - start >= LONG_PAUSE_SECONDS]
        return list(map(slice, [0, *cuts], [*cuts, None]))

    def accepts(self, lattice: Lattice, speech: Speech, background: Lattice | None = None) -> bool:
        """Whether the lattice's best phrase was said. Give the `background` lattice of the speech if it is at hand."""
        phrase, background = lattice.only_best(), (background or self.passes.search(speech)).only_best()
        seconds = np.diff(phrase.times)[phrase.words != NO_WORD].sum()
        return bool(phrase.acoustic.sum() - background.acoustic.sum() <= self.tolerance * np.sqrt(seconds))
