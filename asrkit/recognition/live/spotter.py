"""Live keyword spotting. A keyword is reported as soon as the best path has passed its end."""

from typing import NamedTuple

from asrkit.lattice import Lattice
from asrkit.recognition.keywords import Keywords
from asrkit.recognition.live.audio import LiveAudio
from asrkit.recognition.live.listener import BLOCK, Listener
from asrkit.recognition.noise import without_noises
from asrkit.recognition.transcriber import Transcriber
from asrkit.transcript import Transcript, Word

RIVALS_WIDTH = 5.0
"""The paths within this cost of the best one count against a keyword's confidence."""
CONFIRMING_SECONDS = 0.04
"""The sound after a keyword that must have been searched, since it may show the keyword to begin a longer word."""
SHORT_BLOCK, NEARLY_BEST = 0.06, 2.0
"""Blocks are this short while a token within this cost of the best one is inside a keyword."""


class Spotting(NamedTuple):
    """The keywords, and a transcriber whose decoder has them from `first_node` on."""

    keywords: Keywords
    transcriber: Transcriber
    first_node: int


class Spotter(Listener):
    wait = 0.06

    def __init__(self, audio: LiveAudio, spotting: Spotting, pause: float):
        super().__init__(audio, spotting.transcriber, pause)
        self._keywords, self._first_node = spotting.keywords, spotting.first_node
        self._reported_until: dict[str, float] = {}
        self._is_near = False

    def _block_seconds(self) -> float:
        return SHORT_BLOCK * super()._block_seconds() / BLOCK if self._is_near else BLOCK

    def _meanwhile(self) -> list[Transcript]:
        search = self.searches[0]
        # Most blocks hold no keyword, which the best path shows at less cost than a lattice does.
        heard = self._new_keywords(search.so_far(), 0.0)
        results = self._report(self._new_keywords(search.so_far(RIVALS_WIDTH), CONFIRMING_SECONDS) if heard else [])
        has_just_ended = any(search.frames * search.frame_seconds - (word.end or 0) < BLOCK for word in heard)
        self._is_near = has_just_ended or bool((search.best_tokens(NEARLY_BEST)["node"] >= self._first_node).any())
        return results

    def _conclude(self) -> list[Transcript]:
        self._is_near = False
        return self._report(self._new_keywords(self.searches[0].lattice(), 0.0))

    def _new_keywords(self, lattice: Lattice, confirming: float) -> list[Word]:
        heard = Transcript("", tuple(self.transcriber.calibration.of_words(lattice.best_path())))
        return [
            word
            for word in self._keywords.found_in(heard).words
            if word.start is not None and word.end is not None and word.end + confirming <= lattice.times[-1] + 1e-6
            if self.audio.start + (word.start + word.end) / 2 > self._reported_until.get(word.word, 0.0)
        ]

    def _report(self, words: list[Word]) -> list[Transcript]:
        words = [word.shifted(self.audio.start) for word in words and without_noises(words, self.audio.noises())]
        self._reported_until |= {word.word: word.end or 0.0 for word in words}
        return [Transcript("", (word,), word.start or 0.0, word.end or 0.0, keyword=word.word) for word in words]
