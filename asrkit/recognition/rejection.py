"""Telling speech outside a grammar from speech within it.

A grammar's search always finds its closest phrase. So the same speech is also searched with all the model's
words, and the phrase stands only if it explains the sound nearly as well as the best of those do.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.lattice import NO_WORD, Lattice, Weights
from asrkit.model import Model
from asrkit.recognition.passes import Passes, Speech, build_decoder
from asrkit.search import Beams

TOLERANCE = 4.0


@dataclass(frozen=True)
class Rival:
    passes: Passes

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(
            Passes(
                replace(model, weights=Weights(6.0)),
                build_decoder(model, model.language_model),
                Beams(beam=18, most_tokens=4000, lattice=0),
            )
        )

    def shortfall(self, lattice: Lattice, speech: Speech) -> float:
        free = self.passes.search(speech)
        arcs = lattice.best_arcs()
        spoken = arcs[lattice.words[arcs] != NO_WORD]
        frames = (
            lattice.times[lattice.targets[spoken]] - lattice.times[lattice.sources[spoken]]
        ).sum() / self.passes.model.frame_seconds
        return float((lattice.acoustic[arcs].sum() - free.acoustic[free.best_arcs()].sum()) / np.sqrt(max(frames, 1)))

    def concedes(self, lattice: Lattice, speech: Speech) -> bool:
        return self.shortfall(lattice, speech) <= TOLERANCE
