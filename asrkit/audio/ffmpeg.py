"""Decoding with FFmpeg, through PyAV, and placing the sound by the file's clock.

Every frame of sound carries a timestamp. Sound that starts late in a video, and packets that were lost, leave gaps
between the frames. These are filled with silence, so that the position of a sample is its time in a player.
"""

import io
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.audio.samples import BLOCK_FRAMES, check_format, check_shortfall, to_float, warn_unfinished
from asrkit.errors import AsrkitError

# Playlists are left out, because they would make FFmpeg open other files and addresses.
_FORMATS = "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav"
_EXACT_SEEKING = {"aac", "flac", "matroska", "mov", "mp3", "ogg"}
"""In other formats FFmpeg may seek by a guess, such as a WAV header's byte rate, so their packets are gone through."""
_SIZE_FIELDS = {"mp3": slice(1, 3), "ac3": slice(4, 5), "eac3": slice(2, 4), "aac": slice(3, 6), "amr": slice(1)}
"""For the formats that are only a row of frames: the bytes of a frame that determine its size."""
_RUN_UP_SECONDS = 2.0
"""How much is decoded before a span, because a compressed frame depends on earlier ones."""
_STRAY_PACKETS = 5
"""Tags and padding between the frames of a sound file look like a few damaged packets."""
_JITTER_SECONDS, _JITTER_FRAMES = 0.004, 12
"""Timestamps are rounded and unsteady. They move the sound only if this many in a row differ from it by this much."""
_CLEAR_GAP_SECONDS = 0.07
"""No jitter is this large, nor FFmpeg's error in the duration of a Vorbis packet."""
_MAX_OVERLAP_SECONDS, _MAX_GAP_SECONDS = 0.5, 3600
"""After a larger jump, back or forward, the clock is taken to have been reset, and the sound simply goes on."""


class Ffmpeg:
    """The first sound track of a container. It can be read once."""

    def __init__(self, container: Any, name: str | Path, claimed_seconds: float):
        if not container.streams.audio:
            raise AsrkitError("The file has no sound track.", name)
        self._container, self._name, self._claimed_seconds = container, name, claimed_seconds
        self._resets = 0.0  # the seconds to add to a timestamp, to undo the resets of the clock so far
        self._skip_until = -np.inf
        self._frames = self._decode()
        # A header's rate and channels may differ from those of the decoded sound.
        if (opening := next(self._frames, None)) is None:
            raise AsrkitError("The file holds no sound that can be read.", name)
        self._opening, (time, frame) = opening, opening
        if frame.format.name.startswith("s64"):
            raise AsrkitError("The samples are 64-bit integers. Convert them to 16 bits.", name)
        self.sample_rate: int = frame.sample_rate
        self.channels: int = frame.layout.nb_channels
        pictures = [stream for stream in container.streams.video if stream.start_time is not None]
        starts = [float(stream.start_time * stream.time_base) for stream in pictures]
        self._origin = min([time or 0.0, *(start for start in starts if (time or 0) - start < _MAX_GAP_SECONDS)])
        self.header_seconds: float = (container.duration or 0) / 1e6
        """The length that the header gives or that FFmpeg guesses, with that of any video."""
        self.track_seconds = 0.0 if len(container.streams) > 1 else self.header_seconds
        """The same if there is nothing but the sound track, and otherwise 0."""

    def count_frames(self) -> int:
        return max(position + frame.samples for position, frame in self._placed(0))

    def blocks(self, first: int = 0, last: int = sys.maxsize) -> Iterator[np.ndarray]:
        """Yield the samples from `first` up to `last`, as float32 blocks of the shape (samples, channels)."""
        done = first
        for position, frame in self._placed(first):
            while done < min(position, last):
                silence = np.zeros((min(BLOCK_FRAMES, position - done, last - done), self.channels), np.float32)
                done += len(silence)
                yield silence
            if done < min(position + frame.samples, last):
                samples = frame.to_ndarray()
                samples = samples.T if frame.format.is_planar else samples.reshape(-1, self.channels)
                yield to_float(samples[done - position : last - position])
                done = position + frame.samples
            if done >= last:
                return

    def _placed(self, first: int) -> Iterator[tuple[int, Any]]:
        """Yield frames from before the sample `first` on, each with the position of its own first sample.

        A frame's offset is its timestamp minus the samples decoded before it. It stays the same until there is a gap.
        """
        waiting: deque[tuple[int, Any]] = deque()
        jitter, offset, decoded, placed = _JITTER_SECONDS * self.sample_rate, 0, 0, 0
        frames = self._frames_from(first / self.sample_rate)
        while True:
            # Frames are only held back while they disagree with the clock, which keeps a live stream prompt.
            wanted = _JITTER_FRAMES if waiting and abs(waiting[0][0] - offset) > jitter else 1
            if len(waiting) < wanted and (timed := next(frames, None)):
                time, frame = timed
                if (frame.sample_rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                    raise AsrkitError("The sample rate or the number of channels changes midway.", self._name)
                own = offset if time is None else round((time - self._origin) * self.sample_rate) - decoded
                waiting.append((own, frame))
                offset, decoded = offset if decoded else own, decoded + frame.samples
                continue
            if not waiting:
                break
            errors = [own - offset for own, _ in waiting]
            is_steady = len(errors) == _JITTER_FRAMES and (min(errors) > jitter or max(errors) < -jitter)
            if is_steady or min(errors) > _CLEAR_GAP_SECONDS * self.sample_rate:
                offset += min(errors, key=abs)
            frame = waiting.popleft()[1]
            yield placed + offset, frame
            placed += frame.samples
        if placed:
            check_shortfall((placed + offset) / self.sample_rate, self._claimed_seconds, self._name)

    def _frames_from(self, seconds: float) -> Iterator[tuple[float | None, Any]]:
        """Return the frames from a little before a time on, each with its timestamp."""
        target, opened_at = self._origin + seconds - _RUN_UP_SECONDS, self._opening[0]
        if opened_at is None or target <= opened_at:
            return chain([self._opening], self._frames)
        kind, stream = self._container.format.name.split(",")[0], self._container.streams.audio[0]
        if kind in _EXACT_SEEKING or (kind == "wav" and stream.codec_context.name.startswith("pcm_")):
            self._container.seek(int(target / stream.time_base), stream=stream)
            landing = next(frames := self._decode(), None)
            if landing and landing[0] is not None and landing[0] <= self._origin + seconds:
                return chain([landing], frames)
            # Only the packets themselves can tell a gap, or the end, from a faulty index.
            self._container.seek(int(opened_at / stream.time_base), stream=stream)
            self._frames = self._decode()
        self._skip_until = target
        return self._frames

    def _decode(self) -> Iterator[tuple[float | None, Any]]:
        from av import FFmpegError

        kind = self._container.format.name
        failures, previous, broken = 0, None, False
        sizes: dict[bytes, int] = {}
        for packet in self._container.demux(audio=0):
            if packet.pts is not None:
                time = float(packet.pts * packet.time_base)
                if previous and not -_MAX_OVERLAP_SECONDS < time - previous[0] < _MAX_GAP_SECONDS:
                    self._resets += sum(previous) - time
                previous = time, float((packet.duration or 0) * packet.time_base)
                if sum(previous) + self._resets < self._skip_until:
                    continue
            try:
                frames = packet.decode()
            except FFmpegError:
                frames, failures = [], failures + 1
                if failures > _STRAY_PACKETS:
                    raise
            if packet.size and kind in _SIZE_FIELDS:
                data = bytes(packet)
                is_short = len(data) + 2 < sizes.get(field := data[_SIZE_FIELDS[kind]], 0)
                sizes[field] = min(sizes.get(field, len(data)), len(data))
                broken = is_short if frames else not _is_tag(data)
            for frame in frames:
                yield None if frame.pts is None else float(frame.pts * packet.time_base) + self._resets, frame
        if kind == "mpegts":  # Its packets have one of two sizes.
            broken = all(max(self._container.size or 0, 0) % size for size in (188, 192))
        if broken:
            warn_unfinished(self._name)


def _is_tag(packet: bytes) -> bool:
    return b"TAG" in packet or b"ID3" in packet or b"LYRICS" in packet or not packet.strip(b"\0")


@contextmanager
def open_ffmpeg(file: Any, name: str | Path, claimed_seconds: float = 0.0, **options: str) -> Iterator[Ffmpeg]:
    """Open a file object. FFmpeg's errors, also those in reading, come out as `AsrkitError`."""
    import av

    try:
        with _open_container(file, options) as container:
            decoder = Ffmpeg(container, name, claimed_seconds)
            check_format(decoder.sample_rate, decoder.channels, name)
            yield decoder
    except av.FFmpegError:
        raise AsrkitError("This is not audio in a known format, or it is damaged or cut off.", name) from None


def has_gaps(file: Any) -> bool:
    """Tell from the packets alone whether the timestamps of an Ogg file leave out any time."""
    import av

    try:
        with _open_container(file, {}) as container:
            packets = (packet for packet in container.demux(audio=0) if packet.pts is not None)
            return any((b.pts - a.pts - a.duration) * a.time_base > _CLEAR_GAP_SECONDS for a, b in pairwise(packets))
    except (av.FFmpegError, IndexError):
        return False


def decodes(head: bytes) -> bool:
    """Tell whether these bytes begin a compressed stream, by trying to decode them."""
    import av

    try:
        with _open_container(io.BytesIO(head), {}) as container:
            if container.format.name == "mpegts":  # Its first packets may all be video.
                return True
            packets = list(container.demux(audio=0))[1:-2]  # The first and the last may be incomplete.
            sizes = [packet.size for packet in packets if packet.decode()]
            return len(sizes) > 1 and sum(sizes) > len(head) / 3
    except (av.FFmpegError, IndexError):
        return False


def _open_container(file: Any, options: dict[str, str]) -> Any:
    import av

    options = options | {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
    # Before version 19, PyAV fails on tags that are not UTF-8 unless it is told otherwise.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    return av.open(file, "r", container_options=options, **lenient)
