"""How many right phrases are kept, and how many with one wrong word are rejected, on real sentences.

usage: verification.py CORPUS... [--noise FILE] [--sentences N] [--model MODEL] [--fit]

Each sentence of at most 20 known words is recognised with a grammar of only itself, and then with grammars of near
misses. N are drawn from each corpus. With --noise, every other one of the first corpus gets noise at 6 to 24 dB.
--fit draws from the other half of each corpus, and prints the regression for asrkit/recognition/verification.py.
"""

import argparse
from pathlib import Path

import numpy as np
from near_misses import KINDS, NearMisses
from scipy.optimize import minimize
from speech import RATE, read, said, with_noise

import asrkit
from asrkit.acoustic_model import Speech
from asrkit.recognition.segmentation import Excerpt, Segment
from asrkit.recognition.verification import THRESHOLD
from asrkit.scorers.given import GivenScores

WRONG_SHARE, PENALTY = 0.25, 0.00005
ENCODER_FIXED, MFCC_FIXED = {2: 0, 4: 0, 7: -0.5}, {0: 0, 1: 0, 7: 0}
"""The weights that are not fitted, by their columns. That of the length would only tell the corpora apart."""


def sentences(arguments, model, rng):
    """Yield the name of a set, some samples, their words, and those of another sentence."""
    for number, corpus in enumerate(arguments.corpora):
        pairs = [(each, said(each.text)) for each in asrkit.read_corpus(corpus)][arguments.fit :: 2]
        pairs = [(each, words) for each, words in pairs if 0 < len(words) <= 20 and all(map(model.__contains__, words))]
        for turn, place in enumerate(rng.permutation(len(pairs))[: arguments.sentences]):
            name, samples = corpus.name, pairs[place][0].load(RATE)
            if arguments.noise and number == 0 and turn % 2:
                name, samples = f"{name} in noise", with_noise(samples, read(arguments.noise), rng.uniform(6, 24), rng)
            else:  # An imagined word needs some room.
                samples = with_noise(samples, rng.normal(size=len(samples) + RATE), rng.uniform(40, 60), rng)
            yield name, samples, pairs[place][1], pairs[rng.integers(len(pairs))][1]


def trials(arguments, model):
    """Yield the set, the kind of grammar, the phrase's confidence, and the evidence of each difference."""
    recognizer, rng = asrkit.load(model, threshold=0.0), np.random.default_rng(0)
    acoustic, near_misses = recognizer.model.acoustic, NearMisses(recognizer.model)
    for name, samples, words, other in sentences(arguments, recognizer.model, rng):
        segment = Segment.of(Excerpt(0, samples), acoustic.front_end)
        (speech,), background = acoustic.speech([segment.frames]), None
        for kind, phrase in {"right": words, **near_misses.of(words, other, rng)}.items():
            recognizer.set_grammar([" ".join(phrase)])
            commands = recognizer.transcriber.commands
            if background is None:  # It is the same for every grammar.
                (adapted,) = commands.verifier.passes.adapted([speech])
                scores = commands.scores(adapted, segment.noises)
                background = commands.verifier.passes.search(Speech(scores), GivenScores(scores.shape[1]))
            result = commands.verified(speech, adapted, segment.noises, background)[0]
            found = (
                commands.verifier.differences(result.lattice, commands.passes, background, scores)
                if result.words
                else []
            )
            yield name, kind, (result.confidence or 0.0) if result.words else 0.0, [each.evidence for each in found]


def fitted(evidence, is_wrong, weights, fixed):
    """A phrase is right if each of its differences is harmless. Find the regression that makes the truth likeliest."""
    owners = np.repeat(np.arange(len(evidence)), list(map(len, evidence)))
    rows = np.array([(*row, 1) for rows in evidence for row in rows])

    def loss(regression):
        costs = np.bincount(owners, np.logaddexp(0, rows @ regression), len(evidence)) + 0.01
        losses = np.where(is_wrong, -np.log(-np.expm1(-costs)), costs)
        return np.average(losses, weights=weights) + PENALTY * np.sum(regression[:-1] ** 2)

    bounds = [(fixed.get(column), fixed.get(column)) for column in range(rows.shape[1])]
    return minimize(loss, np.zeros(rows.shape[1]), bounds=bounds).x


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--sentences", type=int, default=100)
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    model = asrkit.Model.load(arguments.model)
    with asrkit.workers(1):
        names, kinds, confidences, evidence = zip(*trials(arguments, model), strict=True)
    names, kinds, confidences = map(np.array, (names, kinds, confidences))
    is_wrong, kept = kinds != "right", confidences >= THRESHOLD
    weights = np.where(is_wrong, WRONG_SHARE / is_wrong.sum(), (1 - WRONG_SHARE) / (~is_wrong).sum())
    for name in [*dict.fromkeys(names), None]:
        own = names == name if name else names != ""
        rejected = [
            f"{kind} {1 - kept[chosen].mean():.1%}" for kind in KINDS if (chosen := own & (kinds == kind)).any()
        ]
        print(
            f"{name or 'all'}: {kept[own & ~is_wrong].mean():.1%} of {sum(own & ~is_wrong)} kept; rejected:",
            *rejected,
            sep="  ",
        )
    bins = (5 * confidences).astype(int).clip(max=4)
    print(f"calibration error {np.abs(np.bincount(bins, weights * (confidences - ~is_wrong))).sum():.1%}")
    if arguments.fit:
        judged = np.flatnonzero(confidences > 0)
        evidence = [evidence[each] for each in judged]
        regression = fitted(evidence, is_wrong[judged], weights[judged], ENCODER_FIXED if model.aligner else MFCC_FIXED)
        print("regression:", regression.round(2))


if __name__ == "__main__":
    main()
