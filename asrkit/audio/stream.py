"""Audio from a pipe, passed on as soon as it arrives."""

import io
import struct
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import soundfile

from asrkit.audio.decoders import OPEN_ENDED, open_container
from asrkit.audio.samples import check_format, convert
from asrkit.errors import AsrkitError

_NAME = "standard input"
_CHUNK_BYTES = 2**13
_MAX_HEADER_BYTES = 2**24
_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_SIGNATURES = (b"fLaC", b"OggS", b"ID3", b"\x1aE\xdf\xa3", b"FORM", b".snd", b"caff", b"#!AMR", b"RIFX", b"NIST_1A")


def read_stream(
    file: BinaryIO, sample_rate: int, raw_rate: int = 16000, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Chunks of a WAV or a compressed stream. What has no header is mono 16-bit PCM at `raw_rate`."""
    pipe = _Pipe(file)
    head = pipe.peek(12)
    if head.startswith((b"RIFF", b"RF64")) and head.endswith(b"WAVE"):
        layout, size = _wav_header(pipe)
    elif head.startswith(_SIGNATURES) or head[4:8] == b"ftyp" or _is_mp3(pipe):
        with open_container(pipe, _NAME, probesize="4096", analyzeduration="1") as audio:  # type: ignore[arg-type]
            yield from convert(audio.blocks(0, sys.maxsize), audio.sample_rate, sample_rate, channel, _NAME)
        return
    else:
        layout, size = {"samplerate": raw_rate, "channels": 1, "subtype": "PCM_16"}, sys.maxsize
    check_format(layout["samplerate"], layout["channels"], _NAME)
    yield from convert(_pcm_blocks(pipe, layout, size), layout["samplerate"], sample_rate, channel, _NAME)


class _Pipe:
    """A file that can be looked into, and whose `read` does not wait for more than has come."""

    def __init__(self, file: BinaryIO):
        self._read = getattr(file, "read1", file.read)
        self._ahead = bytearray()

    def peek(self, size: int) -> bytes:
        while len(self._ahead) < size and (more := self._read(size - len(self._ahead))):
            self._ahead += more
        return bytes(self._ahead[:size])

    def take(self, size: int) -> bytes:
        data = self.peek(size)
        del self._ahead[:size]
        return data

    def read(self, size: int) -> bytes:
        return self.take(min(size, len(self._ahead))) if self._ahead else self._read(size)


def _is_mp3(pipe: _Pipe) -> bool:
    """An untagged MP3 starts with bytes that PCM can start with too, so libsndfile has to find its frames."""
    head = pipe.peek(3)
    if len(head) < 3 or head[0] != 0xFF or head[1] & 0xE6 != 0xE2 or not 0x10 <= head[2] < 0xF0:
        return False
    try:
        return soundfile.info(io.BytesIO(pipe.peek(_CHUNK_BYTES))).format == "MP3"
    except soundfile.LibsndfileError:
        return False


def _wav_header(pipe: _Pipe) -> tuple[dict[str, Any], int]:
    """Read up to the samples. Returns their layout, as libsndfile names it, and their size in bytes."""
    header = bytearray(pipe.take(12))
    while len(chunk := pipe.take(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data" or len(header) + size > _MAX_HEADER_BYTES:
            break
        header += chunk + pipe.take(size + size % 2)
    if len(chunk) < 8 or name != b"data":
        raise AsrkitError("the WAV header is damaged or cut off", _NAME)
    try:
        info = soundfile.info(io.BytesIO(header + b"data" + bytes(4)))
    except soundfile.LibsndfileError as error:
        raise AsrkitError(f"cannot read the WAV header ({error.error_string})", _NAME) from None
    if info.subtype not in _SAMPLE_BYTES:
        raise AsrkitError(f"{info.subtype_info} can be read from a file, but not from a pipe", _NAME)
    layout = {"samplerate": info.samplerate, "channels": info.channels, "subtype": info.subtype}
    return layout, size if 0 < size < OPEN_ENDED else sys.maxsize


def _pcm_blocks(pipe: _Pipe, layout: dict[str, Any], size: int) -> Iterator[np.ndarray]:
    frame_bytes = _SAMPLE_BYTES[layout["subtype"]] * layout["channels"]
    data = b""
    while size and (more := pipe.read(min(_CHUNK_BYTES, size))):
        size -= len(more)
        data += more
        if whole := len(data) - len(data) % frame_bytes:
            raw, data = io.BytesIO(data[:whole]), data[whole:]
            yield soundfile.read(raw, dtype="float32", always_2d=True, format="RAW", endian="LITTLE", **layout)[0]
