"""From a graph of words to a graph of HMM states, with each phone copied for each pair of neighbours."""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.ragged import gather_rows, join, offsets_by_row, offsets_of, row_of_each
from asrkit.errors import require
from asrkit.hmm.context import MOST_PHONES, SILENCE, pack, positions_in_words
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.word_graph import PAUSE, WordGraph
from asrkit.lexicon import Lexicon


class StateGraph(NamedTuple):
    """An HMM. The nodes after those in `states` emit nothing, and are where paths start."""

    states: np.ndarray
    edge_offsets: np.ndarray
    edge_targets: np.ndarray
    edge_probabilities: np.ndarray
    final_probabilities: np.ndarray

    @classmethod
    def from_edges(
        cls, states: np.ndarray, sources: np.ndarray, targets: np.ndarray, probabilities: np.ndarray, final: np.ndarray
    ) -> Self:
        order = np.argsort(sources, kind="stable")
        offsets = offsets_by_row(sources, len(final))
        return cls(states.astype(np.int32), offsets, targets[order].astype(np.int32), probabilities[order], final)

    @classmethod
    def chain(cls, states: np.ndarray, staying: np.ndarray, leaving: np.ndarray) -> Self:
        """From the first state to the last, where each loops or leads to the next."""
        nodes = np.arange(count := len(states))
        sources, targets = np.r_[nodes, count, nodes[:-1]], np.r_[nodes, nodes]
        probabilities, final = np.r_[staying, 1, leaving[:-1]], np.arange(count + 1) == count - 1
        return cls.from_edges(states, sources, targets, probabilities.astype(np.float64), final.astype(np.float64))

    @classmethod
    def from_matrix(cls, initial: np.ndarray, transitions: np.ndarray) -> Self:
        """A textbook HMM, which may end in any state."""
        count = len(initial)
        require(np.shape(transitions) == (count, count), "a square matrix with a row for each state")
        matrix = np.vstack([transitions, initial]).astype(np.float64)
        sources, targets = np.nonzero(matrix)
        return cls.from_edges(
            np.arange(count), sources, targets, matrix[sources, targets], np.append(np.ones(count), 0)
        )


class TranscriptGraph(NamedTuple):
    """A StateGraph, and what each of its emitting nodes stands for."""

    hmm: StateGraph
    contexts: np.ndarray
    arcs: np.ndarray
    """The arc of the WordGraph."""
    phones: np.ndarray
    """A number for each phone of each arc, which rises through the arc."""


def phones_of(pronunciations: np.ndarray, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the phones of pronunciations, among which may be pauses."""
    bounds = lexicon.phone_offsets
    spoken = pronunciations != PAUSE
    offsets = offsets_of(np.where(spoken, bounds[pronunciations + 1] - bounds[pronunciations], 1))
    phones = np.full(offsets[-1], SILENCE, np.int64)
    phones[spoken[row_of_each(offsets)]] = lexicon.phones[gather_rows(bounds, pronunciations[spoken])[1]]
    return offsets, phones


def expand(
    words: WordGraph, lexicon: Lexicon, phone_set: PhoneSet, penalties: np.ndarray | float = 0.0
) -> TranscriptGraph:
    """`penalties` are added to the costs of the word arcs."""
    # The graph of phones. Words keep their nodes, and the nodes within them are new.
    offsets, phones = phones_of(words.pronunciations, lexicon)
    sources = words.finals.max() + 1 + np.arange(len(phones))
    targets = sources + 1
    sources[offsets[:-1]], targets[offsets[1:] - 1] = words.sources, words.targets
    entry = np.ones(len(phones))
    entry[offsets[:-1]] = np.exp(-words.costs(lexicon) - penalties)

    # A copy of each phone for each phone that can come before it and each that can come after.
    before = np.unique(np.append(_key(targets, phones), _key(words.starts, SILENCE)))
    after = np.unique(np.append(_key(sources, phones), _key(words.finals, SILENCE)))
    with_left, lefts = join(sources, before // MOST_PHONES)
    with_both, rights = join(targets[with_left], after // MOST_PHONES)
    copied = with_left[with_both]
    left = before[lefts[with_both]] % MOST_PHONES
    right = after[rights] % MOST_PHONES
    phone = phones[copied]
    contexts = pack(left, phone, right, positions_in_words(offsets)[copied], phone_set.states_per_phone)
    states = phone_set.tree.states(contexts)
    loops = phone_set.loops[states].astype(np.float64)
    nodes = np.arange(states.size).reshape(states.shape)

    # One copy follows another where they meet at a node and agree on both phones.
    earlier, later = join(_key(_key(targets[copied], phone), right), _key(_key(sources[copied], left), phone))
    utterance, opening = join(_key(words.starts, SILENCE), _key(sources[copied], left))
    edges = [
        (nodes, nodes, loops),
        (nodes[:, :-1], nodes[:, 1:], 1 - loops[:, :-1]),
        (nodes[earlier, -1], nodes[later, 0], (1 - loops[earlier, -1]) * entry[copied[later]]),
        (nodes.size + utterance, nodes[opening, 0], entry[copied[opening]]),
    ]
    final = np.zeros(nodes.size + len(words.starts))
    closing = np.isin(targets[copied], words.finals) & (right == SILENCE)
    final[nodes[closing, -1]] = 1 - loops[closing, -1]
    origins, ends, probabilities = (np.concatenate(column, axis=None) for column in zip(*edges, strict=True))
    copied = np.repeat(copied, phone_set.states_per_phone)
    hmm = StateGraph.from_edges(states.ravel(), origins, ends, probabilities, final)
    return TranscriptGraph(hmm, contexts.ravel(), row_of_each(offsets)[copied], copied)


def _key(number: np.ndarray, phone: np.ndarray | int) -> np.ndarray:
    return number.astype(np.int64) * MOST_PHONES + phone
