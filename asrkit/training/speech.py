"""The training speech as the stages see it. Each method is one parallel pass over all the shards."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from asrkit._core.parallel import map_reduce, parallel_map
from asrkit.acoustic_model import AcousticModel
from asrkit.adaptation.affine import AffineStatistics
from asrkit.adaptation.speaker import SpeakerAdapter
from asrkit.corpus import Problem
from asrkit.errors import AsrkitError, require
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import GmmStatistics, accumulate
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.scorers.protocol import StateScorer
from asrkit.training.data.shard import Alignment, Shard
from asrkit.training.expectation import USUAL_BEAM, align_shard

Result = TypeVar("Result")

ADAPTATION_FRAMES = 12_000
"""A speaker's transform is estimated from an even sample of at most this many frames."""
ROUGH_FRAMES, WIDEST_STRIDE = 600_000, 3
"""Rough statistics are of about this many frames, but of at least a third of all. Neighbouring frames are so alike
that little is lost."""


@dataclass
class TrainingSpeech:
    """Shards whose features and state posteriors, on disk, follow the model in training."""

    shards: Sequence[Shard]
    viterbi: bool = False
    beam: float = USUAL_BEAM
    failures: list[Problem] = field(default_factory=list)
    """The utterances that the last alignment left out."""

    @property
    def frame_count(self) -> int:
        return sum(shard.frame_count for shard in self.shards)

    def sum(self, label: str, statistics: Callable[..., Result], **arguments: Any) -> Result:
        """Return the sum of `statistics(shard, **arguments)` over all shards."""
        return map_reduce(partial(statistics, **arguments), self.shards, label)

    def project(self, model: Model) -> None:
        """Make the features those of a model, before any speaker's transform."""
        self.shards = list(parallel_map(partial(_project, acoustic=model.acoustic), self.shards, "Projecting"))

    def align(self, model: Model, scorer: StateScorer | None = None) -> Model:
        """Compute the state posteriors anew. Returns the model with the self-loops that they suggest."""
        arguments = {"phones": model.phones, "scorer": scorer or model.scorer, "lexicon": model.lexicon}
        statistics = self.sum("Aligning", align_shard, **arguments, viterbi=self.viterbi, beam=self.beam)
        self.failures = statistics.failures
        require(statistics.frames.any(), "No utterance could be aligned with its transcript.")
        return model.with_acoustic(phones=replace(model.phones, loops=statistics.loops()))

    def accumulate(self, model: Model, gmm: MixtureScorer | None = None, unadapted: bool = False) -> GmmStatistics:
        """Return the statistics of a GMM, by default the model's. `unadapted` sums the features from before fMLLR."""
        acoustic = model.acoustic if unadapted else None
        return self.sum("Accumulating", _accumulate, tree=model.phones.tree, gmm=gmm or model.gmm, acoustic=acoustic)

    def accumulate_roughly(self, model: Model, turn: int) -> GmmStatistics:
        """Like `accumulate`, but estimate the statistics of much speech from a sample, which differs with `turn`."""
        stride = min(self.frame_count // ROUGH_FRAMES + 1, WIDEST_STRIDE)
        sample = slice(turn % stride, None, stride)
        return self.sum("Accumulating", _accumulate, tree=model.phones.tree, gmm=model.gmm, sample=sample)

    def adapt(self, model: Model, adapter: SpeakerAdapter, rounds: int = 1) -> AffineStatistics:
        """Improve each speaker's transform and apply it. Returns the statistics of all speakers together."""
        work = partial(_adapt, acoustic=model.acoustic, fresh=adapter, rounds=rounds)
        shards, total = [], adapter.prior.scaled_to(0)
        for shard, statistics in parallel_map(work, self.shards, "Adapting"):
            shards.append(shard)
            total += statistics
        self.shards = shards
        return total

    def realign(self, model: Model) -> None:
        """Compute the features, the transforms and the posteriors afresh, for a model from elsewhere or earlier."""
        self.project(model)
        if adaptation := model.acoustic.adaptation:
            self.align(model, adaptation.unadapted)
            self.adapt(model, adaptation.adapter(), rounds=3)
        self.align(model)

    def add(self, shards: Sequence[Shard], model: Model) -> None:
        """Align more shards with the model, and include them from now on."""
        if not shards:
            return
        more = TrainingSpeech(shards, self.viterbi, self.beam)
        with suppress(AsrkitError):  # None of them could be aligned, which `failures` tells.
            more.realign(model)
            self.shards = [*self.shards, *more.shards]
        self.failures = self.failures + more.failures


def _project(shard: Shard, acoustic: AcousticModel) -> Shard:
    shard.write(features=shard.unadapted(acoustic))
    return replace(shard, transforms=None)


def _accumulate(
    shard: Shard,
    tree: Tree,
    gmm: MixtureScorer,
    acoustic: AcousticModel | None = None,
    sample: slice = slice(0, None, 1),
) -> GmmStatistics:
    observed = None if acoustic is None else shard.unadapted(acoustic)
    contexts, posteriors = shard.alignment
    sampled = Alignment(contexts, posteriors.select(sample)).tied(tree).by_state()
    return accumulate(gmm, shard.features, sampled._replace(weights=sampled.weights * sample.step), observed)


def _adapt(shard: Shard, acoustic: AcousticModel, fresh: SpeakerAdapter, rounds: int) -> tuple[Shard, AffineStatistics]:
    features, alignment = shard.unadapted(acoustic), shard.alignment.speech(acoustic.phones.tree)
    transforms, total = [], fresh.prior.scaled_to(0)
    for number, frames in enumerate(shard.speaker_frames()):
        own = np.flatnonzero((frames.start <= alignment.frames) & (alignment.frames < frames.stop))
        adapter = fresh if shard.transforms is None else replace(fresh, transform=shard.transforms[number])
        adapter = adapter.updated(features, alignment.select(own[:: len(own) // ADAPTATION_FRAMES + 1]), rounds)
        assert adapter.statistics is not None
        features[frames] = adapter(features[frames])
        transforms.append(adapter.transform)
        total += adapter.statistics
    shard.write(features=features)
    return replace(shard, transforms=np.array(transforms)), total
