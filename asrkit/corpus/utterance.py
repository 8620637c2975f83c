"""What every corpus layout is read into."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.audio import read_audio, read_blocks


@dataclass(frozen=True)
class Utterance:
    """A recording, or a span of one. Its audio is read only when asked for."""

    id: str
    path: Path
    speaker: str
    """Utterances of one speaker share normalisation and adaptation."""
    text: str | None = None
    """As written; None where there is no transcript."""
    start: float = 0.0
    end: float | None = None
    """With `start`, the span of the recording in seconds; None is its end."""
    recording: str = ""
    """The recording's id, where the utterance is a span of one."""
    channel: int | None = None
    """Counted from 1. None mixes all channels."""

    @property
    def source(self) -> str:
        """The id under which times in the recording are reported."""
        return self.recording or self.id

    def load(self, sample_rate: int) -> np.ndarray:
        """Mono float32 samples between -1 and 1."""
        return read_audio(self.path, sample_rate, self.start, self.end, self.channel)

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        """The same samples a few seconds at a time, for recordings of any length."""
        return read_blocks(self.path, sample_rate, self.start, self.end, self.channel)


class Problem(NamedTuple):
    """Why an input could not be used."""

    id: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    """Iterating over it gives the utterances."""

    utterances: Sequence[Utterance]
    problems: Sequence[Problem] = ()
    """What was listed but cannot be an utterance, such as a transcript with no audio."""
    files: Sequence[Path] = ()
    """The corpus's own recordings, transcripts and tables, which no output may replace."""

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __len__(self) -> int:
        return len(self.utterances)


def find_audio(written: str, folders: Iterable[Path]) -> Path | None:
    """The file that a list of recordings means, even if the list was made on another system."""
    portable = written.strip('"').replace("\\", "/")
    with suppress(RuntimeError, ValueError):  # no such user, or no possible name
        portable = str(Path(portable).expanduser())
    spellings = dict.fromkeys([written, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))])
    paths = (folder / spelling for folder in folders for spelling in spellings)
    return next((path.absolute() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 (raises no error)
