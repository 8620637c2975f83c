"""From recordings and their texts to the times of words and phones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.hmm.word_graph import PronouncedReading
from asrkit.language.automaton import MARKERS
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.recognition.alignment import anchors
from asrkit.recognition.alignment.evidence import Judge
from asrkit.recognition.alignment.script import Script
from asrkit.recognition.alignment.stretch import Placement, place
from asrkit.recognition.alignment.timing import Placed, timed
from asrkit.recognition.passages import Passage
from asrkit.recognition.passes import Passes, Speech
from asrkit.recognition.sources import Source, short_ones_together
from asrkit.scorers.posteriors import Posteriors
from asrkit.search import Beams, Decoder
from asrkit.transcript import Transcript

_ANCHOR_BEAMS = Beams(beam=9.0, most_tokens=1200, lattice=0.0)
UNADAPTED_GAP_COST, ADAPTED_GAP_COST = 13.0, 7.5
"""Before adaptation even the right words can fit badly, and dropping them is the worse mistake."""


@dataclass(frozen=True, eq=False)
class Aligner:
    model: Model
    own_words: Mapping[str, Sequence[Entry]] = field(default_factory=dict)

    @cached_property
    def _judges(self) -> tuple[Judge, Judge]:
        """Before and after adaptation. MMI tells words apart, and has no reason to keep their boundaries."""
        adaptation = self.model.adaptation
        if adaptation is None:
            return (Judge(self.model.scorer, UNADAPTED_GAP_COST),) * 2
        return Judge(adaptation.unadapted, UNADAPTED_GAP_COST), Judge(adaptation.target, ADAPTED_GAP_COST)

    def align_speaker(self, sources: Sequence[Source]) -> list[Transcript | Problem]:
        read = {source: self._script(source) for source in sources}
        scripts = {source: script for source, script in read.items() if isinstance(script, Script)}

        def short(some: list[Source], passages: list[Passage]) -> Iterator[Transcript | Problem]:
            placements = self._place_together([scripts[source] for source in some], passages)
            for source, passage, placement in zip(some, passages, placements, strict=True):
                yield timed(self.model, source, scripts[source], [passage], [(0, 0, placement)])

        def long(source: Source, passages: Iterator[Passage]) -> Transcript | Problem:
            script, parts = scripts[source], list(passages)
            return timed(self.model, source, script, parts, self._place_long(script, parts))

        aligned = short_ones_together(list(scripts), self.model.front_end.mfcc, short, long)
        results = dict(zip(scripts, aligned, strict=True))
        return [problem if isinstance(problem := read[source], Problem) else results[source] for source in sources]

    def _script(self, source: Source) -> Script | Problem:
        if source.text is None:
            return Problem(source.id, "no transcript: put a .txt file of the same name beside it, or give --text")
        try:
            return Script.of(source.text, self.model, self.own_words)
        except AsrkitError as error:
            return Problem(source.id, str(error))

    def _place_together(self, scripts: list[Script], passages: list[Passage]) -> list[Placement]:
        def place_all(speech: Iterable[Speech], judge: Judge) -> list[Placement]:
            pairs = zip(scripts, speech, strict=True)
            return [place(script.choices(), each, script.lexicon, self.model.phones, judge) for script, each in pairs]

        speech = Speech.of_speaker(self.model, passages)
        placements = place_all(speech, self._judges[0])
        if self.model.adaptation is None:
            return placements
        states = np.concatenate([placement.states for placement in placements])
        held = Posteriors(np.arange(len(states)), states, np.ones(len(states), np.float32)).select(states >= 0)
        transform, _ = self.model.adaptation.estimate(np.vstack([each.features for each in speech]), held)
        return place_all((each.adapted(transform) for each in speech), self._judges[1])

    def _place_long(self, script: Script, parts: list[Passage]) -> Iterable[Placed]:
        words = [word for token in script.readings for word in token[0]]
        tokens = [number for number, token in enumerate(script.readings) for _ in token[0]]
        biased = anchors.biased_model(words, self.model.language_model) if words else self.model.language_model
        lexicon = self.model.lexicon_of(biased.words[len(MARKERS) :], self.own_words)
        decoder = Decoder.build(self.model.phones, lexicon, biased)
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

    def _place_stretch(self, task: tuple[list[list[PronouncedReading]], Speech], lexicon: Lexicon) -> Placement:
        return place(*task, lexicon, self.model.phones, self._judges[1])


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
