"""The inner loops, beside whichever peers are installed."""

import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
from measure import call, process, report

import asrkit
from asrkit.features import add_deltas
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import accumulate
from asrkit.gmm.update import update
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.pruned_forward_backward import state_posteriors
from asrkit.hmm.state_graph import StateGraph

RATE = 16000


def mfcc(corpus):
    """From WAV files, as Kaldi takes them."""
    preset = asrkit.Mfcc.kaldi()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.wav") for number in range(len(corpus))]
        for path, each in zip(paths, corpus, strict=True):
            soundfile.write(path, each.load(RATE), RATE)
        ours = call(lambda: [preset(soundfile.read(path, dtype="float32")[0]) for path in paths])
        note = f"{sum(soundfile.info(path).duration for path in paths) / ours:,.0f} times real time"
        theirs = None
        if shutil.which("compute-mfcc-feats"):
            (listing := Path(folder, "wav.scp")).write_text("".join(f"{path.stem} {path}\n" for path in paths))
            options = ("--dither=0", "--use-energy=false", "--print-args=false")
            theirs = process("compute-mfcc-feats", *options, f"scp:{listing}", "ark:-", OPENBLAS_NUM_THREADS="1").cpu
    report("MFCC", ours, "Kaldi", theirs, note)


def gmm_scoring(gmm):
    rng = np.random.default_rng(0)
    frames, count, width = 256, len(gmm.weights), 2 * gmm.dimensions + 1
    features, powers, packed = (
        rng.standard_normal(shape, np.float32) for shape in [(frames, gmm.dimensions), (frames, width), (width, count)]
    )
    product = powers @ packed
    ours = call(lambda: [gmm.log_likelihoods(features) for _ in range(20)])
    theirs = call(lambda: [np.matmul(powers, packed, out=product) for _ in range(20)])
    report(
        "GMM scoring, with log-sum-exp",
        ours,
        "numpy's product alone",
        theirs,
        f"{40 * frames * width * count / ours / 1e9:.0f} GFLOP/s",
    )


def baum_welch(corpus, states=15, gaussians=8):
    """One iteration of a left-to-right HMM, with no pruning."""
    sequences = [add_deltas(asrkit.Mfcc.kaldi()(each.load(RATE))) for each in corpus[:40]]
    frames, firsts = np.vstack(sequences), np.cumsum([0, *map(len, sequences)])
    means = frames[np.random.default_rng(0).choice(len(frames), states * gaussians)]
    weights = np.full(len(means), 1 / gaussians, np.float32)
    variances = np.tile(frames.var(axis=0), (len(means), 1))
    initial, transitions = np.eye(states)[0], 0.9 * np.eye(states) + 0.1 * np.eye(states, k=1)
    transitions[-1, -1] = 1
    gmm = MixtureScorer(np.arange(states + 1) * gaussians, weights, means, variances)
    hmm = StateGraph.from_matrix(initial, transitions)

    def iteration():
        found = [state_posteriors(hmm, Emissions.of(gmm, each), least_weight=1e-6) for each in sequences]
        columns = zip(
            *(
                (each.frames + first, each.nodes, each.weights, each.stays)
                for each, first in zip(found, firsts, strict=False)
            ),
            strict=True,
        )
        *held, stays = map(np.concatenate, columns)
        posteriors = Posteriors(*held)
        return update(gmm, accumulate(gmm, frames, posteriors.by_state())), np.bincount(
            posteriors.states, stays
        ) / posteriors.counts(states)

    def peer(iterations):
        from hmmlearn.hmm import GMMHMM

        model = GMMHMM(states, gaussians, n_iter=iterations, init_params="", tol=-np.inf, random_state=0)
        model.startprob_ = initial
        model.transmat_ = transitions
        model.weights_ = weights.reshape(states, -1).astype(float)
        model.means_, model.covars_ = (part.reshape(states, gaussians, -1).astype(float) for part in (means, variances))
        model.fit(frames, np.diff(firsts))

    theirs = call(lambda: peer(1)) - call(lambda: peer(0)) if find_spec("hmmlearn") else None  # less its set-up
    report("Baum-Welch iteration", call(iteration), "hmmlearn", theirs)
