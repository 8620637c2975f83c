"""Speech with a state for each frame: what an estimator learns from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from asrkit._core.parallel import parallel_map, workers
from asrkit._core.ragged import offsets_of
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.scorers.feature_maps import FeatureMap, Rows
from asrkit.scorers.protocol import StateScorer
from asrkit.training.checkpoints import work_folder
from asrkit.training.data.preparation import CorpusLike, TranscribedCorpus, prepare, report_skipped
from asrkit.training.data.shard import Shard, TrainingUtterance
from asrkit.training.speech import TrainingSpeech

UNALIGNED = -1
BLOCK_ROWS = 512
"""How many frames go through a feature map at once."""
COPIES_UNDER_HOURS = 10


@dataclass(frozen=True)
class AlignedSpeech:
    """Features are as the model's scorer sees them: normalised, projected and adapted to each speaker."""

    model: Model
    training: TrainingSpeech
    held_out: TrainingSpeech
    """Other speakers, where there are enough. It has no shards if there is too little speech."""

    @property
    def state_count(self) -> int:
        return self.model.phones.state_count

    @property
    def dimensions(self) -> int:
        return self.model.acoustic.dimensions

    def log_priors(self) -> np.ndarray:
        """The share of the training frames that each state holds, counting one more for each."""
        counts = self.training.sum("Priors", _counts, tree=self.model.phones.tree) + 1
        return np.log(counts / counts.sum()).astype(np.float32)

    def sample(
        self, most: int, inputs: FeatureMap | None = None, held_out: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """About `most` evenly spread frames, as they are or through a feature map, and their states."""
        speech = self.held_out if held_out else self.training
        inputs = inputs or FeatureMap("plain", self.dimensions)
        stride = max(1.0, speech.frame_count / most)
        # Filled shard by shard, so that the sample is never in memory twice.
        room = int(speech.frame_count / stride) + 2 * len(speech.shards)
        rows: np.ndarray = np.empty((room, inputs.size), np.float32)
        states, filled = np.empty(room, np.int32), 0
        work = partial(sample_shard, tree=self.model.phones.tree, inputs=inputs, stride=stride)
        for more_rows, more_states in parallel_map(work, speech.shards, "Sampling"):
            new = slice(filled, filled := filled + len(more_states))
            rows[new], states[new] = more_rows, more_states
        return rows[:filled], states[:filled]

    def rows(self, most: int, inputs: FeatureMap) -> tuple[Rows, np.ndarray]:
        """Like `sample`, but of whole utterances, whose features are kept in place of the far wider rows."""
        stride, numbered = max(1.0, self.training.frame_count / most), enumerate(self._takes(self.training))
        chosen = [(each.astype(np.float16), states) for number, (_, each, states) in numbered if number % stride < 1]
        features, states = map(np.concatenate, zip(*chosen, strict=True))
        return Rows(inputs, features, offsets_of([len(each) for each, _ in chosen])), states

    def utterances(self, held_out: bool = False) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The id, the features and the states of each utterance that could be aligned. Copies are left out."""
        takes = self._takes(self.held_out if held_out else self.training)
        return (
            (utterance.source.id, np.array(features), states)
            for utterance, features, states in takes
            if utterance.speed == 1
        )

    def _takes(self, speech: TrainingSpeech) -> Iterator[tuple[TrainingUtterance, np.ndarray, np.ndarray]]:
        for shard in speech.shards:
            features, states = shard.features, best_states(shard, self.model.phones.tree)
            for utterance, frames in zip(shard.utterances, shard.utterance_frames(), strict=True):
                if (states[frames] != UNALIGNED).all():
                    yield utterance, features[frames], states[frames]

    def realign(self, scorer: StateScorer) -> None:
        for speech in (self.training, self.held_out):
            if speech.shards:
                speech.align(self.model, scorer)


@contextmanager
def aligned_speech(
    corpus: CorpusLike,
    model: Model,
    *,
    hold_out: bool = True,
    copies: bool = True,
    jobs: int | None = None,
    work: str | Path | None = None,
) -> Iterator[AlignedSpeech]:
    """Adapt and align a corpus. Its features stay on disk, in `work` or a temporary folder, until the end.

    With `copies`, a small corpus is also heard faster and slower, since a classifier needs many voices.
    """
    with workers(jobs), work_folder(work) as folder:
        prepared = prepare(model, TranscribedCorpus.of(corpus), folder, hold_out)
        training, held_out = TrainingSpeech(prepared.shards), TrainingSpeech([])
        training.realign(prepared.model)
        if prepared.held_out:
            held_out.add(prepared.held_out, prepared.model)
        report_skipped(prepared.problems + training.failures + held_out.failures)
        if copies and prepared.seconds < COPIES_UNDER_HOURS * 3600:
            training.add(prepared.at_other_speeds(prepared.shards), prepared.model)
        yield AlignedSpeech(prepared.model, training, held_out)


def best_states(shard: Shard, tree: Tree) -> np.ndarray:
    """The likeliest state of each frame, or UNALIGNED."""
    posteriors = shard.alignment.tied(tree)
    peaks, states = np.zeros(shard.frame_count, np.float32), np.full(shard.frame_count, UNALIGNED, np.int32)
    np.maximum.at(peaks, posteriors.frames, posteriors.weights)
    best = posteriors.select(posteriors.weights == peaks[posteriors.frames])
    states[best.frames] = best.states
    return states


def sample_shard(shard: Shard, tree: Tree, inputs: FeatureMap, stride: float) -> tuple[np.ndarray, np.ndarray]:
    features, states = shard.features, best_states(shard, tree)
    frames = np.flatnonzero(states != UNALIGNED)
    frames = frames[(np.arange(np.ceil(len(frames) / stride)) * stride).astype(int).clip(max=len(frames) - 1)]
    rows: np.ndarray = np.empty((len(frames), inputs.size), np.float32)
    for first in range(0, len(frames), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        rows[block] = inputs.at(frames[block], features, shard.frame_offsets)
    return rows, states[frames]


def _counts(shard: Shard, tree: Tree) -> np.ndarray:
    states = best_states(shard, tree)
    return np.bincount(states[states != UNALIGNED], minlength=tree.state_count)
