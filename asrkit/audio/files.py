"""Reading audio files, whole or a block at a time."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.audio.decoders import Decoder, open_audio
from asrkit.audio.samples import convert, join
from asrkit.errors import AsrkitError

MAX_SECONDS = 1e7
"""The latest time that a span may name."""
MAX_OVERSHOOT = 0.5
"""The seconds by which a span may end after its recording, as in Kaldi. Times are often rounded up."""


class AudioInfo(NamedTuple):
    """The sample rate of a recording in hertz, its number of channels, and its duration in seconds."""

    sample_rate: int
    channels: int
    duration: float


def audio_info(path: str | Path) -> AudioInfo:
    """Find the sample rate, the number of channels and the true duration of a recording.

    The file is decoded only if its header cannot be relied on, as that of an MP3 cannot.

    Parameters
    ----------
    path
        An audio or video file.

    Returns
    -------
    AudioInfo
        A named tuple of `sample_rate`, `channels` and `duration`, which is that of the samples `read_audio` gives.

    Examples
    --------
    >>> round(audio_info("sample_audio/weather.wav").duration, 2)
    2.36
    """
    with open_audio(path) as audio:
        return AudioInfo(audio.sample_rate, audio.channels, audio.count_frames() / audio.sample_rate)


def read_audio(
    path: str | Path, sample_rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> np.ndarray:
    """Read a recording in any common format as mono samples at the rate that a model needs.

    Times are those that a player shows: where the sound starts late or has gaps, there is silence.

    Parameters
    ----------
    path
        An audio or video file.
    sample_rate
        The rate of the result, in hertz.
    start, end
        The span to read, in seconds. By default it is the whole recording.
    channel
        The channel to read, counted from 1. By default all channels are averaged.

    Returns
    -------
    numpy.ndarray
        float32 samples of the shape (samples,), between -1 and 1.

    Raises
    ------
    AsrkitError
        If the file is not audio, is damaged or cut off, or ends more than half a second before the span does.

    Examples
    --------
    >>> read_audio("sample_audio/weather.wav", 16000, start=0.5, end=1.5).shape
    (16000,)
    """
    return join(read_blocks(path, sample_rate, start, end, channel))


def read_blocks(
    path: str | Path, sample_rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Read a recording a few seconds at a time, so that one of any length needs little memory.

    Parameters
    ----------
    path, sample_rate, start, end, channel
        As for `read_audio`.

    Yields
    ------
    numpy.ndarray
        Blocks of the shape (samples,), which together are the result of `read_audio`.
    """
    with open_audio(path) as audio:
        yield from convert(read_span(audio, start, end, path), audio.sample_rate, sample_rate, channel, path)


def read_span(audio: Decoder, start: float, end: float | None, path: str | Path) -> Iterator[np.ndarray]:
    """Yield all channels of a span, in blocks that are not empty, and check that the recording holds the span."""
    if not 0 <= start <= (start if end is None else end) <= MAX_SECONDS:
        raise AsrkitError(f"{start} to {end} is not a span of seconds.", path)
    first = position = round(start * audio.sample_rate)
    last = sys.maxsize if end is None else round(end * audio.sample_rate)
    for block in filter(len, audio.blocks(first, last)):
        position += len(block)
        yield block
    if 0 < first == position < last:
        raise AsrkitError(f"The recording ends before {start:g} s, where the span starts.", path)
    if end is not None and end > (length := position / audio.sample_rate) + MAX_OVERSHOOT:
        raise AsrkitError(f"The span ends at {end:g} s, but the recording ends at {length:.2f} s.", path)
