"""A front end's features of some audio, with what voice activity detection says about each frame."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.features.gain_control import levelled
from asrkit.features.mfcc import Mfcc
from asrkit.features.protocol import FrontEnd, checked_features
from asrkit.features.voice_activity import VoiceActivity


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """The features of one utterance, before normalisation."""

    features: np.ndarray
    """(frames, dimensions)"""
    levels: np.ndarray
    """The loudness of each frame in decibels."""
    mute: np.ndarray
    """Whether each frame is digital silence."""
    frame_seconds: float

    @classmethod
    def of(cls, samples: np.ndarray, front_end: FrontEnd) -> Self:
        """Apply gain control to samples at the front end's rate, and then the front end."""
        return cls.of_activity(levelled(samples, front_end.sample_rate), front_end)

    @classmethod
    def of_activity(cls, activity: VoiceActivity, front_end: FrontEnd) -> Self:
        """Apply the front end to audio whose voice activity is known."""
        step = front_end.frame_seconds
        if isinstance(front_end, Mfcc) and front_end.has_filterbank_of(activity.analysis):  # this saves a second FFT
            return cls(activity.log_energies @ front_end.basis.T, activity.levels, activity.mute, step)
        features = checked_features(front_end, activity.samples if len(activity.levels) else activity.samples[:0])
        nearest = ((np.arange(len(features)) + 0.5) * step / activity.analysis.frame_seconds).astype(int)
        return cls(features, activity.levels.take(nearest, mode="clip"), activity.mute.take(nearest, mode="clip"), step)

    @classmethod
    def none(cls, front_end: FrontEnd) -> Self:
        """Return no frames at all, for audio that holds no speech."""
        features = np.zeros((0, front_end.dimensions), np.float32)
        return cls(features, features[:, 0], np.zeros(0, bool), front_end.frame_seconds)

    def __len__(self) -> int:
        return len(self.features)
