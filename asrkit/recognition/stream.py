"""Online decoding: recognising audio as it arrives.

Audio is taken in blocks of a fixed length, so the size of the caller's chunks changes nothing. After each block the
front end runs on the last few seconds, and a search without adaptation moves on through the new frames. It gives the
partial results, and finds the pause that ends an utterance (endpointing). The whole utterance is then decoded for
the final result, and the speaker's mean and transform carry over to the next one.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import isinf

import numpy as np
from numpy.typing import ArrayLike

from asrkit._core.parallel import single_threaded_blas
from asrkit.acoustic_model import Speech
from asrkit.adaptation.affine import AffineStatistics
from asrkit.audio import as_samples
from asrkit.errors import AsrkitError, UsageError
from asrkit.features import Frames, MeanStatistics
from asrkit.features.gain_control import levelled
from asrkit.features.non_speech import NoiseDetector
from asrkit.features.voice_activity import VoiceActivity
from asrkit.recognition.transcriber import Transcriber
from asrkit.search import Search
from asrkit.transcript import Transcript

# All of these are in seconds.
BLOCK, BLOCK_WITH_ATTENTION = 0.16, 0.32
"""A large encoder could not keep up with speech if it ran as often as other front ends do."""
LEAD_IN = 0.48
"""The audio that is kept from before the speech began."""
SETTLING = 0.64
"""The speech that is heard before the search starts, so that the mean is that of speech."""
WINDOW = 4.0
LONGEST_WAIT = 0.2
"""The most that a frame waits for the audio after it, however much the front end would use."""
LONGEST_UTTERANCE = 30.0
REMEMBERED = 6.0
"""What all earlier speech counts as, in the mean and the transform."""
_PAUSE_CHECK = 0.04


class Stream:
    """Live recognition. Get one from `Recognizer.stream`, `feed` it chunks of any size, and call `finish` at the end.

    Each stream belongs to one thread at a time. Any number of streams can run at once on one recognizer.
    """

    def __init__(self, transcriber: Transcriber, sample_rate: int, pause: float):
        if not 0 < pause <= LONGEST_UTTERANCE:
            raise UsageError(f"The pause must be above 0 and at most {LONGEST_UTTERANCE:g} seconds, not {pause}.")
        as_samples(np.zeros(0), sample_rate, sample_rate)  # This refuses an impossible rate now, and not in `feed`.
        self._transcriber, self._acoustic = transcriber, transcriber.acoustic
        self._given_rate, self._rate = sample_rate, self._acoustic.front_end.sample_rate
        self._pause = pause
        self._resampler = None
        if sample_rate != self._rate:
            import soxr

            self._resampler = soxr.ResampleStream(sample_rate, self._rate, 1)
        self._odd_byte = b""
        self._samples = np.zeros(0, np.float32)
        # The samples begin at this frame of the stream, and this many of their frames have been taken.
        self._first_frame = self._taken = 0
        self._search: Search | None = None
        self._paused_frames, self._gain_changed = 0, False
        self._mean: MeanStatistics | None = None
        self._speaker: AffineStatistics | None = None
        self._shown, self._finished = "", False

    @single_threaded_blas()
    def feed(self, chunk: ArrayLike | bytes) -> list[Transcript]:
        """Take the next piece of audio.

        Parameters
        ----------
        chunk : np.ndarray [shape=(n,) or (n, channels)] or bytes
            Samples, or mono 16-bit little-endian PCM, which may end in the middle of a sample.

        Returns
        -------
        list of Transcript
            Each utterance that ended and, if the words since have changed, a partial result whose `final` is False.
        """
        if self._finished:
            raise AsrkitError("This stream has finished. Ask the recognizer for another.")
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(chunk)
            chunk, self._odd_byte = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        samples = as_samples(chunk, self._given_rate, self._given_rate)
        searched = self._search and self._search.frames
        results = list(self._take(self._resampler.resample_chunk(samples) if self._resampler else samples))
        if results:
            self._shown = ""
        if (self._search and self._search.frames) != searched and (partial := self._partial()).text != self._shown:
            self._shown = partial.text
            results.append(partial)
        return results

    @single_threaded_blas()
    def finish(self) -> list[Transcript]:
        """End the stream, and return the final results of the audio that is left."""
        if self._finished:
            return []
        self._finished, rest = True, self._samples[:0]
        results = list(self._take(self._resampler.resample_chunk(rest, last=True) if self._resampler else rest))
        self._taken = self._frames_in(len(self._samples) / self._rate) + 1
        if self._search or self._may_be_speech():
            self._advance(margin=0)
            results += self._conclude()
        return results

    def _frames_in(self, seconds: float) -> int:
        return round(seconds / self._acoustic.frame_seconds)

    def _sample_at(self, frame: int) -> int:
        """Return where a frame begins in `_samples`. Rounding from the start of the stream prevents drift."""
        shift = self._acoustic.frame_seconds * self._rate
        return round((self._first_frame + frame) * shift) - round(self._first_frame * shift)

    def _heard(self, first_frame: int = 0) -> np.ndarray:
        return self._samples[self._sample_at(first_frame) : self._sample_at(self._taken)]

    def _may_be_speech(self) -> bool:
        return VoiceActivity.of(self._heard(), self._rate).may_be_speech()

    def _take(self, samples: np.ndarray) -> Iterator[Transcript]:
        block = self._frames_in(BLOCK_WITH_ATTENTION if isinf(self._acoustic.front_end.context_seconds) else BLOCK)
        self._samples = np.concatenate([self._samples, samples])
        while len(self._samples) >= self._sample_at(self._taken + block):
            self._taken += block
            if not self._search and not self._may_be_speech():
                self._forget(max(0, self._taken - self._frames_in(LEAD_IN)))
            elif self._search or self._taken >= self._frames_in(LEAD_IN + SETTLING):
                self._advance(self._margin)
                # The longer an utterance runs, the shorter the pause that ends it.
                share = min(1, 2 - 2 * self._taken / self._frames_in(LONGEST_UTTERANCE))
                if self._paused_frames * self._acoustic.frame_seconds >= share * self._pause:
                    yield from self._conclude()

    @property
    def _margin(self) -> int:
        """The number of frames at the end whose scores would still change with more audio."""
        acoustic = self._acoustic
        spliced = acoustic.projection.context if acoustic.projection else 0
        waiting = self._frames_in(min(acoustic.front_end.context_seconds, LONGEST_WAIT))
        return waiting + spliced + acoustic.first_scorer.context

    def _forget(self, frames: int) -> None:
        self._samples = self._samples[self._sample_at(frames) :]
        self._first_frame, self._taken = self._first_frame + frames, self._taken - frames

    def _speech(self, first_frame: int) -> tuple[Speech, MeanStatistics]:
        """Return the features from a frame on, and the statistics of the mean that they were normalised with."""
        acoustic, samples = self._acoustic, self._heard(first_frame)
        activity = levelled(samples, self._rate)
        self._gain_changed |= activity.samples is not samples
        frames = Frames.of_activity(activity, acoustic.front_end)
        statistics = MeanStatistics.of(frames).pooled_with(self._mean)
        mean = acoustic.normaliser.mean(statistics) if acoustic.normaliser else None
        return Speech(acoustic.features(frames.features, mean), frames.mute), statistics

    def _advance(self, margin: int) -> None:
        """Search all new frames but the last `margin`."""
        acoustic, passes = self._acoustic, self._transcriber.passes
        search = self._search or Search(passes.decoder, passes.weights, passes.beams, acoustic.frame_seconds)
        self._search, first = search, max(0, search.frames - self._frames_in(WINDOW))
        before = min(search.frames, acoustic.first_scorer.context)
        speech = self._speech(first)[0].part(slice(search.frames - first - before, None))
        if len(speech) <= before + margin:
            return
        scores = np.vstack(list(acoustic.scores(speech, acoustic.first_scorer)))[before : len(speech) - margin]
        step = max(1, self._frames_in(_PAUSE_CHECK))
        for block in np.split(scores, range(step, len(scores), step)):
            search.advance(block)
            self._paused_frames = self._paused_frames + len(block) if search.is_pausing() else 0

    def _partial(self) -> Transcript:
        start, end = (self._acoustic.frame_seconds * (self._first_frame + each) for each in (0, self._taken))
        words = self._search.partial().shifted(start).best_path() if self._search else []
        return Transcript("", tuple(replace(word, confidence=None) for word in words), start, end, final=False)

    def _conclude(self) -> list[Transcript]:
        assert self._search is not None
        frames, transcriber = self._search.frames, self._transcriber
        speech, mean = self._speech(0)
        speech = speech.part(slice(frames))
        # If the gain has changed, the live search may have taken quiet speech for silence.
        first_pass = None if self._gain_changed else self._search.lattice()
        lattice, adapted, speaker = transcriber.passes.finish(speech, first_pass, self._speaker)
        start = self._first_frame * self._acoustic.frame_seconds
        result = transcriber.read(lattice, start, transcriber.rejects(lattice, speech, adapted))
        result = transcriber.without_noises(result, NoiseDetector.of(levelled(self._heard(), self._rate)), start)
        if result.words:
            self._mean = mean.at_most(REMEMBERED)
            if speaker := speaker + self._speaker if speaker and self._speaker else speaker:
                self._speaker = speaker.scaled_to(min(speaker.count, self._frames_in(REMEMBERED)))
        self._forget(frames)
        self._search, self._paused_frames, self._gain_changed = None, 0, False
        return [result] if result.words else []
