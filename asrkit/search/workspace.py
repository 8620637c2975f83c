"""The data of the Viterbi beam search: the search graph, the tokens, and the table of back-pointers.

A back-pointer records that some path passed a certain place at a certain frame. There are two kinds:

    word end    The word has just become known. Paths with the same history and null node recombine here.
    boundary    The word's last phone is over, so this is the time at which the next word or pause begins.

Along a path the two alternate. A *word link* joins a back-pointer to the one before it. A word end has a link for
each path that reached it, and not only for the best, which is how the table can become a lattice.

Everything is an array of records made in advance, so that the compiled search never allocates memory.
"""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.jit import step
from asrkit.hmm.word_graph import PAUSE
from asrkit.search.look_ahead import LM_CACHE, LM_CACHE_SIZE, RankedLanguageModel
from asrkit.search.network import START, Network

TOKEN = np.dtype([("node", "u4"), ("cost", "f4"), ("look_ahead", "f4"), ("estimate", "f4"), ("backpointer", "i4")])
"""The best path to a node: its cost, its language-model look-ahead, its cost with both kinds of look-ahead, by which
it is pruned, and its latest back-pointer."""
GROUP = np.dtype([("history", "i4"), ("first", "u4"), ("end", "u4"), ("word_ends", "i4")])
"""The tokens of one language-model history, and the first of the word ends that led to it in this frame."""
BACKPOINTER = np.dtype([("cost", "f8"), ("frame", "i4"), ("rank", "i4"), ("null_node", "u4"), ("next_word_end", "i4")])
"""`cost` and `rank` are those of the best link. `next_word_end` chains the word ends of one group."""
WORD_LINK = np.dtype(
    [("cost", "f8"), ("source", "i4"), ("target", "i4"), ("rank", "i4"), ("language", "f4"), ("lexical", "f4")],
    align=True,
)
"""`cost` is that of the whole path up to `target`. `language` and `lexical` are the link's own costs."""
STATUS = np.dtype(
    [(name, "i8") for name in ("frame", "groups", "backpointers", "links")]
    + [(name, "f8") for name in ("offset", "best", "beam")]
)
"""The current frame, how many rows of each table are in use, and this frame's best cost and beam."""
BOUNDARY = -2
"""In place of a rank, marks a link that leads to a boundary and so carries no word."""
NONE = -1
"""The end of a chain of word ends."""
PRONUNCIATION, PAUSE_AFTER, SPEECH_AFTER, PAUSE_BEFORE, SPEECH_BEFORE = range(5)
"""The columns of `SearchGraph.lexical_costs`."""
HISTOGRAM_BINS = 128


class SearchGraph(NamedTuple):
    """All that stays the same during a search: the network, the language model, and the pruning limits.

    Costs are in the language model's units, so the acoustic ones are multiplied by `acoustic_scale`.
    """

    network: Network
    language_model: RankedLanguageModel
    lexical_costs: np.ndarray
    """Of shape (ranks + 1, 5). The last row, which PAUSE indexes, is zero."""
    loop_costs: np.ndarray
    exit_costs: np.ndarray
    """For each tied state, the cost of leaving it. `loop_costs` are those of staying."""
    acoustic_scale: float
    word_penalty: float
    beam: float
    fewest_tokens: int
    most_tokens: int


class Workspace(NamedTuple):
    """All that changes during a search.

    A token's `cost` plus the `offset` in `status` is the cost of its path. Back-pointers and links hold that sum.
    """

    status: np.ndarray
    tokens: np.ndarray
    """Of shape (2, capacity). Here and in `groups`, the two rows take turns as this frame and the next."""
    groups: np.ndarray
    backpointers: np.ndarray
    links: np.ndarray
    token_slots: np.ndarray
    """For each node, where its token was last put. It is valid only if that token is in the current group."""
    group_slots: np.ndarray
    """For each history, where its group was last put. It is valid only if that group has this history."""
    lm_cache: np.ndarray
    stay_costs: np.ndarray
    """For each tied state, the cost of spending the current frame on its self-loop."""
    entry_costs: np.ndarray
    """For each tied state, the cost of entering it in the current frame."""
    future_costs: np.ndarray
    """For each tied state, the acoustic look-ahead after the current frame."""
    histogram: np.ndarray

    @classmethod
    def at_start(cls, graph: SearchGraph) -> Self:
        """Make the workspace for a new utterance, which begins as if a pause had just ended."""
        capacity = 4 * graph.most_tokens + 20_000
        work = cls(
            status=np.array([(0, 1, 1, 0, 0.0, 0.0, graph.beam)], STATUS),
            tokens=np.empty((2, capacity), TOKEN),
            groups=np.empty((2, 2 * capacity), GROUP),
            backpointers=np.empty(8 * capacity, BACKPOINTER),
            links=np.empty(8 * capacity, WORD_LINK),
            token_slots=np.empty(len(graph.network.nodes), np.uint32),
            group_slots=np.empty(len(graph.language_model.backoffs), np.int32),
            lm_cache=np.full(LM_CACHE_SIZE * LM_CACHE.itemsize, -1, np.int8).view(LM_CACHE),
            stay_costs=np.empty_like(graph.loop_costs),
            entry_costs=np.empty_like(graph.loop_costs),
            future_costs=np.empty_like(graph.loop_costs),
            histogram=np.empty(HISTOGRAM_BINS, np.int64),
        )
        work.backpointers[0] = (0.0, 0, PAUSE, START, NONE)
        work.groups[0, 0] = (graph.language_model.start, 0, 0, 0)
        work.group_slots[graph.language_model.start] = 0
        return work

    def with_larger_tables(self) -> "Workspace":
        """Return the same workspace with twice the room for back-pointers and links."""
        return self._replace(backpointers=_doubled(self.backpointers), links=_doubled(self.links))


def _doubled(table: np.ndarray) -> np.ndarray:
    longer = np.empty(2 * len(table), table.dtype)
    longer[: len(table)].view(np.uint8)[:] = table.view(np.uint8)  # numpy copies records a field at a time
    return longer


@step
def add_backpointer(work: Workspace, rank: int) -> int:
    """Append a back-pointer at the current frame, as yet with no links, and return its index."""
    status = work.status[0]
    backpointer = work.backpointers[status.backpointers]
    backpointer.cost, backpointer.frame, backpointer.rank = np.inf, status.frame, rank
    status.backpointers += 1
    return status.backpointers - 1


@step
def add_link(
    work: Workspace, source: int, target: int, rank: int, cost: float, language: float, lexical: float
) -> None:
    """Link two back-pointers by a token of that `cost`. The target keeps the cost and word of its best link."""
    status = work.status[0]
    link, backpointer = work.links[status.links], work.backpointers[target]
    link.source, link.target, link.rank = source, target, rank
    link.cost, link.language, link.lexical = cost + status.offset, language, lexical
    status.links += 1
    if link.cost < backpointer.cost:
        backpointer.cost = link.cost
        if rank != BOUNDARY:
            backpointer.rank = rank


@step
def add_boundary(work: Workspace, word_end: int, cost: float, lexical: float) -> int:
    """Record that the word of the back-pointer `word_end` is over, and return the new back-pointer."""
    backpointer = add_backpointer(work, np.int64(work.backpointers[word_end].rank))
    add_link(work, word_end, backpointer, np.int64(BOUNDARY), np.float64(cost), np.float32(0), lexical)
    return backpointer


@step
def word_end_backpointer(work: Workspace, groups: np.ndarray, history: int, null_node: int) -> int:
    """Find or make the back-pointer where this frame's words with that history and null node recombine."""
    status, g = work.status[0], work.group_slots[history]
    if not (0 <= g < status.groups and groups[g].history == history):
        g = work.group_slots[history] = status.groups
        groups[g].history, groups[g].first, groups[g].end, groups[g].word_ends = history, 0, 0, NONE
        status.groups += 1
    backpointer = groups[g].word_ends
    while backpointer != NONE and work.backpointers[backpointer].null_node != null_node:
        backpointer = work.backpointers[backpointer].next_word_end
    if backpointer == NONE:
        backpointer = add_backpointer(work, np.int64(PAUSE))
        new = work.backpointers[backpointer]
        new.null_node, new.next_word_end = null_node, groups[g].word_ends
        groups[g].word_ends = backpointer
    return backpointer
