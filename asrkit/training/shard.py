"""Some minutes of training speech on disk: the unit of work for one worker."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit._core.ragged import offsets_of
from asrkit._core.storage import digest, writing_in
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.features import FrontEnd, MeanStatistics, Mfcc
from asrkit.hmm.context import CENTRE, SILENCE, field
from asrkit.hmm.tree import Tree
from asrkit.hmm.word_graph import WordGraph, word_graph
from asrkit.lexicon import Lexicon
from asrkit.scorers.posteriors import Posteriors
from asrkit.training.transcripts import Script

LONGEST_SECONDS = 180
"""Of one utterance. While the model is poor, the memory of forward-backward grows with the square of it."""


class Take(NamedTuple):
    """An utterance as training hears it."""

    utterance: Utterance
    script: Script
    speed: float = 1.0


class Alignment(NamedTuple):
    """Posteriors over states in their full context, so that they outlast a change of tree."""

    contexts: np.ndarray
    posteriors: Posteriors
    """Its states index `contexts`."""

    def tied(self, tree: Tree) -> Posteriors:
        return self.posteriors._replace(states=tree.states(self.contexts)[self.posteriors.states])

    def speech(self, tree: Tree, least_weight: float = 0.5) -> Posteriors:
        """By default only frames that one state holds the most of. Silence is left out."""
        spoken = field(self.contexts, CENTRE)[self.posteriors.states] != SILENCE
        return self.tied(tree).select(spoken & (self.posteriors.weights > least_weight))


@dataclass(frozen=True, eq=False)
class Shard:
    """A speaker's utterances lie together. Each step that writes a file can be run again with the same result."""

    folder: Path
    takes: Sequence[Take]
    frame_offsets: np.ndarray
    speaker_offsets: np.ndarray
    """Into `takes`."""
    speaker_means: Sequence[MeanStatistics]
    transforms: np.ndarray | None = None
    """The fMLLR transform of each speaker."""

    @property
    def frame_count(self) -> int:
        return int(self.frame_offsets[-1])

    def utterance_frames(self) -> Iterator[slice]:
        return map(slice, self.frame_offsets[:-1], self.frame_offsets[1:])

    def speaker_frames(self) -> Iterator[slice]:
        bounds = self.frame_offsets[self.speaker_offsets]
        return map(slice, bounds[:-1], bounds[1:])

    def write(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            draft = self.folder / f"{secrets.token_hex(6)}.npy"
            with writing_in(self.folder):
                np.save(draft, array)
            # Renaming over a file would make ext4 wait for the disk.
            (self.folder / f"{name}.npy").unlink(missing_ok=True)
            draft.replace(self.folder / f"{name}.npy")

    def read(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="c"))

    @property
    def features(self) -> np.ndarray:
        """As the model at hand scores them."""
        return self.read("features")

    def normalised(self, front_end: FrontEnd) -> Iterator[np.ndarray]:
        """The cepstra of each utterance, less its speaker's mean."""
        cepstra = self.read("cepstra")
        means = np.array([each.mean(front_end.typical_mean) for each in self.speaker_means])
        means = np.repeat(means, np.diff(self.speaker_offsets), axis=0)
        return (cepstra[frames] - mean for frames, mean in zip(self.utterance_frames(), means, strict=True))

    def unadapted(self, front_end: FrontEnd) -> np.ndarray:
        return np.vstack([front_end.project(each) for each in self.normalised(front_end)])

    def digest(self) -> str:
        return digest(self.read("cepstra"), self.frame_offsets, self.speaker_offsets, self.word_graph)

    @property
    def word_graph(self) -> WordGraph:
        return WordGraph(*(self.read(f"word-{name}") for name in WordGraph._fields))

    @property
    def alignment(self) -> Alignment:
        return Alignment(self.read("contexts"), Posteriors(*map(self.read, Posteriors._fields)))

    def write_alignment(self, alignment: Alignment) -> None:
        self.write(contexts=alignment.contexts, **alignment.posteriors._asdict())


def extract(
    task: tuple[Path, Sequence[Sequence[Take]]], mfcc: Mfcc, lexicon: Lexicon
) -> tuple[Shard | None, list[Problem]]:
    """Make a shard in a folder from the takes of some speakers."""
    folder, speakers = task
    takes, cepstra, speaker_sizes, means, problems = [], [], [], [], []
    for speaker in speakers:
        statistics = []
        for take in speaker:
            try:
                cepstra.append(_cepstra(take, mfcc, lexicon))
            except (AsrkitError, OSError) as error:
                problems += [Problem(take.utterance.id, str(error))] if take.speed == 1 else []
                continue
            takes.append(take)
            statistics.append(MeanStatistics.of(cepstra[-1]))
        if statistics:
            speaker_sizes.append(len(statistics))
            means.append(sum(statistics[1:], statistics[0]))
    if not takes:
        return None, problems
    folder.mkdir(parents=True, exist_ok=True)
    shard = Shard(folder, takes, offsets_of([len(each) for each in cepstra]), offsets_of(speaker_sizes), means)
    graph = word_graph(
        [[list(map(lexicon.variants, reading)) for reading in token] for token in take.script] for take in takes
    )
    shard.write(cepstra=np.vstack(cepstra), **{f"word-{name}": part for name, part in graph._asdict().items()})
    return shard, problems


def _cepstra(take: Take, mfcc: Mfcc, lexicon: Lexicon) -> np.ndarray:
    # Sampled more sparsely and played at the usual rate, speech is faster and higher.
    cepstra = mfcc(take.utterance.load(round(mfcc.sample_rate / take.speed)))
    phones = sum(min(_fewest_phones(reading, lexicon) for reading in token) for token in take.script)
    if len(cepstra) < 3 * max(phones, 1):
        raise AsrkitError(f"{len(cepstra) * mfcc.frame_seconds:.2f} s is too short for its {phones} phones")
    if not np.ptp(cepstra[:, 0]):
        raise AsrkitError("the audio is silent")
    return cepstra


def _fewest_phones(words: Sequence[str], lexicon: Lexicon) -> int:
    bounds = lexicon.phone_offsets
    return sum(min(bounds[each + 1] - bounds[each] for each in lexicon.variants(word)) for word in words)
