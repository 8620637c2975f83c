"""Opening an audio file with the decoder that reads all of it. A file is known by its content, not its name.

libsndfile is quick and seeks exactly, so it reads whatever it can. FFmpeg reads the rest.
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
import soundfile

from asrkit.audio.containers import HEADER_BYTES, Part, PartFile, find_parts
from asrkit.audio.ffmpeg import has_gaps, open_ffmpeg
from asrkit.audio.samples import (
    BLOCK_FRAMES,
    check_format,
    check_shortfall,
    cut_off_error,
    match_format,
    warn_unfinished,
)
from asrkit.errors import AsrkitError

_UNKNOWN_LENGTH = 2**62
_CACHED_BYTES = 2**21
"""The structure of a larger file is remembered, since a corpus may read thousands of spans from it."""


class Decoder(Protocol):
    """An open recording, of which one method may be called once. A frame is one sample of each channel."""

    sample_rate: int
    channels: int

    def count_frames(self) -> int: ...

    def blocks(self, first: int = 0, last: int = sys.maxsize) -> Iterator[np.ndarray]:
        """Yield the frames from `first` up to `last`, as float32 blocks of the shape (frames, channels)."""


class _Sndfile:
    def __init__(self, file: soundfile.SoundFile, name: str | Path):
        self._file, self._name = file, name
        self.sample_rate: int = file.samplerate
        self.channels: int = file.channels

    def count_frames(self) -> int:
        return self._file.frames

    def blocks(self, first: int = 0, last: int = sys.maxsize) -> Iterator[np.ndarray]:
        last = min(last, self._file.frames)
        position = self._file.seek(first) if 0 < first < last and self._file.seekable() else 0
        while max(position, first) < last:
            block = self._file.read(min(BLOCK_FRAMES, last - position), "float32", always_2d=True)
            if not len(block):
                check_shortfall(position / self.sample_rate, self._file.frames / self.sample_rate, self._name)
                return
            yield block[max(first - position, 0) :]
            position += len(block)


class _Joined:
    """Recordings that follow each other in one file, at the highest rate and number of channels among them."""

    def __init__(self, openers: list[Callable[[], AbstractContextManager[Decoder]]]):
        formats = []
        for opener in openers:
            with opener() as part:
                formats.append((part.sample_rate, part.channels, part.count_frames()))
        self.sample_rate = max(rate for rate, _, _ in formats)
        self.channels = max(channels for _, channels, _ in formats)
        self._openers = openers
        self._starts = [0, *np.cumsum([frames * self.sample_rate // rate for rate, _, frames in formats]).tolist()]

    def count_frames(self) -> int:
        return self._starts[-1]

    def blocks(self, first: int = 0, last: int = sys.maxsize) -> Iterator[np.ndarray]:
        for opener, start, end in zip(self._openers, self._starts, self._starts[1:], strict=False):
            if max(first, start) < min(last, end):
                with opener() as part:
                    ratio = part.sample_rate / self.sample_rate
                    span = (round((at - start) * ratio) for at in (max(first, start), min(last, end)))
                    yield from match_format(part.blocks(*span), part.sample_rate, self.sample_rate, self.channels)


@contextmanager
def open_audio(path: str | Path, name: str | Path | None = None) -> Iterator[Decoder]:
    """Open a file. Errors in opening it and in reading it come out as `AsrkitError`, under `name` if one is given."""
    name = name or path
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise AsrkitError("This is not a regular file. Give - to read a pipe from standard input.", name)
        if status.st_size == 0:
            raise AsrkitError("The file is empty.", name)
        version = status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        examine = _parts_of if status.st_size > _CACHED_BYTES else _parts_of.__wrapped__
        parts = examine(path, status.st_size, version)
        with Path(path).open("rb") as file:
            if len(parts) > 1:
                yield _Joined([partial(_open_part, file, part, None, name) for part in parts])
                return
            is_whole = parts[0].size == status.st_size and not parts[0].patch[1]
            with _open_part(file, parts[0], path if is_whole else None, name) as decoder:
                yield decoder
    except OSError as error:
        raise AsrkitError(error.strerror or str(error), name) from None
    except soundfile.LibsndfileError as error:
        raise AsrkitError(f"The audio is damaged or cut off. The decoder says: {error.error_string}", name) from None


@lru_cache(maxsize=256)
def _parts_of(path: str | Path, size: int, version: tuple[int, ...]) -> list[Part]:
    """Find the parts of a file. `version` only serves to tell a changed file from the one in the cache."""
    with Path(path).open("rb") as file:
        return [
            # libsndfile would close the gaps up, and so make every later time too early.
            replace(part, length_known=False) if part.container == "Ogg" and has_gaps(PartFile(file, part)) else part
            for part in find_parts(file, size)
        ]


@contextmanager
def _open_part(file: BinaryIO, part: Part, path: str | Path | None, name: str | Path) -> Iterator[Decoder]:
    """Open a part of a file. `path` is given if the part is the whole file as it is, which is quicker to read."""
    if part.cut_off:
        raise cut_off_error("it ends in the middle of a page", name)
    if part.unfinished:
        warn_unfinished(name)
    missing_share = part.missing / (part.size + part.missing) if part.missing > HEADER_BYTES else 0.0
    with (part.length_known and _open_sndfile(path or PartFile(file, part))) or nullcontext() as sound:
        # libsndfile only guesses the length of MPEG audio, also inside a WAV, and stops at its guess.
        if sound and not sound.subtype.startswith("MPEG") and sound.frames < _UNKNOWN_LENGTH:
            check_format(sound.samplerate, sound.channels, name)
            if _is_misaligned(sound):
                raise AsrkitError("The 24-bit samples are in the wrong end of 4 bytes. Convert them to 16 bits.", name)
            seconds = sound.frames / sound.samplerate
            check_shortfall(seconds, (seconds or 1) / (1 - missing_share) if missing_share else 0, name)
            yield _Sndfile(sound, name)
            return
    is_outgrown = part.container == "WAV" and not part.length_known  # Its size no longer fits into 32 bits.
    options = {"ignore_length": "1"} if is_outgrown else {}
    with ExitStack() as stack:
        try:
            decoder = stack.enter_context(open_ffmpeg(PartFile(file, part), name, part.claimed_seconds, **options))
        except AsrkitError:
            if missing_share:  # The index of the packets is often at the end.
                raise cut_off_error(f"it lacks at least {part.missing:,} bytes", name) from None
            raise
        seconds = decoder.header_seconds or 1
        check_shortfall(seconds * (1 - missing_share), seconds, name)
        yield decoder


def _open_sndfile(source: str | Path | PartFile) -> soundfile.SoundFile | None:
    try:
        is_posix_path = os.name == "posix" and not isinstance(source, PartFile)
        return soundfile.SoundFile(os.fsencode(source) if is_posix_path else source)  # type: ignore[arg-type]
    except (soundfile.LibsndfileError, TypeError):  # A name that ends in .raw gives a TypeError.
        return None


def _is_misaligned(sound: soundfile.SoundFile) -> bool:
    """Recognise ALSA's S24_LE in a WAV, which libsndfile would read as loud noise."""
    if sound.subtype == "PCM_24":
        return bool(re.search(rf"Block Align *: {4 * sound.channels}\b", sound.extra_info))
    if sound.subtype == "PCM_32" and re.search(r"Valid Bits *: 24", sound.extra_info):
        samples = sound.read(4096, "int32")
        sound.seek(0)
        return bool((samples >> 23 == 1).any() and not (samples >> 24).any() and (samples & 0xFF).any())
    return False
