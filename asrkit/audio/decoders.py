"""libsndfile and FFmpeg behind one interface. Both know a file by its content, not its name."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from asrkit.audio.samples import BLOCK_FRAMES, check_format, to_float
from asrkit.errors import AsrkitError

# No playlists, which would make FFmpeg open other files and addresses.
_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,wav,wv"
_UNKNOWN_LENGTH = 2**62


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
        if 0 < first < last:
            self.file.seek(first)
        for start in range(first, last, BLOCK_FRAMES):
            block = self.file.read(min(BLOCK_FRAMES, last - start), "float32", always_2d=True)
            if not len(block):
                return
            yield block


class Ffmpeg:
    def __init__(self, container: Any, name: str | Path):
        if not container.streams.audio:
            raise AsrkitError("has no sound track", name)
        self.name = name
        # A header's rate and channels may differ from those of the decoded sound.
        frames = container.decode(audio=0)
        first = next(frames, None)
        if first is None:
            raise AsrkitError("holds no sound that can be read", name)
        self.frames = chain([first], frames)
        self.sample_rate: int = first.sample_rate
        self.channels: int = first.layout.nb_channels

    def count_frames(self) -> int:
        return sum(frame.samples for frame in self.frames)

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        """Decodes from the start, because seeking in these formats is not exact to the sample."""
        position = 0
        for frame in self.frames:
            if position >= last:
                return
            if (frame.sample_rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                raise AsrkitError("the sample rate or the number of channels changes midway", self.name)
            if position + frame.samples > first:
                samples = frame.to_ndarray()
                samples = samples.T if frame.format.is_planar else samples.reshape(-1, self.channels)
                yield to_float(samples[max(first - position, 0) : last - position])
            position += frame.samples


@contextmanager
def open_audio(path: str | Path) -> Iterator[Sndfile | Ffmpeg]:
    """Errors in opening the file and in reading it both come out as `AsrkitError`."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise AsrkitError("is not a regular file; give - to read a pipe from standard input", path)
        if status.st_size == 0:
            raise AsrkitError("the file is empty", path)
        if sound := _open_sndfile(path):
            with closing(sound):
                check_format(sound.samplerate, sound.channels, path)
                yield Sndfile(sound)
        else:
            with Path(path).open("rb") as file, open_container(file, path) as decoder:
                yield decoder
    except OSError as error:
        raise AsrkitError(error.strerror or str(error), path) from None
    except soundfile.LibsndfileError as error:
        raise AsrkitError(f"the audio is damaged or cut off ({error.error_string})", path) from None


def _open_sndfile(path: str | Path) -> soundfile.SoundFile | None:
    """None for what libsndfile cannot read, or would read in part."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a name that ends in .raw
        return None
    # It stops at the length that a header claims. An MP3's is a guess, and a piped file's is missing.
    unsized = sound.frames == 0 and Path(path).stat().st_size > 128
    if sound.format == "MP3" or unsized or sound.frames >= _UNKNOWN_LENGTH or not sound.seekable():
        sound.close()
        return None
    return sound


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
