"""Utterances that are no audio file: samples in memory, and features that were computed elsewhere."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio import as_samples, separate_channels_of
from asrkit.audio.files import AudioInfo
from asrkit.audio.samples import as_frames
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, require

IN_MEMORY = Path("<memory>")
"""The `path` of an utterance that has no file."""
_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayUtterance(Utterance):
    """An utterance whose recording is an array of samples."""

    samples: np.ndarray = field(repr=False)
    """The whole recording, with the shape (samples, channels)."""
    sample_rate: int

    @classmethod
    def of(cls, id: str, samples: ArrayLike, sample_rate: int, speaker: str = "", text: str | None = None) -> Self:
        return cls(id, IN_MEMORY, speaker, text, samples=as_frames(samples, sample_rate), sample_rate=sample_rate)

    @property
    def audio_file(self) -> None:
        return None

    def info(self) -> AudioInfo:
        return AudioInfo(self.sample_rate, self.samples.shape[1], len(self.samples) / self.sample_rate)

    def load(self, sample_rate: int) -> np.ndarray:
        return as_samples(self.samples[_rows(self, self.sample_rate)], self.sample_rate, sample_rate, self.channel)

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        samples = self.load(sample_rate)
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))

    def separate_channels(self) -> tuple[int, ...]:
        return separate_channels_of(self.samples[_rows(self, self.sample_rate)], self.sample_rate)


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureUtterance(Utterance):
    """An utterance that has features in place of audio. Only a model that was trained on such features takes it."""

    read: Callable[[], np.ndarray] = field(repr=False)
    """Returns the features, from memory or from `path`. They are those of the span from `start` to `end`."""
    frame_seconds: float

    def __post_init__(self) -> None:
        step = self.frame_seconds
        require(0.001 <= step <= 0.2, f"A frame must last from 0.001 to 0.2 seconds, not {step}.")

    @classmethod
    def of(cls, id: str, features: ArrayLike, frame_seconds: float, speaker: str = "", text: str | None = None) -> Self:
        return cls(id, IN_MEMORY, speaker, text, read=partial(np.asarray, features), frame_seconds=frame_seconds)

    @property
    def audio_file(self) -> None:
        return None

    def features(self) -> np.ndarray:
        """Return the features, with the shape (frames, dimensions)."""
        features = self.read()
        if features.ndim != 2 or not features.shape[1] or features.dtype.kind not in "iuf":
            raise AsrkitError(f"Features must be numbers of the shape (frames, dimensions), not {features.shape}.")
        if not np.isfinite(features := features.astype(np.float32, copy=False)).all():
            raise AsrkitError("Some features are NaN or infinite.")
        return features

    def info(self) -> AudioInfo:
        raise self._no_audio()

    def load(self, sample_rate: int) -> np.ndarray:
        raise self._no_audio()

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        raise self._no_audio()

    def separate_channels(self) -> tuple[int, ...]:
        return ()

    def _no_audio(self) -> AsrkitError:
        return AsrkitError("This needs audio, but the corpus has only features. Those need a model trained on them.")


def _rows(utterance: Utterance, sample_rate: int) -> slice:
    return slice(round(utterance.start * sample_rate), utterance.end and round(utterance.end * sample_rate))
