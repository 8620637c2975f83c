"""Utterances and corpora: the records that every corpus layout is read into."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio import audio_info, read_audio, read_blocks, separate_channels
from asrkit.audio.files import AudioInfo
from asrkit.text.annotation import Annotation

MAX_TRAINING_SECONDS = 180
"""Training cuts an utterance that is longer than this into pieces."""


@dataclass(frozen=True)
class Utterance:
    """A recording, or a span of one, with its speaker and transcript. Its audio is read only when asked for.

    Parameters
    ----------
    id : str
        A name that is unique in the corpus.
    path : Path
        The audio file.
    speaker : str
        Utterances of one speaker share their normalisation and adaptation.
    text : str, optional
        The transcript as it was written.
    start, end : float, optional
        The span of the recording, in seconds. With no `end` it runs to the end of the recording.
    recording : str, optional
        The id of the recording, where the utterance is only a part of one.
    channel : int, optional
        The channel to read, counted from 1. By default `load` and `blocks` mix all channels.
    channel_label : str, optional
        The channel's name in a CTM file, such as "B" for a side of a call that was saved as a mono file.
    annotation : Annotation, optional
        The tiers or the cues of the file that the text came from, which the outputs of alignment keep.

    Examples
    --------
    >>> first_second = Utterance("weather", Path("sample_audio/weather.wav"), "ann", end=1.0)
    >>> first_second.load(8000).shape
    (8000,)
    """

    id: str
    path: Path
    speaker: str
    text: str | None = None
    start: float = 0.0
    end: float | None = None
    recording: str = ""
    channel: int | None = None
    channel_label: str = ""
    annotation: Annotation | None = field(default=None, compare=False, repr=False)

    @property
    def source(self) -> str:
        """The id under which times in the recording are reported."""
        return self.recording or self.id

    @property
    def audio_file(self) -> Path | None:
        """The `path`, or None for an utterance that is an array or has only features."""
        return self.path

    def info(self) -> AudioInfo:
        """Return the sample rate, the channels and the duration of the whole recording."""
        return audio_info(self.path)

    def separate_channels(self) -> tuple[int, ...]:
        """Return the channels that hold different speech, or none if their mix will do."""
        return separate_channels(self.path, self.start, self.end)

    def load(self, sample_rate: int) -> np.ndarray:
        """Read the utterance's audio.

        Parameters
        ----------
        sample_rate : int
            The rate to resample to, in Hz.

        Returns
        -------
        ndarray of shape (samples,)
            Mono float32 samples between -1 and 1.
        """
        return read_audio(self.path, sample_rate, self.start, self.end, self.channel)

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        """Read the audio a few seconds at a time, so that a recording of any length fits in memory.

        Parameters
        ----------
        sample_rate : int
            The rate to resample to, in Hz.

        Returns
        -------
        iterator of ndarray of shape (samples,)
            The samples of `load`, in order.
        """
        return read_blocks(self.path, sample_rate, self.start, self.end, self.channel)


class Problem(NamedTuple):
    """An input that could not be used.

    Attributes
    ----------
    id : str
        The utterance or file.
    reason : str
        What is wrong with it, in words for the user.
    """

    id: str
    reason: str


@dataclass(frozen=True, repr=False)
class Corpus:
    """A collection of utterances. Iterating over it gives them in order.

    Parameters
    ----------
    utterances : sequence of Utterance
        What can be used.
    problems : sequence of Problem
        What was listed but cannot be an utterance, such as a transcript with no audio.
    files : sequence of Path
        The corpus's own recordings, transcripts and tables, which no output may replace.
    """

    utterances: Sequence[Utterance]
    problems: Sequence[Problem] = ()
    files: Sequence[Path] = ()

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, ArrayLike] | Iterable[ArrayLike],
        texts: Mapping[str, str] | Iterable[str] | None = None,
        speakers: Mapping[str, str] | Iterable[str] | None = None,
        *,
        sample_rate: int | None = None,
        frame_seconds: float | None = None,
    ) -> "Corpus":
        """Make a corpus of arrays in memory, to train on, decode or align like any other.

        Parameters
        ----------
        arrays : mapping of str to array, or iterable of arrays
            Each utterance's samples or features, by its id. Those in a list get the ids "0", "1" and so on.
        texts, speakers : mapping of str to str, or iterable of str, optional
            By id, or in the order of the arrays. By default each utterance is its own speaker.
        sample_rate : int, optional
            Give it for samples, of the shape (samples,) or (samples, channels).
        frame_seconds : float, optional
            Give it for features, of the shape (frames, dimensions). A model that is trained on them takes only
            such features, and no audio.

        Returns
        -------
        Corpus

        Examples
        --------
        >>> corpus = Corpus.from_arrays([np.zeros(8000), np.zeros(4000)], ["yes", "no"], sample_rate=8000)
        >>> [(each.id, each.text, len(each.load(16000))) for each in corpus]
        [('0', 'yes', 16000), ('1', 'no', 8000)]
        """
        from asrkit.corpus.arrays import utterances_of

        return Corpus(utterances_of(arrays, texts, speakers, sample_rate, frame_seconds))

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __len__(self) -> int:
        return len(self.utterances)

    def __repr__(self) -> str:
        return f"Corpus({len(self.utterances)} utterances, {len(self.problems)} problems)"


def folders_to_search(listing: Path) -> list[Path]:
    """Return where the relative paths in a recipe's list may start. Recipes keep their lists in data/train."""
    home = listing.parent.resolve()
    return [Path(), home, home.parent, home.parent.parent]


def find_audio(written: str, folders: Iterable[Path]) -> Path | None:
    """Find the file that a list of recordings names, even if the list was made on another system."""
    portable = written.strip('"').replace("\\", "/")
    with suppress(RuntimeError, ValueError):  # There may be no such user, or the name may be impossible.
        portable = str(Path(portable).expanduser())
    spellings = dict.fromkeys([written, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))])
    paths = (folder / spelling for folder in folders for spelling in spellings)
    return next((path.absolute() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 (raises no error)
