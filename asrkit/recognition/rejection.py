"""Telling noise from words, and speech outside a grammar from speech within it.

The search may take a clatter for a word or two, but they then fit it hardly better than silence does.

A grammar's search always finds its closest phrase. So the same speech is also searched with all the model's
words, and the phrase stands only if it explains the sound nearly as well as the best of those do.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.lattice import NO_WORD, Lattice
from asrkit.model import Model
from asrkit.recognition.decoders import build_decoder
from asrkit.recognition.passes import Passes, Speech
from asrkit.scorers.gmm import GmmScorer
from asrkit.search import Beams

TOLERANCE = 45.0
"""In log-likelihood, times the square root of the phrase's frames. It lets about a tenth of wrong single words
through, on spoken digits and on words cut from audiobooks."""
CLEAR_GAIN, FAINT_GAIN, AMPLE_TOTAL = 4.0, 2.5, 600.0
"""Of words over silence, for each frame: speech gains about 11, and noise about 2. A faint gain is enough if it
adds up to an ample total."""


def is_noise(passes: Passes, lattice: Lattice, unadapted: Speech) -> bool:
    gmm, step = passes.model.first_scorer, passes.model.frame_seconds
    if not isinstance(gmm, GmmScorer):
        return False
    (best,) = passes.rescored([lattice.only_best()], [unadapted], gmm)
    spoken = best.words != NO_WORD
    frames = np.flatnonzero(np.repeat(spoken, np.diff(np.rint(best.times / step).astype(int))))
    silence = gmm.of_states(passes.model.phones.silence_states).log_likelihoods(unadapted.features[frames])
    gain = -best.acoustic[spoken].sum() - silence.max(axis=1).sum()
    return bool(gain < (FAINT_GAIN if gain > AMPLE_TOTAL else CLEAR_GAIN) * len(frames))


@dataclass(frozen=True)
class Rival:
    passes: Passes

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(Passes(model, build_decoder(model, model.language_model), Beams(10.0, 2500, lattice=0.0)))

    def concedes(self, lattice: Lattice, speech: Speech) -> bool:
        phrase, free = lattice.only_best(), self.passes.search(speech).only_best()
        seconds = np.diff(phrase.times)[phrase.words != NO_WORD].sum()
        shortfall = phrase.acoustic.sum() - free.acoustic.sum()
        return bool(shortfall <= TOLERANCE * np.sqrt(seconds / self.passes.model.frame_seconds))
