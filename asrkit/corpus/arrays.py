"""Utterances that are no audio file: samples in memory, and features that were computed elsewhere."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio import as_samples, separate_channels_of
from asrkit.audio.files import AudioInfo
from asrkit.audio.samples import as_frames
from asrkit.corpus.names import speakers_of
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, UsageError, require

IN_MEMORY = Path("<memory>")
"""The `path` of an utterance that has no file."""
_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayUtterance(Utterance):
    """An utterance whose recording is an array of samples."""

    read: Callable[[], np.ndarray] = field(repr=False)
    """Returns the whole recording, with the shape (samples, channels)."""
    sample_rate: int

    @classmethod
    def of(cls, id: str, samples: ArrayLike, sample_rate: int, speaker: str = "", text: str | None = None) -> Self:
        read = partial(np.asarray, as_frames(samples, sample_rate))
        return cls(id, IN_MEMORY, speaker, text, read=read, sample_rate=sample_rate)

    @property
    def audio_file(self) -> None:
        return None

    def info(self) -> AudioInfo:
        length, channels = self.read().shape
        return AudioInfo(self.sample_rate, channels, length / self.sample_rate)

    def load(self, sample_rate: int) -> np.ndarray:
        return as_samples(self._span(), self.sample_rate, sample_rate, self.channel)

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        samples = self.load(sample_rate)
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))

    def separate_channels(self) -> tuple[int, ...]:
        return separate_channels_of(self._span(), self.sample_rate)

    def _span(self) -> np.ndarray:
        return self.read()[_rows(self, self.sample_rate)]


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureUtterance(Utterance):
    """An utterance that has features in place of audio. Only a model that was trained on such features takes it."""

    read: Callable[[], np.ndarray] = field(repr=False)
    """Returns the features, from memory or from `path`."""
    frame_seconds: float
    offset: float = 0.0
    """The time of their first frame in the recording."""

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
        """Return the features from `start` to `end`, with the shape (frames, dimensions)."""
        return self._checked()[_rows(self, 1 / self.frame_seconds, self.offset)]

    def _checked(self) -> np.ndarray:
        features = self.read()
        if features.ndim != 2 or not features.shape[1] or features.dtype.kind not in "iuf":
            raise AsrkitError(f"Features must be numbers of the shape (frames, dimensions), not {features.shape}.")
        if not np.isfinite(features := features.astype(np.float32, copy=False)).all():
            raise AsrkitError("Some features are NaN or infinite.")
        return features

    def info(self) -> AudioInfo:
        """Features have a duration, but no sample rate and no channels."""
        return AudioInfo(0, 0, self.offset + len(self._checked()) * self.frame_seconds)

    def load(self, sample_rate: int) -> np.ndarray:
        raise self._no_audio()

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        raise self._no_audio()

    def separate_channels(self) -> tuple[int, ...]:
        return ()

    def _no_audio(self) -> AsrkitError:
        return AsrkitError("This needs audio, but the corpus has only features. Those need a model trained on them.")


def utterances_of(
    arrays: Any, texts: Any, speakers: Any, sample_rate: int | None, frame_seconds: float | None
) -> list[Utterance]:
    """Make the utterances of `Corpus.from_arrays`, which describes the parameters."""
    if (sample_rate is None) == (frame_seconds is None):
        raise UsageError("Give either sample_rate, for arrays of samples, or frame_seconds, for arrays of features.")
    named = {str(key): each for key, each in (arrays.items() if isinstance(arrays, Mapping) else enumerate(arrays))}
    said, spoken_by = _by_id(texts, list(named), "text"), _by_id(speakers, list(named), "speaker")
    spoken_by = speakers_of({key: spoken_by.get(key, "") for key in named})
    make, rate = (FeatureUtterance.of, frame_seconds) if sample_rate is None else (ArrayUtterance.of, sample_rate)
    utterances: list[Utterance] = []
    for key, array in named.items():
        try:
            require(np.ndim(array), "This is no array. Give a list or a dict that has an array for each utterance.")
            utterances.append(make(key, array, rate, spoken_by[key], said.get(key)))  # type: ignore[arg-type]
        except AsrkitError as error:
            raise AsrkitError(str(error), f"Utterance {key}") from None
    return utterances


def _by_id(values: Mapping[str, str] | Iterable[str] | None, ids: list[str], what: str) -> dict[str, str]:
    if values is None:
        return {}
    require(not isinstance(values, str), f"Give a list or a dict that has a {what} for each array.")
    if not isinstance(values, Mapping):
        listed = list(values)
        require(len(listed) == len(ids), f"There are {len(ids)} arrays, but {len(listed)} {what}s.")
        values = dict(zip(ids, listed, strict=True))
    found = {str(key): str(value) for key, value in values.items() if value is not None}
    require(not found or found.keys() & set(ids), f"No {what} has the id of an array.")
    return found


def _rows(utterance: Utterance, rate: float, offset: float = 0.0) -> slice:
    """Return an utterance's span in an array that has `rate` rows a second, from `offset` seconds on."""
    end = None if utterance.end is None else round((utterance.end - offset) * rate)
    return slice(max(round((utterance.start - offset) * rate), 0), end)
