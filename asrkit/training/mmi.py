"""Boosted maximum mutual information (MMI) training (Povey and others, 2008).

Maximum likelihood learns only from the right words. MMI maximises their posterior probability:

    F = Σ_utterances log ( p(x | transcript)^κ P(transcript) / Σ_w p(x | w)^κ P(w) exp(b · errors(w)) )

The numerator is the transcript. The denominator sums over all word sequences w, which a lattice made with a weak
language model stands in for. Boosting each path by its phone errors asks for a wider margin from worse mistakes.

So each Gaussian moves towards the frames that the numerator gives it, and away from those that the denominator does.
The update is extended Baum-Welch, in which D keeps the step small and the variances positive:

    μ' = (Σγ_num x − Σγ_den x + D μ) / (Σγ_num − Σγ_den + D),        D = E Σγ_den + τ
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asrkit._core.parallel import Additive, parallel_map
from asrkit._core.progress import progress
from asrkit.gmm import update as gmm_update
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.selection import SelectiveScorer
from asrkit.gmm.statistics import GmmStatistics, accumulate
from asrkit.hmm.context import SILENCE
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language import unigram_model
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.lattice import ARC_FIELDS
from asrkit.lattice.states import align_arcs
from asrkit.lexicon import Lexicon
from asrkit.model import Iteration, Model
from asrkit.scorers.protocol import StateScorer, score_blocks
from asrkit.scorers.skipping import SkippingScorer
from asrkit.search import Beams, Decoder
from asrkit.training.data.shard import Shard
from asrkit.training.data.transcripts import sentence_of
from asrkit.training.speech import TrainingSpeech
from asrkit.training.stages import Size

ITERATIONS = 3
BOOST = 0.1
"""b above: it is taken off a path's cost for each frame of a wrong phone."""
FLATTENING = 1.3
"""1 / κ is this many times the LM weight. The model knows its training speech too well, and this helps rival words."""
SHARPENING, SHARPENING_FRAMES = 1.15, 1_500_000
"""MMI widens the gaps between acoustic scores. Given that many frames, the best LM weight rises by about this much."""
E, SMOOTHING_FRAMES = 2.0, 50.0
"""E and τ above."""
LATTICE_BEAMS = Beams(beam=8.0, most_tokens=1200, lattice=8.0, fewest_tokens=100)
SELECTION_BEAM = 12.0
"""Each iteration scores the lattices anew, so rough scores will do for making them."""
_LEAST_POSTERIOR = 1e-3


@dataclass(frozen=True)
class MmiStatistics(Additive):
    """What the numerator and the denominator agree on has been cancelled from both."""

    numerator: GmmStatistics
    denominator: GmmStatistics
    frame_accuracy: float


def boosted_mmi(model: Model, speech: TrainingSpeech, size: Size) -> Model:
    """Train the model's GMM discriminatively. Its size stays as it is."""
    speech = replace(speech, viterbi=True)  # The numerator is the transcript's best path.
    speech.realign(model)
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
        word
        for shard in speech.shards
        for utterance in shard.utterances
        for word in sentence_of(utterance.script, model.lexicon)
    )
    unigrams = unigram_model(counts)
    decoder = Decoder.build(model.phones, model.lexicon_of(counts), unigrams)
    rough = SkippingScorer(SelectiveScorer(model.gmm, model.phones.silence_states, SELECTION_BEAM))
    write = partial(_write_lattice, decoder=decoder, scorer=rough, weights=_flattened(model))
    list(parallel_map(write, speech.shards, "Lattices"))
    return decoder.lexicon


def _write_lattice(shard: Shard, decoder: Decoder, scorer: StateScorer, weights: Weights) -> None:
    """Write one denominator lattice for the whole shard, with its times in frames."""
    features, parts = shard.features, []
    for frames in shard.utterance_frames():
        part = decoder.decode(score_blocks(scorer, features[frames]), weights, LATTICE_BEAMS, frame_seconds=1)
        parts.append(part.shifted(frames.start))
    lattice = Lattice.chain(parts)
    shard.write(**{f"lattice-{name}": getattr(lattice, name) for name in ("times", *ARC_FIELDS)})
    shard.write(decoded=np.repeat([part.complete for part in parts], np.diff(shard.frame_offsets)))


def _iteration(model: Model, speech: TrainingSpeech, lexicon: Lexicon) -> Model:
    statistics = speech.sum(
        "MMI", mmi_statistics, phones=model.phones, gmm=model.gmm, lexicon=lexicon, weights=_flattened(model)
    )
    point = Iteration("mmi", len(model.gmm.weights), statistics.frame_accuracy / speech.frame_count)
    return replace(
        model.with_acoustic(scorer=extended_baum_welch(model.gmm, statistics)), history=(*model.history, point)
    )


def mmi_statistics(
    shard: Shard, phones: PhoneSet, gmm: MixtureScorer, lexicon: Lexicon, weights: Weights
) -> MmiStatistics:
    """Accumulate over a shard, whose alignment is the numerator and whose lattice is the denominator."""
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
    in_lattice = csr_array((shares[kept], (frames[kept], paths.states[kept])), shape)
    in_transcript = csr_array((in_lattice.sum(axis=1)[usable], (np.flatnonzero(usable), reference[usable])), shape)
    difference = (in_transcript - in_lattice).tocsc().tocoo()
    signed = Posteriors(difference.row, difference.col, np.abs(difference.data))
    numerator, denominator = (
        accumulate(gmm, features, signed.select(sign * difference.data > _LEAST_POSTERIOR)) for sign in (1, -1)
    )
    return MmiStatistics(numerator, denominator, float(usable.sum() - denominator.counts.sum()))


def extended_baum_welch(gmm: MixtureScorer, statistics: MmiStatistics) -> MixtureScorer:
    """Return the GMM with the means above, and with variances that are updated in the same way."""
    numerator, denominator = statistics.numerator, statistics.denominator
    means, variances = gmm.means.astype(np.float64), gmm.variances.astype(np.float64)
    # The differences, about the old means and in units of the old deviations.
    counts, sums = (numerator.counts - denominator.counts)[:, None], numerator.sums - denominator.sums
    firsts = (sums - counts * means) / np.sqrt(variances)
    seconds = (numerator.squares - denominator.squares - 2 * means * sums + counts * means**2) / variances
    # The new variance is positive where D exceeds the larger root of (seconds + D)(counts + D) = firsts².
    least = (np.sqrt((seconds - counts) ** 2 + 4 * firsts**2) - seconds - counts).max(axis=1) / 2
    d = (np.maximum(E * denominator.counts, 2 * least) + SMOOTHING_FRAMES)[:, None]
    shifts = firsts / (counts + d)
    scales = (seconds + d) / (counts + d) - shifts**2
    return replace(
        gmm,
        means=(means + shifts * np.sqrt(variances)).astype(np.float32),
        covariances=gmm_update.floored(variances * scales, gmm.weights).astype(np.float32),
    )
