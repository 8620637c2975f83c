"""The training speech as the stages see it: each method is one pass over all shards."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from asrkit._core.parallel import map_reduce, parallel_map
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError
from asrkit.features import FrontEnd
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_statistics import GmmStatistics, accumulate
from asrkit.scorers.protocol import StateScorer
from asrkit.training.alignment import align_shard
from asrkit.training.shard import Shard
from asrkit.transforms import fmllr
from asrkit.transforms.affine import AffineStatistics

Result = TypeVar("Result")

ADAPTATION_FRAMES = 12_000
"""Of a speaker with more, an even sample is used."""


@dataclass
class TrainingSpeech:
    shards: Sequence[Shard]
    viterbi: bool = False
    failures: list[Problem] = field(default_factory=list)
    """The utterances that the last alignment left out."""

    @property
    def frame_count(self) -> int:
        return sum(shard.frame_count for shard in self.shards)

    def sum(self, label: str, statistics: Callable[..., Result], **arguments: Any) -> Result:
        return map_reduce(partial(statistics, **arguments), self.shards, label)

    def project(self, front_end: FrontEnd) -> None:
        """Make the features those of a front end, before any speaker's transform."""
        self.shards = list(parallel_map(partial(_project, front_end=front_end), self.shards, "Projecting"))

    def align(self, model: Model, scorer: StateScorer | None = None, **options: Any) -> Model:
        """Refresh the posteriors. Returns the model with the self-loops that they suggest."""
        arguments = {
            "phones": model.phones,
            "scorer": scorer or model.scorer,
            "lexicon": model.lexicon,
            "viterbi": self.viterbi,
        }
        statistics = self.sum("Aligning", align_shard, **arguments | options)
        self.failures = statistics.failures
        if not statistics.frames.any():
            raise AsrkitError("no utterance could be aligned with its transcript")
        return replace(model, phones=replace(model.phones, loops=statistics.loops()))

    def accumulate(self, model: Model, gmm: GmmScorer | None = None, unadapted: bool = False) -> GmmStatistics:
        front_end = model.front_end if unadapted else None
        return self.sum("Accumulating", _accumulate, tree=model.phones.tree, gmm=gmm or model.gmm, front_end=front_end)

    def adapt(self, model: Model, gmm: GmmScorer, prior: AffineStatistics, rounds: int = 1) -> AffineStatistics:
        """Improve each speaker's transform and apply it. Returns the statistics of all speakers together."""
        work = partial(_adapt, front_end=model.front_end, tree=model.phones.tree, gmm=gmm, prior=prior, rounds=rounds)
        shards, total = [], prior.scaled_to(0)
        for shard, statistics in parallel_map(work, self.shards, "Adapting"):
            shards.append(shard)
            total += statistics
        self.shards = shards
        return total

    def meet(self, model: Model) -> None:
        """Bring the features and posteriors into step with a model that was trained elsewhere or earlier."""
        self.project(model.front_end)
        if model.adaptation is not None:
            self.align(model, model.adaptation.unadapted)
            self.adapt(model, model.adaptation.target, model.adaptation.prior, rounds=3)
        self.align(model)

    def take_in(self, shards: Sequence[Shard], model: Model) -> None:
        more = TrainingSpeech(shards, self.viterbi)
        with suppress(AsrkitError):  # none of them could be aligned, which `failures` tells
            more.meet(model)
            self.shards = [*self.shards, *more.shards]
        self.failures = self.failures + more.failures


def _project(shard: Shard, front_end: FrontEnd) -> Shard:
    shard.write(features=shard.unadapted(front_end))
    return replace(shard, transforms=None)


def _accumulate(shard: Shard, tree: Tree, gmm: GmmScorer, front_end: FrontEnd | None) -> GmmStatistics:
    observed = None if front_end is None else shard.unadapted(front_end)
    return accumulate(gmm, shard.features, shard.alignment.tied(tree).by_state(), observed)


def _adapt(
    shard: Shard, front_end: FrontEnd, tree: Tree, gmm: GmmScorer, prior: AffineStatistics, rounds: int
) -> tuple[Shard, AffineStatistics]:
    features, held = shard.unadapted(front_end), shard.alignment.speech(tree)
    transforms, total = [], prior.scaled_to(0)
    for number, frames in enumerate(shard.speaker_frames()):
        own = np.flatnonzero((frames.start <= held.frames) & (held.frames < frames.stop))
        initial = None if shard.transforms is None else shard.transforms[number]
        transform, more = fmllr.estimate(
            gmm, prior, features, held.select(own[:: len(own) // ADAPTATION_FRAMES + 1]), initial, rounds
        )
        features[frames] = fmllr.apply(transform, features[frames])
        transforms.append(transform)
        total += more
    shard.write(features=features)
    return replace(shard, transforms=np.array(transforms)), total
