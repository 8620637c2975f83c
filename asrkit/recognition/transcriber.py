"""From the segments of recordings to transcripts: decode, verify, and choose the words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.features.non_speech import NoiseDetector
from asrkit.frame_states import FrameStates
from asrkit.hmm.emissions import Emissions
from asrkit.language import LanguageModel
from asrkit.language.residual import ResidualModel
from asrkit.lattice import Lattice
from asrkit.lattice.calibration import Calibration
from asrkit.recognition.commands import Commands
from asrkit.recognition.frames import frames_of_lattice
from asrkit.recognition.noise import is_noise, without_noises
from asrkit.recognition.passes import Passes
from asrkit.recognition.segmentation import Excerpt, Segment
from asrkit.recognition.sources import Source, transcript_of
from asrkit.recognition.spellings import Spellings, with_digits
from asrkit.transcript import Transcript, Word


@dataclass(frozen=True)
class Transcriber:
    """The job of recognition, for the loop in `recordings.py`. It never changes, so threads can share one."""

    passes: Passes
    calibration: Calibration
    commands: Commands | None = None
    """The grammar, if there is one. `passes` then searches it."""
    spellings: Spellings | None = None
    digits: bool = False
    rescoring: LanguageModel | None = None
    residual: ResidualModel | None = None
    """The network that corrects the language model of `passes`, unless `rescoring` replaces that."""
    keep_lattices: bool = True
    keep_frames: bool = False

    separates_channels = True
    needs_spectra = False

    @property
    def acoustic(self) -> AcousticModel:
        return self.passes.acoustic

    @property
    def open_passes(self) -> Passes:
        """The search that allows the most words. Adapting to a grammar's phrase would make any speech sound like it."""
        return self.commands.verifier.passes if self.commands and self.commands.verifier else self.passes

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
        speech = adapted = self.acoustic.speech([each.frames for each in segments])
        lattices: Sequence[Lattice | None] = [None] * len(speech)
        if self.open_passes is self.passes:
            lattices = self.passes.decode(speech)
        else:
            adapted = list(self.open_passes.adapted(speech))
        found = [
            self.results(lattice, before, after, segment.start, segment.noises)
            for lattice, before, after, segment in zip(lattices, speech, adapted, segments, strict=True)
        ]
        for parts, segment in zip(found, segments, strict=True):
            parts[-1] = replace(parts[-1], end=segment.end)
        return found

    def _with_frames(self, segments: list[Segment]) -> list[list[Transcript]]:
        """Transcribe as usual, and then align the arcs of each lattice to their states."""
        found, acoustic = replace(self, keep_frames=False, keep_lattices=True)._transcribe(segments), self.acoustic
        adapted = self.open_passes.adapted(acoustic.speech([each.frames for each in segments]))
        for parts, segment, speech in zip(found, segments, adapted, strict=True):
            scored = self.passes.decoder, Emissions.of(acoustic.scorer, speech.features), acoustic.frame_seconds
            for number, part in enumerate(parts):
                frames = frames_of_lattice(part.lattice, *scored, segment.start)
                parts[number] = replace(part, frames=frames, lattice=part.lattice if self.keep_lattices else None)
        return found

    def results(
        self, lattice: Lattice | None, unadapted: Speech, adapted: Speech, start: float, noises: NoiseDetector
    ) -> list[Transcript]:
        """Return the parts of the transcript of a segment that begins at `start`.

        The lattice is that of `open_passes`. For commands that are verified it may be None, and is then found here.
        """
        if self.commands and self.commands.verifier:
            parts = self.commands.verified(unadapted, adapted, noises, lattice)
        elif lattice and (self.commands or not is_noise(self.passes, lattice, unadapted)):
            parts = [self.read(lattice, noises)]
        else:
            parts = [Transcript("", (), end=len(unadapted) * self.acoustic.frame_seconds, lattice=lattice)]
        return [replace(part, lattice=part.lattice if self.keep_lattices else None).shifted(start) for part in parts]

    def read(self, lattice: Lattice, noises: NoiseDetector | None = None) -> Transcript:
        """Choose the words of a lattice."""
        if self.commands:
            return self.commands.closest(lattice)
        if self.rescoring is not None:
            lattice = lattice.rescored(self.rescoring)
        elif self.residual:
            lattice = lattice.corrected(self.residual).pruned(self.passes.beams.lattice)
        words = (self.spellings.word_by_word(lattice) if self.spellings else lattice).consensus()
        words = self.calibration.of_words(without_noises(words, noises) if noises else words)
        return Transcript("", tuple(self.written(words)), end=float(lattice.times[-1]), lattice=lattice)

    def words_so_far(self, lattice: Lattice) -> list[Word]:
        """Return the best words of a search that goes on. They have no confidences yet."""
        words = (self.spellings.word_by_word(lattice) if self.spellings else lattice).best_path()
        return self.written([replace(word, confidence=None) for word in words])

    def written(self, words: list[Word]) -> list[Word]:
        """Write the words as the user wants them."""
        words = self.spellings.respelled(words) if self.spellings else words
        return with_digits(words) if self.digits else words


def _joined(source: Source, parts: Sequence[Transcript]) -> Transcript:
    frames = [part.frames for part in parts if part.frames is not None]
    return replace(
        transcript_of(source, parts[-1].end),
        words=tuple(word.shifted(source.start) for part in parts for word in part.words),
        **Transcript.meaning_of([part.shifted(source.start) for part in parts]),
        lattice=parts[0].lattice and Lattice.chain([part.lattice for part in parts]).shifted(source.start),
        frames=FrameStates.chain(frames).shifted(source.start) if frames else None,
    )
