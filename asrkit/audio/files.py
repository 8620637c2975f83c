"""Audio files, whole or a block at a time."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.audio.decoders import Ffmpeg, Sndfile, open_audio
from asrkit.audio.samples import convert, join
from asrkit.errors import AsrkitError

AUDIO_SUFFIXES = frozenset(
    {".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".caf", ".flac", ".m4a", ".m4b", ".mka", ".mkv", ".mov"}
    | {".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave", ".webm", ".wma"}
)
"""How recordings are told from the other files in a folder."""
MAX_SECONDS = 1e7
"""The latest time that a span may name."""


class AudioInfo(NamedTuple):
    sample_rate: int
    channels: int
    duration: float


def audio_info(path: str | Path) -> AudioInfo:
    """From the header where that states the length exactly, and else by decoding."""
    with open_audio(path) as audio:
        return AudioInfo(audio.sample_rate, audio.channels, audio.count_frames() / audio.sample_rate)


def read_audio(
    path: str | Path, sample_rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> np.ndarray:
    """The samples from `start` to `end` seconds, of one channel (counted from 1) or the mix of all."""
    return join(read_blocks(path, sample_rate, start, end, channel))


def read_blocks(
    path: str | Path, sample_rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> Iterator[np.ndarray]:
    """The samples of `read_audio`, at most a few seconds at a time."""
    with open_audio(path) as audio:
        yield from convert(read_span(audio, start, end, path), audio.sample_rate, sample_rate, channel, path)


def read_span(audio: Sndfile | Ffmpeg, start: float, end: float | None, path: str | Path) -> Iterator[np.ndarray]:
    if not 0 <= start <= (start if end is None else end) <= MAX_SECONDS:
        raise AsrkitError(f"{start} to {end} is not a span of seconds", path)
    first = round(start * audio.sample_rate)
    last = sys.maxsize if end is None else round(end * audio.sample_rate)
    heard = False
    for block in filter(len, audio.blocks(first, last)):
        heard = True
        yield block
    if not heard and 0 < first < last:
        raise AsrkitError(f"the recording ends before {start:g} s", path)
