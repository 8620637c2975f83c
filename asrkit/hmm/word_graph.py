"""The graph of the ways to say a transcript: any pronunciation of each word, with optional silence between words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.lexicon import Lexicon

PAUSE = -1
"""Stands in place of a pronunciation's number on an arc of silence."""

PronouncedReading = Sequence[Iterable[int]]
"""One way to read a token: for each of its words, the pronunciations to choose from."""


class WordGraph(NamedTuple):
    """The graphs of several utterances side by side. The first four arrays have an item for each arc."""

    sources: np.ndarray
    targets: np.ndarray
    pronunciations: np.ndarray
    tokens: np.ndarray
    """The index in its transcript of the written token that each arc says. A pause has the next token's."""
    starts: np.ndarray
    """The first node of each utterance."""
    finals: np.ndarray
    """The nodes at which an utterance may end."""

    def costs(self, lexicon: Lexicon) -> np.ndarray:
        """Return each arc's cost: the negative logarithm of its pronunciation's probability."""
        spoken = self.pronunciations != PAUSE
        costs = np.zeros(len(spoken))
        costs[spoken] = -np.log(lexicon.probabilities[self.pronunciations[spoken], 0])
        return costs


def word_graph(utterances: Iterable[Sequence[Sequence[PronouncedReading]]]) -> WordGraph:
    """Build the graph of each of several transcripts.

    Each place between words is two nodes: n before the optional pause, and n + 1 after it.

    Parameters
    ----------
    utterances : iterable
        For each utterance, its written tokens, and for each token its readings. A token such as "1984" has
        several readings, each of several words.

    Returns
    -------
    WordGraph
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
