"""Recognising standard input as it arrives."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asrkit.recognition.recognizer import Recognizer
    from asrkit.transcript import Transcript


def streamed(recognizer: "Recognizer", raw_rate: int, channel: int | None, partial: bool) -> Iterator["Transcript"]:
    from asrkit.audio import read_stream

    rate = recognizer.model.sample_rate
    stream = recognizer.stream(rate)

    def results() -> Iterator["Transcript"]:
        try:
            for chunk in read_stream(sys.stdin.buffer, rate, raw_rate, channel):
                yield from stream.feed(chunk)
        except KeyboardInterrupt:  # the usual way to stop a microphone
            pass
        yield from stream.finish()

    return (replace(result, id="stdin") for result in results() if result.final or partial)
