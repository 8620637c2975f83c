"""Planning the shards. The plan depends on the corpus alone, never on the number of workers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.audio import audio_info
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.features import Mfcc
from asrkit.lexicon import Lexicon
from asrkit.training.shard import LONGEST_SECONDS, Shard, Take, extract

SHARD_SECONDS = 900
FEWEST_SHARDS = 8
HELD_OUT_SHARE, HELD_OUT_SECONDS = 0.08, 1500
_SPEAKERS_TO_SPARE, _UTTERANCES_TO_SPARE = 10, 50


class AudioLengths(NamedTuple):
    seconds: dict[str, float]
    """Of each utterance that can be read."""
    sample_rate: int
    """The one to train at."""
    problems: list[Problem]


def audio_lengths(utterances: Sequence[Utterance]) -> AudioLengths:
    seconds, narrowband, problems = {}, 0.0, []
    for utterance in utterances:
        try:
            sample_rate, _, duration = audio_info(utterance.path)
        except (AsrkitError, OSError) as error:
            problems.append(Problem(utterance.id, str(error)))
            continue
        length = max(0.0, min(utterance.end or duration, duration) - utterance.start)
        if length > LONGEST_SECONDS:
            problems.append(Problem(utterance.id, f"longer than {LONGEST_SECONDS} s: mark its sentences in a TextGrid"))
            continue
        seconds[utterance.id] = length
        narrowband += length * (sample_rate < 12000)
    return AudioLengths(seconds, 8000 if narrowband > sum(seconds.values()) / 2 else 16000, problems)


def choose_held_out(utterances: Sequence[Utterance], seconds: dict[str, float]) -> set[str]:
    """The ids of a small part of the speech: whole speakers, if there are enough to spare some."""
    if len(utterances) < _UTTERANCES_TO_SPARE:
        return set()
    many = len({utterance.speaker for utterance in utterances}) >= _SPEAKERS_TO_SPARE
    groups: dict[str, list[str]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.speaker if many else utterance.id, []).append(utterance.id)
    room = min(HELD_OUT_SHARE * sum(seconds[utterance.id] for utterance in utterances), HELD_OUT_SECONDS)
    chosen, candidates = set(), list(groups.values())
    for number in np.random.default_rng(0).permutation(len(candidates)):
        if (length := sum(seconds[each] for each in candidates[number])) <= room:
            chosen.update(candidates[number])
            room -= length
    return chosen


def make_shards(
    takes: Sequence[Take], seconds: dict[str, float], folder: Path, mfcc: Mfcc, lexicon: Lexicon
) -> tuple[list[Shard], list[Problem]]:
    """A speaker stays in one shard, unless there is more of them than fits."""
    speakers: dict[tuple[str, float], list[Take]] = {}
    for take in takes:
        speakers.setdefault((take.utterance.speaker, take.speed), []).append(take)
    size = np.clip(sum(seconds[take.utterance.id] for take in takes) / FEWEST_SHARDS, SHARD_SECONDS / 4, SHARD_SECONDS)
    plan: list[list[Sequence[Take]]] = []
    filled = np.inf
    for spoken in speakers.values():
        ends = np.cumsum([seconds[take.utterance.id] for take in spoken])
        pieces = int(ends[-1] // SHARD_SECONDS) + 1
        cuts = sorted({0, *ends.searchsorted(np.arange(1, pieces) * ends[-1] / pieces).tolist(), len(spoken)})
        for first, end in zip(cuts, cuts[1:], strict=False):
            if filled + ends[-1] / pieces / 2 > size:
                plan.append([])
                filled = 0.0
            plan[-1].append(spoken[first:end])
            filled += ends[-1] / pieces
    tasks = [(folder / str(number), planned) for number, planned in enumerate(plan)]
    made = list(parallel_map(partial(extract, mfcc=mfcc, lexicon=lexicon), tasks, "Features"))
    return [shard for shard, _ in made if shard], [problem for _, problems in made for problem in problems]
