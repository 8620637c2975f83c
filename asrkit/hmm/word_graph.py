"""The ways to say known words: each pronunciation, and a pause or none between them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.lexicon import Lexicon

PAUSE = -1
"""In place of a pronunciation's number."""

PronouncedReading = Sequence[Iterable[int]]
"""One way to read a token: for each of its words, the pronunciations to choose from."""


class WordGraph(NamedTuple):
    """The graphs of several utterances side by side."""

    sources: np.ndarray
    targets: np.ndarray
    pronunciations: np.ndarray
    tokens: np.ndarray
    """The token of its utterance that each arc says, or for a pause the next one."""
    starts: np.ndarray
    """The first node of each utterance."""
    finals: np.ndarray
    """The nodes at which an utterance may end."""

    def costs(self, lexicon: Lexicon) -> np.ndarray:
        spoken = self.pronunciations != PAUSE
        costs = np.zeros(len(spoken))
        costs[spoken] = -np.log(lexicon.probabilities[self.pronunciations[spoken], 0])
        return costs


def word_graph(utterances: Iterable[Sequence[Sequence[PronouncedReading]]]) -> WordGraph:
    """From the readings of each token of each utterance.

    Each place between words is two nodes, n before the optional pause and n + 1 after it.
    """
    arcs: list[tuple[int, int, int, int]] = []
    starts, finals = [], []
    nodes = 0

    def new_place(next_token: int) -> int:
        nonlocal nodes
        nodes += 2
        arcs.append((nodes - 2, nodes - 1, PAUSE, next_token))
        return nodes - 2

    for tokens in utterances:
        before = new_place(0)
        starts.append(before)
        for token, readings in enumerate(tokens):
            after = new_place(token + 1)
            for reading in readings:
                places = [before, *(new_place(token) for _ in reading[1:]), after]
                for variants, source, target in zip(reading, places[:-1], places[1:], strict=True):
                    arcs += [(source + paused, target, each, token) for each in variants for paused in (0, 1)]
            before = after
        finals += [before, before + 1]
    sources, targets, pronunciations, numbers = np.array(arcs, np.int32).reshape(-1, 4).T
    return WordGraph(sources, targets, pronunciations, numbers, np.array(starts, int), np.array(finals, int))
