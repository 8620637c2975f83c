"""libsndfile and FFmpeg behind one interface. Both know a file by its content, not its name."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from asrkit.audio.samples import BLOCK_FRAMES, check_format, to_float
from asrkit.errors import AsrkitError

OPEN_ENDED = 0x7F000000
"""A writer that cannot know the size of its data claims 0, or at least this."""

# No playlists, which would make FFmpeg open other files and addresses.
_CONTAINERS = "aac,ac3,aiff,amr,asf,au,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,wav"
_RUN_UP = 2.0
"""Seconds decoded before a span, because a compressed frame depends on earlier ones."""
_STRAY_PACKETS = 5
"""Tags and padding between the frames of a sound file look like a few damaged packets."""
_DATA_CLAIM, _FILE_CLAIM = (
    re.compile(rf"^ *(?:{chunks}) : (\d+)\b(?: \(should be (\d+)\))?", re.MULTILINE)
    for chunks in ("data|SSND", "RIFF|FORM|Riff size")
)
"""Sizes in libsndfile's log. It has only the file's for RF64, and where long tags have filled the log."""
_UNKNOWN_LENGTH = 2**62
_SLACK = 128
"""Bytes: the size of a plain header, which some writers count as sound."""


class Sndfile:
    def __init__(self, file: soundfile.SoundFile):
        self.file = file
        self.sample_rate: int = file.samplerate
        self.channels: int = file.channels

    def count_frames(self) -> int:
        return self.file.frames

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        """Frames from `first` up to `last`, as float32 of shape (frames, channels)."""
        last = min(last, self.file.frames)
        position = self.file.seek(first) if 0 < first < last and self.file.seekable() else 0
        while max(position, first) < last:
            block = self.file.read(min(BLOCK_FRAMES, last - position), "float32", always_2d=True)
            if not len(block):
                return
            yield block[max(first - position, 0) :]
            position += len(block)


class Ffmpeg:
    def __init__(self, container: Any, name: str | Path):
        if not container.streams.audio:
            raise AsrkitError("has no sound track", name)
        self.container, self.name = container, name
        self.frames = self._decode()
        # A header's rate and channels may differ from those of the decoded sound.
        self.opening: Any = next(self.frames, None)
        if self.opening is None:
            raise AsrkitError("holds no sound that can be read", name)
        if self.opening.format.name.startswith("s64"):
            raise AsrkitError("has 64-bit integer samples; convert it to 16 bits", name)
        self.sample_rate: int = self.opening.sample_rate
        self.channels: int = self.opening.layout.nb_channels

    def count_frames(self) -> int:
        return sum(frame.samples for frame in chain([self.opening], self.frames))

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        position, frames = self._seek(first)
        for frame in frames:
            if position >= last:
                return
            if (frame.sample_rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                raise AsrkitError("the sample rate or the number of channels changes midway", self.name)
            if position + frame.samples > first:
                samples = frame.to_ndarray()
                samples = samples.T if frame.format.is_planar else samples.reshape(-1, self.channels)
                yield to_float(samples[max(first - position, 0) : last - position])
            position += frame.samples

    def _seek(self, first: int) -> tuple[int, Iterator[Any]]:
        """A position at or before `first`, and the frames from there."""
        seconds = first / self.sample_rate - _RUN_UP
        if seconds <= 0 or self.opening.pts is None:
            return 0, chain([self.opening], self.frames)
        target = self.opening.pts + int(seconds / self.opening.time_base)
        self.container.seek(target, stream=self.container.streams.audio[0])
        frames = self._decode()
        if (frame := next(frames, None)) is None:
            return 0, frames
        return round((frame.time - self.opening.time) * self.sample_rate), chain([frame], frames)

    def _decode(self) -> Iterator[Any]:
        from av import InvalidDataError

        failures = 0
        for packet in self.container.demux(audio=0):
            try:
                yield from packet.decode()
            except InvalidDataError:
                failures += 1
                if failures > _STRAY_PACKETS:
                    raise


@contextmanager
def open_audio(path: str | Path) -> Iterator[Sndfile | Ffmpeg]:
    """Errors in opening the file and in reading it both come out as `AsrkitError`."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise AsrkitError("is not a regular file; give - to read a pipe from standard input", path)
        if status.st_size == 0:
            raise AsrkitError("the file is empty", path)
        with _open_sndfile(path) or nullcontext() as sound:
            if sound and _knows_length(sound, status.st_size, path):
                check_format(sound.samplerate, sound.channels, path)
                if _is_misaligned(sound):
                    raise AsrkitError("has 24-bit samples in the wrong end of 4 bytes; convert it to 16 bits", path)
                yield Sndfile(sound)
                return
        with Path(path).open("rb") as file, open_container(file, path, ignore_length="1") as decoder:
            yield decoder
    except OSError as error:
        raise AsrkitError(error.strerror or str(error), path) from None
    except soundfile.LibsndfileError as error:
        raise AsrkitError(f"the audio is damaged or cut off ({error.error_string})", path) from None


def _open_sndfile(path: str | Path) -> soundfile.SoundFile | None:
    try:
        return soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a name that ends in .raw
        return None


def _knows_length(sound: soundfile.SoundFile, size: int, path: str | Path) -> bool:
    """libsndfile stops where a header says. In an MP3 that is a guess, and from a pipe a placeholder."""
    claim = _DATA_CLAIM.search(sound.extra_info) or _FILE_CLAIM.search(sound.extra_info)
    claimed, present = (int(claim[1]), int(claim[2] or claim[1])) if claim else (0, 0)
    placeholder = claimed >= (_UNKNOWN_LENGTH if sound.format == "RF64" else OPEN_ENDED)
    if present + _SLACK < claimed and not placeholder:
        raise AsrkitError(f"is cut off: it holds {present:,} of {claimed:,} bytes", path)
    outgrown = placeholder and size > claimed + 2**20
    unsized = sound.frames >= _UNKNOWN_LENGTH or (sound.frames == 0 and size > _SLACK)
    return not (sound.format == "MP3" or outgrown or unsized)


def _is_misaligned(sound: soundfile.SoundFile) -> bool:
    """ALSA's S24_LE in a WAV, which libsndfile would read as loud noise."""
    if sound.subtype == "PCM_24":
        return bool(re.search(rf"Block Align *: {4 * sound.channels}\b", sound.extra_info))
    if sound.subtype == "PCM_32" and re.search(r"Valid Bits *: 24", sound.extra_info):
        samples = sound.read(4096, "int32")
        sound.seek(0)
        return bool((samples >> 23 == 1).any() and not (samples >> 24).any() and (samples & 0xFF).any())
    return False


@contextmanager
def open_container(file: BinaryIO, name: str | Path, **options: str) -> Iterator[Ffmpeg]:
    import av

    options |= {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
    try:
        with av.open(file, "r", container_options=options, metadata_errors="ignore") as container:
            decoder = Ffmpeg(container, name)
            check_format(decoder.sample_rate, decoder.channels, name)
            yield decoder
    except av.FFmpegError:
        raise AsrkitError("is not audio in a known format, or is damaged", name) from None
