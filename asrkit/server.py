"""Speech to text over the Wyoming protocol, which Home Assistant uses.

A client sends `audio-chunk` events and then `audio-stop`, and gets a `transcript`. One event loop reads from all the
clients, and a pool of threads recognises whole utterances with one shared recognizer. So a client that is slow to
send holds no thread. Whatever a client does wrong gets an `error` event, and ends that connection alone.
"""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, cast

import soundfile
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong

from asrkit._core.parallel import workers
from asrkit._core.progress import log
from asrkit.errors import AsrkitError, require
from asrkit.recognition.live.warm_up import warm_up
from asrkit.recognition.recognizer import Recognizer

MOST_EVENT_BYTES = 2_000_000
RATES, CHANNELS = range(8000, 48_001), (1, 2)
_SUBTYPES = {1: "PCM_U8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}
"""The format of samples of each width in bytes."""


@dataclass(frozen=True)
class Limits:
    connections: int
    audio_seconds: float
    """The length of one utterance."""
    idle_seconds: float = 15.0
    """How long a client may take to send its next event, or to read a reply."""

    @property
    def request_seconds(self) -> float:
        """How long a client may stay connected without ending an utterance, however many events it sends."""
        return self.audio_seconds + 2 * self.idle_seconds


@dataclass
class _Utterance:
    """The audio that one client has sent since its last result."""

    form: tuple[int, int, int] | None = None
    """The sample rate, the bytes in a sample, and the channels."""
    data: bytearray = field(default_factory=bytearray)

    def add(self, chunk: AudioChunk, most_seconds: float) -> None:
        rate, width, channels = form = chunk.rate, chunk.width, chunk.channels
        is_usable = all(type(each) is int for each in form) and rate in RATES and width in _SUBTYPES
        require(is_usable and channels in CHANNELS, "Audio must have 8 to 48 kHz, 1 to 4 bytes, and 1 or 2 channels.")
        require(self.form in (None, form), "The format of the audio changed within an utterance.")
        seconds = (len(self.data) + len(chunk.audio)) / (rate * width * channels)
        require(seconds <= most_seconds, f"An utterance may last at most {most_seconds:g} seconds.")
        self.form = form
        self.data += chunk.audio


class _BoundedReader:
    """The wyoming package reads as many bytes as an event announces, so this refuses a large one first."""

    def __init__(self, reader: asyncio.StreamReader):
        self._reader, self.readline = reader, reader.readline
        self.is_too_large = False

    async def readexactly(self, count: int) -> bytes:
        self.is_too_large = count > MOST_EVENT_BYTES
        require(not self.is_too_large, "The event is too large.")
        return await self._reader.readexactly(count)


class Server:
    """Serves one recognizer to all clients, under the name of its model and the code of its language."""

    def __init__(self, recognizer: Recognizer, name: str, language: str, limits: Limits):
        self._recognizer, self._language, self._limits, self._connections = recognizer, language, limits, 0
        about: dict[str, Any] = {"attribution": Attribution("asrkit", ""), "installed": True}
        model = AsrModel(name=name, description=name, version=None, languages=[language], **about)
        program = AsrProgram(
            "asrkit", description="Offline speech to text", version=version("asrkit"), models=[model], **about
        )
        self._info = Info(asr=[program])
        warm_up(recognizer.transcriber)

    def run(self, host: str, port: int, threads: int | None) -> None:
        """Serve until the process is interrupted."""

        async def serve() -> None:
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
            sockets = (await asyncio.start_server(self.handle, host, port)).sockets
            log.info(f"Listening on {host}, port {sockets[0].getsockname()[1]}")
            await asyncio.Event().wait()

        asyncio.run(serve())

    async def handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve one client until it leaves or breaks a rule."""
        self._connections += 1
        try:
            most = self._limits.connections
            require(self._connections <= most, f"The server has {most} connections already. Try again later.")
            while utterance := await asyncio.wait_for(self._receive(reader, writer), self._limits.request_seconds):
                result = await asyncio.to_thread(self._transcribe, utterance)
                await self._send(result.event(), writer)
        except (AsrkitError, TimeoutError) as error:
            reason = str(error) or "The client took too long."
            log.warning(f"Closed the connection from {(writer.get_extra_info('peername') or '?')[0]}: {reason}")
            with suppress(OSError):
                await self._send(Error(reason, "refused").event(), writer)
        except (OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            pass  # The client has gone, or the server is stopping.
        finally:
            self._connections -= 1
            writer.transport.abort() if writer.transport.get_write_buffer_size() else writer.close()

    async def _receive(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> _Utterance | None:
        """Answer the client's questions until an utterance is whole. Return None if the client leaves first."""
        utterance, bounded = _Utterance(), _BoundedReader(reader)
        try:
            while True:
                async with asyncio.timeout(self._limits.idle_seconds):
                    event = await async_read_event(cast(asyncio.StreamReader, bounded))
                if event is None:
                    require(not bounded.is_too_large, f"An event may hold at most {MOST_EVENT_BYTES:,} bytes.")
                    require(reader.at_eof(), "This is not an event of the Wyoming protocol.")
                    return None
                if AudioStop.is_type(event.type):
                    return utterance
                if AudioChunk.is_type(event.type):
                    utterance.add(AudioChunk.from_event(event), self._limits.audio_seconds)
                elif AudioStart.is_type(event.type):
                    utterance = _Utterance()
                elif Describe.is_type(event.type):
                    await self._send(self._info.event(), writer)
                elif Ping.is_type(event.type):
                    await self._send(Pong(Ping.from_event(event).text).event(), writer)
                await asyncio.sleep(0)  # A flood of events that have arrived already must not keep others waiting.
        except (KeyError, TypeError, AttributeError, RecursionError):  # The package checks nothing that it parses.
            raise AsrkitError("This is not an event of the Wyoming protocol.") from None

    async def _send(self, event: Event, writer: asyncio.StreamWriter) -> None:
        async with asyncio.timeout(self._limits.idle_seconds):
            await async_write_event(event, writer)

    def _transcribe(self, utterance: _Utterance) -> Transcript:
        rate, width, channels = utterance.form or (16000, 2, 1)
        raw = {
            "samplerate": rate,
            "channels": channels,
            "subtype": _SUBTYPES[width],
            "format": "RAW",
            "endian": "LITTLE",
        }
        samples, _ = soundfile.read(io.BytesIO(utterance.data), dtype="float32", always_2d=True, **raw)
        with workers(1):
            result = self._recognizer.transcribe(samples.mean(axis=1), rate)
        if any(phrase.rejected for phrase in result.phrases):  # A client cannot be told that it gets only a part.
            return Transcript("", language=self._language)
        meaning = {"intent": result.intent, "slots": result.slots} if result.intent and not result.phrases else None
        return Transcript(result.text, context=meaning, language=self._language)
