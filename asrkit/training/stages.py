"""The maximum-likelihood stages of training, which follow Kaldi's usual recipe.

Each takes the model so far, uses its alignments to start a richer model, and trains that by Baum-Welch:
monophones, then tied-state triphones, then LDA and MLLT, then speaker-adaptive training.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from asrkit.adaptation import fmllr, mllt
from asrkit.adaptation.affine import AffineStatistics
from asrkit.adaptation.lda import LdaStatistics
from asrkit.adaptation.speaker import Adaptation, SpeakerAdapter
from asrkit.features import Normaliser, Projection, splice
from asrkit.gmm import update as gmm_update
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import GmmStatistics, accumulate
from asrkit.hmm.phone_set import USUAL_LOOP
from asrkit.hmm.tree import Tree
from asrkit.model import Model
from asrkit.training.baum_welch import Schedule, baum_welch
from asrkit.training.data.shard import Shard
from asrkit.training.speech import TrainingSpeech
from asrkit.training.tying import ContextStatistics, grow_tree

LDA_CONTEXT, LDA_DIMENSIONS = 4, 40
MLLT_FRAMES = 150_000
PRIOR_FRAMES = 200.0
"""How many frames the prior counts as, in the estimate of one speaker's transform."""


class Size(NamedTuple):
    """The most tied states and Gaussians that a stage may make."""

    states: int
    gaussians: int

    @classmethod
    def for_frames(cls, frames: int) -> Self:
        """Return a size that is in proportion to the speech up to about five hours, and grows more slowly beyond."""
        share = frames / 1_800_000
        return cls(int(2400 * min(share, share**0.25)), int(22_000 * min(share, share**0.4)))

    def times(self, share: float) -> "Size":
        """Return a share of the size. A small model keeps its Gaussians, since it is quick enough as it is."""
        return Size(int(self.states * share), max(int(self.gaussians * share), min(self.gaussians, 2000)))


def monophones(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    """Train an HMM for each phone from a flat start."""
    speech.project(model)
    quiet_and_loud = speech.sum("Flat start", _quiet_and_loud)
    means = quiet_and_loud.sums / np.maximum(quiet_and_loud.counts, 1)[:, None]
    variances = quiet_and_loud.squares / np.maximum(quiet_and_loud.counts, 1)[:, None] - means**2
    is_speech = (np.arange(model.phones.state_count) >= model.phones.states_per_phone).astype(int)
    flat = MixtureScorer.single(means[is_speech], gmm_update.floored(variances, quiet_and_loud.counts)[is_speech])
    schedule = Schedule("mono", iterations=22, realign={*range(10), 11, 13, 15, 17, 20}, grow_until=18)
    return baum_welch(model.with_acoustic(scorer=flat), speech, schedule, min(1000, size.gaussians))


def _quiet_and_loud(shard: Shard) -> GmmStatistics:
    """Silence starts from the quietest tenth of each utterance, and every phone from the louder frames."""
    features, levels = shard.features, shard.read("levels")
    ranks = np.concatenate(
        [levels[frames].argsort().argsort() / (frames.stop - frames.start) for frames in shard.utterance_frames()]
    )
    frames = np.flatnonzero((ranks < 0.1) | (ranks > 0.2))
    posteriors = Posteriors(frames, (ranks[frames] > 0.2).astype(int), np.ones(len(frames))).by_state()
    return accumulate(MixtureScorer.single(*np.ones((2, 2, features.shape[1]))), features, posteriors)


def triphones(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    """Give each phone states that depend on its neighbours."""
    speech.realign(model)
    schedule = Schedule("tri", iterations=14, realign={4, 10}, grow_until=10)
    return baum_welch(_retied(model, speech, size.states), speech, schedule, size.gaussians)


def _retied(model: Model, speech: TrainingSpeech, states: int) -> Model:
    """Grow a new tree from the posteriors at hand, and give each of its states one Gaussian."""
    statistics = speech.sum("Contexts", _context_statistics)
    roots = model.phones.states_per_phone * len(set(model.phones.tree.roots[:, 0]))
    tree = grow_tree(statistics, model.phones.names, max(states, 2 * roots), model.phones.states_per_phone)
    loops = np.full(tree.state_count, USUAL_LOOP, np.float32)
    loops[: model.phones.states_per_phone] = model.phones.loops[: model.phones.states_per_phone]
    phones = replace(model.phones, tree=tree, loops=loops)
    return model.with_acoustic(phones=phones, scorer=statistics.gaussians(tree), adaptation=None)


def _context_statistics(shard: Shard) -> ContextStatistics:
    return ContextStatistics.of(shard.features, shard.alignment)


def lda_mllt(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    """Replace the deltas by a learned projection of spliced frames."""
    speech.realign(model)
    statistics = speech.sum("LDA", _lda_statistics, normaliser=model.acoustic.normaliser, tree=model.phones.tree)
    model = model.with_acoustic(projection=Projection(LDA_CONTEXT, statistics.projection(LDA_DIMENSIONS)))
    speech.project(model)
    schedule = Schedule("lda", iterations=14, realign={8}, grow_until=10, transform=_rotate, transform_at={1, 3, 5, 9})
    return baum_welch(_retied(model, speech, size.states), speech, schedule, size.gaussians)


def _lda_statistics(shard: Shard, normaliser: Normaliser, tree: Tree) -> LdaStatistics:
    spliced = np.vstack([splice(each, LDA_CONTEXT) for each in shard.normalised(normaliser)])
    return LdaStatistics.of(spliced, shard.alignment.speech(tree, least_weight=0), tree.state_count)


def _rotate(model: Model, speech: TrainingSpeech) -> Model:
    stride = speech.frame_count // MLLT_FRAMES + 1
    statistics = speech.sum("MLLT", _mllt_statistics, tree=model.phones.tree, gmm=model.gmm, stride=stride)
    matrix, gmm = mllt.rotate(model.gmm, statistics)
    assert model.acoustic.projection is not None
    projection = replace(model.acoustic.projection, matrix=matrix @ model.acoustic.projection.matrix)
    model = model.with_acoustic(projection=projection, scorer=gmm)
    speech.project(model)
    return model


def _mllt_statistics(shard: Shard, tree: Tree, gmm: MixtureScorer, stride: int) -> AffineStatistics:
    alignment = shard.alignment.speech(tree)
    return mllt.mllt_statistics(gmm, shard.features, alignment.select(alignment.frames % stride == 0).by_state())


def speaker_adaptive(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    """Speaker-adaptive training (SAT): train on features that fMLLR has adapted to each speaker."""
    speech.realign(model)
    model = _retied(_adapt(model, speech, rounds=2), speech, size.states)
    schedule = Schedule("sat", iterations=22, realign={8, 16}, grow_until=15, transform=_adapt, transform_at={2, 5, 11})
    return with_adaptation(baum_welch(model, speech, schedule, size.gaussians), speech)


def _adapt(model: Model, speech: TrainingSpeech, rounds: int = 1) -> Model:
    speech.adapt(model, SpeakerAdapter(model.gmm, fmllr.neutral_prior(model.gmm).scaled_to(PRIOR_FRAMES)), rounds)
    return model


def with_adaptation(model: Model, speech: TrainingSpeech) -> Model:
    """Add what decoding needs to adapt: a version of the GMM for unadapted features, and a prior."""
    unadapted = gmm_update.update(model.gmm, speech.accumulate(model, unadapted=True))
    prior = fmllr.neutral_prior(model.gmm).scaled_to(PRIOR_FRAMES)
    return model.with_acoustic(adaptation=Adaptation(unadapted, model.gmm, prior))
