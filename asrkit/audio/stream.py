"""Reading audio from a pipe, and passing it on as soon as it arrives."""

import io
import re
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from asrkit._core.progress import log
from asrkit.audio.containers import (
    HEADER_BYTES,
    NEXT_PART,
    container_of,
    follows_samples,
    id3_size,
    is_placeholder,
    ogg_ending,
)
from asrkit.audio.decoders import open_audio
from asrkit.audio.ffmpeg import decodes, open_ffmpeg
from asrkit.audio.samples import check_format, checked, convert, is_cut_off, match_format, warn_unfinished
from asrkit.errors import AsrkitError, UsageError

_NAME = "standard input"
_RAW_RATE = 16000
_CHUNK_BYTES = 2**13
_MAX_HEADER_BYTES = 2**24
_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_STREAMED = {"AMR", "AU", "FLAC", "FLV", "MPEG", "MPEG-PS", "Matroska", "Ogg"}
"""The containers that FFmpeg decodes as they arrive. The others are saved to a temporary file first."""
_REFUSED = {
    "a Monkey's Audio file": rb"MAC [\x80-\xff]\x0f",
    "a WavPack file": rb"wvpk",
    "a True Audio file": rb"TTA1",
    "a DSD file": rb"DSD \x1c|FRM8",
    "a DTS stream": rb"\x7f\xfe\x80\x01",
    "a RealMedia file": rb"\.RMF|\.ra\xfd",
    "a Musepack file": rb"MPCK",
    "a Shorten file": rb"ajkg",
    "a Creative Voice file": rb"Creative Voice",
    "a SILK file": rb"\x02?#!SILK",
    "a MIDI file": rb"MThd",
    "a NumPy array": rb"\x93NUMPY",
    "a playlist": rb"#EXTM3U|\[playlist\]|ffconcat",
    "a compressed archive": rb"PK\x03\x04|\x1f\x8b\x08[\0\x08]|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    "a picture or a document": rb"\x89PNG|GIF8|\xff\xd8\xff[\xe0\xe1]|%PDF|<!DOCTYPE|<!doctype|<html|<\?xml",
    "an unknown kind of RIFF or IFF file": rb"RIFF|FORM",
}


def read_stream(
    file: BinaryIO, sample_rate: int, raw_rate: int | None = None, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Read audio from a pipe, such as that of a microphone, without waiting for its end.

    Parameters
    ----------
    file
        A binary file, which need not be able to seek. Its format is known by its content. Bytes with no header are
        mono 16-bit little-endian samples.
    sample_rate
        The rate of the result, in hertz.
    raw_rate
        The rate of samples with no header, by default 16000. It is an error if a header gives another rate.
    channel
        The channel to read, counted from 1. By default all channels are averaged.

    Yields
    ------
    numpy.ndarray
        float32 chunks of the shape (samples,), between -1 and 1.

    Examples
    --------
    >>> chunks = read_stream(io.BytesIO(bytes(16000)), 16000, raw_rate=8000)
    >>> sum(len(chunk) for chunk in chunks)
    16000
    """
    return convert(read_stream_channels(file, sample_rate, raw_rate), sample_rate, sample_rate, channel, _NAME)


def read_stream_channels(file: BinaryIO, sample_rate: int, raw_rate: int | None = None) -> Iterator[np.ndarray]:
    """Read a pipe as `read_stream` does, but keep its channels apart.

    Parameters
    ----------
    file, sample_rate, raw_rate
        As for `read_stream`.

    Yields
    ------
    numpy.ndarray
        float32 chunks of the shape (samples, channels). The number of channels changes only where one file ends and
        another was joined to it.
    """
    pipe = _Pipe(file)
    container = _identify(pipe)
    if container == "raw":
        layout = {"samplerate": raw_rate or _RAW_RATE, "channels": 1, "subtype": "PCM_16"}
        check_format(raw_rate or _RAW_RATE, 1, _NAME)
        yield from match_format(_pcm_blocks(pipe, layout, None), raw_rate or _RAW_RATE, sample_rate, 1)
        return
    while container:
        with _open(pipe, container) as (rate, channels, blocks):
            if raw_rate not in (None, rate):
                problem = f"This is {container} audio at {rate} Hz, not raw samples at {raw_rate} Hz."
                raise UsageError(f"{problem} Leave out --rate.", _NAME)
            yield from match_format(
                (checked(block, None, _NAME) for block in blocks if len(block)), rate, sample_rate, channels
            )
        container = container_of(pipe.peek(16))


class _Pipe:
    """A file that can be looked ahead in, and whose `read` does not wait for more than has arrived."""

    def __init__(self, file: BinaryIO):
        self._read = getattr(file, "read1", file.read)
        self._ahead = bytearray()

    def peek(self, size: int) -> bytes:
        """Return the next bytes without using them up. There are fewer only at the end."""
        while len(self._ahead) < size and (more := self._read(size - len(self._ahead))):
            self._ahead += more
        return bytes(self._ahead[:size])

    def take(self, size: int) -> bytes:
        data = self.peek(size)
        del self._ahead[:size]
        return data

    def read(self, size: int) -> bytes:
        return self.take(min(size, len(self._ahead))) if self._ahead else self._read(size)

    def put_back(self, data: bytes) -> None:
        self._ahead[:0] = data


class _PipePart:
    """A pipe that seems to end at a signature, which is where the next of several joined files begins."""

    def __init__(self, pipe: _Pipe, signature: bytes, own_bytes: int):
        self._pipe, self._signature, self._own_bytes = pipe, signature, own_bytes
        self.tail = b""

    def read(self, size: int) -> bytes:
        data, signature = self._pipe.read(size), self._signature
        # Waiting for more only after what may be half a signature keeps a live stream prompt.
        is_split = any(data.endswith(signature[:length]) for length in range(1, len(signature)))
        ahead = self._pipe.peek(len(signature) - 1) if is_split else b""
        end = (data + ahead).find(signature, self._own_bytes)
        if end >= 0:
            self._pipe.put_back(data[end:])
            data = data[:end]
        self._own_bytes, self.tail = max(self._own_bytes - len(data), 0), (self.tail + data)[-(2**16) :]
        return data


def _identify(pipe: _Pipe) -> str:
    """Name the container that the pipe begins with, or return "raw"."""
    if tag := id3_size(pipe.peek(10)):
        while tag and (skipped := pipe.read(min(tag, _CHUNK_BYTES))):
            tag -= len(skipped)
        return container_of(pipe.peek(16)) or "MPEG"
    head = pipe.peek(16)
    if container := container_of(head):
        return container
    for kind, signature in _REFUSED.items():
        if re.match(signature, head):
            raise AsrkitError(f"This is {kind}, which cannot be read. Convert it to WAV.", _NAME)
    # MP3, AAC, AC-3 and transport streams have no signature that samples could not begin with too, and a broadcast may
    # be joined in the middle of a frame. As samples, their bytes would be as loud as full-scale noise.
    head = pipe.peek(256)
    is_loud = len(head) == 256 and np.abs(np.frombuffer(head, "<i2") / 2**15).mean() > 0.25
    has_sync = re.match(rb"\xff[\xe2-\xfd]|\x0b\x77|\x56[\xe0-\xff]|(.{4})?G.{187}(.{4})?G", head, re.DOTALL)
    return "MPEG" if (is_loud or has_sync) and decodes(pipe.peek(_CHUNK_BYTES)) else "raw"


@contextmanager
def _open(pipe: _Pipe, container: str) -> Iterator[tuple[int, int, Iterator[np.ndarray]]]:
    """Open the next recording in a pipe. Gives its rate, its number of channels and its blocks."""
    if container == "WAV" and (header := _pcm_header(pipe)):
        layout, size = header
        yield layout["samplerate"], layout["channels"], _pcm_blocks(pipe, layout, size)
    elif container in _STREAMED or (container == "MP4" and b"mvex" in pipe.peek(2048)):  # an MP4 in fragments
        # The first kilobyte holds the part's own signatures, of which an Ogg file has one for each track.
        part = _PipePart(pipe, NEXT_PART[container], own_bytes=1024) if container in NEXT_PART else pipe
        with open_ffmpeg(part, _NAME, probesize="4096", analyzeduration="1") as stream:
            yield (
                stream.sample_rate,
                stream.channels,
                _counted(stream.blocks(), stream.sample_rate, stream.track_seconds),
            )
        if isinstance(part, _PipePart) and container == "Ogg" and not all(ogg_ending(part.tail)):
            warn_unfinished(_NAME)
    else:
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "input")).open("wb") as copy:
                copy.writelines(iter(lambda: pipe.read(_CHUNK_BYTES), b""))
            with open_audio(path, _NAME) as audio:
                yield audio.sample_rate, audio.channels, audio.blocks()


def _pcm_header(pipe: _Pipe) -> tuple[dict[str, Any], int | None] | None:
    """Read a WAV up to its samples. Return their layout, as libsndfile names it, and their size in bytes if known.

    If the samples are compressed, return None and leave the pipe as it was.
    """
    header = bytearray(pipe.take(12))
    while len(chunk := pipe.take(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data" or len(header) + size > _MAX_HEADER_BYTES:
            break
        header += chunk + pipe.take(size + size % 2)
    if len(chunk) < 8 or name != b"data":
        raise AsrkitError("The WAV header is damaged or cut off.", _NAME)
    try:
        info = soundfile.info(io.BytesIO(header + b"data" + bytes(4)))
    except soundfile.LibsndfileError:
        info = None
    if info is None or info.subtype not in _SAMPLE_BYTES:
        pipe.put_back(bytes(header) + chunk)
        return None
    check_format(info.samplerate, info.channels, _NAME)
    layout = {"samplerate": info.samplerate, "channels": info.channels, "subtype": info.subtype}
    size = int.from_bytes(header[28:36], "little") if header.startswith(b"RF64") else size
    return layout, None if size == 0 or is_placeholder(size) else size


def _pcm_blocks(pipe: _Pipe, layout: dict[str, Any], size: int | None) -> Iterator[np.ndarray]:
    """Decode samples as they arrive. Bytes that end inside a sample wait for the rest of it."""
    frame_bytes = _SAMPLE_BYTES[layout["subtype"]] * layout["channels"]

    def blocks() -> Iterator[np.ndarray]:
        data = b""
        for more in _sample_bytes(pipe, size):
            data += more
            if whole := len(data) - len(data) % frame_bytes:
                raw, data = io.BytesIO(data[:whole]), data[whole:]
                yield soundfile.read(raw, dtype="float32", always_2d=True, format="RAW", endian="LITTLE", **layout)[0]

    return _counted(blocks(), layout["samplerate"], (size or 0) / frame_bytes / layout["samplerate"])


def _sample_bytes(pipe: _Pipe, size: int | None) -> Iterator[bytes]:
    """Yield the `size` bytes that a WAV header claims, and all that follow if those are samples too."""
    left = size or sys.maxsize
    while left and (data := pipe.read(min(_CHUNK_BYTES, left))):
        left -= len(data)
        yield data
    if left or not size:
        return
    rest = pipe.peek(HEADER_BYTES + 1)
    if len(rest) > HEADER_BYTES and not any(follows_samples(rest[pad:], _MAX_HEADER_BYTES) for pad in {0, size % 2}):
        yield from _sample_bytes(pipe, None)
    tags = _PipePart(pipe, b"RIFF", own_bytes=0)
    while tags.read(_CHUNK_BYTES):
        pass


def _counted(blocks: Iterator[np.ndarray], sample_rate: int, claimed_seconds: float) -> Iterator[np.ndarray]:
    """Pass blocks on, and warn if they end early. By then their words are out, so it is too late to refuse them."""
    seconds = 0.0
    for block in blocks:
        seconds += len(block) / sample_rate
        yield block
    if is_cut_off(seconds, claimed_seconds):
        log.warning(
            "%s: The audio is cut off after %.1f s of the %.1f s in its header.", _NAME, seconds, claimed_seconds
        )
