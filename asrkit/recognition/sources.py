"""What can be recognised or aligned: an utterance of a corpus, a file, or an array of samples."""

from os import PathLike
from pathlib import Path

import numpy as np

from asrkit.corpus import Utterance
from asrkit.corpus.arrays import ArrayUtterance
from asrkit.errors import UsageError
from asrkit.transcript import Transcript

Source = Utterance
Audio = str | PathLike[str] | np.ndarray | Utterance


def source_of(audio: Audio, sample_rate: int | None) -> Source:
    """Turn what a user gives as audio into a source."""
    if not isinstance(audio, Utterance | str | PathLike):
        if sample_rate is None:
            raise UsageError("An array of samples needs its sample_rate.")
        return ArrayUtterance.of("", audio, sample_rate)
    return audio if isinstance(audio, Utterance) else Utterance(Path(audio).stem, Path(audio), speaker="")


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
        audio=source.audio_file,
        annotation=source.annotation,
    )
