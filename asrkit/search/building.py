"""Building the search network, one kind of part at a time for all words at once."""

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
    NAMES_WORDS,
    NODE,
    PLAIN,
    WORD,
    CrossWordArcs,
    Network,
    concatenate,
    records,
    sew,
    sorted_pairs,
)


def build_network(
    tree: Tree, offsets: np.ndarray, phones: np.ndarray, extensible: bool
) -> tuple[Network, CrossWordArcs]:
    """From sorted pronunciations. An `extensible` one has a context for every phone, not only for those that meet."""
    network, seams = _Builder(tree, offsets, phones.astype(np.int64), extensible).build()
    return network._replace(arcs=concatenate(network.arcs, sew(network.nodes, seams, len(network.arcs)))), seams


@dataclass
class _Chains:
    """The first and last node of each of some phones."""

    first: np.ndarray
    last: np.ndarray


def _product(*sizes: int) -> np.ndarray:
    return np.indices(sizes).reshape(len(sizes), -1)


class _Builder:
    def __init__(self, tree: Tree, offsets: np.ndarray, phones: np.ndarray, extensible: bool):
        self.tree, self.offsets, self.phones, self.lengths = tree, offsets, phones, np.diff(offsets)
        self.as_left, self.as_right = tree.look_alikes(LEFT), tree.look_alikes(RIGHT)
        self.lefts = np.union1d(self.as_left if extensible else self.as_left[phones[offsets[1:] - 1]], SILENCE)
        self.rights = np.union1d(self.as_right if extensible else self.as_right[phones[offsets[:-1]]], SILENCE)
        self.pack = partial(pack, states_per_phone=tree.states_per_phone)
        self.everything = len(self.lengths) + 1
        self.count = 0
        self.new_nodes: list[tuple[np.ndarray, ...]] = []
        self.edges: list[tuple[np.ndarray, np.ndarray]] = []
        self.words: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.exits: list[tuple[np.ndarray, np.ndarray]] = []
        self.entrances: list[tuple[np.ndarray, np.ndarray]] = []

    def build(self) -> tuple[Network, CrossWordArcs]:
        start, after_pause = self.add_junctions(np.array([AFTER_PAUSE, AFTER_PAUSE]))
        pause = self.add_phones(np.zeros(1, int), self.pack([0], [SILENCE], [0], [0]))
        self.entrances.append((pause.first, np.array([PAUSE])))
        self.exits.append((np.array([start]), np.array([PAUSE])))
        for junction in (start, after_pause):
            self.exits.append((np.full(len(self.rights), junction), self.crossing(SILENCE, self.rights)))
        self.words.append((pause.last, np.array([PAUSE]), np.array([after_pause])))

        longer = np.flatnonzero(self.lengths > 1)
        junctions, tails, tail_phones, tail_rights = self.add_tails(longer)
        self.add_heads_and_bodies(longer, junctions)
        singles, single_phones, single_rights, single_words = self.add_single_phones()

        boundary_of_tail = self.add_boundaries(tails, tail_phones, tail_rights)
        boundary_of_single = self.add_boundaries(singles, single_phones, single_rights)
        examples, _ = distinct(singles)
        row, word = join(single_phones[examples], self.phones[self.offsets[single_words]])
        self.words.append((singles[examples][row], single_words[word], boundary_of_single[examples][row]))
        return self.network(tails, boundary_of_tail), self.seams(tails, boundary_of_tail)

    def crossing(self, left: np.ndarray | int, right: np.ndarray) -> np.ndarray:
        return left * MOST_PHONES + self.as_right[right]

    def add_nodes(self, states: np.ndarray, kinds: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        self.new_nodes.append((states, kinds, low, high))
        self.count += len(states)
        return np.arange(self.count - len(states), self.count)

    def add_junctions(self, kinds: np.ndarray) -> np.ndarray:
        """Nodes that emit nothing."""
        zeros = np.zeros(len(kinds), int)
        return self.add_nodes(zeros, kinds, zeros, zeros + self.everything)

    def add_phones(
        self,
        parents: np.ndarray,
        contexts: np.ndarray,
        spans: np.ndarray | None = None,
        apart: np.ndarray | None = None,
    ) -> _Chains:
        """Chains that share nodes while parent and states agree. Rows `apart` share no last node with others."""
        states = self.tree.states(contexts)
        chain: list[np.ndarray] = []
        for part, state in enumerate(states.T):
            tags = [apart] if apart is not None and part == states.shape[1] - 1 else []
            examples, kinds = distinct(chain[-1] if chain else parents, state, *tags)
            low, high = np.zeros(len(examples), int), np.full(len(examples), self.everything)
            if spans is not None:
                low, high = spans[examples, 0], spans[examples, 1]
                np.minimum.at(low, kinds, spans[:, 0])
                np.maximum.at(high, kinds, spans[:, 1])
            nodes = self.add_nodes(state[examples], np.full(len(examples), PLAIN), low, high)
            if chain:
                self.edges.append((chain[-1][examples], nodes))
            chain.append(nodes[kinds])
        return _Chains(chain[0], chain[-1])

    def add_tails(self, words: np.ndarray) -> tuple[np.ndarray, ...]:
        """Returns each word's junction, and the last node, phone and right context of each tail."""
        before = self.as_left[self.phones[self.offsets[words + 1] - 2]]
        last = self.phones[self.offsets[words + 1] - 1]
        examples, pair_of_word = distinct(before, last)
        junctions = self.add_junctions(np.full(len(examples), PLAIN))
        pair, right = _product(len(examples), len(self.rights))
        before, last, right = before[examples][pair], last[examples][pair], self.rights[right]
        tails = self.add_phones(pair, self.pack(before, last, right, FINAL), apart=right == SILENCE)
        self.edges.append((junctions[pair], tails.first))
        return junctions[pair_of_word], tails.last, last, right

    def add_heads_and_bodies(self, words: np.ndarray, junctions: np.ndarray) -> None:
        starts, lengths = self.offsets[words], self.lengths[words]
        examples, pair_of_word = distinct(self.phones[starts], self.phones[starts + 1])
        pair_spans = words[examples, None] + np.stack([0 * examples, np.bincount(pair_of_word)], axis=1)
        left, pair = _product(len(self.lefts), len(examples))
        left = self.lefts[left]
        first = self.phones[starts[examples]][pair]
        second = self.phones[starts[examples] + 1][pair]
        root = left * MOST_PHONES + first
        heads = self.add_phones(root, self.pack(left, first, second, INITIAL), pair_spans[pair])
        self.entrances.append((heads.first, self.crossing(left, first)))

        short = np.flatnonzero(lengths == 2)
        head, word = join(pair, pair_of_word[short])
        self.words.append((heads.last[head], words[short[word]], junctions[short[word]]))

        parents = pair_of_word.copy()
        for depth in range(1, lengths.max(initial=0) - 1):
            going = np.flatnonzero(lengths > depth + 1)
            left, centre, right = (self.phones[starts[going] + depth + step] for step in (-1, 0, 1))
            body = self.add_phones(
                parents[going], self.pack(left, centre, right, INTERNAL), words[going, None] + [0, 1]
            )
            if depth == 1:
                once, _ = distinct(body.first)
                head, branch = join(pair, parents[going][once])
                self.edges.append((heads.last[head], body.first[once][branch]))
            else:
                self.edges.append((parents[going], body.first))
            parents[going] = body.last
        named = lengths > 2
        self.words.append((parents[named], words[named], junctions[named]))

    def add_single_phones(self) -> tuple[np.ndarray, ...]:
        """Returns the last node, phone and right context of each chain, and the words of one phone."""
        words = np.flatnonzero(self.lengths == 1)
        phones, examples, counts = np.unique(self.phones[self.offsets[words]], return_index=True, return_counts=True)
        spans = words[examples, None] + np.stack([0 * counts, counts], axis=1)
        left, which, right = _product(len(self.lefts), len(phones), len(self.rights))
        left, phone, right = self.lefts[left], phones[which], self.rights[right]
        root = left * MOST_PHONES + phone
        chains = self.add_phones(root, self.pack(left, phone, right, ALONE), spans[which], apart=right == SILENCE)
        self.entrances.append((chains.first, self.crossing(left, phone)))
        return chains.last, phone, right, words

    def add_boundaries(self, ends: np.ndarray, phones: np.ndarray, rights: np.ndarray) -> np.ndarray:
        """For the last nodes of words, the junction that leads to all that may follow each."""
        examples, end_of_row = distinct(ends)
        follows = np.zeros((len(examples), len(self.rights)), bool)
        follows[end_of_row, self.rights.searchsorted(rights)] = True
        packed = np.packbits(follows, axis=1)
        group = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        lefts = self.as_left[phones[examples]]
        once, boundary_of_end = distinct(lefts, group)
        pausing = follows[once, 0]
        boundaries = self.add_junctions(np.where(pausing, BEFORE_PAUSE, BEFORE_WORD))
        self.exits.append((boundaries[pausing], np.full(pausing.sum(), PAUSE)))
        boundary, right = np.nonzero(follows[once])
        self.exits.append((boundaries[boundary], self.crossing(lefts[once][boundary], self.rights[right])))
        return boundaries[boundary_of_end][end_of_row]

    def seams(self, tails: np.ndarray, boundary_of_tail: np.ndarray) -> CrossWordArcs:
        exits, entrances = (np.hstack(rows).T for rows in (self.exits, self.entrances))
        ends = np.vstack([np.column_stack([tails, boundary_of_tail]), exits[:, [0, 0]]])
        return CrossWordArcs(exits, entrances[distinct(entrances[:, 0])[0]], ends[distinct(ends[:, 0])[0]])

    def network(self, tails: np.ndarray, boundary_of_tail: np.ndarray) -> Network:
        """As yet without arcs across boundaries."""
        states, kinds, low, high = map(np.concatenate, zip(*self.new_nodes, strict=True))
        # Widest first, so that span 0 is the whole, and spans that are looked up together lie together.
        narrowness = np.ceil(np.log2(self.everything / (high - low))).astype(int)
        examples, span_of_node = distinct(narrowness, low, self.everything - high)
        spans = np.stack([low[examples], high[examples]], axis=1).astype(np.int32)
        sources, targets = sorted_pairs(*np.hstack(self.edges))
        arc_offsets = offsets_by_row(sources, self.count)
        nodes = records(NODE, states, span_of_node, arc_offsets[:-1], arc_offsets[1:])
        arcs = records(ARC, targets, states[targets], span_of_node[targets])

        naming, ranks, junctions = np.hstack(self.words)
        order = np.argsort(naming, kind="stable")
        words = records(WORD, ranks[order], junctions[order])
        word_offsets = offsets_by_row(naming, self.count).astype(np.int32)
        kinds[tails], kinds[naming] = kinds[boundary_of_tail], NAMES_WORDS
        return Network(nodes, kinds.astype(np.uint8), arcs, word_offsets, words, spans)
