"""The one loop over recordings, which recognition, keyword spotting and alignment all run in.

A speaker's short recordings are handled together, so that they share normalisation and adaptation. A long one is
cut into segments, and is read only as fast as those are needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Protocol

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel
from asrkit.corpus import Problem, as_corpus
from asrkit.errors import AsrkitError
from asrkit.recognition.segmentation import Excerpt, Segment, excerpts_of
from asrkit.recognition.sources import Source
from asrkit.transcript import Transcript

Result = Transcript | Problem

UTTERANCES_TOGETHER = 80
"""At most this many share a transform. More would add memory, and no accuracy."""


class Job(Protocol):
    """What is to be done with each recording."""

    @property
    def acoustic(self) -> AcousticModel: ...

    @property
    def separates_channels(self) -> bool:
        """Whether channels with different speech are handled one by one, and not mixed."""

    @property
    def needs_spectra(self) -> bool:
        """Whether segments are to keep their short-time spectra."""

    def short(self, sources: list[Source], segments: list[Segment]) -> Iterable[Result]:
        """Handle recordings of one speaker that are one segment each."""

    def long(self, source: Source, excerpts: Iterator[Excerpt]) -> Result:
        """Handle a recording of several segments."""


def run_corpus(job: Job, sources: Sequence[Source], label: str) -> Iterator[Result]:
    """Share the speakers out among the workers, and yield a result for each source in order."""
    corpus = as_corpus(list(sources))
    yield from corpus.problems  # Only lhotse's cuts bring any.
    sources = corpus.utterances
    speakers: dict[str, list[int]] = {}
    for number, source in enumerate(sources):
        speakers.setdefault(source.speaker, []).append(number)
    batches = sorted(
        batch.tolist()
        for numbers in speakers.values()
        for batch in np.array_split(numbers, -(-len(numbers) // UTTERANCES_TOGETHER))
    )
    waiting: dict[int, Result] = {}
    due = 0
    results = parallel_map(partial(_run_speaker, job), [[sources[each] for each in batch] for batch in batches], label)
    for batch, done in zip(batches, results, strict=True):
        waiting.update(zip(batch, done, strict=True))
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def run_one(job: Job, source: Source) -> Transcript:
    """Return the result for one source, or raise its problem."""
    (result,) = run_corpus(job, [source], "")
    if isinstance(result, Problem):
        raise AsrkitError(result.reason)
    return result


def _run_speaker(job: Job, sources: Sequence[Source]) -> list[Result]:
    front_end = job.acoustic.front_end
    results: list[list[Result]] = [[] for _ in sources]
    # Channels with different speech have different speakers, so each channel is pooled on its own.
    pools: dict[int | None, list[tuple[int, Source, Segment]]] = {}

    def empty_pools() -> None:
        while pools:
            numbers, pooled, segments = map(list, zip(*pools.popitem()[1], strict=True))
            for number, result in zip(numbers, job.short(pooled, segments), strict=True):
                results[number].append(result)

    for number, source in enumerate(sources):
        try:
            for channel in (job.separates_channels and not source.channel and source.separate_channels()) or [None]:
                heard = replace(source, channel=channel) if channel else source
                excerpts = excerpts_of(heard, front_end)
                if len(opening := list(islice(excerpts, 2))) == 1:
                    segment = Segment.of(opening[0], front_end, job.needs_spectra)
                    pools.setdefault(channel, []).append((number, heard, segment))
                else:
                    results[number].append(job.long(heard, chain(opening, excerpts)))
        except (AsrkitError, OSError) as error:
            results[number].append(Problem(source.id, str(error)))
        if not job.acoustic.pools_speech:
            empty_pools()
    empty_pools()
    return list(map(_of_all_channels, results))


def _of_all_channels(results: list[Result]) -> Result:
    transcripts = [each for each in results if isinstance(each, Transcript)]
    if len(transcripts) < len(results):
        return next(each for each in results if isinstance(each, Problem))
    return transcripts[0] if len(transcripts) == 1 else Transcript.of_channels(transcripts)
