"""From the segments of recordings to transcripts: decode, verify, and choose the words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import not_

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.features.non_speech import NoiseDetector
from asrkit.frame_states import FrameStates
from asrkit.hmm.emissions import Emissions
from asrkit.language import Grammar, LanguageModel
from asrkit.lattice import Lattice
from asrkit.lattice.calibration import Calibration
from asrkit.recognition.frames import frames_of_lattice
from asrkit.recognition.passes import Passes
from asrkit.recognition.segmentation import Excerpt, Segment
from asrkit.recognition.sources import Source, transcript_of
from asrkit.recognition.verification import BackgroundModel, is_noise
from asrkit.transcript import Transcript


@dataclass(frozen=True)
class Transcriber:
    """The job of recognition, for the loop in `recordings.py`. It never changes, so threads can share one."""

    passes: Passes
    calibration: Calibration
    grammar: Grammar | None = None
    background: BackgroundModel | None = None
    """What a grammar's phrase is compared with, if speech outside the grammar is to be rejected."""
    rescoring: LanguageModel | None = None
    keep_lattices: bool = True
    keep_frames: bool = False

    separates_channels = True
    needs_spectra = False

    @property
    def acoustic(self) -> AcousticModel:
        return self.passes.acoustic

    def short(self, sources: list[Source], segments: list[Segment]) -> Iterable[Transcript]:
        return map(_joined, sources, self._transcribe(segments))

    def long(self, source: Source, excerpts: Iterator[Excerpt]) -> Transcript:
        """A long recording may change speaker, so each of its segments is adapted alone."""
        return _joined(source, [part for parts in parallel_map(self._alone, excerpts, source.id) for part in parts])

    def _alone(self, excerpt: Excerpt) -> list[Transcript]:
        return self._transcribe([Segment.of(excerpt, self.acoustic.front_end)])[0]

    def _transcribe(self, segments: list[Segment]) -> list[list[Transcript]]:
        """Return the parts of each segment's transcript. Only a series of commands has more than one."""
        if self.keep_frames:
            return self._with_frames(segments)
        speech, starts = self.acoustic.speech([each.frames for each in segments]), [each.start for each in segments]
        if self.background:  # Adapting to a grammar's phrase would make any speech sound like it.
            adapted = self.background.passes.adapted(speech)
            found = [self._commands(self.background, *each) for each in zip(starts, speech, adapted, strict=True)]
        else:
            heard = zip(self.passes.decode(speech), starts, speech, strict=True)
            found = [[self.read(lattice, start, self.rejects(lattice, each, each))] for lattice, start, each in heard]
        for parts, segment in zip(found, segments, strict=True):
            parts[:] = [self.without_noises(part, segment.noises, segment.start) for part in parts]
            parts[-1] = replace(parts[-1], end=segment.end)
        return found

    def _with_frames(self, segments: list[Segment]) -> list[list[Transcript]]:
        """Transcribe as usual, and then align the arcs of each lattice to their states."""
        found, acoustic = replace(self, keep_frames=False, keep_lattices=True)._transcribe(segments), self.acoustic
        adapting = self.background.passes if self.background else self.passes
        adapted = adapting.adapted(acoustic.speech([each.frames for each in segments]))
        for parts, segment, speech in zip(found, segments, adapted, strict=True):
            scored = self.passes.decoder, Emissions.of(acoustic.scorer, speech.features), acoustic.frame_seconds
            for number, part in enumerate(parts):
                frames = frames_of_lattice(part.lattice, *scored, segment.start)
                parts[number] = replace(part, frames=frames, lattice=part.lattice if self.keep_lattices else None)
        return found

    def without_noises(self, result: Transcript, noises: NoiseDetector, start: float) -> Transcript:
        """Drop the words that are only hum or thuds, in a segment that begins at `start`. A phrase stays whole."""
        are_noise = noises.are_noise([((word.start or 0) - start, (word.end or 0) - start) for word in result.words])
        if self.grammar:
            return replace(result, words=(), tags=()) if self.background and all(are_noise) else result
        return replace(result, words=tuple(compress(result.words, map(not_, are_noise))))

    def _commands(self, model: BackgroundModel, start: float, unadapted: Speech, adapted: Speech) -> list[Transcript]:
        """Recognise the whole as one phrase or, failing that, a phrase between each two long pauses."""

        def phrase(frames: slice, background: Lattice | None = None) -> Transcript:
            part = adapted.part(frames)
            lattice = self.passes.search(part)
            rejected = self.rejects(lattice, unadapted.part(frames), part, background)
            return self.read(lattice, start + frames.start * self.acoustic.frame_seconds, rejected)

        background = model.passes.search(adapted)
        whole, pieces = phrase(slice(0, len(adapted)), background), model.between_pauses(background)
        return [whole] if whole.words or len(pieces) == 1 else list(map(phrase, pieces))

    def rejects(self, lattice: Lattice, unadapted: Speech, adapted: Speech, background: Lattice | None = None) -> bool:
        """Whether the lattice's words are noise, or a phrase that was not said."""
        if self.background is None:  # Without rejection, a grammar gives its closest phrase to anything.
            return not self.grammar and is_noise(self.passes, lattice, unadapted)
        return is_noise(self.passes, lattice, unadapted) or not self.background.accepts(lattice, adapted, background)

    def read(self, lattice: Lattice, start: float = 0.0, rejected: bool = False) -> Transcript:
        """Choose the words of a lattice whose first frame is at `start` seconds."""
        lattice = lattice.shifted(start)
        if self.rescoring is not None:
            lattice = lattice.rescored(self.rescoring)
        if rejected or (self.grammar and not lattice.complete):
            words = []
        else:  # A consensus might not be a phrase of the grammar.
            words = lattice.best_path() if self.grammar else lattice.consensus()
        confidences = self.calibration(np.array([word.confidence for word in words], float)).tolist()
        return Transcript(
            "",
            tuple(replace(word, confidence=each) for word, each in zip(words, confidences, strict=True)),
            start,
            float(lattice.times[-1]),
            tags=self.grammar.tags(word.word for word in words) if self.grammar and words else (),
            lattice=lattice if self.keep_lattices else None,
        )


def _joined(source: Source, parts: Sequence[Transcript]) -> Transcript:
    frames = [part.frames for part in parts if part.frames is not None]
    return replace(
        transcript_of(source, parts[-1].end),
        words=tuple(word.shifted(source.start) for part in parts for word in part.words),
        tags=tuple(tag for part in parts for tag in part.tags),
        lattice=parts[0].lattice and Lattice.chain([part.lattice for part in parts]).shifted(source.start),
        frames=FrameStates.chain(frames).shifted(source.start) if frames else None,
    )
