"""Boosted maximum mutual information (Povey and others, 2008).

Maximum likelihood learns only from the right words. MMI also moves each Gaussian away from the frames that
it wins for the wrong ones, which a lattice made with a weak language model lists. Paths are boosted by
their phone errors, which asks for a wider margin from worse mistakes. The update is extended Baum-Welch:

    μ' = (Σγx of the transcripts − Σγx of the lattices + D μ) / (Σγ − Σγ + D)
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asrkit._core.parallel import Additive, parallel_map
from asrkit._core.progress import progress
from asrkit.hmm.context import SILENCE
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language import unigram_model
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.lattice import ARC_FIELDS
from asrkit.lattice.states import align_arcs
from asrkit.lexicon import Lexicon
from asrkit.model import Iteration, Model
from asrkit.scorers import gmm_update
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_statistics import GmmStatistics, accumulate
from asrkit.scorers.posteriors import Posteriors
from asrkit.scorers.protocol import score_blocks
from asrkit.search import Beams, Decoder
from asrkit.training.shard import Shard
from asrkit.training.speech import TrainingSpeech
from asrkit.training.stages import Size
from asrkit.training.transcripts import sentence_of

ITERATIONS = 3
BOOST = 0.1
"""Taken off a path's cost for each frame of a wrong phone."""
FLATTENING = 1.3
"""Times the LM weight. The model knows the training speech too well, so its rivals are given a better chance."""
SHARPENING, SHARPENING_FRAMES = 1.25, 1_500_000
"""MMI widens the gaps between acoustic scores. Given that many frames, the best LM weight rises by about this much."""
STEADINESS, STEADY_FRAMES = 2.0, 50.0
"""D is STEADINESS times a Gaussian's wrongly won frames, plus STEADY_FRAMES."""
LATTICE_BEAMS = Beams(beam=9.0, most_tokens=2500, lattice=8.0)
_LEAST_POSTERIOR = 1e-3


@dataclass(frozen=True)
class MmiStatistics(Additive):
    right: GmmStatistics
    """Where the transcripts hold a state more than the lattices do."""
    wrong: GmmStatistics
    frame_accuracy: float


def boosted_mmi(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    speech.meet(model)
    lexicon = _write_lattices(model, speech)
    for _ in progress(range(ITERATIONS), "mmi"):
        model = _iteration(model, speech, lexicon)
    rise = SHARPENING if speech.frame_count > SHARPENING_FRAMES else 1.0
    return replace(model, weights=replace(model.weights, language=round(rise * model.weights.language, 1)))


def _flattened(model: Model) -> Weights:
    return Weights(FLATTENING * model.weights.language)


def _write_lattices(model: Model, speech: TrainingSpeech) -> Lexicon:
    """Decode the training speech with a unigram model of its words. Returns the lattices' lexicon."""
    counts = Counter(
        word for shard in speech.shards for take in shard.takes for word in sentence_of(take.script, model.lexicon)
    )
    unigrams = unigram_model(counts)
    decoder = Decoder.build(model.phones, model.lexicon_of(counts), unigrams)
    write = partial(_write_lattice, decoder=decoder, gmm=model.gmm, weights=_flattened(model))
    list(parallel_map(write, speech.shards, "Lattices"))
    return decoder.lexicon


def _write_lattice(shard: Shard, decoder: Decoder, gmm: GmmScorer, weights: Weights) -> None:
    """One lattice for the whole shard, with its times in frames."""
    features, parts = shard.features, []
    for frames in shard.utterance_frames():
        part = decoder.decode(score_blocks(gmm, features[frames]), weights, LATTICE_BEAMS, frame_seconds=1)
        parts.append(part.shifted(frames.start))
    lattice = Lattice.chain(parts)
    shard.write(**{f"lattice-{name}": getattr(lattice, name) for name in ("times", *ARC_FIELDS)})
    shard.write(decoded=np.repeat([part.complete for part in parts], np.diff(shard.frame_offsets)))


def _iteration(model: Model, speech: TrainingSpeech, lexicon: Lexicon) -> Model:
    speech.align(model, viterbi=True)
    statistics = speech.sum(
        "MMI", _statistics, phones=model.phones, gmm=model.gmm, lexicon=lexicon, weights=_flattened(model)
    )
    point = Iteration("mmi", len(model.gmm.weights), statistics.frame_accuracy / speech.frame_count)
    return replace(model, scorer=extended_baum_welch(model.gmm, statistics), history=(*model.history, point))


def _statistics(shard: Shard, phones: PhoneSet, gmm: GmmScorer, lexicon: Lexicon, weights: Weights) -> MmiStatistics:
    from scipy.sparse import csr_array

    features, aligned = shard.features, shard.alignment.tied(phones.tree)
    reference = np.full(len(features), -1, np.int32)
    reference[aligned.frames] = aligned.states
    usable = (reference >= 0) & shard.read("decoded")

    fields = {name: shard.read(f"lattice-{name}") for name in ("times", *ARC_FIELDS)}
    lattice = Lattice(lexicon.words, weights=weights, complete=True, **fields)
    paths = align_arcs(lattice, lexicon, phones, Emissions.of(gmm, features), frame_seconds=1)
    owners, frames = paths.owners_and_frames()
    phone_of = phones.tree.phone_of_states.astype(np.int16)
    said = phone_of[paths.states]
    errors = np.bincount(owners[(said != phone_of[reference][frames]) & (said != SILENCE)], minlength=len(paths.starts))
    boosted = replace(lattice, acoustic=paths.acoustic, language=lattice.language - BOOST * errors[paths.of_arc])
    shares = np.bincount(paths.of_arc, boosted.posteriors()).astype(np.float32)[owners]

    # What both agree on cancels, which leaves little to accumulate and steadies the update.
    kept, shape = (shares > _LEAST_POSTERIOR) & usable[frames], (len(features), gmm.state_count)
    rivals = csr_array((shares[kept], (frames[kept], paths.states[kept])), shape)
    truth = csr_array((rivals.sum(axis=1)[usable], (np.flatnonzero(usable), reference[usable])), shape)
    difference = (truth - rivals).tocsc().tocoo()
    signed = Posteriors(difference.row, difference.col, np.abs(difference.data))
    right, wrong = (
        accumulate(gmm, features, signed.select(sign * difference.data > _LEAST_POSTERIOR)) for sign in (1, -1)
    )
    return MmiStatistics(right, wrong, float(usable.sum() - wrong.counts.sum()))


def extended_baum_welch(gmm: GmmScorer, statistics: MmiStatistics) -> GmmScorer:
    right, wrong = statistics.right, statistics.wrong
    means, variances = gmm.means.astype(np.float64), gmm.variances.astype(np.float64)
    # The differences, about the old means and in units of the old deviations.
    counts, sums = (right.counts - wrong.counts)[:, None], right.sums - wrong.sums
    firsts = (sums - counts * means) / np.sqrt(variances)
    seconds = (right.squares - wrong.squares - 2 * means * sums + counts * means**2) / variances
    # The new variance is positive where D exceeds the larger root of (seconds + D)(counts + D) = firsts².
    least = (np.sqrt((seconds - counts) ** 2 + 4 * firsts**2) - seconds - counts).max(axis=1) / 2
    steadiness = (np.maximum(STEADINESS * wrong.counts, 2 * least) + STEADY_FRAMES)[:, None]
    shifts = firsts / (counts + steadiness)
    scales = (seconds + steadiness) / (counts + steadiness) - shifts**2
    return replace(
        gmm,
        means=(means + shifts * np.sqrt(variances)).astype(np.float32),
        variances=gmm_update.floored(variances * scales, gmm.weights).astype(np.float32),
    )
