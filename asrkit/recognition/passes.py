"""The decoding passes over one speaker's speech.

A model without adaptation needs one search. A model from speaker-adaptive training needs three passes:

1. A rough search with the speaker-independent GMM finds the words of the speaker's first utterances, from which an
   fMLLR transform is estimated.
2. The main search runs on the adapted features.
3. Its words give a better transform, and a MAP shift for each phone, with which its lattices are rescored. With many
   words this is done twice, since the rescored lattices have better words to adapt to.

The rescoring is exact, so both searches can save time by Gaussian selection. Only confident words are adapted to,
since adapting to a wrong word makes it sound right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.adaptation.affine import AffineStatistics
from asrkit.adaptation.map import phone_shifts
from asrkit.adaptation.speaker import Adaptation, SpeakerAdapter
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.selection import SelectiveScorer
from asrkit.hmm.emissions import Emissions
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.lattice import POSTERIOR_SCALE
from asrkit.lattice.states import ArcPaths, align_arcs
from asrkit.model import Model
from asrkit.recognition.decoders import MANY_WORDS
from asrkit.scorers.fusion import FusedScorer
from asrkit.scorers.protocol import StateScorer
from asrkit.scorers.skipping import SkippingScorer, with_skipping_layers
from asrkit.search import Beams, Decoder

_FIRST_BEAM, _FEWER_FIRST, _FIRST_SELECTION = 0.7, 5, 14.0
"""The first search has this share of the beam, this many times fewer tokens, and this beam for Gaussian selection."""
_FIRST_SECONDS = 30.0
"""So much speech gives a transform that is good enough for the main search."""
_LEAST_CONFIDENCE = 0.7
"""A word is adapted to if it has this posterior."""


@dataclass(frozen=True)
class Passes:
    """Decodes in a single pass. `Passes.of` gives an `AdaptivePasses` for a model that adapts."""

    acoustic: AcousticModel
    weights: Weights
    decoder: Decoder
    beams: Beams

    @staticmethod
    def of(model: Model, decoder: Decoder, beams: Beams | None = None) -> "Passes":
        settings = model.acoustic, model.weights, decoder, beams or Beams.of_width(model.acoustic.beam)
        return AdaptivePasses(*settings, model.acoustic.adaptation) if model.acoustic.adaptation else Passes(*settings)

    def decode(self, speech: Sequence[Speech]) -> list[Lattice]:
        """Return a lattice for each of one speaker's utterances."""
        return [self.search(each) for each in speech]

    def adapted(self, speech: Sequence[Speech]) -> Sequence[Speech]:
        """Return one speaker's utterances as the main search takes them."""
        return speech

    def finish(
        self, speech: Speech, first_pass: Lattice | None, earlier: AffineStatistics | None
    ) -> tuple[Lattice, Speech, AffineStatistics | None]:
        """Decode a stream's utterance quickly, given its live search and what the speaker's earlier speech showed.

        Returns the lattice, the speech that it was scored on, and what this utterance shows of the speaker.
        """
        return self.search(speech), speech, None

    def search(self, speech: Speech, scorer: StateScorer | None = None) -> Lattice:
        """Run the beam search. If no path reaches an end, as with speech outside a grammar, the beam is widened."""
        acoustic, is_small = self.acoustic, len(self.decoder.lexicon.words) < MANY_WORDS
        for widening in (1, 3, 1000) if is_small else (1, 2):
            beams = replace(self.beams, beam=self.beams.beam * widening)
            lattice = self.decoder.decode(acoustic.scores(speech, scorer), self.weights, beams, acoustic.frame_seconds)
            if lattice.complete or len(speech) < acoustic.phones.states_per_phone:
                break
        return lattice

    def rescored(self, lattices: Sequence[Lattice], speech: Sequence[Speech], scorer: StateScorer) -> list[Lattice]:
        """Return the lattices with the acoustic costs that another scorer gives their arcs."""
        pairs = zip(lattices, speech, strict=True)
        return [replace(lattice, acoustic=self._acoustic_costs(lattice, each, scorer)) for lattice, each in pairs]

    def alignment(
        self, lattices: Sequence[Lattice], speech: Sequence[Speech], scorer: StateScorer, least_confidence: float = 0.0
    ) -> Posteriors:
        """Return the state of each frame on the best paths, without silence, and with the utterances end to end."""
        frames, states, first = [], [], 0
        for lattice, each in zip(lattices, speech, strict=True):
            paths = self._paths(lattice.only_best(), each, scorer)
            owners, times = paths.owners_and_frames()
            kept = ~np.isin(paths.states, self.acoustic.phones.silence_states)
            if least_confidence:
                confident = lattice.confidences(lattice.best_arcs(), POSTERIOR_SCALE) >= least_confidence
                kept &= np.isin(owners, paths.of_arc[confident])
            frames.append(first + times[kept])
            states.append(paths.states[kept])
            first += len(each)
        return Posteriors(np.concatenate(frames), np.concatenate(states), np.ones(sum(map(len, frames)), np.float32))

    def _acoustic_costs(self, lattice: Lattice, speech: Speech, scorer: StateScorer) -> np.ndarray:
        if isinstance(scorer, FusedScorer):  # On its own, the GMM scores only the lattice's few states.
            gmm, other = (self._acoustic_costs(lattice, speech, part) for part in (scorer.gmm, scorer.other))
            return (1 - scorer.weight) * gmm + scorer.weight * other
        return self._paths(lattice, speech, scorer).acoustic

    def _paths(self, lattice: Lattice, speech: Speech, scorer: StateScorer) -> ArcPaths:
        emissions = Emissions.of(scorer, speech.features)
        return align_arcs(lattice, self.decoder.lexicon, self.acoustic.phones, emissions, self.acoustic.frame_seconds)


@dataclass(frozen=True)
class AdaptivePasses(Passes):
    """Decodes in the three passes that are described above."""

    adaptation: Adaptation

    def decode(self, speech: Sequence[Speech]) -> list[Lattice]:
        ends = np.cumsum([len(each) for each in speech]) * self.acoustic.frame_seconds
        adapter = self._first_pass(speech[: ends.searchsorted(_FIRST_SECONDS) + 1])
        adapted, scorer = _adapted(speech, adapter), self._quick_scorer()
        lattices = [self.search(each, scorer) for each in adapted]
        features, rescorers = _end_to_end(speech), [self.acoustic.scorer]
        if len(self.decoder.lexicon.words) >= MANY_WORDS:
            rescorers = [self.acoustic.gmm or adapter.target, with_skipping_layers(self.acoustic.scorer)]
        for rescorer in rescorers:
            alignment = self.alignment(lattices, adapted, adapter.target, _LEAST_CONFIDENCE)
            adapter = adapter.updated(features, alignment, rounds=2)
            adapted = _adapted(speech, adapter)
            lattices = self._with_phone_shifts(lattices, adapted, alignment, rescorer)
        return lattices

    def adapted(self, speech: Sequence[Speech]) -> Sequence[Speech]:
        return _adapted(speech, self._first_pass(speech))

    def finish(
        self, speech: Speech, first_pass: Lattice | None, earlier: AffineStatistics | None
    ) -> tuple[Lattice, Speech, AffineStatistics | None]:
        lattices = [first_pass or self.search(speech, self.adaptation.unadapted)]
        adapter = self._estimated(self.adaptation.adapter(earlier), lattices, [speech])
        speech = speech.adapted(adapter)
        return self.rescored(lattices, [speech], self.acoustic.scorer)[0], speech, adapter.statistics

    def _quick_scorer(self) -> StateScorer:
        """Return the scorer for the main search, whose lattices will be rescored."""
        acoustic, scorer = self.acoustic, self.acoustic.scorer
        if acoustic.gmm is None and searches_with_gmm(acoustic, len(self.decoder.lexicon.words)):
            scorer = self.adaptation.target
        return SelectiveScorer(scorer, acoustic.phones.silence_states) if isinstance(scorer, MixtureScorer) else scorer

    def _first_pass(self, speech: Sequence[Speech]) -> SpeakerAdapter:
        usual, silence = self.beams, self.acoustic.phones.silence_states
        most, fewest = usual.most_tokens // _FEWER_FIRST + 1, usual.fewest_tokens // 3
        narrow = replace(self, beams=Beams(usual.beam * _FIRST_BEAM, most, usual.lattice, fewest))
        scorer = SkippingScorer(SelectiveScorer(self.adaptation.unadapted, silence, _FIRST_SELECTION))
        lattices = [narrow.search(each, scorer) for each in speech]
        return self._estimated(self.adaptation.adapter(), lattices, speech)

    def _estimated(
        self, adapter: SpeakerAdapter, lattices: Sequence[Lattice], speech: Sequence[Speech]
    ) -> SpeakerAdapter:
        """Estimate a transform from unadapted lattices. It picks better paths from them, which give a better one."""
        features = _end_to_end(speech)
        adapter = adapter.updated(features, self.alignment(lattices, speech, self.adaptation.unadapted))
        adapted = _adapted(speech, adapter)
        lattices = self.rescored(lattices, adapted, adapter.target)
        return adapter.updated(features, self.alignment(lattices, adapted, adapter.target, _LEAST_CONFIDENCE))

    def _with_phone_shifts(
        self, lattices: Sequence[Lattice], speech: Sequence[Speech], alignment: Posteriors, scorer: StateScorer
    ) -> list[Lattice]:
        acoustic, target = replace(self.acoustic, scorer=scorer), self.adaptation.target
        shifts = phone_shifts(target, acoustic.phones.tree.phone_of_states, _end_to_end(speech), alignment)
        if gmm := acoustic.gmm:
            return self.rescored(lattices, speech, acoustic.with_gmm(gmm.shifted(shifts[gmm.state_of])).scorer)
        # A scorer without a GMM has no means to shift. Each arc gains what the shifts gain it under the target GMM.
        scorers = scorer, target.shifted(shifts[target.state_of]), target
        versions = zip(*(self.rescored(lattices, speech, each) for each in scorers), strict=True)
        return [
            replace(own, acoustic=own.acoustic + after.acoustic - before.acoustic) for own, after, before in versions
        ]


def searches_with_gmm(acoustic: AcousticModel, words: int) -> bool:
    """Say whether a scorer without a GMM only rescores the lattices of the GMM that adapts, given so many words.

    With many words, a classifier needs a far wider search than a GMM, since its scores fall off less steeply.
    """
    return acoustic.adaptation is not None and words >= MANY_WORDS


def _adapted(speech: Sequence[Speech], adapter: SpeakerAdapter) -> list[Speech]:
    return [each.adapted(adapter) for each in speech]


def _end_to_end(speech: Sequence[Speech]) -> np.ndarray:
    return np.vstack([each.features for each in speech])
