"""Recognising standard input as it arrives.

A pipe cannot be examined in advance for different speech on its channels. So their average is recognised at first,
and its unfinished utterance is kept. As soon as the channels prove to differ, each gets a stream of its own, which
begins again with that utterance.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import options
from asrkit.cli.job import Job, Results
from asrkit.errors import AsrkitError, UsageError

if TYPE_CHECKING:
    import numpy as np

    from asrkit.recognition.live.stream import Stream
    from asrkit.recognition.recognizer import Recognizer
    from asrkit.transcript import Transcript

_COMPARED_SECONDS, _COMPARE_EVERY_SECONDS = 120, 3
_KEPT_SECONDS = 40
"""This is longer than the longest utterance of a stream."""


live_rate = click.option(
    "--rate",
    type=click.IntRange(1000),
    help="The sample rate of raw 16-bit samples on standard input.  [default: 16000]",
)


def is_live(job: Job, *live_flags: str) -> bool:
    """Tell whether the job's input is standard input, and refuse the options that do not go with that."""
    live = Path("-") in job.inputs
    if live and len(job.inputs) > 1:
        raise click.UsageError("Standard input (-) cannot be combined with other inputs.")
    options.only_if(live, "to standard input (-)", "--rate", *live_flags)
    options.only_if(not live, "to files and corpora", "--scheduler", "--allow-pipes")
    return live


def streamed(
    recognizer: "Recognizer",
    raw_rate: int | None,
    channel: int | None,
    signals: list[int],
    partial: bool = False,
    **settings: Any,
) -> Results:
    """Yield each final result of standard input and, if `partial` is set, the words so far.

    `settings` are those of `Recognizer.stream`. An error of the input becomes a problem, so that what was said before
    it is still saved.
    """
    from asrkit.audio import read_stream, read_stream_channels
    from asrkit.corpus import Problem

    rate = recognizer.model.sample_rate
    listener = _Listener(lambda: recognizer.stream(rate, **settings), rate)

    def results() -> Iterator["Transcript"]:
        try:
            if channel is None:
                blocks = read_stream_channels(sys.stdin.buffer, rate, raw_rate)
            else:
                blocks = (chunk[:, None] for chunk in read_stream(sys.stdin.buffer, rate, raw_rate, channel))
            for block in blocks:
                yield from listener.feed(block)
        except AsrkitError:
            yield from listener.finish()
            raise
        yield from listener.finish()

    try:
        for result in results():
            if result.final or partial:
                yield replace(result, id="stdin", channel=channel or result.channel)
    except UsageError:
        raise
    except (AsrkitError, OSError) as error:
        if not signals:  # A signal cuts the input off on purpose.
            yield Problem("stdin", str(error))


class _Listener:
    """Recognises blocks of the shape (samples, channels), as their average or channel by channel."""

    def __init__(self, new_stream: Callable[[], "Stream"], rate: int):
        from asrkit.audio import ChannelComparison
        from asrkit.audio.samples import Mixer

        self._new_stream, self._rate = new_stream, rate
        self._mix, self._comparison = Mixer(), ChannelComparison(self._rate, _COMPARED_SECONDS)
        self._average: Stream | None = new_stream()
        self._separate: dict[int, tuple[Stream, float]] = {}  # each channel's stream, and the time at which it began
        self._kept: deque[np.ndarray] = deque()
        # These are positions in samples. The words of the average have been given out up to `_reported`.
        self._heard = self._kept_from = self._compared = self._reported = 0

    def feed(self, block: "np.ndarray") -> list["Transcript"]:
        if self._kept and block.shape[1] != (channels := self._kept[0].shape[1]):  # Another file was joined on.
            block = block.mean(axis=1, keepdims=True).repeat(channels, axis=1)
        if block.shape[1] > 1:
            self._comparison.add(block)
        self._kept.append(block)
        self._heard += len(block)
        while self._heard - self._kept_from - len(self._kept[0]) > _KEPT_SECONDS * self._rate:
            self._kept_from += len(self._kept.popleft())
        if self._average:
            results = self._average.feed(self._mix(block))
        else:
            results = [each for channel in self._separate for each in self._feed_channel(channel, block)]
        is_due = self._heard - self._compared >= _COMPARE_EVERY_SECONDS * self._rate
        return self._after_comparing(results) if is_due or any(result.final for result in results) else results

    def finish(self) -> list["Transcript"]:
        results = self._after_comparing(self._average.finish() if self._average else [])
        for channel, (stream, began) in self._separate.items():
            results += [_placed(result, channel, began) for result in stream.finish()]
        return sorted(results, key=lambda result: result.start)

    def _after_comparing(self, results: list["Transcript"]) -> list["Transcript"]:
        """Give a stream to each channel that now proves to differ, and return the results that hold after that."""
        self._compared = self._heard
        channels = self._comparison.separate(self._separate.keys())
        if not channels:
            self._reported = max([self._reported, *(round(each.end * self._rate) for each in results if each.final)])
            # This may be a call whose other side has not spoken yet.
            speaking = self._comparison.speaking()
            return [replace(result, channel=speaking[0]) for result in results] if len(speaking) == 1 else results
        if self._average:
            self._average, results = None, []
        start = max(self._reported, self._kept_from)
        for channel in sorted(set(channels) - self._separate.keys()):
            self._separate[channel] = self._new_stream(), start / self._rate
            position = self._kept_from
            for block in self._kept:
                results += self._feed_channel(channel, block[max(start - position, 0) :])
                position += len(block)
        return results

    def _feed_channel(self, channel: int, block: "np.ndarray") -> list["Transcript"]:
        stream, began = self._separate[channel]
        return [_placed(result, channel, began) for result in stream.feed(block[:, channel - 1])]


def _placed(result: "Transcript", channel: int, began: float) -> "Transcript":
    """Mark a result with its channel, and count its times from the start of the input instead of that of its stream."""
    words = tuple(replace(word, channel=channel) for word in result.words)
    return replace(result, words=words, channel=channel).shifted(began)
