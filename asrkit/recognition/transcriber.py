"""From one speaker's recordings to their transcripts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.language import Grammar, LanguageModel
from asrkit.lattice import Lattice
from asrkit.parallel import parallel_map
from asrkit.recognition.passages import Passage, passages
from asrkit.recognition.passes import Passes, Speech
from asrkit.recognition.rejection import Rival, is_noise
from asrkit.recognition.sources import Source
from asrkit.transcript import Transcript


@dataclass(frozen=True)
class Transcriber:
    passes: Passes
    grammar: Grammar | None = None
    rival: Rival | None = None
    """What a grammar's phrase has to stand up to, if speech outside the grammar is to be rejected."""
    rescoring: LanguageModel | None = None
    keep_lattices: bool = True

    def transcribe_speaker(self, sources: Sequence[Source]) -> list[Transcript | Problem]:
        mfcc = self.passes.model.front_end.mfcc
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
                results[number] = _joined(source, chain.from_iterable(parallel_map(self._together, alone, source.id)))
            except (AsrkitError, OSError) as error:
                results[number] = Problem(source.id, str(error))
        for number, part in zip(short, self._together(list(short.values())) if short else (), strict=True):
            results[number] = _joined(sources[number], [part])
        return [results[number] for number in range(len(sources))]

    def _together(self, together: list[Passage]) -> list[Transcript]:
        speech = Speech.of_speaker(self.passes.model, together)
        # Adapting to a grammar's phrase would make any speech sound like it.
        adapted = self.rival.passes.adapted(speech) if self.rival else speech
        lattices = map(self.passes.search, adapted) if self.rival else self.passes.decode(speech)
        return [
            replace(self.read(lattice, passage.start, self.rejects(lattice, *heard)), end=passage.end)
            for passage, lattice, *heard in zip(together, lattices, speech, adapted, strict=True)
        ]

    def rejects(self, lattice: Lattice, unadapted: Speech, adapted: Speech) -> bool:
        if self.grammar and not self.rival:
            return False
        return is_noise(self.passes, lattice, unadapted) or bool(
            self.rival and not self.rival.concedes(lattice, adapted)
        )

    def read(self, lattice: Lattice, start: float = 0.0, rejected: bool = False) -> Transcript:
        """The words of a lattice whose first frame is at `start`."""
        lattice = lattice.shifted(start)
        if self.rescoring is not None:
            lattice = lattice.rescored(self.rescoring)
        if rejected or (self.grammar and not lattice.complete):
            words = []
        else:  # a consensus might not be a phrase of the grammar
            words = lattice.best_path() if self.grammar else lattice.consensus()
        confidences = self.passes.model.calibration(np.array([word.confidence for word in words], float)).tolist()
        return Transcript(
            "",
            tuple(replace(word, confidence=each) for word, each in zip(words, confidences, strict=True)),
            start,
            float(lattice.times[-1]),
            tags=self.grammar.tags(word.word for word in words) if self.grammar and words else (),
            lattice=lattice if self.keep_lattices else None,
        )


def _joined(source: Source, parts: Iterable[Transcript]) -> Transcript:
    parts = list(parts)
    return Transcript(
        source.id,
        tuple(word.shifted(source.start) for part in parts for word in part.words),
        source.start,
        source.start + parts[-1].end,
        source.recording,
        source.speaker,
        tags=tuple(tag for part in parts for tag in part.tags),
        lattice=parts[0].lattice and Lattice.chain([part.lattice for part in parts]).shifted(source.start),
    )
