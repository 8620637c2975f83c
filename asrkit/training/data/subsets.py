"""Parts of the training speech, for the early stages, whose small models do not need all of it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit._core.ragged import gather_rows, offsets_of, row_of_each
from asrkit.errors import require
from asrkit.lexicon import Lexicon
from asrkit.training.data.shard import Shard
from asrkit.training.data.sharding import FEWEST_SHARDS

_SHARD_FRAMES = 90_000

Selection = list[tuple[Shard, np.ndarray]]
"""Shards, each with the numbers of some of its utterances."""


def shortest(shards: Sequence[Shard], frames: int) -> Selection:
    """Select the shortest utterances that have words, until they have that many frames together."""
    lengths = [
        np.where([bool(each.script) for each in shard.utterances], np.diff(shard.frame_offsets), np.inf)
        for shard in shards
    ]
    spoken = np.sort(np.concatenate([each[np.isfinite(each)] for each in lengths]))
    require(len(spoken), "The transcripts have no words.")
    longest = spoken[: np.cumsum(spoken).searchsorted(frames) + 1][-1]
    return [(shard, np.flatnonzero(own <= longest)) for shard, own in zip(shards, lengths, strict=True)]


def evenly(shards: Sequence[Shard], share: float) -> Selection:
    """Select a share of the utterances, spread over all the speakers."""
    firsts = offsets_of([len(shard.utterances) for shard in shards])
    chosen = np.diff(np.floor(np.arange(firsts[-1] + 1) * share)) > 0
    return [(shard, np.flatnonzero(chosen[a:b])) for shard, (a, b) in zip(shards, pairwise(firsts), strict=True)]


def copied(selection: Selection, folder: Path, lexicon: Lexicon) -> list[Shard]:
    """Return shards of only the selected utterances. Unless that is all of them, they are written into a folder."""
    if all(len(numbers) == len(shard.utterances) for shard, numbers in selection):
        return [shard for shard, _ in selection]
    selection = [(shard, numbers) for shard, numbers in selection if len(numbers)]
    starts = offsets_of([np.diff(shard.frame_offsets)[numbers].sum() for shard, numbers in selection])
    size = min(starts[-1] / FEWEST_SHARDS, _SHARD_FRAMES)
    groups: dict[Path, Selection] = {}
    for part, start in zip(selection, starts, strict=False):
        groups.setdefault(folder / str(int(start // size)), []).append(part)
    return list(parallel_map(partial(_joined, lexicon=lexicon), list(groups.items()), "Selecting"))


def _joined(task: tuple[Path, Selection], lexicon: Lexicon) -> Shard:
    folder, selection = task
    utterances = [shard.utterances[each] for shard, numbers in selection for each in numbers]
    statistics = [shard.mean_statistics[each] for shard, numbers in selection for each in numbers]
    lengths = np.concatenate([np.diff(shard.frame_offsets)[numbers] for shard, numbers in selection])
    speakers = np.concatenate(
        [np.bincount(row_of_each(shard.speaker_offsets)[numbers]) for shard, numbers in selection]
    )
    folder.mkdir(parents=True, exist_ok=True)
    joined = Shard(folder, utterances, offsets_of(lengths), offsets_of(speakers[speakers > 0]), statistics)
    for name in ("raw", "levels"):
        parts = [shard.read(name)[gather_rows(shard.frame_offsets, numbers)[1]] for shard, numbers in selection]
        joined.write(**{name: np.concatenate(parts)})
    joined.write_word_graph(lexicon)
    return joined
