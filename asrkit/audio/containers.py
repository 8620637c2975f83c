"""Checking what a file's header claims against what the file holds.

Decoders trust headers. They stop where a header says, and take the early end of a file for the end of the sound. So the
structure of each container is examined here first, to find files that were cut off, lengths that were never updated,
and several files that were joined end to end. No sound is decoded.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

HEADER_BYTES = 128
"""More than the size of a plain header, which some writers count as sound."""
NEXT_PART = {"FLAC": b"fLaC\0\0\0\x22", "Ogg": b"OggS\0\2"}
"""The bytes that show where another file of the same kind was joined on."""
_BUFFER_BYTES = 2**20
_MAX_CHUNKS = 100_000


@dataclass(frozen=True)
class Part:
    """A range of bytes that is a recording in itself. Most files consist of one."""

    start: int
    size: int
    container: str = ""
    missing: int = 0
    """The number of bytes that the header claims beyond those that are there."""
    cut_off: bool = False
    """Whether the structure breaks off, although no length is claimed."""
    unfinished: bool = False
    """Whether it lacks a proper end, as live recordings often do although nothing is missing."""
    patch: tuple[int, bytes] = (0, b"")
    """An offset and the bytes to read there instead of the file's own, which correct a length in the header."""
    length_known: bool = True
    """False if only decoding to the end tells the length."""
    claimed_seconds: float = 0.0
    """The length in the header, if only decoding can check it."""


class PartFile(io.RawIOBase):
    """A part of an open file, which can be read and sliced as though it were a file of its own."""

    def __init__(self, file: BinaryIO, part: Part):
        self._file, self._position, self.part, self.size = file, 0, part, part.size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self.size)
        self._file.seek(self.part.start + start)
        data = self._file.read(max(stop - start, 0))
        at, patch = self.part.patch
        if start < at + len(patch) and at < stop:
            patched = data[: max(at - start, 0)] + patch[max(start - at, 0) :] + data[at + len(patch) - start :]
            return patched[: len(data)]
        return data

    def number(self, layout: str, at: int) -> int:
        """Read one integer with a `struct` layout."""
        return struct.unpack(layout, self[at : at + struct.calcsize(layout)])[0]

    def find(self, pattern: bytes, start: int) -> int:
        """Return where a short regular expression first matches from `start` on, or else the size."""
        for at in range(start, self.size, _BUFFER_BYTES):
            if found := re.search(pattern, self[at : at + _BUFFER_BYTES + 16], re.DOTALL):
                return at + found.start()
        return self.size

    def readinto(self, buffer: Any) -> int:
        data = self[self._position : self._position + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def is_placeholder(size: int) -> bool:
    """Tell whether a size is one that writers claim when they cannot know it: near the limit of 31, 32 or 63 bits."""
    return any(abs(size - limit) <= 2**24 for limit in (2**31, 2**32)) or size >= 2**62


def container_of(head: bytes) -> str:
    """Name the container that begins with these 16 bytes, or return an empty string."""
    return next((name for name, (signature, _) in _CONTAINERS.items() if re.match(signature, head, re.DOTALL)), "")


def id3_size(head: bytes) -> int:
    """Return the size of the ID3v2 tag that begins with these bytes, or 0 if none does."""
    if len(head) < 10 or not head.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))


def find_parts(file: BinaryIO, size: int) -> list[Part]:
    """Split a file into the recordings that it holds, and check the header of each."""
    whole, start = PartFile(file, Part(0, size)), 0
    parts: list[Part] = []
    while start < size:
        tag = id3_size(whole[start : start + 10])
        head = whole[start + tag : start + tag + 16]
        if container := container_of(head):
            part, examine = Part(start + tag, size - start - tag, container), _CONTAINERS[container][1]
        elif parts:
            break
        elif re.match(rb"\xff[\xe2-\xff]", head):
            mp3 = Part(start + tag, size - start - tag)
            return [Part(0, size, "MPEG", _missing_from_mp3(PartFile(file, mp3)), length_known=False)]
        else:
            return [Part(0, size)]
        try:
            part = examine(PartFile(file, part))
        except struct.error:  # The header itself is incomplete, which the decoder will report.
            return [*parts, part]
        parts.append(part)
        start = part.start + max(part.size, 1)
    return parts


def follows_samples(head: bytes, room: int) -> bool:
    """Tell whether 16 bytes begin a tag, a chunk of at most `room` bytes or another file, rather than more samples."""
    names = (b"LIST", b"list", b"id3 ", b"ID3", b"TAG", b"APETAGEX")
    if head.startswith(names) or container_of(head) or head[4:8] == b"\xf3\xac\xd3\x11":  # Wave64's identifiers
        return True
    sizes = (int.from_bytes(head[4:8], "little"), int.from_bytes(head[4:8], "big"))
    return bool(re.match(rb"[A-Za-z_(][\w ()]{3}", head)) and min(sizes) <= room


def _chunks(file: PartFile, at: int, layout: str, align: int, name_size: int = 4) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk's name, the offset of its content and its size. Wave64 counts the chunk's header in the size."""
    header = name_size + struct.calcsize(layout)
    for _ in range(_MAX_CHUNKS):
        if at + header > file.size:
            return
        size = max(file.number(layout, at + name_size) - (header if name_size == 16 else 0), 0)
        yield file[at : at + 4], at + header, size
        at += header + size + -size % align


def _check_samples(file: PartFile, start: int, claimed: int, layout: str, field: int, extra: int = 0) -> Part:
    """Check a claim that `claimed` bytes of samples lie at `start`. The number at `field` is that size plus `extra`."""
    present, largest = file.size - start, 2 ** (8 * struct.calcsize(layout)) - 1
    if claimed > present and not is_placeholder(claimed):
        return replace(file.part, missing=claimed - present)
    end = start + claimed
    if claimed <= present:
        rest = file[end : end + 2**16]
        padding = len(rest) < 2**16 and not rest.strip(b"\0")
        if (claimed and (padding or len(rest) <= HEADER_BYTES)) or not rest:
            return file.part
        if any(follows_samples(rest[pad : pad + 16], present - claimed) for pad in {0, claimed % 2, -claimed % 8}):
            return replace(file.part, size=file.find(re.escape(file[:4]) + b".{4}" + re.escape(file[8:12]), end))
    if present + extra > largest:
        return replace(file.part, length_known=False)
    return replace(file.part, patch=(field, struct.pack(layout, present + extra)))


def _chunked(name: bytes, first: int, layout: str, align: int, name_size: int = 4) -> Callable[[PartFile], Part]:
    """Make the check for a container whose samples are in the chunk of the given name."""

    def examine(file: PartFile) -> Part:
        for found, start, size in _chunks(file, first, layout, align, name_size):
            if found == name and file[:4] == b"RF64":
                return _check_samples(file, start, file.number("<Q", 28), "<Q", 28)
            if found == name:
                return _check_samples(
                    file, start, size, layout, start - struct.calcsize(layout), 24 * (name_size == 16)
                )
        return file.part

    return examine


def _au(file: PartFile) -> Part:
    layout = ">I" if file[:4] == b".snd" else "<I"
    return _check_samples(file, file.number(layout, 4), file.number(layout, 8), layout, 8)


def _sphere(file: PartFile) -> Part:
    header = file[:1024]
    fields = dict(re.findall(rb"(sample_count|sample_n_bytes|channel_count) -\w+ (\d+)", header))
    claimed = int(fields.get(b"sample_count", 0)) * int(fields.get(b"sample_n_bytes", 1))
    claimed *= int(fields.get(b"channel_count", 1))
    return file.part if b"embedded" in header else replace(file.part, missing=max(1024 + claimed - file.size, 0))


def _flac(file: PartFile) -> Part:
    """The header's length is right if the last frame has the number and the size that follow from it (RFC 9639)."""
    size = file.find(rb"fLaC[\x00\x80]\x00\x00\x22", 4)
    block, stream = file.number(">H", 10), file.number(">Q", 18)
    rate, samples = stream >> 44, stream & (2**36 - 1)
    last, rest = divmod(samples - 1, block or 1)
    tail = file[max(size - 2 * (file.number(">I", 14) & 0xFFFFFF) - 2**15, 0) : size]

    def frame_sizes(number: int) -> Iterator[int]:
        # A frame's number is coded as a character is in UTF-8.
        coded = re.escape(chr(number).encode(errors="surrogatepass"))
        for code, more in re.findall(rb"\xff\xf8(?=(.)." + coded + b"(..))", tail, re.DOTALL):
            kind = code[0] >> 4
            usual = 192 if kind == 1 else 144 << kind if kind < 6 else 1 << kind
            yield more[0] + 1 if kind == 6 else int.from_bytes(more) + 1 if kind == 7 else usual

    right = 0 <= last < 0x10FFFF and rest + 1 in frame_sizes(last) and not any(frame_sizes(last + 1))
    return replace(file.part, size=size, length_known=right, claimed_seconds=samples / (rate or 1))


def _ogg(file: PartFile) -> Part:
    """Each link of a chain opens with a first page for each track, and closes with a last page (RFC 3533)."""
    at = tracks = 0
    while file[at : at + 6] == NEXT_PART["Ogg"]:
        at, tracks = at + _page_size(file[at : at + 282]), tracks + 1
    size = file.find(NEXT_PART["Ogg"], max(at, 1))
    whole, last = ogg_ending(file[max(size - 2**16, 0) : size])
    return replace(file.part, size=size, cut_off=not whole, unfinished=not last, length_known=tracks == 1)


def ogg_ending(tail: bytes) -> tuple[bool, bool]:
    """Tell whether the final Ogg page in these bytes is whole, and whether it is marked as the last."""
    page = tail[tail.rfind(b"OggS\0") :]
    return _page_size(page) <= len(page), len(page) > 5 and bool(page[5] & 4)


def _page_size(page: bytes) -> int:
    segments = sum(page[26:27])
    return 27 + segments + sum(page[27 : 27 + segments])


def _mp4(file: PartFile) -> Part:
    """An MP4 file is a row of boxes, each of which begins with its size and its name."""
    at = 0
    while re.fullmatch(rb"[\w ]{4}", name := file[at + 4 : at + 8]):
        size = file.number(">I", at)
        size = file.number(">Q", at + 8) if size == 1 else size
        if size < 8:
            break
        if name == b"ftyp" and at:
            return replace(file.part, size=at, length_known=False)
        if at + size > file.size and name in (b"mdat", b"moov", b"moof"):
            return replace(file.part, missing=at + size - file.size, length_known=False)
        at += size
    return replace(file.part, length_known=False)


def _matroska(file: PartFile) -> Part:
    """The header is followed by one segment of clusters. In a live recording its size is unknown (RFC 8794)."""

    def skip(at: int) -> tuple[int, bool]:
        """Return the end of the element at an offset or, if its size is unknown, the start of its content."""
        head = file[at : at + 12].ljust(18, b"\x80")
        name = 9 - head[0].bit_length()
        width = 9 - max(head[name].bit_length(), 1)
        size = int.from_bytes(head[name : name + width]) % 2 ** (7 * width)
        known = 0 < size < 2 ** (7 * width) - 1
        return at + name + width + size * known, known

    end, known = skip(skip(0)[0])
    if known:
        return replace(file.part, size=min(end, file.size), missing=max(end - file.size, 0), length_known=False)
    size = file.find(rb"\x1aE\xdf\xa3.{1,8}B[\x82\x86]", 4)
    tail = max(size - _BUFFER_BYTES, 0)
    cluster = file[tail:size].rfind(b"\x1fC\xb6u")
    at = tail + cluster if cluster >= 0 else size
    while at < size:
        at = skip(at)[0]
    return replace(file.part, size=size, unfinished=at > size, length_known=False)


def _flv(file: PartFile) -> Part:
    """Each tag begins with the size of its content and is followed by its whole size."""
    size = file.find(rb"FLV\x01.\0\0\0\x09", 4)
    last = file.number(">I", size - 4)
    whole = 11 <= last <= size - 4 and file.number(">I", size - 4 - last) & 0xFFFFFF == last - 11
    return replace(file.part, size=size, unfinished=not whole, length_known=False)


def _asf(file: PartFile) -> Part:
    at = file[: 2**16].find(bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365"))  # the object of the file's properties
    claimed = file.number("<Q", at + 40) if at >= 0 and not file.number("B", at + 88) & 1 else 0
    size = claimed if file[claimed : claimed + 16] == file[:16] and claimed else file.size
    return replace(file.part, size=size, missing=max(claimed - file.size, 0), length_known=False)


def _avi(file: PartFile) -> Part:
    claimed = file.number("<I", 4) + 8
    return replace(file.part, missing=0 if is_placeholder(claimed) else max(claimed - file.size, 0), length_known=False)


def _missing_from_mp3(file: PartFile) -> int:
    """Most encoders put the size of the stream into its first frame, in a Xing or a VBRI header."""
    found = re.search(rb"(?:(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}|VBRI.{6})(.{4})", file[:64], re.DOTALL)
    return max(int.from_bytes(found[1]) - file.size, 0) if found else 0


def _unchecked(file: PartFile) -> Part:
    return replace(file.part, length_known=False)


_CONTAINERS: dict[str, tuple[bytes, Callable[[PartFile], Part]]] = {
    "WAV": (rb"(RIFF|RF64).{4}WAVE", _chunked(b"data", 12, "<I", 2)),
    "RIFX": (rb"RIFX.{4}WAVE", _chunked(b"data", 12, ">I", 2)),
    "Wave64": (rb"riff\x2e\x91\xcf\x11", _chunked(b"data", 40, "<Q", 8, 16)),
    "AIFF": (rb"FORM.{4}AIF[FC]", _chunked(b"SSND", 12, ">I", 2)),
    "CAF": (rb"caff\0\x01", _chunked(b"data", 8, ">Q", 1)),
    "AU": (rb"\.snd\0|dns\..{3}\0", _au),
    "SPHERE": (rb"NIST_1A", _sphere),
    "FLAC": (rb"fLaC", _flac),
    "Ogg": (rb"OggS", _ogg),
    "MP4": (rb".{4}(ftyp|styp|moov|mdat|wide)", _mp4),
    "Matroska": (rb"\x1aE\xdf\xa3", _matroska),
    "ASF": (rb"\x30\x26\xb2\x75\x8e\x66", _asf),
    "AVI": (rb"RIFF.{4}AVI ", _avi),
    "AMR": (rb"#!AMR", _unchecked),
    "FLV": (rb"FLV\x01", _flv),
    "MPEG-PS": (rb"\0\0\x01\xba[\x21\x44]", _unchecked),
}
"""The signature of each container, and the function that checks its structure."""
