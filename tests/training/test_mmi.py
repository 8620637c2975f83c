from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.hmm.phone_set import PhoneSet
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.lattice import ARC_FIELDS
from asrkit.lexicon import Entry, Lexicon
from asrkit.training import mmi
from tests.toys import all_paths

PHONES = PhoneSet.monophones(("a", "b", "c"), states_per_phone=2)
LEXICON = PHONES.bind(Lexicon.from_entries(Entry(word, tuple(word)) for word in ("a", "b", "c")))
WEIGHTS, TIMES = Weights(3.0), np.array([0, 4, 7, 12])
ARCS = [(0, 1, 0), (0, 1, 1), (0, 2, 2), (1, 2, 1), (1, 2, 2), (1, 3, 0), (2, 3, 0), (2, 3, 2)]
"""Each is a source, a target and a word."""


def best_states(gmm, features, word):
    """By trying every place for the boundary between the word's two states. Also returns the log-likelihood."""
    states = ~PHONES.tree.roots[word + 1]
    scores = norm.logpdf(features[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)
    paths = [np.repeat(states, np.diff([0, *cut, len(features)])) for cut in combinations(range(1, len(features)), 1)]
    totals = [
        scores[np.arange(len(path)), path].sum()
        + np.log([PHONES.loops[a] if a == b else 1 - PHONES.loops[a] for a, b in pairwise([*path, -1])]).sum()
        for path in paths
    ]
    return paths[np.argmax(totals)], max(totals)


def example(seed):
    rng = np.random.default_rng(seed)
    gmm = MixtureScorer.single(rng.normal(0, 0.5, (8, 2)), rng.uniform(0.7, 1.5, (8, 2)))
    sources, targets, words = np.array(ARCS).T
    costs = {"acoustic": np.zeros(8), "language": rng.uniform(0, 1, 8), "lexical": np.zeros(8)}
    arcs = {"sources": sources, "targets": targets, "words": words, "pronunciations": words}
    lattice = Lattice.from_arcs(LEXICON.words, TIMES.astype(float), weights=WEIGHTS, **arcs, **costs)
    return gmm, rng.normal(size=(12, 2)).astype(np.float32), lattice


def enumerated(gmm, features, lattice, reference):
    """The states of every path through the lattice, and its boosted log-probability."""
    states, totals = [], []
    for path in all_paths(lattice):
        spans = [slice(TIMES[lattice.sources[arc]], TIMES[lattice.targets[arc]]) for arc in path]
        found = [best_states(gmm, features[span], lattice.words[arc]) for span, arc in zip(spans, path, strict=True)]
        states.append(np.concatenate([each for each, _ in found]))
        errors = (states[-1] // 2 != reference // 2).sum()
        acoustic = sum(total for _, total in found)
        totals.append(acoustic / WEIGHTS.language - lattice.language[path].sum() + mmi.BOOST * errors)
    return np.array(states), np.array(totals)


def statistics_of(gmm, features, lattice, reference):
    files = {f"lattice-{name}": getattr(lattice, name) for name in ("times", *ARC_FIELDS)} | {"decoded": True}
    alignment = SimpleNamespace(tied=lambda tree: Posteriors(np.arange(12), reference, np.ones(12)))
    shard = SimpleNamespace(features=features, alignment=alignment, read=files.get)
    return mmi.mmi_statistics(shard, PHONES, gmm, LEXICON, WEIGHTS)


def reference_of(gmm, features):
    spans = map(slice, TIMES[:-1], TIMES[1:])
    return np.concatenate([best_states(gmm, features[span], word)[0] for word, span in enumerate(spans)])


@pytest.mark.parametrize("seed", range(5))
def test_statistics_equal_those_of_every_path_listed(seed):
    gmm, features, lattice = example(seed)
    reference = reference_of(gmm, features)
    states, totals = enumerated(gmm, features, lattice, reference)
    difference = np.eye(8)[reference] - np.tensordot(softmax(totals), np.eye(8)[states], 1)
    found = statistics_of(gmm, features, lattice, reference)
    for side, weights in (found.numerator, difference.clip(0)), (found.denominator, (-difference).clip(0)):
        np.testing.assert_allclose(side.counts, weights.sum(axis=0), atol=0.02)
        np.testing.assert_allclose(side.sums, weights.T @ features, atol=0.02)
        np.testing.assert_allclose(side.squares, weights.T @ features**2, atol=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_each_update_makes_the_transcript_more_probable(seed):
    gmm, features, lattice = example(seed)
    objectives = []
    for _ in range(4):
        reference = reference_of(gmm, features)
        states, totals = enumerated(gmm, features, lattice, reference)
        objectives.append(totals[(states == reference).all(axis=1)].max() - logsumexp(totals))
        gmm = mmi.extended_baum_welch(gmm, statistics_of(gmm, features, lattice, reference))
    assert np.diff(objectives).min() > 0
