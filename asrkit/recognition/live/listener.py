"""The loop that recognising and keyword spotting share: wait for speech, search it block by block, and find its end.

The lengths of the blocks depend on the audio alone, so the size of the caller's chunks changes nothing.
"""

from abc import ABC, abstractmethod
from math import isinf

import numpy as np

from asrkit.recognition.live.audio import LiveAudio
from asrkit.recognition.passes import Passes
from asrkit.recognition.transcriber import Transcriber
from asrkit.search.online import OnlineSearch
from asrkit.transcript import Transcript

# All of these are in seconds.
LEAD_IN = 0.48
"""The audio that is kept from before the speech began."""
SETTLING = 0.64
"""The speech that is heard before the search starts, if the model subtracts a mean, so that it is that of speech."""
LONGEST_UTTERANCE = 30.0
BLOCK, BLOCK_WITH_ATTENTION = 0.16, 0.32
"""A large encoder could not keep up with speech if it ran as often as other front ends do."""
_PAUSE_CHECK, _CLEAR_PAUSE = 0.04, 0.08


class Listener(ABC):
    """Follows a stream's audio, one utterance at a time."""

    wait = 0.1
    """The most seconds that a frame waits for the audio after it, however much the front end would use."""

    def __init__(self, audio: LiveAudio, transcriber: Transcriber, pause: float):
        self.audio, self.transcriber, self.pause = audio, transcriber, pause
        self.searches: list[OnlineSearch] = []
        """The search for the words and then, for a grammar, that of its background. There is none in silence."""
        self._paused = self._missing = 0

    @property
    def block(self) -> int:
        """The number of frames to take next. In a pause it is no more than would end the utterance."""
        usual = self.audio.frames_in(self._block_seconds())
        return max(1, min(usual, self._missing or usual))

    @property
    def hears_speech(self) -> bool:
        """Whether an utterance is under way."""
        if not self.searches:
            return self.audio.may_be_speech()
        return not self._paused or bool(self.searches[-1].so_far().best_words())

    def step(self) -> list[Transcript]:
        """Handle the block that was just taken, and return any final results."""
        audio = self.audio
        if not self.searches and not audio.may_be_speech():
            audio.forget(max(0, audio.taken - audio.frames_in(LEAD_IN)))
            return []
        if audio.acoustic.normaliser and audio.taken < audio.frames_in(LEAD_IN + SETTLING) and not self.searches:
            return []
        self._advance(audio.margin(self.wait))
        # The longer an utterance runs, the shorter the pause that ends it.
        share = min(1, 2 - 2 * audio.taken / audio.frames_in(LONGEST_UTTERANCE))
        needed = audio.frames_in(share * self._ending_pause()) if self._paused else 1
        self._missing = needed - self._paused if self._paused else 0
        return self._end_utterance() if share <= 0 or self._paused >= needed else self._meanwhile()

    def finish(self) -> list[Transcript]:
        """Return the results of the audio that is left, since no more will come."""
        self.audio.take_all()
        if not self.searches and not self.audio.may_be_speech():
            return []
        self._advance(margin=0)
        return self._end_utterance()

    @abstractmethod
    def _conclude(self) -> list[Transcript]:
        """Return the final results of the frames that have been searched."""

    def _meanwhile(self) -> list[Transcript]:
        """Return the results that need not wait for the utterance to end."""
        return []

    def _block_seconds(self) -> float:
        return BLOCK_WITH_ATTENTION if isinf(self.audio.acoustic.front_end.context_seconds) else BLOCK

    def _ending_pause(self) -> float:
        """Return the seconds of silence that would end the utterance as it stands."""
        return self.pause

    def _advance(self, margin: int) -> None:
        """Search the new frames. The last `margin` wait for more audio, except in a pause, where little is at stake."""
        transcriber = self.transcriber
        if not self.searches:
            background = [] if transcriber.open_passes is transcriber.passes else [transcriber.open_passes]
            self.searches = list(map(_new_search, [transcriber.passes, *background]))
        scores = self.audio.scores(self.searches[0].frames)
        settled, recent = np.split(scores, [max(0, len(scores) - margin)])
        self._search(settled)
        if self._paused >= self.audio.frames_in(_CLEAR_PAUSE):
            self._search(recent)

    def _search(self, scores: np.ndarray) -> None:
        step = max(1, self.audio.frames_in(_PAUSE_CHECK))
        for block in (scores[first : first + step] for first in range(0, len(scores), step)):
            for search in self.searches:
                search.advance(block)
            # A grammar's search takes speech outside the grammar for silence, so the background must agree.
            self._paused = self._paused + len(block) if all(each.is_pausing() for each in self.searches) else 0

    def _end_utterance(self) -> list[Transcript]:
        results = self._conclude()
        # Where there was only noise, its end is the lead-in of any speech that follows.
        kept = 0 if results else min(self._paused // 2, self.audio.frames_in(LEAD_IN))
        self.audio.forget(self.searches[0].frames - kept)
        self.searches, self._paused, self._missing = [], 0, 0
        return results


def _new_search(passes: Passes) -> OnlineSearch:
    return OnlineSearch(passes.decoder, passes.weights, passes.beams, passes.acoustic.frame_seconds)
