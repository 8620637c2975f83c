"""What can be recognised or aligned: an utterance of a corpus, a file, or an array of samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from asrkit.audio import as_samples, separate_channels, separate_channels_of
from asrkit.corpus import Utterance
from asrkit.errors import UsageError
from asrkit.transcript import Transcript

_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False)
class Samples:
    """An array in the role of an Utterance."""

    samples: np.ndarray
    sample_rate: int
    text: str | None = None
    channel: int | None = None
    id = recording = speaker = channel_label = ""
    start = 0.0
    path = annotation = None

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        samples = as_samples(self.samples, self.sample_rate, sample_rate, self.channel)
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))


Source = Utterance | Samples
Audio = str | PathLike[str] | np.ndarray | Utterance


def source_of(audio: Audio, sample_rate: int | None) -> Source:
    """Turn what a user gives as audio into a source."""
    if not isinstance(audio, Utterance | str | PathLike):
        if sample_rate is None:
            raise UsageError("An array of samples needs its sample_rate.")
        return Samples(np.asarray(audio), sample_rate)
    return audio if isinstance(audio, Utterance) else Utterance(Path(audio).stem, Path(audio), speaker="")


def channels_to_separate(source: Source) -> tuple[int, ...]:
    """Return the channels that hold different speech, or none if one was chosen or their mix will do."""
    if source.channel is not None:
        return ()
    if isinstance(source, Samples):
        return separate_channels_of(source.samples, source.sample_rate)
    return separate_channels(source.path, source.start, source.end)


def transcript_of(source: Source, seconds: float) -> Transcript:
    """Return a transcript with no words yet, which says what was heard and for how long."""
    span = source.start, source.start + seconds
    return Transcript(
        source.id,
        (),
        *span,
        source.recording,
        source.speaker,
        channel=source.channel,
        channel_label=source.channel_label,
        audio=source.path,
        annotation=source.annotation,
    )
