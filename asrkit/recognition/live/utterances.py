"""Live dictation and commands, with endpointing: deciding which pause ends an utterance.

The live search, which does not adapt, gives the partial results. The utterance is decoded again for the final one.

In dictation any pause of a certain length is the end. A grammar tells more. After a whole phrase a short pause is
enough, and within an unfinished one the speaker is probably looking for a word.
"""

from math import isfinite

import numpy as np

from asrkit.language.automaton import END, NO_HISTORY, LanguageModel
from asrkit.recognition.foreground import favouring_silence
from asrkit.recognition.live.audio import LiveAudio
from asrkit.recognition.live.listener import Listener
from asrkit.recognition.transcriber import Transcriber
from asrkit.transcript import Transcript

COMPLETE, EXTENSIBLE, UNFINISHED = 0.4, 0.55, 3.0
"""The pause that ends a phrase, in units of the stream's `pause`. An extensible phrase is whole, but could go on."""
PLAUSIBLE = 0.2
"""The words so far count as a phrase with this share of the threshold, since the live scores are rougher."""


class UtteranceListener(Listener):
    def __init__(self, audio: LiveAudio, transcriber: Transcriber, pause: float):
        super().__init__(audio, transcriber, pause)
        self._scores = np.zeros((0, audio.acoustic.phones.state_count), np.float32)
        """Those of the utterance so far, if its words are to be verified."""

    def partial(self) -> Transcript:
        """Return the words of the utterance so far."""
        words = self.transcriber.words_so_far(self.searches[0].so_far()) if self.searches else []
        return Transcript("", tuple(words), end=self.audio.end - self.audio.start, final=False).shifted(
            self.audio.start
        )

    def _search(self, scores: np.ndarray) -> None:
        if len(self.searches) > 1 and len(scores):
            self._scores = np.vstack([self._scores, scores])
            scores = self._foreground()[-len(scores) :]
        super()._search(scores)

    def _foreground(self) -> np.ndarray:
        return favouring_silence(self._scores, self.audio.decibels(len(self._scores)), self.audio.acoustic)

    def _ending_pause(self) -> float:
        commands = self.transcriber.commands
        if commands is None or not (words := (phrase := self.searches[0].so_far()).best_words()):
            return self.pause
        if verifier := commands.verifier:  # Other speech is neither hurried nor waited for.
            factors = verifier.confidences(phrase, commands.passes, self.searches[1].so_far(), self._foreground())
            if factors.prod() < PLAUSIBLE * verifier.threshold:
                return self.pause
        return self.pause * _share_of_pause(commands.grammar.language_model, words)

    def _conclude(self) -> list[Transcript]:
        audio, search, self._scores = self.audio, self.searches[-1], self._scores[:0]
        speech, mean = audio.speech()
        speech = speech.part(slice(search.frames))
        # If the gain has changed, the live search may have taken quiet speech for silence.
        lattice, adapted, speaker = None if audio.gain_changed else search.lattice(), speech, None
        # The live background is good enough to verify with, and searching it again would take most of the time here.
        if len(self.searches) == 1 or audio.acoustic.adaptation:
            lattice, adapted, speaker = self.transcriber.open_passes.finish(speech, lattice, audio.speaker)
        parts = self.transcriber.results(lattice, speech, adapted, audio.start, audio.noises())
        if results := [part for part in parts if part.words or part.rejected]:
            audio.remember(mean, speaker)
        return results


def _share_of_pause(grammar: LanguageModel, words: list[str]) -> float:
    history = grammar.start
    for word in words:
        history = grammar.advance(history, grammar.vocabulary.find(word) or END)[1]
    if not isfinite(grammar.advance(history, END)[0]):
        return UNFINISHED
    choices = 0
    while history != NO_HISTORY:
        choices += grammar.arc_offsets[history + 1] - grammar.arc_offsets[history]
        history = grammar.backoffs[history]
    return COMPLETE if choices == 1 else EXTENSIBLE
