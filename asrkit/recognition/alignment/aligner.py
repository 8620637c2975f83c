"""From recordings and their texts to the times of words and phones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, groupby

import numpy as np

from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.hmm.word_graph import Reading
from asrkit.language.model import MARKERS
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.parallel import parallel_map
from asrkit.recognition.alignment import anchors
from asrkit.recognition.alignment.evidence import Judge
from asrkit.recognition.alignment.stretch import SHORTEST_GAP_FRAMES, Placement, place
from asrkit.recognition.passages import Passage, passages
from asrkit.recognition.passes import Passes, Speech
from asrkit.recognition.sources import Source
from asrkit.scorers.posteriors import Posteriors
from asrkit.search import Beams, Decoder
from asrkit.text.spoken import spoken_forms
from asrkit.transcript import Phone, Transcript, Word

_ANCHOR_BEAMS = Beams(beam=9.0, most_tokens=1200, lattice=0.0)
_GAPS_APART_SECONDS = 1.0
UNADAPTED_GAP_COST, ADAPTED_GAP_COST = 13.0, 7.5
"""Before adaptation even the right words can fit badly, and dropping them is the worse mistake."""


@dataclass(frozen=True)
class _Script:
    """A text, and those of its tokens that can be spoken."""

    written: list[str]
    spoken: list[int]
    """Indices into `written`."""
    readings: list[list[tuple[str, ...]]]
    lexicon: Lexicon

    def choices(self, tokens: slice = slice(None)) -> list[list[Reading]]:
        return [[list(map(self.lexicon.variants, reading)) for reading in token] for token in self.readings[tokens]]


@dataclass(frozen=True, eq=False)
class Aligner:
    model: Model
    own_words: Mapping[str, Sequence[Entry]] = field(default_factory=dict)

    @cached_property
    def _judges(self) -> tuple[Judge, Judge]:
        """Before and after adaptation. Maximum likelihood places boundaries better than MMI does."""
        adaptation = self.model.adaptation
        if adaptation is None:
            return (Judge(self.model.scorer, UNADAPTED_GAP_COST),) * 2
        return Judge(adaptation.unadapted, UNADAPTED_GAP_COST), Judge(adaptation.target, ADAPTED_GAP_COST)

    def align_speaker(self, sources: Sequence[Source]) -> list[Transcript | Problem]:
        mfcc = self.model.front_end.mfcc
        results: dict[int, Transcript | Problem] = {}
        short: dict[int, tuple[_Script, Passage]] = {}
        for number, source in enumerate(sources):
            try:
                if source.text is None:
                    raise AsrkitError("no transcript")
                script, parts = (
                    self._script(source.text),
                    list(passages(source.blocks(mfcc.sample_rate), mfcc)),
                )
                if len(parts) == 1:
                    short[number] = script, parts[0]
                else:
                    results[number] = self._transcript(source, script, parts, self._place_long(script, parts))
            except (AsrkitError, OSError) as error:
                results[number] = Problem(source.id, str(error))
        for number, placement in zip(short, self._place_together(list(short.values())), strict=True):
            script, passage = short[number]
            results[number] = self._transcript(sources[number], script, [passage], [(0, 0, placement)])
        return [results[number] for number in range(len(sources))]

    def _script(self, text: str) -> _Script:
        tokens = spoken_forms(text, self.model.lexicon, self.model.language)
        lexicon = self.model.lexicon_of(
            (word for token in tokens for word in chain(*token.readings)), self.own_words, quiet=True
        )
        readings = [
            [each for each in token.readings if each and all(word in lexicon for word in each)] for token in tokens
        ]
        spoken = [number for number, each in enumerate(readings) if each]
        return _Script([token.written for token in tokens], spoken, list(filter(None, readings)), lexicon)

    def _place_together(self, pairs: list[tuple[_Script, Passage]]) -> list[Placement]:
        def place_all(speech: Iterable[Speech], judge: Judge) -> list[Placement]:
            both = zip(pairs, speech, strict=True)
            return [
                place(script.choices(), each, script.lexicon, self.model.phones, judge) for (script, _), each in both
            ]

        if not pairs:
            return []
        speech = Speech.of_speaker(self.model, [passage for _, passage in pairs])
        placements = place_all(speech, self._judges[0])
        if self.model.adaptation is None:
            return placements
        states = np.concatenate([placement.states for placement in placements])
        held = Posteriors(np.arange(len(states)), states, np.ones(len(states), np.float32)).select(states >= 0)
        transform, _ = self.model.adaptation.estimate(np.vstack([each.features for each in speech]), held)
        return place_all((each.adapted(transform) for each in speech), self._judges[1])

    def _place_long(self, script: _Script, parts: list[Passage]) -> Iterable[tuple[int, int, Placement]]:
        """Each stretch's placement, after its first frame and token."""
        words = [word for token in script.readings for word in token[0]]
        tokens = [number for number, token in enumerate(script.readings) for _ in token[0]]
        biased = anchors.biased_model(words, self.model.language_model) if words else self.model.language_model
        decoder = Decoder.build(
            self.model.phones,
            self.model.lexicon_of(biased.words[len(MARKERS) :], self.own_words, quiet=True),
            biased,
        )
        listen = partial(_listen, passes=Passes(self.model, decoder, _ANCHOR_BEAMS))
        heard, adapted, first = [], [], 0
        for speech, found in parallel_map(listen, parts, "Finding anchors"):
            heard += [(word, first + start, first + end) for word, start, end in found]
            adapted.append(speech.features)
            first += len(speech.features)
        whole = Speech(np.vstack(adapted), np.concatenate([passage.mute for passage in parts]))
        stretches = list(anchors.stretches(list(anchors.find_cuts(words, tokens, heard)), first, len(script.readings)))
        tasks = [(script.choices(stretch.tokens), whole.part(stretch.frames)) for stretch in stretches]
        placements = parallel_map(partial(self._place_stretch, lexicon=script.lexicon), tasks, "Aligning")
        return (
            (stretch.frames.start, stretch.tokens.start, each)
            for stretch, each in zip(stretches, placements, strict=True)
        )

    def _place_stretch(self, task: tuple[list[list[Reading]], Speech], lexicon: Lexicon) -> Placement:
        return place(*task, lexicon, self.model.phones, self._judges[1])

    def _transcript(
        self,
        source: Source,
        script: _Script,
        parts: list[Passage],
        placements: Iterable[tuple[int, int, Placement]],
    ) -> Transcript | Problem:
        step = self.model.frame_seconds
        starts = np.concatenate([source.start + part.start + step * np.arange(len(part.mute)) for part in parts])
        end = source.start + parts[-1].end
        ends = np.minimum(np.append(starts[1:], end), starts + step * 1.001)
        words = [Word(written, None, None, phones=()) for written in script.written]
        unexplained = np.zeros(len(starts), bool)
        for first_frame, first_token, placement in placements:
            unexplained[first_frame : first_frame + len(placement.gaps)] = placement.gaps
            for token, rows in groupby(placement.phones.tolist(), key=lambda row: row[0]):
                phones = tuple(
                    Phone(
                        self.model.phones.names[phone],
                        float(starts[first_frame + start]),
                        float(ends[first_frame + stop - 1]),
                        score,
                        before * step,
                        after * step,
                    )
                    for _, phone, start, stop, score, before, after in rows
                )
                number = script.spoken[first_token + token]
                words[number] = _word(script.written[number], phones)
        if script.spoken and all(word.start is None for word in words):
            return Problem(
                source.id,
                "the text was not heard in the audio" if len(starts) else "the audio holds no speech",
            )
        gaps = _gaps(starts[unexplained], ends[unexplained], words, SHORTEST_GAP_FRAMES * step)
        return Transcript(source.id, tuple(words), source.start, end, source.recording, source.speaker, gaps)


def _listen(passage: Passage, passes: Passes) -> tuple[Speech, list[tuple[str, int, int]]]:
    """A passage's adapted speech, and the words heard in it with their frames."""
    model = passes.model
    (speech,) = Speech.of_speaker(model, [passage])
    lattice = passes.search(speech, model.first_scorer)
    if model.adaptation:
        held = passes.held_frames([lattice], [speech], model.adaptation.unadapted)
        speech = speech.adapted(model.adaptation.estimate(speech.features, held)[0])
    frames = [(word.word, word.start or 0, word.end or 0) for word in lattice.best_path()]
    return speech, [
        (word, round(start / model.frame_seconds), round(end / model.frame_seconds)) for word, start, end in frames
    ]


def _word(written: str, phones: tuple[Phone, ...]) -> Word:
    score = sum(phone.score or 0.0 for phone in phones) / len(phones)
    first, last = phones[0], phones[-1]
    return Word(written, first.start, last.end, None, score, first.start_uncertainty, last.end_uncertainty, phones)


def _gaps(starts: np.ndarray, ends: np.ndarray, words: list[Word], shortest: float) -> tuple[tuple[float, float], ...]:
    """Join frames of unexplained speech across short pauses, but never across a word."""
    if not len(starts):
        return ()
    words_before = np.array([word.start for word in words if word.start is not None]).searchsorted(starts)
    breaks = np.flatnonzero((starts[1:] - ends[:-1] > _GAPS_APART_SECONDS) | (np.diff(words_before) > 0)) + 1
    spans = zip(starts[np.append(0, breaks)].tolist(), ends[np.append(breaks, len(ends)) - 1].tolist(), strict=True)
    return tuple((start, end) for start, end in spans if end - start >= shortest)
