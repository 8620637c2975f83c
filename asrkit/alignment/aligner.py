"""Forced alignment: from recordings and their texts to the times of words and phones.

A short recording is aligned with its whole text, once to adapt to the speaker and once more for the result. A long
one, or one with far too much text, is first cut, with its text, at anchors where the two clearly agree.

Text is skipped where a gap explains the speech better than its words do. But under a model of another language or
another channel, even the right words fit badly. So if much of the text is skipped while much of the speech is left
over, the aligner tries again with dearer gaps, and keeps that result if nearly nothing is left over then.
A wrong text still leaves a third or more.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.adaptation.speaker import SpeakerAdapter
from asrkit.alignment import anchors
from asrkit.alignment.background import NormalisedScorer
from asrkit.alignment.dictionary import Dictionary
from asrkit.alignment.forced import Alignment, TextGraph, force_align
from asrkit.alignment.frames import frames_of_alignment
from asrkit.alignment.pronunciation import best_rivals, phone_probabilities, predictors
from asrkit.alignment.refinement import refine
from asrkit.alignment.script import Script
from asrkit.alignment.timing import AlignedChunk, timed
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.features.short_time import short_time_step
from asrkit.gmm.posteriors import Posteriors
from asrkit.language.automaton import MARKERS
from asrkit.recognition.passes import Passes
from asrkit.recognition.recordings import Result
from asrkit.recognition.segmentation import Excerpt, Segment
from asrkit.recognition.sources import Source
from asrkit.search import Beams, Decoder
from asrkit.transcript import Transcript

_ANCHOR_BEAMS = Beams(beam=9.0, most_tokens=1200, lattice=0.0)
UNADAPTED_GAP_COST, ADAPTED_GAP_COST = 13.0, 7.5
"""Before adaptation even the right words can fit badly, and dropping them is the worse mistake."""
FOREIGN_GAP_COSTS, MISMATCHED_GAP_COSTS = (18.0, 10.0, 10.0), (25.0, 18.0, 14.0)
"""The costs in each pass for another language's phones, and for the second try. Both adapt once more."""
_ADAPTING_SECONDS = 60.0
"""A speaker's transform is estimated from their first recordings, until those hold this much speech."""
_MUCH_LEFT_OVER = 0.1
_FEWEST_TOKENS_TO_RETRY = 30
"""With dear gaps, a short text can be forced onto any speech."""


class _Task(NamedTuple):
    """Up to a minute of unadapted speech, and the tokens of a script that belong with it."""

    script: Script
    tokens: slice
    speech: Speech


class _Found(NamedTuple):
    alignment: Alignment
    speech: Speech
    """As it was adapted."""


@dataclass(frozen=True, eq=False)
class Aligner:
    """The job of alignment, for the loop in `recognition/recordings.py`."""

    dictionary: Dictionary
    scores_pronunciation: bool = False
    keeps_frames: bool = False

    separates_channels = False
    needs_spectra = True

    @property
    def acoustic(self) -> AcousticModel:
        return self.dictionary.model.acoustic

    @cached_property
    def _first_scorer(self) -> NormalisedScorer:
        return NormalisedScorer(self.acoustic.first_scorer, is_rough=self.acoustic.adaptation is not None)

    @cached_property
    def _final_scorer(self) -> NormalisedScorer:
        return NormalisedScorer(self.acoustic.aligning_scorer) if self.acoustic.adaptation else self._first_scorer

    @property
    def _is_foreign(self) -> bool:
        return self.dictionary.own is not None and self.dictionary.own.is_foreign

    def short(self, sources: list[Source], segments: list[Segment]) -> Iterator[Result]:
        scripts = list(map(self._script, sources))
        whole = [
            isinstance(each, Script) and self._fits(each, own) for each, own in zip(scripts, segments, strict=True)
        ]
        usable = [
            (each, own)
            for each, own in compress(zip(scripts, segments, strict=True), whole)
            if isinstance(each, Script)
        ]
        speech = self.acoustic.speech([segment.frames for _, segment in usable]) if usable else []
        tasks = [_Task(script, slice(None), each) for (script, _), each in zip(usable, speech, strict=True)]
        usual = (UNADAPTED_GAP_COST, ADAPTED_GAP_COST)
        found = self._retried(tasks, self._in_passes(tasks, FOREIGN_GAP_COSTS if self._is_foreign else usual))
        chunks = iter(self._finished(found, [self._spectra([segment]) for _, segment in usable]))
        for source, script, segment, is_whole in zip(sources, scripts, segments, whole, strict=True):
            if isinstance(script, Problem):
                yield script
            elif is_whole:
                yield self._result(source, script, [segment], [next(chunks)])
            else:
                yield self._in_chunks(source, script, [segment])

    def long(self, source: Source, excerpts: Iterator[Excerpt]) -> Result:
        if isinstance(script := self._script(source), Problem):
            return script
        read = partial(Segment.of, front_end=self.acoustic.front_end, with_spectra=True)
        return self._in_chunks(source, script, list(parallel_map(read, excerpts, "Reading")))

    def _fits(self, script: Script, segment: Segment) -> bool:
        """Whether the text is short enough, for so much speech, to be aligned in one piece."""
        return len(script.readings) <= anchors.most_tokens(len(segment.frames) * self.acoustic.frame_seconds)

    def _in_chunks(self, source: Source, script: Script, segments: list[Segment]) -> Result:
        whole, places = self._anchored(script, segments)
        tasks = [_Task(script, place.tokens, whole.part(place.frames)) for place in places]
        cost = ADAPTED_GAP_COST if self.acoustic.adaptation else UNADAPTED_GAP_COST
        cost = max(cost, FOREIGN_GAP_COSTS[-1]) if self._is_foreign else cost
        align = partial(self._align_chunk, gap_cost=cost)
        found = self._retried(tasks, list(parallel_map(align, tasks, "Aligning")))
        spectra = self._spectra(segments)
        chunks = [
            chunk._replace(first_frame=place.frames.start, first_token=place.tokens.start)
            for place, chunk in zip(places, self._finished(found, [spectra[p.frames] for p in places]), strict=True)
        ]
        return self._result(source, script, segments, chunks)

    def _script(self, source: Source) -> Script | Problem:
        if source.text is None:
            return Problem(source.id, "no transcript: put a .txt file of the same name beside it, or give --text")
        try:
            return Script.of(source.text, self.dictionary)
        except AsrkitError as error:
            return Problem(source.id, str(error))

    def _text(self, task: _Task) -> TextGraph:
        script, tokens, _ = task
        return TextGraph.of(script.choices(tokens), script.lexicon, self.acoustic.phones, script.tag_places(tokens))

    def _align(self, text: TextGraph, speech: Speech, scorer: NormalisedScorer, gap_cost: float) -> _Found:
        return _Found(force_align(text, speech, self.acoustic.phones, scorer, gap_cost), speech)

    def _align_chunk(self, task: _Task, gap_cost: float) -> _Found:
        return self._align(self._text(task), task.speech, self._final_scorer, gap_cost)

    def _in_passes(self, tasks: Sequence[_Task], gap_costs: Sequence[float]) -> list[_Found]:
        """Align one speaker's speech at the last cost. Each earlier cost is for a pass that adapts to the speaker."""
        if self.acoustic.adaptation is None or not tasks:
            return [self._align(self._text(task), task.speech, self._first_scorer, gap_costs[0]) for task in tasks]
        adapter, scorer = self.acoustic.adaptation.adapter(), self._first_scorer
        texts: list[TextGraph] = []
        for cost in gap_costs[:-1]:
            adapter, scorer = self._adapted_to(tasks, texts, adapter, scorer, cost), self._final_scorer
        all_texts = chain(texts, map(self._text, tasks[len(texts) :]))
        return [
            self._align(text, task.speech.adapted(adapter), scorer, gap_costs[-1])
            for text, task in zip(all_texts, tasks, strict=True)
        ]

    def _adapted_to(
        self,
        tasks: Sequence[_Task],
        texts: list[TextGraph],
        adapter: SpeakerAdapter,
        scorer: NormalisedScorer,
        gap_cost: float,
    ) -> SpeakerAdapter:
        """Improve the adapter, from only as many of the tasks as a good transform needs. `texts` keeps their graphs."""
        features, states = [], np.zeros(0, int)
        for number, task in enumerate(tasks):
            if number == len(texts):
                texts.append(self._text(task))
            features.append(task.speech.features)
            found = self._align(texts[number], task.speech.adapted(adapter), scorer, gap_cost)
            states = np.append(states, found.alignment.states)
            if np.count_nonzero(states >= 0) * self.acoustic.frame_seconds > _ADAPTING_SECONDS:
                break
        evidence = Posteriors(np.arange(len(states)), states, np.ones(len(states), np.float32)).select(states >= 0)
        return adapter.updated(np.vstack(features), evidence)

    def _retried(self, tasks: Sequence[_Task], found: list[_Found]) -> list[_Found]:
        """Align again as for a badly matched model, if that is what the results suggest."""
        poor = [number for number, pair in enumerate(zip(tasks, found, strict=True)) if min(_left_over([pair])) > 0]
        again = [tasks[number] for number in poor]
        if (
            _tokens(again) < _FEWEST_TOKENS_TO_RETRY
            or min(_left_over(zip(tasks, found, strict=True))) < _MUCH_LEFT_OVER
        ):
            return found
        forced = list(zip(again, self._in_passes(again, MISMATCHED_GAP_COSTS), strict=True))
        found, all_fit = list(found), max(_left_over(forced)) < _MUCH_LEFT_OVER
        for number, (task, new) in zip(poor, forced, strict=True):
            can_stand_alone = _tokens([task]) >= _FEWEST_TOKENS_TO_RETRY
            if all_fit or (can_stand_alone and max(_left_over([(task, new)])) < _MUCH_LEFT_OVER):
                found[number] = new
        return found

    def _spectra(self, segments: Sequence[Segment]) -> np.ndarray:
        """Return the short-time spectra within each frame, with the shape (frames, spectra in a frame, bands)."""
        ratio = self.acoustic.frame_seconds / short_time_step(self.acoustic.front_end.sample_rate)
        count, parts = max(round(ratio), 1), []
        for segment in segments:
            assert segment.spectra is not None
            rows = ((np.arange(len(segment.frames) * count) + 0.5) * ratio / count).astype(int)
            parts.append(segment.spectra.take(rows.reshape(-1, count), axis=0, mode="clip"))
        return np.concatenate(parts)

    def _finished(self, found: Sequence[_Found], spectra: Sequence[np.ndarray]) -> list[AlignedChunk]:
        """Refine the boundaries of one speaker's alignments, and score their pronunciation if that is wanted."""
        names, step = self.acoustic.phones.names, self.acoustic.frame_seconds
        chunks = [
            AlignedChunk(0, 0, each.alignment, refine(each.alignment, names, step, own))
            for each, own in zip(found, spectra, strict=True)
        ]
        if self.keeps_frames:
            frames = (frames_of_alignment(*each, self.acoustic.phones, self._final_scorer) for each in found)
            chunks = [chunk._replace(frames=own) for chunk, own in zip(chunks, frames, strict=True)]
        if not self.scores_pronunciation or not found:
            return chunks
        phones = [each.alignment.phones for each in found]
        rivals = [best_rivals(own, each.speech, self.acoustic) for own, each in zip(phones, found, strict=True)]
        probabilities = np.split(phone_probabilities(predictors(phones, rivals)), np.cumsum(list(map(len, phones))))
        return [
            chunk._replace(pronunciations=own, rivals=best.phones)
            for chunk, own, best in zip(chunks, probabilities, rivals, strict=False)
        ]

    def _result(self, source: Source, script: Script, segments: list[Segment], chunks: list[AlignedChunk]) -> Result:
        if script.unpronounceable and not script.spoken:
            return Problem(source.id, "no word of the text can be pronounced with this model")
        if script.spoken and not any(len(segment.frames) for segment in segments):
            return Problem(source.id, "the audio holds no speech")
        result = timed(self.dictionary, source, script, segments, chunks)
        return Problem(source.id, reason) if (reason := _why_failed(result)) else result

    def _anchored(self, script: Script, segments: list[Segment]) -> tuple[Speech, list[anchors.Chunk]]:
        """Return a long recording's speech, with each segment adapted, and the chunks that its anchors give."""
        model = self.dictionary.model
        words = [word for token in script.readings for word in token[0]]
        tokens = [number for number, token in enumerate(script.readings) for _ in token[0]]
        biased = anchors.biased_model(words, model.language_model) if words else model.language_model
        fillers = model.lexicon_of(word for word in biased.words[len(MARKERS) :] if word not in script.lexicon)
        decoder = Decoder.build(model.phones, script.lexicon.concatenated(fillers), biased)
        recognise = partial(_recognise, passes=Passes.of(model, decoder, _ANCHOR_BEAMS))
        heard, adapted, frames = [], [], 0
        for speech, found in parallel_map(recognise, segments, "Finding anchors"):
            heard += [(word, frames + start, frames + end) for word, start, end in found]
            adapted.append(speech.features)
            frames += len(speech)
        whole = Speech(np.vstack(adapted), np.concatenate([segment.frames.mute for segment in segments]))
        cuts = list(anchors.find_cuts(words, tokens, heard))
        return whole, list(anchors.chunks(cuts, frames, len(script.readings), self.acoustic.frame_seconds))


def _tokens(tasks: Iterable[_Task]) -> int:
    return sum(len(task.script.readings[task.tokens]) for task in tasks)


def _left_over(results: Iterable[tuple[_Task, _Found]]) -> tuple[float, float]:
    """Return the share of the tokens that were skipped, and the share of the speech that has no text."""
    tokens = placed = gaps = spoken = 0
    for task, (alignment, _) in results:
        tokens, placed = tokens + _tokens([task]), placed + len(np.unique(alignment.phones["token"]))
        gaps, spoken = gaps + int(alignment.gaps.sum()), spoken + int((alignment.states >= 0).sum())
    return (tokens - placed) / max(tokens, 1), gaps / max(gaps + spoken, 1)


def _why_failed(result: Transcript) -> str | None:
    """A text may be far longer than its recording, or far shorter. If most of both is left over, they did not meet."""
    words = [word for word in result.words if word.is_speech]
    placed = [word.end - word.start for word in words if word.start is not None and word.end is not None]
    if words and not placed:
        return "the text was not heard in the audio"
    if len(placed) < len(words) / 2 and sum(end - start for start, end in result.gaps or ()) > sum(placed) / 2:
        return (
            f"only {len(placed):,} of {len(words):,} words were heard, and much of the speech has no text. Either this "
            "is not its text, or the model does not suit it: give --lexicon or --spelling, or train a model"
        )
    return None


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
