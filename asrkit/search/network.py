"""The search network: all pronunciations as one prefix tree of tied states, whatever the language model.

A word's first and last phone depend on its neighbours, so they are shared among words:

    boundary ──> head ──> body ──(word)──> junction ──> tail ──> boundary
                 one for   the             one for each   a branch for each
                 each left prefix          last two       group of right
                 phone     tree            phones         phones

The word is named before its tail, where it is already certain, so the language model applies early and
once. A word of one phone, and a pause, are named at their end.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asrkit.hmm.context import ALONE, FINAL, INITIAL, INTERNAL, LEFT, MOST_PHONES, RIGHT, SILENCE, pack
from asrkit.hmm.tree import Tree
from asrkit.hmm.word_graph import PAUSE
from asrkit.ragged import distinct, join, offsets_by_row

PLAIN, NAMES_WORDS, BEFORE_WORD, BEFORE_PAUSE, AFTER_PAUSE = range(5)
"""What leaving a node means. The last three cross the boundary between two words."""

NODE = np.dtype([("state", "u4"), ("span", "u4"), ("first_arc", "u4"), ("end_arc", "u4")])
ARC = np.dtype([("node", "u4"), ("state", "u4"), ("span", "u4")])
WORD = np.dtype([("rank", "i4"), ("junction", "u4")])


class Network(NamedTuple):
    """Pronunciations go by their rank in sorted order, so those below a node are a range: its span."""

    nodes: np.ndarray
    kinds: np.ndarray
    arcs: np.ndarray
    word_offsets: np.ndarray
    words: np.ndarray
    spans: np.ndarray
    """(spans, 2) ranges of ranks. Span 0 is all of them."""


START = 0
"""The junction at which an utterance begins."""


def build_network(tree: Tree, offsets: np.ndarray, phones: np.ndarray) -> Network:
    """From sorted pronunciations."""
    return _Builder(tree, offsets, phones.astype(np.int64)).build()


@dataclass
class _Chains:
    """The first and last node of each of some phones."""

    first: np.ndarray
    last: np.ndarray


def _product(*sizes: int) -> np.ndarray:
    return np.indices(sizes).reshape(len(sizes), -1)


class _Builder:
    def __init__(self, tree: Tree, offsets: np.ndarray, phones: np.ndarray):
        self.tree, self.offsets, self.phones, self.lengths = tree, offsets, phones, np.diff(offsets)
        self.as_left, self.as_right = tree.look_alikes(LEFT), tree.look_alikes(RIGHT)
        self.openings = np.unique(phones[offsets[:-1]])
        self.lefts = np.unique(np.append(self.as_left[phones[offsets[1:] - 1]], SILENCE))
        self.rights = np.unique(np.append(self.as_right[self.openings], SILENCE))
        self.count = 0
        self.new_nodes: list[tuple[np.ndarray, ...]] = []
        self.edges: list[tuple[np.ndarray, np.ndarray]] = []
        self.words: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.roots: list[tuple[np.ndarray, np.ndarray]] = []  # (left phone and first phone, node)

    def build(self) -> Network:
        start, after_pause = self.add_junctions(np.array([AFTER_PAUSE, AFTER_PAUSE]))
        pause = self.add_phones(np.zeros(1, int), pack([0], [SILENCE], [0], [0]))
        self.edges.append((np.array([start]), pause.first))
        self.words.append((pause.last, np.array([PAUSE]), np.array([after_pause])))

        longer = np.flatnonzero(self.lengths > 1)
        junctions, tails, tail_phones, tail_rights = self.add_tails(longer)
        self.add_heads_and_bodies(longer, junctions)
        singles, single_phones, single_rights, single_words = self.add_single_phones()

        boundary_of_tail = self.add_boundaries(tails, tail_phones, tail_rights, pause.first)
        boundary_of_single = self.add_boundaries(singles, single_phones, single_rights, pause.first)
        examples, _ = distinct(singles)
        row, word = join(single_phones[examples], self.phones[self.offsets[single_words]])
        self.words.append((singles[examples][row], single_words[word], boundary_of_single[examples][row]))
        for junction in (start, after_pause):
            self.link_to_roots(np.full(len(self.openings), junction), SILENCE, self.openings)
        return self.finish(tails, boundary_of_tail)

    def add_nodes(self, states: np.ndarray, kinds: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        self.new_nodes.append((states, kinds, low, high))
        self.count += len(states)
        return np.arange(self.count - len(states), self.count)

    def add_junctions(self, kinds: np.ndarray) -> np.ndarray:
        """Nodes that emit nothing."""
        zeros = np.zeros(len(kinds), int)
        return self.add_nodes(zeros, kinds, zeros, zeros + len(self.lengths))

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
            low, high = np.zeros(len(examples), int), np.full(len(examples), len(self.lengths))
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
        tails = self.add_phones(pair, pack(before, last, right, FINAL), apart=right == SILENCE)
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
        heads = self.add_phones(root, pack(left, first, second, INITIAL), pair_spans[pair])
        self.roots.append((root, heads.first))

        short = np.flatnonzero(lengths == 2)
        head, word = join(pair, pair_of_word[short])
        self.words.append((heads.last[head], words[short[word]], junctions[short[word]]))

        parents = pair_of_word.copy()
        for depth in range(1, lengths.max(initial=0) - 1):
            going = np.flatnonzero(lengths > depth + 1)
            left, centre, right = (self.phones[starts[going] + depth + step] for step in (-1, 0, 1))
            body = self.add_phones(parents[going], pack(left, centre, right, INTERNAL), words[going, None] + [0, 1])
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
        chains = self.add_phones(root, pack(left, phone, right, ALONE), spans[which], apart=right == SILENCE)
        self.roots.append((root, chains.first))
        return chains.last, phone, right, words

    def add_boundaries(self, ends: np.ndarray, phones: np.ndarray, rights: np.ndarray, pause: np.ndarray) -> np.ndarray:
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
        self.edges.append((boundaries[pausing], np.repeat(pause, pausing.sum())))
        boundary, opening = np.nonzero(follows[once][:, self.rights.searchsorted(self.as_right[self.openings])])
        self.link_to_roots(boundaries[boundary], lefts[once][boundary], self.openings[opening])
        return boundaries[boundary_of_end][end_of_row]

    def link_to_roots(self, junctions: np.ndarray, lefts: np.ndarray | int, openings: np.ndarray) -> None:
        roots, nodes = map(np.concatenate, zip(*self.roots, strict=True))
        once, _ = distinct(nodes)
        junction, root = join(lefts * MOST_PHONES + openings, roots[once])
        self.edges.append((junctions[junction], nodes[once][root]))

    def finish(self, tails: np.ndarray, boundaries: np.ndarray) -> Network:
        states, kinds, low, high = map(np.concatenate, zip(*self.new_nodes, strict=True))
        # Widest first, so that span 0 is the whole, and spans that are looked up together lie together.
        examples, span_of_node = distinct(
            np.ceil(np.log2(len(self.lengths) / (high - low))).astype(int), low, high.max() - high
        )
        sources, targets = map(np.concatenate, zip(*self.edges, strict=True))
        sources, targets = np.divmod(np.unique(sources * self.count + targets, return_counts=True)[0], self.count)
        arc_offsets = offsets_by_row(sources, self.count)
        nodes = np.rec.fromarrays([states, span_of_node, arc_offsets[:-1], arc_offsets[1:]], NODE).view(
            NODE, np.ndarray
        )
        arcs = np.rec.fromarrays([targets, states[targets], span_of_node[targets]], ARC).view(ARC, np.ndarray)
        for name in ("first_arc", "end_arc"):  # a tail's last node stands in for its boundary
            nodes[name][tails] = nodes[name][boundaries]
        kinds[tails] = kinds[boundaries]

        naming, ranks, junctions = map(np.concatenate, zip(*self.words, strict=True))
        order = np.argsort(naming, kind="stable")
        kinds[naming] = NAMES_WORDS
        words = np.rec.fromarrays([ranks[order], junctions[order]], WORD).view(WORD, np.ndarray)
        word_offsets = offsets_by_row(naming, self.count).astype(np.int32)
        spans = np.stack([low[examples], high[examples]], axis=1).astype(np.int32)
        return Network(nodes, kinds.astype(np.uint8), arcs, word_offsets, words, spans)
