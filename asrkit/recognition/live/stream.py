"""The stream that users feed. It converts their chunks, and hands them to a listener for speech or for keywords."""

from collections.abc import Iterator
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
        self._session, self._given_rate, self._pause, self._spotting = session, sample_rate, pause, spotting
        self._resampler = None
        if sample_rate != session.model.sample_rate:
            import soxr

            self._resampler = soxr.ResampleStream(sample_rate, session.model.sample_rate, 1)
        self._odd_byte, self._shown, self._finished = b"", "", False
        self._audio = LiveAudio(session.model.acoustic)
        self._woken: float | None = None
        """The end of the keyword whose command is awaited."""
        self._prepare()
        self._start()

    def set_grammar(self, grammar: GrammarLike, lists: Lists | None = None) -> None:
        """Change this stream's grammar, as `Recognizer.set_grammar` does. An unfinished utterance is heard again."""
        self._session.set_grammar(grammar, lists)
        self._prepare()
        if not isinstance(self._listener, Spotter):
            self._woken = self._woken if self._session.grammar else None
            self._start()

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
        self._audio.add(self._resampler.resample_chunk(samples) if self._resampler else samples)
        before, results = self._audio.end, list(self._listen())
        if results:
            self._shown = ""
        if self._audio.end != before and (partial := self._listener.partial()).text != self._shown:
            self._shown = partial.text
            results.append(partial)
        return results

    @single_threaded_blas()
    def finish(self) -> list[Transcript]:
        """End the stream, and return the final results of the audio that is left."""
        if self._finished:
            return []
        self._finished = True
        if self._resampler:
            self._audio.add(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True))
        results = [*self._listen(), *(last := self._listener.finish())]
        return results + (self._listener.finish() if self._wakes(last) else [])

    def _listen(self) -> Iterator[Transcript]:
        while self._audio.take(self._listener.block):
            with single_threaded_blas():
                results = self._listener.step()
            yield from results
            if self._woken is None:
                self._wakes(results)
            elif results or (
                self._audio.end > self._woken + COMMAND_WAIT_SECONDS and not self._listener.partial().words
            ):
                self._woken = None
                self._start()

    def _wakes(self, results: list[Transcript]) -> bool:
        """After a keyword, begin to listen for the grammar's command from the keyword's end."""
        if not (results and results[-1].keyword and self._session.grammar):
            return False
        self._woken = results[-1].end
        self._audio.forget(max(0, self._audio.frames_in(self._woken - self._audio.start)))
        self._start()
        return True

    def _prepare(self) -> None:
        """Build and load all that listening will need."""
        self._transcriber = self._session.transcriber
        if self._session.grammar or not self._spotting:
            warm_up(self._transcriber)
        if self._spotting:
            warm_up(self._spotting.transcriber)

    def _start(self) -> None:
        """Let a new listener take the audio that is not yet done with."""
        self._audio.taken = 0
        self._listener: Listener = UtteranceListener(self._audio, self._transcriber, self._pause)
        if self._spotting and self._woken is None:
            self._listener = Spotter(self._audio, self._spotting, self._pause)
