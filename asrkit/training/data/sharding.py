"""Planning the shards. The plan depends on the corpus alone, never on the number of workers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit.acoustic_model import AcousticModel
from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.lexicon import Lexicon
from asrkit.training.data.shard import Shard, TrainingUtterance, extract

SHARD_SECONDS = 900
FEWEST_SHARDS = 8
HELD_OUT_SHARE, HELD_OUT_SECONDS = 0.08, 1500
_SPEAKERS_TO_SPARE, _UTTERANCES_TO_SPARE = 10, 50


class AudioLengths(NamedTuple):
    seconds: dict[str, float]
    """The length of each utterance that can be read, by its id."""
    sample_rate: int
    """The rate to train at: 8 kHz if most of the speech is narrowband, and otherwise 16 kHz."""
    problems: list[Problem]


def audio_lengths(utterances: Sequence[Utterance]) -> AudioLengths:
    seconds, narrowband, problems = {}, 0.0, []
    for utterance in utterances:
        try:
            sample_rate, _, duration = utterance.info()
        except (AsrkitError, OSError) as error:
            problems.append(Problem(utterance.id, str(error)))
            continue
        length = max(0.0, min(utterance.end or duration, duration) - utterance.start)
        seconds[utterance.id] = length
        narrowband += length * (sample_rate < 12000)
    return AudioLengths(seconds, 8000 if narrowband > sum(seconds.values()) / 2 else 16000, problems)


def choose_held_out(utterances: Sequence[Utterance], seconds: dict[str, float]) -> set[str]:
    """Return the ids of a small part of the speech: whole speakers, if there are enough to spare some."""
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
    utterances: Sequence[TrainingUtterance],
    seconds: dict[str, float],
    folder: Path,
    acoustic: AcousticModel,
    lexicon: Lexicon,
) -> tuple[list[Shard], list[Problem]]:
    """Extract the features. A speaker stays in one shard, unless there is more of their speech than fits."""
    speakers: dict[tuple[str, float], list[TrainingUtterance]] = {}
    for utterance in utterances:
        speakers.setdefault((utterance.source.speaker, utterance.speed), []).append(utterance)
    size = np.clip(
        sum(seconds[utterance.source.id] for utterance in utterances) / FEWEST_SHARDS, SHARD_SECONDS / 4, SHARD_SECONDS
    )
    plan: list[list[Sequence[TrainingUtterance]]] = []
    filled = np.inf
    for spoken in speakers.values():
        ends = np.cumsum([seconds[utterance.source.id] for utterance in spoken])
        pieces = int(ends[-1] // SHARD_SECONDS) + 1
        cuts = sorted({0, *ends.searchsorted(np.arange(1, pieces) * ends[-1] / pieces).tolist(), len(spoken)})
        for first, end in zip(cuts, cuts[1:], strict=False):
            if filled + ends[-1] / pieces / 2 > size:
                plan.append([])
                filled = 0.0
            plan[-1].append(spoken[first:end])
            filled += ends[-1] / pieces
    tasks = [(folder / str(number), planned) for number, planned in enumerate(plan)]
    made = list(parallel_map(partial(extract, acoustic=acoustic, lexicon=lexicon), tasks, "Features"))
    return [shard for shard, _ in made if shard], [problem for _, problems in made for problem in problems]
