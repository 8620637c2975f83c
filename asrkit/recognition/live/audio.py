"""The part of a stream's audio that is still needed, and the scores of its newest frames."""

from copy import copy

import numpy as np

from asrkit.acoustic_model import AcousticModel, Speech
from asrkit.adaptation.affine import AffineStatistics
from asrkit.features import Frames, MeanStatistics
from asrkit.features.gain_control import levelled
from asrkit.features.non_speech import NoiseDetector
from asrkit.features.voice_activity import VoiceActivity

# All of these are in seconds.
WINDOW, WINDOW_FOR_A_MEAN = 2.5, 4.0
"""The earlier audio that the front end hears with each new block."""
CONTEXT = 1.0
"""The audio from before an utterance that an encoder hears. Without it, the end of a hum would sound like a vowel."""
REMEMBERED = 6.0
"""What all earlier speech counts as, in the speaker's mean and transform."""


class LiveAudio:
    """Samples at the front end's rate. They are taken in blocks, and only those that have been taken are heard."""

    def __init__(self, acoustic: AcousticModel):
        self.acoustic, self._rate = acoustic, acoustic.front_end.sample_rate
        self._samples = np.zeros(0, np.float32)
        self._first_frame = self._context = 0
        """The frame of the stream at which the utterance begins, and how many earlier ones `_samples` begins with."""
        self.taken = 0
        """The number of frames that have been taken, from the first that has not been forgotten."""
        self.gain_changed = False
        self._mean: MeanStatistics | None = None
        self.speaker: AffineStatistics | None = None

    @property
    def start(self) -> float:
        """The time in the stream of the first frame that has not been forgotten."""
        return self._first_frame * self.acoustic.frame_seconds

    @property
    def end(self) -> float:
        return (self._first_frame + self.taken) * self.acoustic.frame_seconds

    def margin(self, longest_wait: float) -> int:
        """Return the number of frames at the end whose scores would still change with more audio."""
        acoustic = self.acoustic
        spliced = acoustic.projection.context if acoustic.projection else 0
        waiting = self.frames_in(min(acoustic.front_end.context_seconds, longest_wait))
        return max(waiting, spliced + acoustic.first_scorer.context)

    def frames_in(self, seconds: float) -> int:
        return round(seconds / self.acoustic.frame_seconds)

    def add(self, samples: np.ndarray) -> None:
        self._samples = np.concatenate([self._samples, samples])

    def take(self, frames: int) -> bool:
        """Take that many more frames if they have arrived, and say whether they had."""
        has_arrived = len(self._samples) >= self._sample_at(self.taken + frames)
        self.taken += frames * has_arrived
        return has_arrived

    def take_all(self) -> None:
        self.taken = self.frames_in(len(self._samples) / self._rate) + 1 - self._context

    def forget(self, frames: int) -> None:
        context = 0 if self.acoustic.normaliser else min(self._context + frames, self.frames_in(CONTEXT))
        self._samples, self._context = self._samples[self._sample_at(frames - context) :], context
        self._first_frame, self.taken, self.gain_changed = self._first_frame + frames, self.taken - frames, False

    def since(self, seconds: float) -> "LiveAudio":
        """Return a copy that begins at that time of the stream, or else as early as it can, with nothing taken yet."""
        later = copy(self)
        later.forget(max(-self._context, self.frames_in(seconds - self.start)))
        later.taken = 0
        return later

    def may_be_speech(self) -> bool:
        return VoiceActivity.of(self._heard(), self._rate).may_be_speech()

    def decibels(self, frames: int) -> np.ndarray:
        """Return the power of each of the first frames, without gain control."""
        samples = self._heard()[: self._sample_at(frames) - self._sample_at(0)]
        return 10 * np.log10(np.resize(samples, (frames, len(samples) // max(frames, 1))).var(axis=1) + 1e-20)

    def noises(self) -> NoiseDetector:
        return NoiseDetector.of(levelled(self._heard(), self._rate))

    def speech(self, first_frame: int = 0) -> tuple[Speech, MeanStatistics]:
        """Return the features from a frame on, and the statistics of the mean that they were normalised with."""
        before = 0 if first_frame else self._context
        acoustic, samples = self.acoustic, self._heard(first_frame - before)
        activity = levelled(samples, self._rate)
        self.gain_changed |= activity.samples is not samples
        frames = Frames.of_activity(activity, acoustic.front_end)
        statistics = MeanStatistics.of(frames).pooled_with(self._mean)
        mean = acoustic.normaliser.mean(statistics) if acoustic.normaliser else None
        return Speech(acoustic.features(frames.features, mean), frames.mute).part(slice(before, None)), statistics

    def scores(self, first_frame: int) -> np.ndarray:
        """Return the unadapted log-likelihoods from a frame on."""
        acoustic, scorer = self.acoustic, self.acoustic.first_scorer
        heard = max(0, first_frame - self.frames_in(WINDOW_FOR_A_MEAN if acoustic.normaliser else WINDOW))
        before = min(first_frame, scorer.context)
        speech = self.speech(heard)[0].part(slice(first_frame - heard - before, None))
        return acoustic.score_table(speech, scorer)[before:]

    def remember(self, mean: MeanStatistics, speaker: AffineStatistics | None) -> None:
        """Carry what an utterance showed of the speaker over to the next one."""
        self._mean = mean.at_most(REMEMBERED)
        if speaker := speaker + self.speaker if speaker and self.speaker else speaker:
            self.speaker = speaker.scaled_to(min(speaker.count, self.frames_in(REMEMBERED)))

    def _sample_at(self, frame: int) -> int:
        """Return where a frame begins in `_samples`. Rounding from the start of the stream prevents drift."""
        shift = self.acoustic.frame_seconds * self._rate
        return round((self._first_frame + frame) * shift) - round((self._first_frame - self._context) * shift)

    def _heard(self, first_frame: int = 0) -> np.ndarray:
        return self._samples[self._sample_at(first_frame) : self._sample_at(self.taken)]
