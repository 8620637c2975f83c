"""The passes over one speaker's speech.

A quick search finds the speaker's transform. The real search follows. Its words give a better transform,
and a shift for each phone, with which its lattices are scored once more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit.hmm.emissions import Emissions
from asrkit.lattice import Lattice
from asrkit.lattice.states import ArcPaths, align_arcs
from asrkit.model import Model
from asrkit.recognition.decoders import MANY_WORDS
from asrkit.recognition.passages import Passage
from asrkit.scorers.fusion import FusedScorer, gmm_in, with_gmm
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.posteriors import Posteriors
from asrkit.scorers.protocol import StateScorer, score_blocks
from asrkit.search import Beams, Decoder
from asrkit.transforms import fmllr, phone_shifts
from asrkit.transforms.affine import AffineStatistics

_MUTE_COST = 1e3
_FIRST_BEAM, _FEWER_FIRST = 0.7, 5
"""The first search has this share of the beam, and this many times fewer tokens."""
CLASSIFIER_BEAM = 13.0


def usual_beams(model: Model) -> Beams:
    """A classifier's scores fall off less steeply than a GMM's, so on its own it loses more paths to the beam."""
    return Beams() if gmm_in(model.scorer) else Beams.of_width(CLASSIFIER_BEAM)


@dataclass(frozen=True)
class Speech:
    features: np.ndarray
    mute: np.ndarray | None = None

    @staticmethod
    def of_speaker(model: Model, passages: Sequence[Passage]) -> list["Speech"]:
        features = model.front_end.of_speaker([passage.cepstra for passage in passages])
        return [Speech(each, passage.mute) for each, passage in zip(features, passages, strict=True)]

    def part(self, frames: slice) -> "Speech":
        return Speech(self.features[frames], None if self.mute is None else self.mute[frames])

    def adapted(self, transform: np.ndarray) -> "Speech":
        return replace(self, features=fmllr.apply(transform, self.features))


@dataclass(frozen=True)
class Passes:
    model: Model
    decoder: Decoder
    beams: Beams = Beams()

    def decode(self, speech: Sequence[Speech]) -> list[Lattice]:
        adaptation = self.model.adaptation
        if adaptation is None:
            return [self.search(each) for each in speech]
        transform = self._first_transform(adaptation, speech)
        lattices = [self.search(each.adapted(transform)) for each in speech]
        held = self.held_frames(lattices, [each.adapted(transform) for each in speech], adaptation.target)
        transform, _ = adaptation.estimate(_end_to_end(speech), held, transform)
        return self._with_phone_shifts(lattices, [each.adapted(transform) for each in speech], held, adaptation.target)

    def _with_phone_shifts(
        self, lattices: Sequence[Lattice], speech: Sequence[Speech], held: Posteriors, target: GmmScorer
    ) -> list[Lattice]:
        """A scorer without a GMM has no means to shift, so each arc gains what it gains under `target`."""
        scorer, phones = self.model.scorer, self.model.phones.tree.phone_of_states
        shifted = phone_shifts.shifted(gmm_in(scorer) or target, target, phones, _end_to_end(speech), held)
        if gmm_in(scorer):
            return self.rescored(lattices, speech, with_gmm(scorer, shifted))
        versions = zip(*(self.rescored(lattices, speech, each) for each in (scorer, shifted, target)), strict=True)
        return [
            replace(own, acoustic=own.acoustic + after.acoustic - before.acoustic) for own, after, before in versions
        ]

    def adapted(self, speech: Sequence[Speech]) -> Sequence[Speech]:
        """As the second pass hears it."""
        if self.model.adaptation is None:
            return speech
        transform = self._first_transform(self.model.adaptation, speech)
        return [each.adapted(transform) for each in speech]

    def _first_transform(self, adaptation: fmllr.Adaptation, speech: Sequence[Speech]) -> np.ndarray:
        narrow = replace(
            self.beams, beam=self.beams.beam * _FIRST_BEAM, most_tokens=self.beams.most_tokens // _FEWER_FIRST + 1
        )
        lattices = [replace(self, beams=narrow).search(each, adaptation.unadapted) for each in speech]
        return self.transform(adaptation, lattices, speech)[0]

    def transform(
        self, adaptation: fmllr.Adaptation, lattices: Sequence[Lattice], speech: Sequence[Speech]
    ) -> tuple[np.ndarray, AffineStatistics]:
        """From unadapted lattices. A first transform picks better paths from them, which give a better one."""
        features = _end_to_end(speech)
        transform, _ = adaptation.estimate(features, self.held_frames(lattices, speech, adaptation.unadapted))
        adapted = [each.adapted(transform) for each in speech]
        lattices = self.rescored(lattices, adapted, adaptation.target)
        return adaptation.estimate(features, self.held_frames(lattices, adapted, adaptation.target), transform)

    def search(self, speech: Speech, scorer: StateScorer | None = None) -> Lattice:
        """If no path reaches an end, as happens with a grammar's wrong phrases, the beam widens."""
        model, small = self.model, len(self.decoder.lexicon.words) < MANY_WORDS
        for widening in (1, 3, 1000) if small else (1, 2):
            beams = replace(self.beams, beam=self.beams.beam * widening)
            lattice = self.decoder.decode(
                self.scores(scorer or model.scorer, speech), model.weights, beams, model.frame_seconds
            )
            if lattice.complete or len(speech.features) < model.phones.states_per_phone:
                break
        return lattice

    def scores(self, scorer: StateScorer, speech: Speech) -> Iterator[np.ndarray]:
        first = 0
        for block in score_blocks(scorer, speech.features):
            if speech.mute is not None and (mute := speech.mute[first : first + len(block)]).any():
                block[mute] = -_MUTE_COST
                block[np.ix_(mute, self.model.phones.silence_states)] = 0
            first += len(block)
            yield block

    def rescored(self, lattices: Sequence[Lattice], speech: Sequence[Speech], scorer: StateScorer) -> list[Lattice]:
        pairs = zip(lattices, speech, strict=True)
        return [replace(lattice, acoustic=self._acoustic(lattice, each, scorer)) for lattice, each in pairs]

    def held_frames(self, lattices: Sequence[Lattice], speech: Sequence[Speech], gmm: GmmScorer) -> Posteriors:
        """The state of each frame of speech on the best paths, with the utterances end to end."""
        frames, states, first = [], [], 0
        for lattice, each in zip(lattices, speech, strict=True):
            paths = self._paths(lattice.only_best(), each, gmm)
            spoken = ~np.isin(paths.states, self.model.phones.silence_states)
            frames.append(first + paths.owners_and_frames()[1][spoken])
            states.append(paths.states[spoken])
            first += len(each.features)
        return Posteriors(np.concatenate(frames), np.concatenate(states), np.ones(sum(map(len, frames)), np.float32))

    def _acoustic(self, lattice: Lattice, speech: Speech, scorer: StateScorer) -> np.ndarray:
        if isinstance(scorer, FusedScorer):  # on its own, the GMM scores only the lattice's few states
            gmm, other = (self._acoustic(lattice, speech, part) for part in (scorer.gmm, scorer.other))
            return (1 - scorer.weight) * gmm + scorer.weight * other
        return self._paths(lattice, speech, scorer).acoustic

    def _paths(self, lattice: Lattice, speech: Speech, scorer: StateScorer) -> ArcPaths:
        emissions = Emissions.of(scorer, speech.features)
        return align_arcs(lattice, self.decoder.lexicon, self.model.phones, emissions, self.model.frame_seconds)


def _end_to_end(speech: Sequence[Speech]) -> np.ndarray:
    return np.vstack([each.features for each in speech])
