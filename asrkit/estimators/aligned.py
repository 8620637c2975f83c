"""Speech with a state for each frame: what an estimator learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit._core.ragged import offsets_of
from asrkit.features import FrontEnd
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.scorers.feature_maps import FeatureMap, Rows
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.shard import Shard, TrainingUtterance
from asrkit.training.speech import TrainingSpeech

UNALIGNED = -1
BLOCK_ROWS = 512
"""How many frames go through a feature map at once."""
AMPLE_FRAMES = 3_000_000


@dataclass(frozen=True, repr=False)
class AlignedSpeech:
    """A corpus with an HMM state for each frame, from `aligned_speech`.

    The features are those that a new scorer will be given: an encoder's hidden states, or else the model's own
    features, after normalisation, projection and adaptation to each speaker.
    """

    model: Model
    training: TrainingSpeech
    held_out: TrainingSpeech
    """Other speakers, where there are enough. It has no shards if there is too little speech."""

    def __repr__(self) -> str:
        minutes = self.training.frame_count * self.model.frame_seconds / 60
        return f"<AlignedSpeech of {minutes:,.1f} minutes and {self.state_count:,} states>"

    @property
    def state_count(self) -> int:
        return self.model.phones.state_count

    @property
    def dimensions(self) -> int:
        """The number of features in a frame."""
        return self.model.acoustic.dimensions

    @property
    def encoder(self) -> FrontEnd | None:
        """The encoder that the features are from, or None if they are the GMM's."""
        return self.model.front_end if self.model.aligner else None

    @property
    def is_ample(self) -> bool:
        """Whether there are so many frames of MFCCs, copies included, that a regression can do with a part of them."""
        return not self.encoder and self.training.frame_count > AMPLE_FRAMES

    def log_priors(self) -> np.ndarray:
        """Return the log of each state's share of the training frames, counting one more frame for each."""
        counts = self.training.sum("Priors", _counts, tree=self.model.phones.tree) + 1
        return np.log(counts / counts.sum()).astype(np.float32)

    def sample(
        self, most: int, inputs: FeatureMap | None = None, held_out: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw frames evenly from all of the speech.

        Parameters
        ----------
        most : int
            About how many frames to draw.
        inputs : FeatureMap, optional
            By default the frames are returned as they are.
        held_out : bool
            Whether to draw from the held-out speech, in place of the training speech.

        Returns
        -------
        rows : ndarray of shape (frames, features)
        states : ndarray of shape (frames,)
        """
        speech = self.held_out if held_out else self.training
        inputs = inputs or FeatureMap("plain", self.dimensions)
        stride = max(1.0, speech.frame_count / most)
        # It is filled shard by shard, so that the sample is never in memory twice.
        room = int(speech.frame_count / stride) + 2 * len(speech.shards)
        rows: np.ndarray = np.empty((room, inputs.size), np.float32)
        states, filled = np.empty(room, np.int32), 0
        work = partial(_sample_shard, tree=self.model.phones.tree, inputs=inputs, stride=stride)
        for more_rows, more_states in parallel_map(work, speech.shards, "Sampling"):
            new = slice(filled, filled := filled + len(more_states))
            rows[new], states[new] = more_rows, more_states
        return rows[:filled], states[:filled]

    def rows(self, most: int, inputs: FeatureMap) -> tuple[Rows, np.ndarray]:
        """Like `sample`, but draw whole utterances, and keep their features in place of the far wider rows."""
        stride = max(1.0, self.training.frame_count / most)
        return rows_of(self.training.shards, self.model.phones.tree, inputs, stride, np.float16)

    def utterances(self, held_out: bool = False) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield the id, the features and the states of each utterance that could be aligned, without its copies."""
        for shard in (self.held_out if held_out else self.training).shards:
            for utterance, features, states in labelled_utterances(shard, self.model.phones.tree):
                if utterance.speed == 1:
                    yield utterance.source.id, np.array(features), states

    def realign(self, scorer: StateScorer) -> None:
        """Align all of the speech again, with a scorer that has been fitted on it."""
        for speech in (self.training, self.held_out):
            if speech.shards:
                speech.align(self.model, scorer)


def best_contexts(shard: Shard) -> np.ndarray:
    """Return the likeliest triphone context of each frame, or UNALIGNED."""
    contexts, posteriors = shard.alignment
    peaks, best = np.zeros(shard.frame_count, np.float32), np.full(shard.frame_count, UNALIGNED, np.int64)
    np.maximum.at(peaks, posteriors.frames, posteriors.weights)
    likeliest = posteriors.select(posteriors.weights == peaks[posteriors.frames])
    best[likeliest.frames] = contexts[likeliest.states]
    return best


def best_states(shard: Shard, tree: Tree) -> np.ndarray:
    """Return the likeliest tied state of each frame, or UNALIGNED."""
    states = best_contexts(shard)
    states[states != UNALIGNED] = tree.states(states[states != UNALIGNED])
    return states.astype(np.int32)


def labelled_utterances(shard: Shard, tree: Tree) -> Iterator[tuple[TrainingUtterance, np.ndarray, np.ndarray]]:
    """Yield each utterance of a shard that could be aligned, with its features and its states."""
    states = np.split(best_states(shard, tree), shard.frame_offsets[1:-1])
    labelled = zip(shard.utterances, shard.utterance_features(), states, strict=True)
    return (each for each in labelled if (each[2] != UNALIGNED).all())


def rows_of(
    shards: Sequence[Shard], tree: Tree, inputs: FeatureMap, stride: float = 1, kind: type = np.float32
) -> tuple[Rows, np.ndarray]:
    """Load one in `stride` of the aligned utterances into memory, and return them with their states."""
    numbered = enumerate(each for shard in shards for each in labelled_utterances(shard, tree))
    chosen: list[tuple[np.ndarray, np.ndarray]] = [
        (features.astype(kind), states) for number, (_, features, states) in numbered if number % stride < 1
    ]
    features, states = map(np.concatenate, zip(*chosen, strict=True))
    return Rows(inputs, features, offsets_of([len(each) for each, _ in chosen])), states


def sampled_frames(states: np.ndarray, stride: float) -> np.ndarray:
    """Return one in `stride` of the frames that are aligned."""
    frames = np.flatnonzero(states != UNALIGNED)
    return frames[(np.arange(np.ceil(len(frames) / stride)) * stride).astype(int).clip(max=len(frames) - 1)]


def mapped(inputs: FeatureMap, frames: np.ndarray, features: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return `inputs.at(frames, ...)`, computed a block at a time."""
    rows: np.ndarray = np.empty((len(frames), inputs.size), np.float32)
    for first in range(0, len(frames), BLOCK_ROWS):
        rows[first : first + BLOCK_ROWS] = inputs.at(frames[first : first + BLOCK_ROWS], features, bounds)
    return rows


def _sample_shard(shard: Shard, tree: Tree, inputs: FeatureMap, stride: float) -> tuple[np.ndarray, np.ndarray]:
    frames = sampled_frames(states := best_states(shard, tree), stride)
    return mapped(inputs, frames, shard.features, shard.frame_offsets), states[frames]


def _counts(shard: Shard, tree: Tree) -> np.ndarray:
    states = best_states(shard, tree)
    return np.bincount(states[states != UNALIGNED], minlength=tree.state_count)
