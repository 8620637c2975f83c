"""The passes over one speaker's speech: a quick search to find the speaker's transform, then the real one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.hmm.context import STATES_PER_PHONE
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.language.model import MARKERS, LanguageModel
from asrkit.lattice import Lattice
from asrkit.lattice.states import align_arcs
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.recognition.passages import Passage
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.posteriors import Posteriors
from asrkit.scorers.protocol import StateScorer, score_blocks
from asrkit.search import Beams, Decoder
from asrkit.search.look_ahead import RankedModel
from asrkit.search.network import Network
from asrkit.storage import cached, digest
from asrkit.transforms import fmllr
from asrkit.transforms.affine import AffineStatistics

_MANY_WORDS = 5000
_CACHE_LAYOUT = 2
"""Raise it whenever a Decoder's arrays change their meaning."""
_MUTE_COST = 1e3


def build_decoder(
    model: Model, language_model: LanguageModel, own_words: Mapping[str, Sequence[Entry]] | None = None
) -> Decoder:
    def build() -> Decoder:
        lexicon = model.lexicon_of(language_model.words[len(MARKERS) :], own_words)
        if not lexicon.words:
            raise AsrkitError("none of the words to recognise can be pronounced with this model")
        return Decoder.build(model.phones, lexicon, language_model)

    if len(language_model.words) < _MANY_WORDS:
        return build()
    key = digest(_CACHE_LAYOUT, model.phones, model.lexicon, model.pronouncer, language_model, repr(own_words or {}))
    return cached(f"search-{key}", (Decoder, Lexicon, Network, PhoneSet, RankedModel, Tree), build)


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

    def decode(self, speech: Sequence[Speech]) -> list[tuple[Lattice, Speech]]:
        """Each utterance's lattice, and its speech as that was scored."""
        adaptation, scorer = self.model.adaptation, self.model.scorer
        if adaptation is None:
            return [(self.search(scorer, each, self.beams), each) for each in speech]
        transform = self.first_transform(adaptation, speech)
        adapted = [each.adapted(transform) for each in speech]
        lattices = [self.search(scorer, each, self.beams) for each in adapted]
        if isinstance(scorer, GmmScorer):  # which can score a lattice's few states again at little cost
            transform, _ = self._estimate(adaptation, lattices, speech, transform)
            adapted = [each.adapted(transform) for each in speech]
            lattices = [self.rescored(*pair, scorer) for pair in zip(lattices, adapted, strict=True)]
        return list(zip(lattices, adapted, strict=True))

    def first_transform(self, adaptation: fmllr.Adaptation, speech: Sequence[Speech]) -> np.ndarray:
        quick = replace(self.beams, beam=self.beams.beam * 0.7, most_tokens=self.beams.most_tokens // 5 + 1)
        return self.transform(adaptation, [self.search(adaptation.unadapted, each, quick) for each in speech], speech)[
            0
        ]

    def transform(
        self, adaptation: fmllr.Adaptation, lattices: Sequence[Lattice], speech: Sequence[Speech]
    ) -> tuple[np.ndarray, AffineStatistics]:
        """From unadapted lattices. A first transform picks better paths from them, which give a better one."""
        transform, _ = self._estimate(adaptation, lattices, speech, None)
        rescored = [
            self.rescored(lattice, each.adapted(transform), adaptation.target)
            for lattice, each in zip(lattices, speech, strict=True)
        ]
        return self._estimate(adaptation, rescored, speech, transform)

    def _estimate(
        self,
        adaptation: fmllr.Adaptation,
        lattices: Sequence[Lattice],
        speech: Sequence[Speech],
        so_far: np.ndarray | None,
    ) -> tuple[np.ndarray, AffineStatistics]:
        if so_far is None:
            held = self.held_frames(lattices, speech, adaptation.unadapted)
        else:
            held = self.held_frames(lattices, [each.adapted(so_far) for each in speech], adaptation.target)
        features = np.vstack([each.features for each in speech])
        return fmllr.estimate(
            adaptation.target, adaptation.prior, features, held, so_far, rounds=2 if so_far is None else 1
        )

    def search(self, scorer: StateScorer, speech: Speech, beams: Beams) -> Lattice:
        """If no path reaches an end, as happens with a grammar's wrong phrases, the beam widens."""
        small = len(self.decoder.lexicon.words) < _MANY_WORDS
        for widening in (1, 3, 1000) if small else (1, 2):
            wider = replace(beams, beam=beams.beam * widening)
            lattice = self.decoder.decode(
                self.scores(scorer, speech), self.model.weights, wider, self.model.frame_seconds
            )
            if lattice.complete or len(speech.features) < STATES_PER_PHONE:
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

    def rescored(self, lattice: Lattice, speech: Speech, scorer: StateScorer) -> Lattice:
        emissions = Emissions.of(scorer, speech.features)
        paths = align_arcs(lattice, self.decoder.lexicon, self.model.phones, emissions, self.model.frame_seconds)
        return replace(lattice, acoustic=paths.acoustic)

    def held_frames(self, lattices: Sequence[Lattice], speech: Sequence[Speech], gmm: GmmScorer) -> Posteriors:
        """The state of each frame of speech on the best paths, with the utterances end to end."""
        frames, states, first = [], [], 0
        for lattice, each in zip(lattices, speech, strict=True):
            emissions = Emissions.of(gmm, each.features)
            paths = align_arcs(
                lattice.only_best(),
                self.decoder.lexicon,
                self.model.phones,
                emissions,
                self.model.frame_seconds,
            )
            spoken = ~np.isin(paths.states, self.model.phones.silence_states)
            frames.append(first + paths.owners_and_frames()[1][spoken])
            states.append(paths.states[spoken])
            first += len(each.features)
        return Posteriors(np.concatenate(frames), np.concatenate(states), np.ones(sum(map(len, frames)), np.float32))
