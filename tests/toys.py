"""Small random models, and a toy language whose phones are chords."""

import numpy as np
import soundfile

from asrkit.gmm.scorer import MixtureScorer
from asrkit.hmm.context import CENTRE, LEFT, POSITION, RIGHT
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.lattice import Lattice, Weights
from asrkit.lexicon import Entry, Lexicon

RATE, NOISE = 16000, 0.008
CHORDS = {"a": (700, 1200), "i": (300, 2300), "u": (350, 800), "m": (250, 1600), "s": (4000, 5500), "k": (1800, 3000)}
WORDS = ("mask", "kim", "sumi", "a", "ku", "asu")


def random_gmm(rng, states=5, dimensions=4):
    sizes = rng.integers(1, 6, states)
    weights = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    shape = (sizes.sum(), dimensions)
    parts = (weights, rng.normal(size=shape), rng.uniform(0.5, 2, shape))
    return MixtureScorer(np.append(0, sizes.cumsum()), *(part.astype(np.float32) for part in parts))


def random_phones(rng, names=("a", "b", "c"), splits=25):
    """A phone set whose tree asks random questions."""
    flat = PhoneSet.monophones(names)
    links = [int(link) for link in flat.tree.roots.ravel()]
    for node in range(splits):
        place = rng.choice([place for place, link in enumerate(links) if link < 0 and place >= 3])
        links += [links[place], ~(flat.state_count + node)]
        links[place] = node
    roots, children = np.split(np.array(links, np.int32), [flat.tree.roots.size])
    fields = rng.choice([LEFT, RIGHT, LEFT, RIGHT, CENTRE, POSITION], splits).astype(np.int32)
    tree = Tree(
        roots.reshape(-1, 3), fields, rng.random((splits, max(4, len(flat.names)))) < 0.5, children.reshape(-1, 2)
    )
    return PhoneSet(flat.names, tree, rng.uniform(0.2, 0.8, tree.state_count).astype(np.float32))


def random_lexicon(rng, phones, words=("w", "x", "y", "z")):
    entries = [
        Entry(word, tuple(rng.choice(phones.names[1:], rng.integers(1, 5)).tolist()), rng.uniform(0.3, 1))
        for word in words
        for _ in range(rng.integers(1, 3))
    ]
    return phones.bind(Lexicon.from_entries(entries))


def random_lattice(rng, nodes=7, extra_arcs=10):
    pairs = [(node, node + 1) for node in range(nodes - 1)]
    pairs += [sorted(rng.choice(nodes, 2, replace=False)) for _ in range(extra_arcs)]
    sources, targets = np.array(pairs).T
    costs = {name: rng.uniform(0, 3, len(pairs)) for name in ("acoustic", "language", "lexical")}
    words = rng.integers(-1, 3, len(pairs))
    return Lattice.from_arcs(
        ("x", "y", "z"), np.arange(nodes) / 10, sources=sources, targets=targets, words=words, pronunciations=words,
        weights=Weights(2.0, 0.3), **costs,
    )  # fmt: skip


def all_paths(lattice, node=0):
    if node == len(lattice.times) - 1:
        return [[]]
    leaving = np.flatnonzero(lattice.sources == node)
    return [[arc, *rest] for arc in leaving for rest in all_paths(lattice, lattice.targets[arc])]


def speak(words, rng, pitch=1.0, pause=0.15):
    """The samples of some toy words, and each word's start and end."""
    pieces, spans = [np.zeros(int(0.25 * RATE))], []
    for word in words:
        start = sum(map(len, pieces))
        for letter in word:
            times = np.arange(rng.integers(1100, 2200)) / RATE
            tones = (np.sin(2 * np.pi * tone * pitch * rng.uniform(0.94, 1.06) * times) for tone in CHORDS[letter])
            pieces.append(rng.uniform(0.1, 0.2) * sum(tones))
        spans.append((start / RATE, sum(map(len, pieces)) / RATE))
        pieces.append(np.zeros(int(pause * rng.uniform(0.7, 1.3) * RATE)))
    samples = np.concatenate([*pieces, pieces[0]])
    return (samples + rng.normal(0, NOISE, len(samples))).astype(np.float32), spans


def write_corpus(folder, speakers=4, utterances=15, seed=0):
    rng = np.random.default_rng(seed)
    for speaker in range(speakers):
        (folder / f"s{speaker}").mkdir(parents=True)
        pitch = rng.uniform(0.95, 1.05)
        for number in range(utterances):
            words, path = (rng.choice(WORDS, rng.integers(2, 7)), folder / f"s{speaker}" / f"s{speaker}-{number}.wav")
            soundfile.write(path, speak(words, rng, pitch)[0], RATE)
            path.with_suffix(".txt").write_text(" ".join(words))
    return folder
