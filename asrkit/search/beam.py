"""Viterbi beam search over a virtual copy of the network for each language-model history.

Tokens are kept in groups, a group a history, so one array indexed by node finds a token's rival without
hashing. Each frame takes three steps: set the beam, let tokens name their words and so join the group of
their new history, and move every group on by one frame. Costs are in the language model's units.

What happens between words is logged as points and the links that reach them, which become the lattice.
A point is either the naming of a word, where rivals meet, or the boundary that follows it.
"""

from typing import NamedTuple

import numpy as np

from asrkit.hmm.word_graph import PAUSE
from asrkit.jit import kernel, step
from asrkit.search.look_ahead import RankedModel, follow, look_ahead
from asrkit.search.network import AFTER_PAUSE, BEFORE_PAUSE, BEFORE_WORD, NAMES_WORDS, Network

TOKEN = np.dtype([("node", "u4"), ("cost", "f4"), ("ahead", "f4"), ("point", "i4")])
GROUP = np.dtype([("history", "i4"), ("first", "u4"), ("end", "u4"), ("arrivals", "i4")])
POINT = np.dtype([("cost", "f8"), ("frame", "i4"), ("rank", "i4"), ("junction", "u4"), ("next_arrival", "i4")])
LINK = np.dtype([("cost", "f8"), ("source", "i4"), ("target", "i4"), ("rank", "i4"), ("language", "f4"), ("lexical", "f4")], align=True)
STATUS = np.dtype(
    [(name, "i8") for name in ("frame", "groups", "points", "links")]
    + [(name, "f8") for name in ("offset", "best", "beam")]
)
BOUNDARY, NONE = -2, -1
PRONUNCIATION, PAUSE_AFTER, SPEECH_AFTER, AFTER_A_PAUSE, AFTER_SPEECH = range(5)
"""The columns of `Settings.lexical`."""

_BINS = 128
_SLACK = 0.5  # how much the beam may widen in a frame


class Settings(NamedTuple):
    acoustic_scale: float
    word_penalty: float
    beam: float
    widest_beam: float
    word_beam_share: float
    fewest_tokens: int
    most_tokens: int
    lexical: np.ndarray
    """(ranks + 1, 5) costs. The last row, which PAUSE indexes, is zero."""
    loop_costs: np.ndarray
    exit_costs: np.ndarray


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


@step
def _set_beam(settings: Settings, work: Workspace, tokens: np.ndarray) -> int:
    """Narrow the beam if it holds too many tokens, widen it if too few. Returns the best token."""
    status, width, leader = work.status[0], settings.widest_beam / _BINS, 0
    for b in range(_BINS):
        work.histogram[b] = 0
    best, per_bin = np.float32(status.best), np.float32(1 / width)
    for i in range(len(tokens)):
        behind = tokens[i].cost + tokens[i].ahead - best
        work.histogram[np.uint32(min(max(behind * per_bin, np.float32(0)), np.float32(_BINS - 1)))] += 1
        if behind <= 1e-3:
            leader = i
    held, beam = 0, 0.0
    for b in range(_BINS):
        held, beam = held + work.histogram[b], beam + width
        if held >= settings.most_tokens or (held >= settings.fewest_tokens and beam >= settings.beam):
            break
    status.beam = min(beam, status.beam + _SLACK)
    return leader


@step
def _add_link(work: Workspace, source: int, target: int, rank: int, cost: float, language: float, lexical: float) -> None:
    status = work.status[0]
    link = work.links[status.links]
    link.source, link.target, link.rank = source, target, rank
    link.cost, link.language, link.lexical = cost, language, lexical
    status.links += 1
    if cost < work.points[target].cost:
        work.points[target].cost = cost
        if rank != BOUNDARY:
            work.points[target].rank = rank


@step
def _add_point(work: Workspace, rank: int) -> int:
    status = work.status[0]
    point = work.points[status.points]
    point.cost, point.frame, point.rank = np.inf, status.frame, rank
    status.points += 1
    return status.points - 1


@step
def _arrival_point(work: Workspace, groups: np.ndarray, history: int, junction: int) -> int:
    """The point at which words that lead to this history and junction meet in this frame."""
    status, g = work.status[0], np.int64(work.group_slots[history])
    if not (0 <= g < status.groups and groups[g].history == history):
        g = work.group_slots[history] = status.groups
        groups[g].history, groups[g].first, groups[g].end, groups[g].arrivals = history, 0, 0, NONE
        status.groups += 1
    point = np.int64(groups[g].arrivals)
    while point != NONE and work.points[point].junction != junction:
        point = work.points[point].next_arrival
    if point == NONE:
        point = _add_point(work, PAUSE)
        work.points[point].junction, work.points[point].next_arrival = junction, groups[g].arrivals
        groups[g].arrivals = point
    return point


@step
def _name_words(
    network: Network, model: RankedModel, settings: Settings, work: Workspace, tokens: np.ndarray, groups: np.ndarray, limit: float
) -> None:
    status = work.status[0]
    most_links = status.links + len(work.tokens[0]) // 4
    for g in range(status.groups):
        history = np.int64(groups[g].history)
        for i in range(groups[g].first, groups[g].end):
            token = tokens[i]
            if token.cost + token.ahead > limit or network.kinds[token.node] != NAMES_WORDS:
                continue
            for w in range(network.word_offsets[token.node], network.word_offsets[token.node + 1]):
                rank, cost = np.int64(network.words[w].rank), np.float64(token.cost)
                language, lexical, target = np.float32(0), np.float32(0), history
                if rank != PAUSE:
                    language, target = follow(model, work.memo, history, rank)
                    before = AFTER_A_PAUSE if work.points[token.point].rank == PAUSE else AFTER_SPEECH
                    lexical = settings.lexical[rank, PRONUNCIATION] + settings.lexical[rank, before]
                    cost += language + lexical + settings.word_penalty
                if cost <= limit and cost + look_ahead(model, network.spans, work.memo, target, np.uint32(0)) <= limit and status.links < most_links:
                    point = _arrival_point(work, groups, target, network.words[w].junction)
                    _add_link(work, np.int64(token.point), point, rank, cost + status.offset, language, lexical)


@step
def _offer(work: Workspace, out: np.ndarray, first: int, size: int, node: int, cost: float, ahead: float, point: int) -> int:
    """Put a token into the group `out[first:size]`, unless a better one holds its node. Returns the new size."""
    slot = work.token_slots[node]
    if first <= slot < size and out[slot].node == node:
        if cost < out[slot].cost:
            out[slot].cost, out[slot].point = cost, point
    elif size < len(out):
        token = out[np.uint32(size)]
        token.node, token.cost, token.ahead, token.point = node, cost, ahead, point
        work.token_slots[node] = size
        size += 1
    return size


@step
def _pause_cost(settings: Settings, work: Workspace, kind: int, point: int) -> float:
    """What pausing, or not, costs after the word named at a point."""
    return settings.lexical[work.points[point].rank, PAUSE_AFTER if kind == BEFORE_PAUSE else SPEECH_AFTER]


@step
def _add_boundary(work: Workspace, named: int, cost: float, lexical: float) -> int:
    point = _add_point(work, np.int64(work.points[named].rank))
    _add_link(work, named, point, np.int64(BOUNDARY), cost + work.status[0].offset, np.float32(0), lexical)
    return point


@step
def _move_on(
    network: Network, model: RankedModel, settings: Settings, work: Workspace, out: np.ndarray,
    history: int, first: int, size: int, best: float, beam: float,
    node: int, cost: float, ahead: float, point: int,
) -> tuple[int, float]:  # fmt: skip
    """Offer a token to each successor of its node. Returns the group's new size, and the best score so far."""
    here, kind, lexical = network.nodes[node], network.kinds[node], np.float32(0)
    crossing = kind >= BEFORE_WORD
    if crossing:
        if work.status[0].links >= len(work.links):
            return size, best
        lexical = _pause_cost(settings, work, kind, point)
        cost += lexical
    for a in range(here.first_arc, here.end_arc):
        arc = network.arcs[a]
        entered = cost + work.entry_costs[arc.state]
        if entered + ahead > best + beam:  # look-ahead only rises down the tree
            continue
        further = ahead if arc.span == here.span else look_ahead(model, network.spans, work.memo, history, arc.span)
        if entered + further > best + beam:
            continue
        if crossing:
            point, crossing = _add_boundary(work, point, cost, lexical), False
        best = min(best, entered + further)
        size = _offer(work, out, first, size, arc.node, entered, further, point)
    return size, best


@step
def _advance_groups(network: Network, model: RankedModel, settings: Settings, work: Workspace, best: float) -> None:
    status = work.status[0]
    now = status.frame & 1
    tokens, groups, out, out_groups = work.tokens[now], work.groups[now], work.tokens[1 - now], work.groups[1 - now]
    limit, beam = np.float32(status.best + status.beam), np.float32(status.beam)
    size, kept_groups = 0, 0
    for g in range(status.groups):
        history, first = np.int64(groups[g].history), size
        for i in range(groups[g].first, groups[g].end):
            node, cost, ahead, point = tokens[i].node, tokens[i].cost, tokens[i].ahead, np.int64(tokens[i].point)
            if cost + ahead > limit:
                continue
            stayed = cost + work.stay_costs[network.nodes[node].state]
            if stayed + ahead <= best + beam:
                best = min(best, stayed + ahead)
                size = _offer(work, out, first, size, node, stayed, ahead, point)
            size, best = _move_on(network, model, settings, work, out, history, first, size, best, beam, node, cost, ahead, point)
        point = np.int64(groups[g].arrivals)
        while point != NONE:
            node, cost = work.points[point].junction, np.float32(work.points[point].cost - status.offset)
            ahead = look_ahead(model, network.spans, work.memo, history, np.uint32(0))
            size, best = _move_on(network, model, settings, work, out, history, first, size, best, beam, node, cost, ahead, point)
            point = work.points[point].next_arrival
        if size > first:
            group = out_groups[kept_groups]
            group.history, group.first, group.end, group.arrivals = history, first, size, NONE
            work.group_slots[history] = kept_groups
            kept_groups += 1
    status.groups, status.best = kept_groups, best


@kernel
def advance(network: Network, model: RankedModel, settings: Settings, work: Workspace, scores: np.ndarray, ending: bool) -> int:
    """Search on through frames of log-likelihoods. Returns how many were taken before the log ran out of room.

    With `ending`, take no frame, but log a boundary for each path that can end here.
    """
    status = work.status[0]
    for t in range(1 if ending else len(scores)):
        if max(status.links, status.points) + 2 * work.tokens.shape[1] > len(work.links):
            return t
        groups = work.groups[status.frame & 1]
        tokens = work.tokens[status.frame & 1][: groups[status.groups - 1].end if status.groups else np.uint32(0)]
        leader = _set_beam(settings, work, tokens)
        share = 1.0 if ending else settings.word_beam_share
        _name_words(network, model, settings, work, tokens, groups, status.best + share * status.beam)
        if ending:
            _end_paths(network, settings, work, tokens, groups)
            return 1
        # The exit from a state is paid on entering it. Taking off the best score keeps float32 exact enough.
        row, scale, shift = scores[t], np.float32(settings.acoustic_scale), np.float32(status.best)
        for s in range(len(row)):
            work.stay_costs[s] = scale * (settings.loop_costs[s] - row[s]) - shift
            work.entry_costs[s] = scale * (settings.exit_costs[s] - row[s]) - shift
        bound = np.float32(1e30)
        if len(tokens):
            bound = tokens[leader].cost + work.stay_costs[network.nodes[tokens[leader].node].state] + tokens[leader].ahead
        _advance_groups(network, model, settings, work, bound)
        status.offset += shift
        status.frame += 1
    return len(scores)


@step
def _end_paths(network: Network, settings: Settings, work: Workspace, tokens: np.ndarray, groups: np.ndarray) -> None:
    """Each new boundary holds its history in `next_arrival`."""
    for g in range(work.status[0].groups):
        for i in range(groups[g].first, groups[g].end):
            if network.kinds[tokens[i].node] == BEFORE_PAUSE:
                _end_path(settings, work, groups[g].history, np.int64(tokens[i].point), np.float64(tokens[i].cost))
        point = np.int64(groups[g].arrivals)
        while point != NONE:
            if network.kinds[work.points[point].junction] in (BEFORE_PAUSE, AFTER_PAUSE):
                _end_path(settings, work, groups[g].history, point, work.points[point].cost - work.status[0].offset)
            point = work.points[point].next_arrival


@step
def _end_path(settings: Settings, work: Workspace, history: int, named: int, cost: float) -> None:
    lexical = _pause_cost(settings, work, BEFORE_PAUSE, named)
    work.points[_add_boundary(work, named, cost + lexical, lexical)].next_arrival = history
