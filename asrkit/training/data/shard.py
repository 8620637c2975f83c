"""A shard: some minutes of training speech on disk, which is the unit of work for one worker."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit._core.ragged import offsets_of
from asrkit._core.storage import digest, writing_in
from asrkit._core.storage.npy import read_npy
from asrkit.acoustic_model import AcousticModel
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError, require
from asrkit.features import Frames, FrontEnd, MeanStatistics, Normaliser
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.context import CENTRE, SILENCE, field
from asrkit.hmm.tree import Tree
from asrkit.hmm.word_graph import WordGraph, word_graph
from asrkit.lexicon import Lexicon
from asrkit.recognition.segmentation import frames_of
from asrkit.training.data.transcripts import Script, sentence_of


class TrainingUtterance(NamedTuple):
    """An utterance with the readings of its text, perhaps played at another speed (speed perturbation)."""

    source: Utterance
    script: Script
    speed: float = 1.0

    def load(self, sample_rate: int) -> np.ndarray:
        # Sampled more sparsely and played at the usual rate, speech is faster and higher.
        return self.source.load(round(sample_rate / self.speed))

    def frames(self, front_end: FrontEnd) -> Frames:
        if self.speed == 1:
            return frames_of(self.source, front_end)
        return Frames.of(self.load(front_end.sample_rate), front_end)


class Alignment(NamedTuple):
    """Posteriors of states in their full phonetic context, so that they stay valid when the tree changes."""

    contexts: np.ndarray
    posteriors: Posteriors
    """Its states are indices into `contexts`."""

    def tied(self, tree: Tree) -> Posteriors:
        """Return the posteriors of a tree's tied states."""
        return self.posteriors._replace(states=tree.states(self.contexts)[self.posteriors.states])

    def speech(self, tree: Tree, least_weight: float = 0.5) -> Posteriors:
        """Like `tied`, but without silence and, by default, with only the frames that one state clearly holds."""
        spoken = field(self.contexts, CENTRE)[self.posteriors.states] != SILENCE
        return self.tied(tree).select(spoken & (self.posteriors.weights > least_weight))


@dataclass(frozen=True, eq=False, repr=False)
class Shard:
    """A folder of arrays in which utterances lie end to end, with each speaker's together.

    Each step that writes a file can be run again with the same result, so a worker may die at any time.
    """

    folder: Path
    utterances: Sequence[TrainingUtterance]
    frame_offsets: np.ndarray
    speaker_offsets: np.ndarray
    """Indices into `utterances`."""
    mean_statistics: Sequence[MeanStatistics]
    """Those of each utterance."""
    transforms: np.ndarray | None = None
    """The fMLLR transform of each speaker."""

    @property
    def frame_count(self) -> int:
        return int(self.frame_offsets[-1])

    @property
    def speaker_count(self) -> int:
        return len(self.speaker_offsets) - 1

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
        return read_npy(self.folder / f"{name}.npy")  # It is not mapped, since Windows cannot replace a mapped file.

    @property
    def features(self) -> np.ndarray:
        """The features as the model in training scores them."""
        return self.read("features")

    def utterance_features(self) -> Iterator[np.ndarray]:
        features = self.features
        return (features[frames] for frames in self.utterance_frames())

    def normalised(self, normaliser: Normaliser | None) -> Iterator[np.ndarray]:
        """Yield the front end's features of each utterance, less its speaker's mean."""
        raw, speakers = self.read("raw"), (self.mean_statistics[a:b] for a, b in pairwise(self.speaker_offsets))
        if normaliser is None:
            return (raw[frames] for frames in self.utterance_frames())
        means = (mean for speaker in speakers for mean in normaliser.means(speaker))
        return (raw[frames] - mean for frames, mean in zip(self.utterance_frames(), means, strict=True))

    def unadapted(self, acoustic: AcousticModel) -> np.ndarray:
        """Return a model's features of the whole shard, before any speaker's transform."""
        return np.vstack([acoustic.features(each, mean=None) for each in self.normalised(acoustic.normaliser)])

    def digest(self) -> str:
        return digest(self.read("raw"), self.frame_offsets, self.speaker_offsets, self.word_graph)

    @property
    def word_graph(self) -> WordGraph:
        return WordGraph(*(self.read(f"word-{name}") for name in WordGraph._fields))

    def write_word_graph(self, lexicon: Lexicon) -> None:
        graph = word_graph(
            [[list(map(lexicon.variants, reading)) for reading in token] for token in each.script]
            for each in self.utterances
        )
        self.write(**{f"word-{name}": part for name, part in graph._asdict().items()})

    @property
    def alignment(self) -> Alignment:
        return Alignment(self.read("contexts"), Posteriors(*map(self.read, Posteriors._fields)))

    def write_alignment(self, alignment: Alignment) -> None:
        self.write(contexts=alignment.contexts, **alignment.posteriors._asdict())


def sentences_of(shards: Sequence[Shard], lexicon: Lexicon) -> Iterator[list[str]]:
    """Yield the words of each transcript in the shards. Speed-perturbed copies are left out."""
    return (sentence_of(each.script, lexicon) for shard in shards for each in shard.utterances if each.speed == 1)


def extract(
    task: tuple[Path, Sequence[Sequence[TrainingUtterance]]], acoustic: AcousticModel, lexicon: Lexicon
) -> tuple[Shard | None, list[Problem]]:
    """Make a shard in a folder from the utterances of some speakers. Also return why any were left out."""
    folder, speakers = task
    utterances, frames, speaker_ends, problems = [], [], {0}, []
    for speaker in speakers:
        for utterance in speaker:
            try:
                frames.append(_frames(utterance, acoustic, lexicon))
                utterances.append(utterance)
            except (AsrkitError, OSError) as error:
                problems += [Problem(utterance.source.id, str(error))] if utterance.speed == 1 else []
        speaker_ends.add(len(utterances))
    if not utterances:
        return None, problems
    folder.mkdir(parents=True, exist_ok=True)
    offsets = offsets_of([len(each) for each in frames]), np.array(sorted(speaker_ends))
    shard = Shard(folder, utterances, *offsets, [MeanStatistics.of(each) for each in frames])
    shard.write(raw=np.vstack([each.features for each in frames]), levels=np.hstack([each.levels for each in frames]))
    shard.write_word_graph(lexicon)
    return shard, problems


def _frames(utterance: TrainingUtterance, acoustic: AcousticModel, lexicon: Lexicon) -> Frames:
    frames = utterance.frames(acoustic.front_end)
    phones = sum(min(_fewest_phones(reading, lexicon) for reading in token) for token in utterance.script)
    if len(frames) < acoustic.phones.states_per_phone * max(phones, 1):
        raise AsrkitError(f"{len(frames) * acoustic.frame_seconds:.2f} s is too short for its {phones} phones")
    require(np.ptp(frames.levels), "the audio is silent")
    return frames


def _fewest_phones(words: Sequence[str], lexicon: Lexicon) -> int:
    bounds = lexicon.phone_offsets
    return sum(min(bounds[each + 1] - bounds[each] for each in lexicon.variants(word)) for word in words)
