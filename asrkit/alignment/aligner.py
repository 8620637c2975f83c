"""Forced alignment: from recordings and their texts to the times of words and phones.

A short recording is aligned with its whole text, once to adapt to the speaker and once more for the result. A long
one is first cut, with its text, at anchors where the two clearly agree.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.alignment import anchors
from asrkit.alignment.background import NormalisedScorer
from asrkit.alignment.forced import Alignment, force_align
from asrkit.alignment.script import Script
from asrkit.alignment.timing import AlignedChunk, timed
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.word_graph import PronouncedReading
from asrkit.language.automaton import MARKERS
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.recognition.passes import Passes
from asrkit.recognition.recordings import Result
from asrkit.recognition.segmentation import Excerpt, Segment
from asrkit.recognition.sources import Source
from asrkit.search import Beams, Decoder

_ANCHOR_BEAMS = Beams(beam=9.0, most_tokens=1200, lattice=0.0)
UNADAPTED_GAP_COST, ADAPTED_GAP_COST = 13.0, 7.5
"""Before adaptation even the right words can fit badly, and dropping them is the worse mistake."""


@dataclass(frozen=True, eq=False)
class Aligner:
    """The job of alignment, for the loop in `recognition/recordings.py`."""

    model: Model

    separates_channels = False

    @property
    def acoustic(self) -> AcousticModel:
        return self.model.acoustic

    @cached_property
    def _first_scorer(self) -> NormalisedScorer:
        return NormalisedScorer(self.acoustic.first_scorer, UNADAPTED_GAP_COST)

    @cached_property
    def _final_scorer(self) -> NormalisedScorer:
        if self.acoustic.adaptation is None:
            return self._first_scorer
        return NormalisedScorer(self.acoustic.aligning_scorer, ADAPTED_GAP_COST)

    def short(self, sources: list[Source], segments: list[Segment]) -> Iterator[Result]:
        scripts = list(map(self._script, sources))
        usable = [(each, segment) for each, segment in zip(scripts, segments, strict=True) if isinstance(each, Script)]
        alignments = iter(self._align_together(*map(list, zip(*usable, strict=True))) if usable else ())
        for source, script, segment in zip(sources, scripts, segments, strict=True):
            if isinstance(script, Problem):
                yield script
            else:
                yield timed(self.acoustic, source, script, [segment], [AlignedChunk(0, 0, next(alignments))])

    def long(self, source: Source, excerpts: Iterator[Excerpt]) -> Result:
        if isinstance(script := self._script(source), Problem):
            return script
        segments = list(parallel_map(partial(Segment.of, front_end=self.acoustic.front_end), excerpts, "Reading"))
        return timed(self.acoustic, source, script, segments, self._align_chunks(script, segments))

    def _script(self, source: Source) -> Script | Problem:
        if source.text is None:
            return Problem(source.id, "no transcript: put a .txt file of the same name beside it, or give --text")
        try:
            return Script.of(source.text, self.model)
        except AsrkitError as error:
            return Problem(source.id, str(error))

    def _align_together(self, scripts: list[Script], segments: list[Segment]) -> list[Alignment]:
        def align_all(speech: Iterable[Speech], scorer: NormalisedScorer) -> list[Alignment]:
            pairs = zip(scripts, speech, strict=True)
            return [force_align(text.choices(), each, text.lexicon, self.model.phones, scorer) for text, each in pairs]

        speech = self.acoustic.speech([segment.frames for segment in segments])
        alignments = align_all(speech, self._first_scorer)
        if self.acoustic.adaptation is None:
            return alignments
        states = np.concatenate([alignment.states for alignment in alignments])
        evidence = Posteriors(np.arange(len(states)), states, np.ones(len(states), np.float32)).select(states >= 0)
        adapter = self.acoustic.adaptation.adapter().updated(np.vstack([each.features for each in speech]), evidence)
        return align_all((each.adapted(adapter) for each in speech), self._final_scorer)

    def _align_chunks(self, script: Script, segments: list[Segment]) -> Iterable[AlignedChunk]:
        words = [word for token in script.readings for word in token[0]]
        tokens = [number for number, token in enumerate(script.readings) for _ in token[0]]
        biased = anchors.biased_model(words, self.model.language_model) if words else self.model.language_model
        decoder = Decoder.build(self.model.phones, self.model.lexicon_of(biased.words[len(MARKERS) :]), biased)
        recognise = partial(_recognise, passes=Passes.of(self.model, decoder, _ANCHOR_BEAMS))
        heard, adapted, frames = [], [], 0
        for speech, found in parallel_map(recognise, segments, "Finding anchors"):
            heard += [(word, frames + start, frames + end) for word, start, end in found]
            adapted.append(speech.features)
            frames += len(speech)
        whole = Speech(np.vstack(adapted), np.concatenate([segment.frames.mute for segment in segments]))
        cuts = list(anchors.find_cuts(words, tokens, heard))
        chunks = list(anchors.chunks(cuts, frames, len(script.readings), self.acoustic.frame_seconds))
        tasks = [(script.choices(chunk.tokens), whole.part(chunk.frames)) for chunk in chunks]
        alignments = parallel_map(partial(self._align_chunk, lexicon=script.lexicon), tasks, "Aligning")
        pairs = zip(chunks, alignments, strict=True)
        return (AlignedChunk(chunk.frames.start, chunk.tokens.start, alignment) for chunk, alignment in pairs)

    def _align_chunk(self, task: tuple[list[list[PronouncedReading]], Speech], lexicon: Lexicon) -> Alignment:
        return force_align(*task, lexicon, self.model.phones, self._final_scorer)


def _recognise(segment: Segment, passes: Passes) -> tuple[Speech, list[tuple[str, int, int]]]:
    """Return a segment's adapted speech, and the words heard in it with their first and end frames."""
    acoustic, step = passes.acoustic, passes.acoustic.frame_seconds
    (speech,) = acoustic.speech([segment.frames])
    lattice = passes.search(speech, acoustic.first_scorer)
    if acoustic.adaptation:
        evidence = passes.alignment([lattice], [speech], acoustic.first_scorer)
        speech = speech.adapted(acoustic.adaptation.adapter().updated(speech.features, evidence))
    words = lattice.best_path()
    return speech, [(word.word, round((word.start or 0) / step), round((word.end or 0) / step)) for word in words]
