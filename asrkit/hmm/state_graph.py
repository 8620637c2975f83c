"""The HMM of a transcript: a graph of words expanded into context-dependent HMM states.

This is what Kaldi calls a training graph. Words become their phones, each phone is copied for each pair of
neighbours that it can have, even across words, and each copy becomes its chain of tied states.
"""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.ragged import gather_rows, join, offsets_by_row, offsets_of, row_of_each
from asrkit.errors import require
from asrkit.hmm.context import MOST_PHONES, SILENCE, pack, positions_in_words
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.word_graph import PAUSE, WordGraph
from asrkit.lexicon import Lexicon


class StateGraph(NamedTuple):
    """An HMM with sparse transitions. Each utterance starts at a node of its own, after the emitting nodes."""

    states: np.ndarray
    """The tied state of each emitting node."""
    edge_offsets: np.ndarray
    """The transitions out of node n are those from `edge_offsets[n]` to `edge_offsets[n + 1]`."""
    edge_targets: np.ndarray
    edge_probabilities: np.ndarray
    final_probabilities: np.ndarray
    """For each node, the probability of ending the utterance there."""

    @classmethod
    def from_edges(
        cls, states: np.ndarray, sources: np.ndarray, targets: np.ndarray, probabilities: np.ndarray, final: np.ndarray
    ) -> Self:
        """Make a graph from a list of transitions in any order."""
        order = np.argsort(sources, kind="stable")
        offsets = offsets_by_row(sources, len(final))
        return cls(states.astype(np.int32), offsets, targets[order].astype(np.int32), probabilities[order], final)

    @classmethod
    def chain(cls, states: np.ndarray, staying: np.ndarray, leaving: np.ndarray) -> Self:
        """Make a left-to-right HMM, which starts in its first state and ends in its last."""
        nodes = np.arange(count := len(states))
        sources, targets = np.r_[nodes, count, nodes[:-1]], np.r_[nodes, nodes]
        probabilities, final = np.r_[staying, 1, leaving[:-1]], np.arange(count + 1) == count - 1
        return cls.from_edges(states, sources, targets, probabilities.astype(np.float64), final.astype(np.float64))

    @classmethod
    def from_matrix(cls, initial: np.ndarray, transitions: np.ndarray) -> Self:
        """Make a textbook HMM, which may end in any state, from its initial and transition probabilities."""
        count = len(initial)
        require(np.shape(transitions) == (count, count), f"The transitions must have the shape ({count}, {count}).")
        matrix = np.vstack([transitions, initial]).astype(np.float64)
        sources, targets = np.nonzero(matrix)
        return cls.from_edges(
            np.arange(count), sources, targets, matrix[sources, targets], np.append(np.ones(count), 0)
        )


class TranscriptGraph(NamedTuple):
    """A StateGraph, with what each of its emitting nodes stands for."""

    hmm: StateGraph
    contexts: np.ndarray
    """The packed triphone context of each node."""
    arcs: np.ndarray
    """The arc of the WordGraph that each node belongs to."""
    phones: np.ndarray
    """The phone that each node belongs to, where the phones of all arcs are numbered in order."""


def phones_of(pronunciations: np.ndarray, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and the phones of a list of pronunciations, in which a PAUSE is one phone of silence."""
    bounds = lexicon.phone_offsets
    spoken = pronunciations != PAUSE
    offsets = offsets_of(np.where(spoken, bounds[pronunciations + 1] - bounds[pronunciations], 1))
    phones = np.full(offsets[-1], SILENCE, np.int64)
    phones[spoken[row_of_each(offsets)]] = lexicon.phones[gather_rows(bounds, pronunciations[spoken])[1]]
    return offsets, phones


def expand(
    words: WordGraph, lexicon: Lexicon, phone_set: PhoneSet, penalties: np.ndarray | float = 0.0
) -> TranscriptGraph:
    """Expand a graph of words into a graph of HMM states.

    Parameters
    ----------
    words : WordGraph
        The ways to say one or more transcripts.
    lexicon : Lexicon
        The pronunciations that the arcs refer to, as `phone_set.bind` returns them.
    phone_set : PhoneSet
        The HMMs of the phones.
    penalties : float or array of shape (arcs,)
        Costs to add to those of the word arcs.

    Returns
    -------
    TranscriptGraph
    """
    # First a graph with a phone on each arc. It keeps the nodes between words, and adds nodes within them.
    offsets, phones = phones_of(words.pronunciations, lexicon)
    sources = words.finals.max() + 1 + np.arange(len(phones))
    targets = sources + 1
    sources[offsets[:-1]], targets[offsets[1:] - 1] = words.sources, words.targets
    entry = np.ones(len(phones))
    entry[offsets[:-1]] = np.exp(-words.costs(lexicon) - penalties)

    # Then a copy of each phone for each phone that can come before it and each that can come after.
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
        (nodes, nodes, loops),  # self-loops
        (nodes[:, :-1], nodes[:, 1:], 1 - loops[:, :-1]),  # to the next state of a phone
        (nodes[earlier, -1], nodes[later, 0], (1 - loops[earlier, -1]) * entry[copied[later]]),  # to the next phone
        (nodes.size + utterance, nodes[opening, 0], entry[copied[opening]]),  # from the start
    ]
    final = np.zeros(nodes.size + len(words.starts))
    closing = np.isin(targets[copied], words.finals) & (right == SILENCE)
    final[nodes[closing, -1]] = 1 - loops[closing, -1]
    origins, ends, probabilities = (np.concatenate(column, axis=None) for column in zip(*edges, strict=True))
    copied = np.repeat(copied, phone_set.states_per_phone)
    hmm = StateGraph.from_edges(states.ravel(), origins, ends, probabilities, final)
    return TranscriptGraph(hmm, contexts.ravel(), row_of_each(offsets)[copied], copied)


def _key(number: np.ndarray, phone: np.ndarray | int) -> np.ndarray:
    """Pack a number and a phone into one integer, so that both can be matched at once."""
    return number.astype(np.int64) * MOST_PHONES + phone
