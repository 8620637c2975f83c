"""From audio to words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from asrkit.corpus import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.language import Grammar
from asrkit.lattice import Lattice
from asrkit.model import Model
from asrkit.parallel import parallel_map, workers
from asrkit.recognition.passages import Passage, passages
from asrkit.recognition.passes import Passes, Speech, build_decoder
from asrkit.recognition.sources import Audio, Source, by_speaker, source_of
from asrkit.search import Beams
from asrkit.transcript import Transcript, Word


class Recognizer:
    def __init__(self, model: Model, grammar: Grammar | None = None, reject: bool = True, beams: Beams | None = None):
        self.model, self.grammar, self.reject, self.beams = model, grammar, reject, beams or Beams()

    @cached_property
    def passes(self) -> Passes:
        language_model = self.grammar.language_model if self.grammar else self.model.language_model
        return Passes(self.model, build_decoder(self.model, language_model), self.beams)

    def transcribe(self, audio: Audio, sample_rate: int | None = None) -> Transcript:
        """Of a file, or of an array of samples at `sample_rate`."""
        with workers():
            (result,) = self._transcribe_speaker([source_of(audio, sample_rate)], lattices=True)
        if isinstance(result, Problem):
            raise AsrkitError(result.reason)
        return result

    def transcribe_corpus(self, corpus: Corpus | Sequence[Utterance], lattices: bool = False) -> Iterator[Transcript | Problem]:
        """A result for each utterance, in order. Those of one speaker share normalisation and adaptation."""
        _ = self.passes  # built once, before the workers need it
        return by_speaker(partial(self._transcribe_speaker, lattices=lattices), list(corpus), "Decoding")

    def _transcribe_speaker(self, sources: Sequence[Source], lattices: bool) -> list[Transcript | Problem]:
        mfcc = self.model.front_end.mfcc
        results: dict[int, Transcript | Problem] = {}
        short: dict[int, Passage] = {}
        for number, source in enumerate(sources):
            try:
                cut = passages(source.blocks(mfcc.sample_rate), mfcc)
                opening = list(islice(cut, 2))
                if len(opening) == 1:
                    short[number] = opening[0]
                    continue
                # A long recording may change speaker, so each of its passages is adapted alone.
                alone = ([passage] for passage in chain(opening, cut))
                parts = parallel_map(partial(self._transcribe_passages, lattices=lattices), alone, source.id)
                results[number] = _joined(source, chain.from_iterable(parts))
            except (AsrkitError, OSError) as error:
                results[number] = Problem(source.id, str(error))
        if short:
            for number, part in zip(short, self._transcribe_passages(list(short.values()), lattices), strict=True):
                results[number] = _joined(sources[number], [part])
        return [results[number] for number in range(len(sources))]

    def _transcribe_passages(self, together: list[Passage], lattices: bool) -> list[Transcript]:
        features = self.model.front_end.of_speaker([passage.cepstra for passage in together])
        speech = [Speech(each, passage.mute) for each, passage in zip(features, together, strict=True)]
        parts = []
        for passage, lattice in zip(together, self.passes.lattices(speech), strict=True):
            lattice = lattice.shifted(passage.start)
            words = self.words(lattice)
            parts.append(Transcript("", words, end=passage.end, lattice=lattice if lattices else None))
        return parts

    def words(self, lattice: Lattice) -> tuple[Word, ...]:
        words = lattice.consensus()
        confidences = self.model.calibration(np.array([word.confidence for word in words]))
        return tuple(replace(word, confidence=each) for word, each in zip(words, confidences.tolist(), strict=True))


def _joined(source: Source, parts: Iterable[Transcript]) -> Transcript:
    parts = list(parts)
    words = tuple(word.shifted(source.start) for part in parts for word in part.words)
    lattice = parts[0].lattice and Lattice.chain([part.lattice for part in parts]).shifted(source.start)
    end = source.start + parts[-1].end
    return Transcript(source.id, words, source.start, end, source.recording, source.speaker, lattice=lattice)
