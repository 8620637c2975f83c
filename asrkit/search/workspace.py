"""The arrays that a search reads and writes.

What happens between words is logged as points and the links that reach them, which become the lattice.
A point is either the naming of a word, where rivals meet, or the boundary that follows it.
"""

from typing import NamedTuple, Self

import numpy as np

from asrkit._core.jit import step
from asrkit.hmm.word_graph import PAUSE
from asrkit.search.look_ahead import MEMO, MEMO_SIZE, RankedModel
from asrkit.search.network import START, Network

TOKEN = np.dtype([("node", "u4"), ("cost", "f4"), ("ahead", "f4"), ("point", "i4")])
GROUP = np.dtype([("history", "i4"), ("first", "u4"), ("end", "u4"), ("arrivals", "i4")])
POINT = np.dtype([("cost", "f8"), ("frame", "i4"), ("rank", "i4"), ("junction", "u4"), ("next_arrival", "i4")])
LINK = np.dtype(
    [("cost", "f8"), ("source", "i4"), ("target", "i4"), ("rank", "i4"), ("language", "f4"), ("lexical", "f4")],
    align=True,
)
STATUS = np.dtype(
    [(name, "i8") for name in ("frame", "groups", "points", "links")]
    + [(name, "f8") for name in ("offset", "best", "beam")]
)
BOUNDARY, NONE = -2, -1
PRONUNCIATION, PAUSE_AFTER, SPEECH_AFTER, AFTER_A_PAUSE, AFTER_SPEECH = range(5)
"""The columns of `Space.lexical`."""
BINS = 128


class Space(NamedTuple):
    """What is searched, and how widely. Costs are in the language model's units."""

    network: Network
    model: RankedModel
    lexical: np.ndarray
    """(ranks + 1, 5) costs. The last row, which PAUSE indexes, is zero."""
    loop_costs: np.ndarray
    exit_costs: np.ndarray
    acoustic_scale: float
    word_penalty: float
    beam: float
    fewest_tokens: int
    most_tokens: int


class Workspace(NamedTuple):
    """A token's `cost` plus the status's `offset` is the cost of its path. Points and links hold the sum."""

    status: np.ndarray
    tokens: np.ndarray
    """(2, capacity), like `groups`: this frame's and the next one's, in turn."""
    groups: np.ndarray
    points: np.ndarray
    links: np.ndarray
    token_slots: np.ndarray
    """By node. A slot counts only if it points into the current group at a token of that node."""
    group_slots: np.ndarray
    """By history, likewise."""
    memo: np.ndarray
    stay_costs: np.ndarray
    """By state, for the frame at hand."""
    entry_costs: np.ndarray
    histogram: np.ndarray

    @classmethod
    def at_start(cls, space: Space) -> Self:
        """An utterance begins as if a pause had just been named."""
        capacity = 4 * space.most_tokens + 20_000
        work = cls(
            status=np.array([(0, 1, 1, 0, 0.0, 0.0, space.beam)], STATUS),
            tokens=np.empty((2, capacity), TOKEN),
            groups=np.empty((2, 2 * capacity), GROUP),
            points=np.empty(8 * capacity, POINT),
            links=np.empty(8 * capacity, LINK),
            token_slots=np.empty(len(space.network.nodes), np.uint32),
            group_slots=np.empty(len(space.model.backoffs), np.int32),
            memo=np.full(MEMO_SIZE * MEMO.itemsize, -1, np.int8).view(MEMO),
            stay_costs=np.empty_like(space.loop_costs),
            entry_costs=np.empty_like(space.loop_costs),
            histogram=np.empty(BINS, np.int64),
        )
        work.points[0] = (0.0, 0, PAUSE, START, NONE)
        work.groups[0, 0] = (space.model.start, 0, 0, 0)
        work.group_slots[space.model.start] = 0
        return work

    def with_longer_log(self) -> "Workspace":
        return self._replace(points=_doubled(self.points), links=_doubled(self.links))


def _doubled(log: np.ndarray) -> np.ndarray:
    longer = np.empty(2 * len(log), log.dtype)
    longer[: len(log)].view(np.uint8)[:] = log.view(np.uint8)  # numpy copies records a field at a time
    return longer


@step
def add_point(work: Workspace, rank: int) -> int:
    status = work.status[0]
    point = work.points[status.points]
    point.cost, point.frame, point.rank = np.inf, status.frame, rank
    status.points += 1
    return status.points - 1


@step
def add_link(
    work: Workspace, source: int, target: int, rank: int, cost: float, language: float, lexical: float
) -> None:
    """`cost` is a token's. A point keeps the cost and the word of its best link."""
    status = work.status[0]
    link, point = work.links[status.links], work.points[target]
    link.source, link.target, link.rank = source, target, rank
    link.cost, link.language, link.lexical = cost + status.offset, language, lexical
    status.links += 1
    if link.cost < point.cost:
        point.cost = link.cost
        if rank != BOUNDARY:
            point.rank = rank


@step
def add_boundary(work: Workspace, named: int, cost: float, lexical: float) -> int:
    point = add_point(work, np.int64(work.points[named].rank))
    add_link(work, named, point, np.int64(BOUNDARY), np.float64(cost), np.float32(0), lexical)
    return point


@step
def arrival_point(work: Workspace, groups: np.ndarray, history: int, junction: int) -> int:
    """The point at which the words that lead to this history and junction meet in this frame."""
    status, g = work.status[0], work.group_slots[history]
    if not (0 <= g < status.groups and groups[g].history == history):
        g = work.group_slots[history] = status.groups
        groups[g].history, groups[g].first, groups[g].end, groups[g].arrivals = history, 0, 0, NONE
        status.groups += 1
    point = groups[g].arrivals
    while point != NONE and work.points[point].junction != junction:
        point = work.points[point].next_arrival
    if point == NONE:
        point = add_point(work, np.int64(PAUSE))
        work.points[point].junction, work.points[point].next_arrival = junction, groups[g].arrivals
        groups[g].arrivals = point
    return point
