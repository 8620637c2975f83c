"""Telling noise from words, by a likelihood ratio.

A search always returns its best words, whatever it hears. A clatter may be taken for a word, but it fits that word
hardly better than it fits silence.
"""

from collections.abc import Sequence

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.features.non_speech import NoiseDetector
from asrkit.gmm.posteriors import Posteriors
from asrkit.lattice import NO_WORD, Lattice
from asrkit.lattice.lattice import POSTERIOR_SCALE
from asrkit.recognition.passes import Passes
from asrkit.scorers.protocol import BLOCK_FRAMES, StateScorer, score_blocks
from asrkit.transcript import Word

CLEAR_GAIN, FAINT_GAIN, AMPLE_TOTAL = 400.0, 250.0, 600.0
"""The log-likelihood that words must gain over silence under a GMM, for each second. Speech gains about 1,100, and
noise about 200. A faint gain is enough if it adds up to an ample total."""
FUSED_GAIN, CLASSIFIER_GAIN = 100.0, 200.0
"""The same under a classifier, beside a GMM and alone. Speech gains about 1,000, and words heard in noise about 150."""
DOUBTFUL_GAIN = 500.0
"""The gain that doubtful words need. A note of music, or distant talk, gains about 300."""


def is_noise(passes: Passes, lattice: Lattice, unadapted: Speech, is_doubtful: bool = False) -> bool:
    """Whether the best words of a lattice fit the speech too little better than silence does.

    Words that the caller or the lattice doubts must fit more clearly.
    """
    acoustic, best = passes.acoustic, lattice.only_best()
    if (gmm := acoustic.unadapted_gmm) is None:
        arcs = lattice.best_arcs()
        is_doubtful |= bool((lattice.confidences(arcs[lattice.words[arcs] != NO_WORD], POSTERIOR_SCALE) < 0.5).all())
        return _words_gain_little(passes, best, unadapted, DOUBTFUL_GAIN if is_doubtful else CLASSIFIER_GAIN)
    (best,) = passes.rescored([best], [unadapted], gmm)
    spoken = best.words != NO_WORD
    frames = np.flatnonzero(np.repeat(spoken, np.diff(np.rint(best.times / acoustic.frame_seconds).astype(int))))
    silence = gmm.log_likelihoods_of(acoustic.phones.silence_states, unadapted.features[frames])
    gain = -best.acoustic[spoken].sum() - silence.max(axis=1).sum()
    if gain < (FAINT_GAIN if gain > AMPLE_TOTAL else CLEAR_GAIN) * len(frames) * acoustic.frame_seconds:
        return True
    classifier = acoustic.fused_classifier
    return classifier is not None and _states_gain_little(
        passes, classifier, unadapted, passes.alignment([lattice], [unadapted], gmm)
    )


def without_noises(words: Sequence[Word], noises: NoiseDetector) -> list[Word]:
    """Drop the words that are only hum or thuds. Their times count from the start of the detector's segment."""
    are_noise = noises.are_noise([(word.start or 0, word.end or 0) for word in words])
    return [word for word, is_noise in zip(words, are_noise, strict=True) if not is_noise]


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


def _words_gain_little(passes: Passes, best: Lattice, speech: Speech, least_gain: float) -> bool:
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
    return gain <= least_gain * seconds  # With no words it is noise too, or rescoring could bring in unchecked ones.
