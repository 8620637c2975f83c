"""Recognising audio as it arrives.

Audio is taken in blocks of a fixed length, so the size of the caller's chunks changes nothing. The search
runs with the mean so far and no transform. At a pause the utterance's lattice is scored again with the
final mean and the speaker's transform, which is quick, and both carry over to the next utterance.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio import as_samples
from asrkit.errors import AsrkitError
from asrkit.features import MeanStatistics
from asrkit.recognition.passages import filled_in, may_be_speech, mute_frames
from asrkit.recognition.passes import Speech
from asrkit.recognition.transcriber import Transcriber
from asrkit.search import Search
from asrkit.transcript import Transcript
from asrkit.transforms.affine import AffineStatistics

BLOCK_FRAMES = 16
LEAD_IN_FRAMES = 48
"""Kept from before the speech began."""
SETTLING_FRAMES = 64
"""Heard before the search starts, so that the mean is that of speech."""
LONGEST_FRAMES = 3000
REMEMBERED_FRAMES = 600
_PAUSE_CHECK_FRAMES = 4


class Stream:
    """Give `feed` chunks of any size, and call `finish` after the last."""

    def __init__(self, transcriber: Transcriber, sample_rate: int, pause: float):
        self._transcriber = transcriber
        self._passes = transcriber.passes
        self._model = transcriber.passes.model
        self._mfcc, self._sample_rate = self._model.front_end.mfcc, sample_rate
        self._pause_frames = pause / self._model.frame_seconds
        self._resampler = None
        if sample_rate != self._mfcc.sample_rate:
            import soxr

            self._resampler = soxr.ResampleStream(sample_rate, self._mfcc.sample_rate, 1)
        self._samples = np.zeros(0, np.float32)
        self._energies = np.zeros((0, len(self._mfcc.filters)), np.float32)
        self._first_frame = self._paused_frames = 0
        self._search: Search | None = None
        self._mean = MeanStatistics(0, np.zeros(len(self._mfcc.basis)))
        self._voice: AffineStatistics | None = None
        self._shown, self._finished = "", False

    def feed(self, chunk: ArrayLike | bytes) -> list[Transcript]:
        """Take samples, or bytes of mono 16-bit PCM. Returns each utterance that ended and, if the words
        since then have changed, a partial result whose `final` is False."""
        if self._finished:
            raise AsrkitError("this stream has finished: ask the recognizer for another")
        if isinstance(chunk, bytes | bytearray | memoryview):
            if len(chunk) % 2:
                raise AsrkitError("a chunk of 16-bit samples has an even number of bytes")
            chunk = np.frombuffer(chunk, "<i2")
        samples = as_samples(chunk, self._sample_rate, self._sample_rate)
        searched = self._search and self._search.frames
        results = list(self._take(self._resampler.resample_chunk(samples) if self._resampler else samples))
        if results:
            self._shown = ""
        if (self._search and self._search.frames) != searched:
            words = self._search.partial().shifted(self._start).best_path() if self._search else []
            partial = Transcript(
                "", tuple(replace(word, confidence=None) for word in words), self._start, self._now, final=False
            )
            if partial.text != self._shown:
                self._shown = partial.text
                results.append(partial)
        return results

    def finish(self) -> list[Transcript]:
        if self._finished:
            return []
        self._finished = True
        rest = (
            self._resampler.resample_chunk(np.zeros(0, np.float32), last=True) if self._resampler else self._samples[:0]
        )
        results = list(self._take(rest))
        self._energies = np.vstack([self._energies, self._mfcc.unpadded_energies(self._samples)])
        if self._search or may_be_speech(self._energies):
            self._advance(margin=0)
            results += self._conclude()
        return results

    @property
    def _start(self) -> float:
        """Frames are not padded here, so each is centred a little after its number."""
        return (self._first_frame * self._mfcc.shift + self._mfcc.padding) / self._mfcc.sample_rate

    @property
    def _now(self) -> float:
        return self._start + len(self._energies) * self._model.frame_seconds

    def _take(self, samples: np.ndarray) -> Iterator[Transcript]:
        self._samples = np.concatenate([self._samples, samples])
        step = BLOCK_FRAMES * self._mfcc.shift
        needed = step + len(self._mfcc.window) - self._mfcc.shift
        while len(self._samples) >= needed:
            self._energies = np.vstack([self._energies, self._mfcc.unpadded_energies(self._samples[:needed])])
            self._samples = self._samples[step:]
            if not self._search and not may_be_speech(self._energies):
                self._forget(max(0, len(self._energies) - LEAD_IN_FRAMES))
            elif self._search or len(self._energies) >= LEAD_IN_FRAMES + SETTLING_FRAMES:
                self._advance(margin=self._model.front_end.context + self._model.first_scorer.context)
                # The longer an utterance runs, the shorter the pause that ends it.
                if self._paused_frames >= self._pause_frames * min(1, 2 - 2 * len(self._energies) / LONGEST_FRAMES):
                    yield from self._conclude()

    def _forget(self, frames: int) -> None:
        self._energies, self._first_frame = self._energies[frames:], self._first_frame + frames

    def _speech(self, first: int = 0) -> tuple[Speech, MeanStatistics]:
        """The utterance from a frame on, normalised by all that has been heard."""
        front_end, mute = self._model.front_end, mute_frames(self._energies)
        cepstra = self._mfcc.cepstra(filled_in(self._energies, mute))
        statistics = MeanStatistics.of(cepstra) + self._mean
        features = front_end.project(cepstra[first:] - statistics.mean(front_end.typical_mean))
        return Speech(features, mute[first:]), statistics

    def _advance(self, margin: int) -> None:
        """Search all frames but the last `margin`, whose context has yet to come."""
        model, passes = self._model, self._passes
        search = self._search = self._search or Search(passes.decoder, model.weights, passes.beams, model.frame_seconds)
        first = max(0, search.frames - model.front_end.context - model.first_scorer.context)
        speech, _ = self._speech(first)
        fresh = slice(search.frames - first, len(speech.features) - margin)
        scores = np.vstack(list(passes.scores(model.first_scorer, speech)))[fresh]
        for block in np.split(scores, range(_PAUSE_CHECK_FRAMES, len(scores), _PAUSE_CHECK_FRAMES)):
            search.advance(block)
            self._paused_frames = self._paused_frames + len(block) if search.is_pausing() else 0

    def _conclude(self) -> list[Transcript]:
        assert self._search is not None
        lattice, frames, adaptation = self._search.lattice(), self._search.frames, self._model.adaptation
        speech, mean = self._speech()
        speech = unadapted = speech.part(slice(frames))
        voice = self._voice
        if adaptation:
            prior = adaptation.prior + voice if voice else adaptation.prior
            transform, heard = self._passes.transform(replace(adaptation, prior=prior), [lattice], [speech])
            speech, voice = speech.adapted(transform), heard + voice if voice else heard
        (lattice,) = self._passes.rescored([lattice], [speech], self._model.scorer)
        result = self._transcriber.read(lattice, self._start, self._transcriber.rejects(lattice, unadapted, speech))
        if result.words:
            self._mean = mean.at_most(REMEMBERED_FRAMES)
            self._voice = voice.scaled_to(REMEMBERED_FRAMES) if voice and voice.count > REMEMBERED_FRAMES else voice
        self._forget(frames)
        self._search, self._paused_frames = None, 0
        return [result] if result.words else []
