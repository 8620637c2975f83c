"""From one speaker's recordings to their transcripts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.corpus import Problem
from asrkit.language import Grammar, LanguageModel
from asrkit.lattice import Lattice
from asrkit.recognition.passages import Passage
from asrkit.recognition.passes import Passes, Speech
from asrkit.recognition.rejection import Rival, is_noise
from asrkit.recognition.sources import Source, short_ones_together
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
        return short_ones_together(sources, self.passes.model.front_end.mfcc, self._short, self._long)

    def _short(self, sources: list[Source], together: list[Passage]) -> Iterable[Transcript]:
        return map(_joined, sources, self._parts(together))

    def _long(self, source: Source, passages: Iterator[Passage]) -> Transcript:
        """A long recording may change speaker, so each of its passages is adapted alone."""
        results = parallel_map(self._parts, ([passage] for passage in passages), source.id)
        return _joined(source, [part for (parts,) in results for part in parts])

    def _parts(self, together: list[Passage]) -> list[list[Transcript]]:
        """Of each passage."""
        speech, starts = Speech.of_speaker(self.passes.model, together), [passage.start for passage in together]
        if self.rival:  # adapting to a grammar's phrase would make any speech sound like it
            adapted = self.rival.passes.adapted(speech)
            found = [self._commands(self.rival, *each) for each in zip(starts, speech, adapted, strict=True)]
        else:
            heard = zip(self.passes.decode(speech), starts, speech, strict=True)
            found = [[self.read(lattice, start, self.rejects(lattice, each, each))] for lattice, start, each in heard]
        return [[*parts[:-1], replace(parts[-1], end=each.end)] for parts, each in zip(found, together, strict=True)]

    def _commands(self, rival: Rival, start: float, unadapted: Speech, adapted: Speech) -> list[Transcript]:
        """The whole as one phrase or, failing that, a phrase between each two long pauses."""

        def phrase(frames: slice, free: Lattice | None = None) -> Transcript:
            part = adapted.part(frames)
            lattice = self.passes.search(part)
            rejected = self.rejects(lattice, unadapted.part(frames), part, free)
            return self.read(lattice, start + frames.start * self.passes.model.frame_seconds, rejected)

        free = rival.passes.search(adapted)
        whole, pieces = phrase(slice(0, len(adapted.features)), free), rival.between_pauses(free)
        return [whole] if whole.words or len(pieces) == 1 else list(map(phrase, pieces))

    def rejects(self, lattice: Lattice, unadapted: Speech, adapted: Speech, free: Lattice | None = None) -> bool:
        """Whether its words are noise, or a phrase that the rival beats. `free` is as in `Rival.concedes`."""
        if self.rival is None:  # then a grammar gives its closest phrase to anything
            return not self.grammar and is_noise(self.passes, lattice, unadapted)
        return is_noise(self.passes, lattice, unadapted) or not self.rival.concedes(lattice, adapted, free)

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


def _joined(source: Source, parts: Sequence[Transcript]) -> Transcript:
    return Transcript(
        source.id,
        tuple(word.shifted(source.start) for part in parts for word in part.words),
        source.start,
        source.start + parts[-1].end,
        source.recording,
        source.speaker,
        tags=tuple(tag for part in parts for tag in part.tags),
        lattice=parts[0].lattice and Lattice.chain([part.lattice for part in parts]).shifted(source.start),
        channel=source.channel,
    )
