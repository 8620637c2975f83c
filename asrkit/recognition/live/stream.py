"""The stream that users feed. It converts their chunks, and hands them to a listener for speech or for keywords."""

from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from asrkit._core.parallel import single_threaded_blas
from asrkit.audio import as_samples
from asrkit.errors import AsrkitError, UsageError
from asrkit.language.grammar.grammar import GrammarLike, Lists
from asrkit.recognition.live.audio import LiveAudio
from asrkit.recognition.live.listener import LONGEST_UTTERANCE, Listener
from asrkit.recognition.live.spotter import Spotter, Spotting
from asrkit.recognition.live.utterances import UtteranceListener
from asrkit.recognition.live.warm_up import warm_up
from asrkit.recognition.transcriber import Transcriber
from asrkit.transcript import Transcript

if TYPE_CHECKING:
    from asrkit.recognition.recognizer import Recognizer

COMMAND_WAIT_SECONDS = 5.0
"""How long after a keyword a command may begin."""


class Stream:
    """Live recognition. Get one from `Recognizer.stream`, `feed` it chunks of any size, and call `finish` at the end.

    Each stream belongs to one thread at a time. Any number of streams can run at once on one recognizer.
    """

    def __init__(self, session: "Recognizer", sample_rate: int, pause: float, spotting: Spotting | None):
        if not 0 < pause <= LONGEST_UTTERANCE:
            raise UsageError(f"The pause must be above 0 and at most {LONGEST_UTTERANCE:g} seconds, not {pause}.")
        as_samples(np.zeros(0), sample_rate, sample_rate)  # This refuses an impossible rate now, and not in `feed`.
        self._session, self._given_rate, self._pause = session, sample_rate, pause
        self._resampler = None
        if sample_rate != session.model.sample_rate:
            import soxr

            self._resampler = soxr.ResampleStream(sample_rate, session.model.sample_rate, 1)
        self._odd_byte, self._shown, self._finished = b"", "", False
        self._transcriber, audio = self._prepared(spotting), LiveAudio(session.model.acoustic)
        self._spotter = spotting and Spotter(audio, spotting, pause)
        self._listener = None if spotting else UtteranceListener(audio, self._transcriber, pause)
        self._awake_until = inf

    @property
    def is_awake(self) -> bool:
        """Whether speech is being recognised. With keywords, that is from a keyword to the end of its command."""
        return self._listener is not None

    def set_grammar(self, grammar: GrammarLike, lists: Lists | None = None) -> None:
        """Change this stream's grammar, as `Recognizer.set_grammar` does. An unfinished utterance is heard again."""
        self._session.set_grammar(grammar, lists)
        self._transcriber = self._prepared(self._spotter)
        if self._listener:
            self._listen_to(self._listener.audio, self._listener.audio.start)

    def set_lists(self, lists: Lists) -> None:
        """Replace some lists of this stream's grammar, as `Recognizer.set_lists` does."""
        self.set_grammar(self._session.grammar, lists)

    def feed(self, chunk: ArrayLike | bytes) -> list[Transcript]:
        """Take the next piece of audio.

        Parameters
        ----------
        chunk : np.ndarray [shape=(n,) or (n, channels)] or bytes
            Samples, or mono 16-bit little-endian PCM, which may end in the middle of a sample.

        Returns
        -------
        list of Transcript
            Each keyword that was found and each utterance that ended, also one that was rejected. Then, if the words
            since have changed, a partial result whose `final` is False.
        """
        if self._finished:
            raise AsrkitError("This stream has finished. Ask the recognizer for another.")
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(chunk)
            chunk, self._odd_byte = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        samples = as_samples(chunk, self._given_rate, self._given_rate)
        before = self._listener and self._listener.audio.end
        results = list(self._take(self._resampler.resample_chunk(samples) if self._resampler else samples))
        if results:
            self._shown = ""
        listener = self._listener
        if listener and listener.audio.end != before and (partial := listener.partial()).text != self._shown:
            self._shown = partial.text
            results.append(partial)
        return results

    @single_threaded_blas()
    def finish(self) -> list[Transcript]:
        """End the stream, and return the final results of the audio that is left."""
        if self._finished:
            return []
        self._finished, rest = True, np.zeros(0, np.float32)
        results = list(self._take(self._resampler.resample_chunk(rest, last=True) if self._resampler else rest))
        if self._spotter:
            results += [*self._after_spotting(self._spotter.finish()), *self._take(rest)]
        return results + (self._after_listening(self._listener.finish()) if self._listener else [])

    def _take(self, samples: np.ndarray) -> Iterator[Transcript]:
        for each in self._listeners():
            each.audio.add(samples)
        while True:
            # The one whose next block ends first goes first, so that chunks of any size give the same order.
            due = min(self._listeners(), key=lambda each: each.audio.frames_in(each.audio.end) + each.block)
            if not due.audio.take(due.block):
                return
            with single_threaded_blas():
                results = due.step()
                results = self._after_spotting(results) if due is self._spotter else self._after_listening(results)
            yield from results

    def _listeners(self) -> list[Listener]:
        return [each for each in (self._spotter, self._listener) if each]

    def _after_spotting(self, keywords: list[Transcript]) -> list[Transcript]:
        """Listen for a command from the end of a keyword, unless the keyword may be a part of the awaited one."""
        if self._listener and self._session.grammar:
            known = self._session.grammar.language_model.vocabulary
            keywords = [each for each in keywords if not all(word in known for word in each.text.split())]
        if not keywords or not self._spotter:
            return []
        self._awake_until = keywords[-1].end + COMMAND_WAIT_SECONDS
        self._listen_to(self._spotter.audio, keywords[-1].end)
        return keywords

    def _after_listening(self, results: list[Transcript]) -> list[Transcript]:
        """With keywords, stop listening at the first command, or when the time for one has passed."""
        if self._spotter and self._listener:
            if commands := [place for place, result in enumerate(results) if result.words]:
                self._listener, results = None, results[: commands[0] + 1]
            elif self._listener.audio.end > self._awake_until and not self._listener.hears_speech:
                self._listener = None
        return results

    def _listen_to(self, audio: LiveAudio, start: float) -> None:
        is_needed = self._session.grammar or not self._spotter
        self._listener = UtteranceListener(audio.since(start), self._transcriber, self._pause) if is_needed else None

    def _prepared(self, spotter: Spotting | Spotter | None) -> Transcriber:
        """Build and load all that listening will need."""
        transcriber = self._session.transcriber
        if self._session.grammar or not spotter:
            warm_up(transcriber)
        if spotter:
            warm_up(spotter.transcriber)
        return transcriber
