"""Telling noise from words, and speech outside a grammar from speech within it.

The search may take a clatter for a word or two, but they then fit it hardly better than silence does.

A grammar's search always finds its closest phrase. So the same speech is also searched with all the model's
words, and the phrase stands only if it explains the sound nearly as well as the best of those do.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from asrkit.lattice import NO_WORD, Lattice
from asrkit.model import Model
from asrkit.recognition.passes import Passes, Speech
from asrkit.scorers.fusion import FusedScorer, gmm_in
from asrkit.scorers.posteriors import Posteriors
from asrkit.scorers.protocol import BLOCK_FRAMES, StateScorer, score_blocks
from asrkit.search import Beams, Decoder

TOLERANCE = 33.0
"""In log-likelihood, times the square root of the phrase's frames. On spoken digits and on words cut from
audiobooks, it loses as many right words as it lets wrong ones through, if a quarter of those differ in one sound."""
CLEAR_GAIN, FAINT_GAIN, AMPLE_TOTAL = 4.0, 2.5, 600.0
"""Of words over silence, for each frame: speech gains about 11, and noise about 2. A faint gain is enough if it
adds up to an ample total."""
CLASSIFIER_GAIN = 1.0
"""The same for the bundled MLP, in which speech gains about 10, and noise loses about 3."""
LONG_PAUSE_SECONDS = 0.7


def is_noise(passes: Passes, lattice: Lattice, unadapted: Speech) -> bool:
    gmm, step = gmm_in(passes.model.first_scorer), passes.model.frame_seconds
    if gmm is None:
        return False
    (best,) = passes.rescored([lattice.only_best()], [unadapted], gmm)
    spoken = best.words != NO_WORD
    frames = np.flatnonzero(np.repeat(spoken, np.diff(np.rint(best.times / step).astype(int))))
    silence = gmm.of_states(passes.model.phones.silence_states).log_likelihoods(unadapted.features[frames])
    gain = -best.acoustic[spoken].sum() - silence.max(axis=1).sum()
    if gain < (FAINT_GAIN if gain > AMPLE_TOTAL else CLEAR_GAIN) * len(frames):
        return True
    scorer = passes.model.scorer
    return isinstance(scorer, FusedScorer) and _hears_silence(
        scorer.other, unadapted, passes.held_frames([lattice], [unadapted], gmm), passes.model.phones.silence_states
    )


def _hears_silence(classifier: StateScorer, speech: Speech, words: Posteriors, silence: np.ndarray) -> bool:
    """A GMM takes a tone for a vowel. A classifier that has heard tones does not."""
    total = 0.0
    for number, scores in enumerate(score_blocks(classifier, speech.features)):
        within = words.select(words.frames // BLOCK_FRAMES == number)
        scores = scores[within.frames % BLOCK_FRAMES]
        gain = float((scores[np.arange(len(scores)), within.states] - scores[:, silence].max(axis=1)).sum())
        if gain > AMPLE_TOTAL:
            return False
        total += gain
    return total < CLASSIFIER_GAIN * len(words.frames)


@dataclass(frozen=True)
class Rival:
    passes: Passes

    @classmethod
    def of(cls, model: Model, dictation: Decoder) -> Self:
        return cls(Passes(model, dictation, Beams(10.0, 2500, lattice=0.0)))

    def between_pauses(self, free: Lattice) -> list[slice]:
        """The frames of the rival's lattice, cut in the middle of each long pause between words."""
        words, step = free.best_path(), self.passes.model.frame_seconds
        gaps = ((before.end or 0, after.start or 0) for before, after in pairwise(words))
        cuts = [round((start + end) / 2 / step) for start, end in gaps if end - start >= LONG_PAUSE_SECONDS]
        return list(map(slice, [0, *cuts], [*cuts, None]))

    def concedes(self, lattice: Lattice, speech: Speech, free: Lattice | None = None) -> bool:
        """`free` is the rival's own lattice of the speech, if that is at hand."""
        phrase, free = lattice.only_best(), (free or self.passes.search(speech)).only_best()
        seconds = np.diff(phrase.times)[phrase.words != NO_WORD].sum()
        shortfall = phrase.acoustic.sum() - free.acoustic.sum()
        return bool(shortfall <= TOLERANCE * np.sqrt(seconds / self.passes.model.frame_seconds))
