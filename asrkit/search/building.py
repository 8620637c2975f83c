"""Building the lexical prefix tree that `network.py` describes.

A lexicon can have hundreds of thousands of words, so there is no loop over them. Each step adds one kind of part
for all words at once: the fan-outs, the fan-ins, the bodies at each depth, and the words of one phone.

Two things keep the network small. Phones that the decision tree never tells apart as neighbours form one context
class, and need only one copy. And chains of states share their nodes for as long as their tied states agree.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit._core.ragged import distinct, join, offsets_by_row
from asrkit.hmm.context import ALONE, FINAL, INITIAL, INTERNAL, LEFT, MOST_PHONES, RIGHT, SILENCE, pack
from asrkit.hmm.tree import Tree
from asrkit.hmm.word_graph import PAUSE
from asrkit.search.network import (
    AFTER_PAUSE,
    ARC,
    BEFORE_PAUSE,
    BEFORE_WORD,
    NODE,
    ORDINARY,
    WORD,
    WORD_END,
    CrossWordArcs,
    Network,
    concatenate,
    connect_words,
    records,
    sorted_pairs,
)


def build_network(
    tree: Tree, offsets: np.ndarray, phones: np.ndarray, extensible: bool
) -> tuple[Network, CrossWordArcs]:
    """Build the network of sorted pronunciations, where that of rank r is `phones[offsets[r] : offsets[r + 1]]`.

    An `extensible` network has a context for every phone, and not only for those that begin or end its own words.
    """
    network, cross_word = _Builder(tree, offsets, phones.astype(np.int64), extensible).build()
    between_words = connect_words(network.nodes, cross_word, len(network.arcs))
    return network._replace(arcs=concatenate(network.arcs, between_words)), cross_word


@dataclass
class _Chains:
    """The first and last node of each of several phones. With one state a phone, they are the same."""

    first: np.ndarray
    last: np.ndarray


def _product(*sizes: int) -> np.ndarray:
    """Return every combination of indices below the sizes, as one array for each size."""
    return np.indices(sizes).reshape(len(sizes), -1)


class _Builder:
    """Collects the nodes, arcs, word ends and cross-word tables of a network."""

    def __init__(self, tree: Tree, offsets: np.ndarray, phones: np.ndarray, extensible: bool):
        self.tree, self.offsets, self.phones, self.lengths = tree, offsets, phones, np.diff(offsets)
        self.left_class, self.right_class = tree.context_classes(LEFT), tree.context_classes(RIGHT)
        self.lefts = np.union1d(self.left_class if extensible else self.left_class[phones[offsets[1:] - 1]], SILENCE)
        self.rights = np.union1d(self.right_class if extensible else self.right_class[phones[offsets[:-1]]], SILENCE)
        self.pack = partial(pack, states_per_phone=tree.states_per_phone)
        self.all_ranks = len(self.lengths) + 1
        self.count = 0
        self.new_nodes: list[tuple[np.ndarray, ...]] = []
        self.edges: list[tuple[np.ndarray, np.ndarray]] = []
        self.words: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.exits: list[tuple[np.ndarray, np.ndarray]] = []
        self.entrances: list[tuple[np.ndarray, np.ndarray]] = []

    def build(self) -> tuple[Network, CrossWordArcs]:
        # The start, and the optional pause between words.
        start, after_pause = self.add_null_nodes(np.array([AFTER_PAUSE, AFTER_PAUSE]))
        pause = self.add_phones(np.zeros(1, int), self.pack([0], [SILENCE], [0], [0]))
        self.entrances.append((pause.first, np.array([PAUSE])))
        self.exits.append((np.array([start]), np.array([PAUSE])))
        for null_node in (start, after_pause):
            self.exits.append((np.full(len(self.rights), null_node), self.phone_pair(SILENCE, self.rights)))
        self.words.append((pause.last, np.array([PAUSE]), np.array([after_pause])))

        # The words.
        longer = np.flatnonzero(self.lengths > 1)
        null_nodes, fan_outs, fan_out_phones, fan_out_rights = self.add_fan_outs(longer)
        self.add_fan_ins_and_bodies(longer, null_nodes)
        singles, single_phones, single_rights, single_words = self.add_single_phones()

        # The boundaries after them.
        boundary_of_fan_out = self.add_boundaries(fan_outs, fan_out_phones, fan_out_rights)
        boundary_of_single = self.add_boundaries(singles, single_phones, single_rights)
        first_rows, _ = distinct(singles)
        row, word = join(single_phones[first_rows], self.phones[self.offsets[single_words]])
        self.words.append((singles[first_rows][row], single_words[word], boundary_of_single[first_rows][row]))
        return self.network(fan_outs, boundary_of_fan_out), self.cross_word(fan_outs, boundary_of_fan_out)

    def phone_pair(self, left: np.ndarray | int, right: np.ndarray) -> np.ndarray:
        """Pack a left context class and the class of the phone after it into one number."""
        return left * MOST_PHONES + self.right_class[right]

    def add_nodes(self, states: np.ndarray, kinds: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Add nodes whose spans run from `low` to `high`, and return their numbers."""
        self.new_nodes.append((states, kinds, low, high))
        self.count += len(states)
        return np.arange(self.count - len(states), self.count)

    def add_null_nodes(self, kinds: np.ndarray) -> np.ndarray:
        """Add nodes that emit nothing, and return their numbers."""
        zeros = np.zeros(len(kinds), int)
        return self.add_nodes(zeros, kinds, zeros, zeros + self.all_ranks)

    def add_phones(
        self,
        parents: np.ndarray,
        contexts: np.ndarray,
        spans: np.ndarray | None = None,
        unshared: np.ndarray | None = None,
    ) -> _Chains:
        """Add a chain of nodes for each row of `contexts`, which has the shape (phones, states per phone).

        Chains share nodes for as long as their parent and their tied states agree. A row marked `unshared` never
        shares its last node with an unmarked one, which keeps the ends before a pause apart from the others.
        """
        states = self.tree.states(contexts)
        chain: list[np.ndarray] = []
        for part, state in enumerate(states.T):
            tags = [unshared] if unshared is not None and part == states.shape[1] - 1 else []
            first_rows, kinds = distinct(chain[-1] if chain else parents, state, *tags)
            low, high = np.zeros(len(first_rows), int), np.full(len(first_rows), self.all_ranks)
            if spans is not None:
                low, high = spans[first_rows, 0], spans[first_rows, 1]
                np.minimum.at(low, kinds, spans[:, 0])
                np.maximum.at(high, kinds, spans[:, 1])
            nodes = self.add_nodes(state[first_rows], np.full(len(first_rows), ORDINARY), low, high)
            if chain:
                self.edges.append((chain[-1][first_rows], nodes))
            chain.append(nodes[kinds])
        return _Chains(chain[0], chain[-1])

    def add_fan_outs(self, words: np.ndarray) -> tuple[np.ndarray, ...]:
        """Add the last phone of the given words, once for each right context.

        Return each word's null node, and the last node, the phone and the right context of each branch.
        """
        before = self.left_class[self.phones[self.offsets[words + 1] - 2]]
        last = self.phones[self.offsets[words + 1] - 1]
        first_rows, pair_of_word = distinct(before, last)
        null_nodes = self.add_null_nodes(np.full(len(first_rows), ORDINARY))
        pair, right = _product(len(first_rows), len(self.rights))
        before, last, right = before[first_rows][pair], last[first_rows][pair], self.rights[right]
        fan_outs = self.add_phones(pair, self.pack(before, last, right, FINAL), unshared=right == SILENCE)
        self.edges.append((null_nodes[pair], fan_outs.first))
        return null_nodes[pair_of_word], fan_outs.last, last, right

    def add_fan_ins_and_bodies(self, words: np.ndarray, null_nodes: np.ndarray) -> None:
        """Add all but the last phone of the given words, with word ends that lead to their `null_nodes`."""
        starts, lengths = self.offsets[words], self.lengths[words]
        first_rows, pair_of_word = distinct(self.phones[starts], self.phones[starts + 1])
        pair_spans = words[first_rows, None] + np.stack([0 * first_rows, np.bincount(pair_of_word)], axis=1)
        left, pair = _product(len(self.lefts), len(first_rows))
        left = self.lefts[left]
        first = self.phones[starts[first_rows]][pair]
        second = self.phones[starts[first_rows] + 1][pair]
        root = left * MOST_PHONES + first
        fan_ins = self.add_phones(root, self.pack(left, first, second, INITIAL), pair_spans[pair])
        self.entrances.append((fan_ins.first, self.phone_pair(left, first)))

        # A word of two phones has no body, so its word end is on the fan-in.
        short = np.flatnonzero(lengths == 2)
        fan_in, word = join(pair, pair_of_word[short])
        self.words.append((fan_ins.last[fan_in], words[short[word]], null_nodes[short[word]]))

        # The prefix tree grows by one phone at a time.
        parents = pair_of_word.copy()
        for depth in range(1, lengths.max(initial=0) - 1):
            remaining = np.flatnonzero(lengths > depth + 1)
            left, centre, right = (self.phones[starts[remaining] + depth + step] for step in (-1, 0, 1))
            body = self.add_phones(
                parents[remaining], self.pack(left, centre, right, INTERNAL), words[remaining, None] + [0, 1]
            )
            if depth == 1:  # all fan-ins of a word lead into the same body
                unique_rows, _ = distinct(body.first)
                fan_in, branch = join(pair, parents[remaining][unique_rows])
                self.edges.append((fan_ins.last[fan_in], body.first[unique_rows][branch]))
            else:
                self.edges.append((parents[remaining], body.first))
            parents[remaining] = body.last
        longer_than_two = lengths > 2
        self.words.append((parents[longer_than_two], words[longer_than_two], null_nodes[longer_than_two]))

    def add_single_phones(self) -> tuple[np.ndarray, ...]:
        """Add the words of one phone, which need a copy for each pair of a left and a right context.

        Return the last node, the phone and the right context of each copy, and the ranks of the words.
        """
        words = np.flatnonzero(self.lengths == 1)
        phones, first_rows, counts = np.unique(self.phones[self.offsets[words]], return_index=True, return_counts=True)
        spans = words[first_rows, None] + np.stack([0 * counts, counts], axis=1)
        left, which, right = _product(len(self.lefts), len(phones), len(self.rights))
        left, phone, right = self.lefts[left], phones[which], self.rights[right]
        root = left * MOST_PHONES + phone
        chains = self.add_phones(root, self.pack(left, phone, right, ALONE), spans[which], unshared=right == SILENCE)
        self.entrances.append((chains.first, self.phone_pair(left, phone)))
        return chains.last, phone, right, words

    def add_boundaries(self, ends: np.ndarray, phones: np.ndarray, rights: np.ndarray) -> np.ndarray:
        """Add and return, for each last node of a word, the boundary that leads to all that may follow it.

        Nodes share a boundary if their phones are of one context class and they allow the same right contexts.
        """
        first_rows, end_of_row = distinct(ends)
        follows = np.zeros((len(first_rows), len(self.rights)), bool)
        follows[end_of_row, self.rights.searchsorted(rights)] = True
        packed = np.packbits(follows, axis=1)
        group = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        lefts = self.left_class[phones[first_rows]]
        unique_rows, boundary_of_end = distinct(lefts, group)
        pausing = follows[unique_rows, 0]
        boundaries = self.add_null_nodes(np.where(pausing, BEFORE_PAUSE, BEFORE_WORD))
        self.exits.append((boundaries[pausing], np.full(pausing.sum(), PAUSE)))
        boundary, right = np.nonzero(follows[unique_rows])
        self.exits.append((boundaries[boundary], self.phone_pair(lefts[unique_rows][boundary], self.rights[right])))
        return boundaries[boundary_of_end][end_of_row]

    def cross_word(self, fan_outs: np.ndarray, boundary_of_fan_out: np.ndarray) -> CrossWordArcs:
        """Gather the tables for the arcs between words."""
        exits, entrances = (np.hstack(rows).T for rows in (self.exits, self.entrances))
        ends = np.vstack([np.column_stack([fan_outs, boundary_of_fan_out]), exits[:, [0, 0]]])
        return CrossWordArcs(exits, entrances[distinct(entrances[:, 0])[0]], ends[distinct(ends[:, 0])[0]])

    def network(self, fan_outs: np.ndarray, boundary_of_fan_out: np.ndarray) -> Network:
        """Gather the nodes and arcs into a network, which does not yet have the arcs between words."""
        states, kinds, low, high = map(np.concatenate, zip(*self.new_nodes, strict=True))
        # The widest spans come first, so that span 0 is all words, and spans that are used together lie together.
        depth = np.ceil(np.log2(self.all_ranks / (high - low))).astype(int)
        first_rows, span_of_node = distinct(depth, low, self.all_ranks - high)
        spans = np.stack([low[first_rows], high[first_rows]], axis=1).astype(np.int32)
        sources, targets = sorted_pairs(*np.hstack(self.edges))
        arc_offsets = offsets_by_row(sources, self.count)
        nodes = records(NODE, states, span_of_node, arc_offsets[:-1], arc_offsets[1:])
        arcs = records(ARC, targets, states[targets], span_of_node[targets])

        word_ends, ranks, null_nodes = np.hstack(self.words)
        order = np.argsort(word_ends, kind="stable")
        words = records(WORD, ranks[order], null_nodes[order])
        word_offsets = offsets_by_row(word_ends, self.count).astype(np.int32)
        kinds[fan_outs], kinds[word_ends] = kinds[boundary_of_fan_out], WORD_END
        return Network(nodes, kinds.astype(np.uint8), arcs, word_offsets, words, spans)
