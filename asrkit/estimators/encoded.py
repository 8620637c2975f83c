"""Running an encoder over aligned speech, once, and keeping its frames on disk for all that follows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit._core.progress import log
from asrkit._core.ragged import offsets_of
from asrkit._core.storage import digest
from asrkit._core.storage.npy import HEADER_LOCK
from asrkit.acoustic_model import AcousticModel
from asrkit.estimators import augmentation
from asrkit.estimators.aligned import UNALIGNED, best_contexts
from asrkit.estimators.topology import alignment_of, retimed
from asrkit.features import Frames, FrontEnd
from asrkit.hmm.context import SILENCE, pack
from asrkit.lexicon import Lexicon
from asrkit.model_format import PARTS
from asrkit.scorers.layers import Layer
from asrkit.training.data.shard import Shard, TrainingUtterance

SHARD_SECONDS = 240
"""These shards hold less speech than the GMM's, because each frame has thousands of features."""
_LEVELS = 255


@dataclass(frozen=True, eq=False, repr=False)
class EncodedShard(Shard):
    """A shard that keeps each feature in a byte, between its least and greatest value in the utterance."""

    columns: np.ndarray | None = None
    """The features that are in use, if not all are."""

    def write_features(self, utterances: Iterable[np.ndarray]) -> None:
        codes, ranges = [], []
        for features in utterances:
            least = features.min(axis=0)
            step = np.maximum(features.max(axis=0) - least, 1e-20) / _LEVELS
            codes.append(((features - (least - step / 2)) / step).astype(np.uint8))
            ranges.append((least, step))
        self.write(codes=np.vstack(codes), ranges=np.array(ranges, np.float32))

    def utterance_features(self) -> Iterator[np.ndarray]:
        codes, ranges = self.read("codes"), self.read("ranges")
        if self.columns is not None:
            codes, ranges = codes.take(self.columns, axis=1), ranges.take(self.columns, axis=2)
        for frames, (least, step) in zip(self.utterance_frames(), ranges, strict=True):
            features = codes[frames] * step
            features += least
            yield features

    @property
    def features(self) -> np.ndarray:
        width = self.read("ranges").shape[2] if self.columns is None else len(self.columns)
        features = np.empty((self.frame_count, width), np.float32)
        for frames, each in zip(self.utterance_frames(), self.utterance_features(), strict=True):
            features[frames] = each
        return features

    def unadapted(self, acoustic: AcousticModel) -> np.ndarray:
        return self.features


class AlignedUtterance(NamedTuple):
    """An utterance or a copy of it, and where to find the GMM's alignment of the original."""

    utterance: TrainingUtterance
    contexts_file: Path
    frames: slice
    frame_seconds: float


def aligned_utterances(shards: Sequence[Shard], frame_seconds: float) -> list[AlignedUtterance]:
    """List the utterances that the GMM could align."""
    work = partial(_aligned_utterances, frame_seconds=frame_seconds)
    return [each for listed in parallel_map(work, shards, "Listing") for each in listed]


def _aligned_utterances(shard: Shard, frame_seconds: float) -> list[AlignedUtterance]:
    shard.write(best_contexts=(contexts := best_contexts(shard)))
    return [
        AlignedUtterance(utterance, shard.folder / "best_contexts.npy", frames, frame_seconds)
        for utterance, frames in zip(shard.utterances, shard.utterance_frames(), strict=True)
        if utterance.speed == 1 and (contexts[frames] != UNALIGNED).all()
    ]


def augmented(utterances: Sequence[AlignedUtterance], copies: float) -> list[AlignedUtterance]:
    """List this many copies of each utterance, on average, at other speeds. Encoding augments them further."""
    random = np.random.default_rng(0)
    counts = np.diff((copies * np.arange(len(utterances) + 1)).astype(int))
    speeds = [np.resize(random.permutation(augmentation.SPEEDS), count).tolist() for count in counts]
    pairs = zip(utterances, speeds, strict=True)
    return [each._replace(utterance=each.utterance._replace(speed=speed)) for each, own in pairs for speed in own]


def encode(
    utterances: Sequence[AlignedUtterance], acoustic: AcousticModel, lexicon: Lexicon,
    folder: Path,
) -> list[EncodedShard]:  # fmt: skip
    """Write shards of the front end of `acoustic`. Each mixes many speakers, which suits learning by gradients."""
    seconds = sum((each.frames.stop - each.frames.start) * each.frame_seconds for each in utterances)
    order = np.random.default_rng(0).permutation(len(utterances))
    parts = np.array_split(order, min(int(seconds / SHARD_SECONDS) + 1, len(order))) if len(order) else []
    tasks = [(number, [utterances[each] for each in part]) for number, part in enumerate(parts)]
    work = partial(
        _encode_shard, front_end=acoustic.front_end, states_per_phone=acoustic.phones.states_per_phone,
        lexicon=lexicon, folder=folder,
    )  # fmt: skip
    shards = list(parallel_map(work, tasks, "Encoding"))
    if resumed := sum(was_there for _, was_there in shards):
        log.info(f"Resuming: {resumed:,} of {len(shards):,} parts of the speech were already encoded")
    return [shard for shard, _ in shards]


def _encode_shard(
    task: tuple[int, Sequence[AlignedUtterance]], front_end: FrontEnd, states_per_phone: int, lexicon: Lexicon,
    folder: Path,
) -> tuple[EncodedShard, bool]:  # fmt: skip
    number, listed = task
    random = np.random.default_rng(number)
    made = [_clips(each, front_end, states_per_phone, random) for each in listed]
    clips, contexts = [own for own, _ in made], [own for _, own in made]
    # The folder is named by all that its frames depend on, so a later run of the same fit finds them there.
    is_known = PARTS.knows(type(front_end))
    folder = folder / f"{number}-{digest(front_end if is_known else None, clips)}"
    folder.mkdir(parents=True, exist_ok=True)
    offsets = offsets_of([len(each) for each in contexts])
    shard = EncodedShard(folder, [each.utterance for each in listed], offsets, np.array([0, len(listed)]), ())
    if not (was_there := is_known and (folder / "ranges.npy").exists()):
        shard.write_features(np.vstack([_frames(samples, count, front_end) for samples, count in own]) for own in clips)
    shard.write_alignment(alignment_of(np.concatenate(contexts)))
    shard.write_word_graph(lexicon)
    return shard, was_there


def _clips(
    aligned: AlignedUtterance, front_end: FrontEnd, states_per_phone: int, random: np.random.Generator
) -> tuple[list[tuple[np.ndarray, int]], np.ndarray]:
    """Return the pieces of audio to encode, each with its number of frames, and the context of all those frames."""
    rate, step = front_end.sample_rate, front_end.frame_seconds
    samples, shift = aligned.utterance.load(rate), rate * step
    with HEADER_LOCK:
        contexts = np.array(np.load(aligned.contexts_file, mmap_mode="r")[aligned.frames])
    ratio = aligned.frame_seconds / step / aligned.utterance.speed
    contexts = retimed(contexts, max(int(len(samples) / shift), 1), states_per_phone, ratio)
    if aligned.utterance.speed == 1:
        return [(samples, len(contexts))], contexts
    samples = augmentation.degraded(samples, rate, random)
    if random.random() > augmentation.CLIPPED_SHARE:
        return [(samples, len(contexts))], contexts
    bounds = augmentation.clip_bounds(contexts, step, random)
    clips = [(samples[round(first * shift) : round(end * shift)], end - first) for first, end in pairwise(bounds)]
    quiet = int(random.uniform(*augmentation.CLIP_SECONDS) / step)
    clips.append((0.05 * augmentation.noise(round(quiet * shift), rate, random), quiet))
    silence = retimed(pack(SILENCE, SILENCE, SILENCE, 0, 1), quiet, states_per_phone)
    return clips, np.append(contexts, silence)


def _frames(samples: np.ndarray, count: int, front_end: FrontEnd) -> np.ndarray:
    """Front ends differ by a frame or two in where they stop, so the last is repeated or dropped."""
    features = Frames.of(samples, front_end).features
    if len(features) == count:
        return features
    return (
        features.take(np.arange(count), axis=0, mode="clip")
        if len(features)
        else np.zeros((count, front_end.dimensions), np.float32)
    )


def projected(shard: EncodedShard, layer: Layer) -> EncodedShard:
    """Write a second shard, whose features are those of the first after a layer."""
    narrow = replace(shard, folder=shard.folder / "projected", columns=None)
    narrow.folder.mkdir(exist_ok=True)
    narrow.write_features(map(layer, shard.utterance_features()))
    narrow.write_alignment(shard.alignment)
    return narrow
