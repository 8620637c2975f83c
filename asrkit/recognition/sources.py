"""What can be listened to, and how a corpus is shared out among workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from asrkit._core.parallel import parallel_map
from asrkit.audio import as_samples
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.features import Mfcc
from asrkit.recognition.passages import Passage, passages
from asrkit.transcript import Transcript

Result = TypeVar("Result")

UTTERANCES_TOGETHER = 80
"""At most this many share a transform. More would add memory, and no accuracy."""
_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False)
class Samples:
    """An array in the role of an Utterance."""

    samples: np.ndarray
    sample_rate: int
    text: str | None = None
    id = recording = speaker = ""
    start = 0.0
    channel = None

    def blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        samples = as_samples(self.samples, self.sample_rate, sample_rate)
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))


Source = Utterance | Samples
Audio = str | PathLike[str] | np.ndarray | Utterance


def source_of(audio: Audio, sample_rate: int | None) -> Source:
    if isinstance(audio, Utterance):
        return audio
    if isinstance(audio, str | PathLike):
        return Utterance(Path(audio).stem, Path(audio), speaker="")
    if sample_rate is None:
        raise AsrkitError("an array of samples needs its sample_rate")
    return Samples(np.asarray(audio), sample_rate)


def short_ones_together(
    sources: Sequence[Source],
    mfcc: Mfcc,
    together: Callable[[list[Source], list[Passage]], Iterable[Transcript | Problem]],
    long: Callable[[Source, Iterator[Passage]], Transcript | Problem],
) -> list[Transcript | Problem]:
    """A result for each of one speaker's sources. Those of one passage go to `together`, to share adaptation."""
    results: dict[int, Transcript | Problem] = {}
    short: dict[int, Passage] = {}
    for number, source in enumerate(sources):
        try:
            cut = passages(source.blocks(mfcc.sample_rate), mfcc)
            opening = list(islice(cut, 2))
            if len(opening) == 1:
                short[number] = opening[0]
            else:
                results[number] = long(source, chain(opening, cut))
        except (AsrkitError, OSError) as error:
            results[number] = Problem(source.id, str(error))
    if short:
        results.update(zip(short, together([sources[number] for number in short], list(short.values())), strict=True))
    return [results[number] for number in range(len(sources))]


def by_speaker(
    work: Callable[[list[Utterance]], list[Result]], utterances: Sequence[Utterance], label: str
) -> Iterator[Result]:
    """Give `work` one speaker's utterances at a time, and yield its results in the utterances' order."""
    speakers: dict[str, list[int]] = {}
    for number, utterance in enumerate(utterances):
        speakers.setdefault(utterance.speaker, []).append(number)
    batches = sorted(
        batch.tolist()
        for numbers in speakers.values()
        for batch in np.array_split(numbers, -(-len(numbers) // UTTERANCES_TOGETHER))
    )
    waiting: dict[int, Result] = {}
    due = 0
    with threadpool_limits(1):
        results = parallel_map(work, [[utterances[number] for number in batch] for batch in batches], label)
        for batch, done in zip(batches, results, strict=True):
            waiting.update(zip(batch, done, strict=True))
            while due in waiting:
                yield waiting.pop(due)
                due += 1
