"""The server, tried with the wyoming package's own client."""

import asyncio
import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import soxr

import asrkit
from tests.toys import RATE, WORDS, speak

pytest.importorskip("wyoming")
from wyoming.asr import Transcribe, Transcript  # noqa: E402
from wyoming.audio import AudioChunk, AudioStart, AudioStop  # noqa: E402
from wyoming.client import AsyncTcpClient  # noqa: E402
from wyoming.info import Describe, Info  # noqa: E402

from asrkit.server import Limits, Server  # noqa: E402

HOST = "127.0.0.1"


def pcm(words, rng):
    return (speak(words, rng)[0] * 32767).astype("<i2").tobytes()


async def ask(client, audio, rate=RATE, width=2, channels=1):
    await client.write_event(Transcribe(language="en").event())
    await client.write_event(AudioStart(rate, width, channels).event())
    for first in range(0, len(audio), 2047):
        await client.write_event(AudioChunk(rate, width, channels, audio[first : first + 2047]).event())
        await asyncio.sleep(0)
    await client.write_event(AudioStop().event())
    return await client.read_event()


async def text_of(port, audio, **form):
    async with AsyncTcpClient(HOST, port) as client:
        return Transcript.from_event(await ask(client, audio, **form)).text


async def reply_to(port, data):
    reader, writer = await asyncio.open_connection(HOST, port)
    writer.write(data)
    reply = await reader.read()
    writer.close()
    return reply.decode()


def serving(recognizer, clients, limits=Limits(100, 60)):  # noqa: B008
    async def run():
        server = await asyncio.start_server(Server(recognizer, "toy", "en", limits).handle, HOST, 0)
        errors = []
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
        result = await asyncio.wait_for(clients(server.sockets[0].getsockname()[1]), 120)
        server.close()
        assert not errors
        return result

    return asyncio.run(run())


def chunk_header(rate="16000", length=0):
    data = f'{{"rate": {rate}, "width": 2, "channels": 1}}'
    return f'{{"type": "audio-chunk", "data": {data}, "payload_length": {length}}}\n'.encode()


RUBBISH = {
    b"GET / HTTP/1.1\r\n\r\n": "not an event",
    b"\xff\xfe\x00\n": "not an event",
    b"[1]\n": "not an event",
    b"{}\n": "not an event",
    b"[" * 30_000 + b"\n": "not an event",
    b"x" * 70_000: "not an event",
    b'{"type": "audio-chunk"}\n': "not an event",
    b'{"type": "ping", "data": 3}\n': "not an event",
    b'{"type": "x", "payload_length": "3"}\n': "not an event",
    b'{"type": "x", "payload_length": 0.5}\nabc': "not an event",
    chunk_header(length=10**12): "at most 2,000,000 bytes",
    chunk_header("0"): "8 to 48 kHz",
    chunk_header("[]"): "8 to 48 kHz",
    chunk_header() + chunk_header("8000"): "changed",
}


def test_twenty_clients_at_once_beside_others_that_stall_drop_or_send_rubbish(recognizer, rng):
    sentences = [rng.choice(WORDS, 4).tolist() for _ in range(20)]
    recordings = [pcm(words, rng) for words in sentences]

    async def clients(port):
        (_, stalled), (_, dropped) = [await asyncio.open_connection(HOST, port) for _ in range(2)]
        for writer in stalled, dropped:
            writer.write(chunk_header(length=1000) + b"half")
        dropped.close()
        replies = asyncio.gather(*(reply_to(port, data) for data in RUBBISH))
        texts = await asyncio.gather(*(text_of(port, audio) for audio in recordings))
        stalled.close()
        return texts, await replies

    texts, replies = serving(recognizer, clients)
    assert [text.split() for text in texts] == sentences
    assert [reply for reply, wanted in zip(replies, RUBBISH.values(), strict=True) if wanted not in reply] == []


def test_other_formats_and_several_utterances_on_one_connection(recognizer, rng):
    samples = soxr.resample(speak(["kim", "mask"], rng)[0], RATE, 44100)
    wide = (np.column_stack([samples, samples]) * 2**30).astype("<i4").tobytes()
    partly = pcm(["ku", "asu"], rng) + bytes(2 * RATE) + pcm(["kim", "mask"], rng)
    recognizer.set_grammar(asrkit.Grammar.from_jsgf("public <take> = kim mask {what};"))

    async def clients(port):
        async with AsyncTcpClient(HOST, port) as client:
            return [await ask(client, *each) for each in ((wide, 44100, 4, 2), (b"",), (partly,))]

    first, empty, rejected = map(Transcript.from_event, serving(recognizer, clients))
    assert (first.text, first.context) == ("kim mask", {"intent": "take", "slots": {"what": "mask"}})
    assert empty.text == rejected.text == ""


def test_the_limits_hold_and_leave_the_server_usable(recognizer, rng):
    async def clients(port):
        idle = [await asyncio.open_connection(HOST, port) for _ in range(2)]
        replies = [await reply_to(port, b""), *[(await reader.read()).decode() for reader, _ in idle]]
        replies.append(await reply_to(port, chunk_header(length=6 * RATE) + bytes(6 * RATE)))
        return replies, await text_of(port, pcm(["kim"], rng))

    replies, text = serving(recognizer, clients, Limits(2, 2.0, idle_seconds=1.0))
    wanted = "2 connections", "took too long", "took too long", "at most 2 seconds"
    assert all(words in reply for words, reply in zip(wanted, replies, strict=True)) and text == "kim"


@pytest.mark.slow
def test_the_command_listens_on_loopback_describes_itself_and_stops(toy_model, rng):
    command = [sys.executable, "-m", "asrkit", "serve", "--model", toy_model, "--port", "0", "--language", "xx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:

        async def client(port):
            async with AsyncTcpClient(HOST, port) as asking:
                await asking.write_event(Describe().event())
                info, text = Info.from_event(await asking.read_event()), await text_of(port, pcm(["sumi"], rng))
                server.send_signal(signal.SIGTERM)
                with suppress(OSError):
                    await asking.read_event()
                return info.asr[0].models[0].languages, text

        try:
            line = next(line for line in server.stderr if line.startswith("Listening"))
            assert asyncio.run(client(int(re.fullmatch(rf"Listening on {HOST}, port (\d+)\n", line)[1]))) == (
                ["xx"],
                "sumi",
            )
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()
