"""Viterbi beam search over a virtual copy of the network for each language-model history.

Tokens are kept in groups, a group a history, so one array indexed by node finds a token's rival without
hashing. Each frame takes three steps: set the beam, let tokens name their words and so arrive in the group
of their new history, and move every group on by one frame. A token's score is its cost plus its look-ahead.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit.hmm.word_graph import PAUSE
from asrkit.search.look_ahead import follow, look_ahead
from asrkit.search.network import AFTER_PAUSE, BEFORE_PAUSE, BEFORE_WORD, NAMES_WORDS
from asrkit.search.workspace import (
    AFTER_A_PAUSE,
    AFTER_SPEECH,
    BINS,
    NONE,
    PAUSE_AFTER,
    PRONUNCIATION,
    SPEECH_AFTER,
    Space,
    Workspace,
    add_boundary,
    add_link,
    arrival_point,
)

_WIDEST, _WIDENING = 3.0, 0.5  # how many times its width the beam may reach, and how much it gains in a frame
_EVERYTHING = np.uint32(0)  # the span


class _Token(NamedTuple):
    node: np.uint32
    cost: np.float32
    ahead: np.float32
    point: np.int64


class _Group(NamedTuple):
    """The next frame's group that is being written, from `tokens[first]` on."""

    tokens: np.ndarray
    first: int
    history: np.int64
    beam: np.float32


@kernel
def advance(space: Space, work: Workspace, scores: np.ndarray, ending: bool) -> int:
    """Search on through frames of log-likelihoods. Returns how many were taken before the log ran out of room.

    With `ending`, take no frame, but log a boundary for each path that can end here.
    """
    status = work.status[0]
    for t in range(1 if ending else len(scores)):
        if max(status.links, status.points) + 2 * work.tokens.shape[1] > len(work.links):
            return t
        groups = work.groups[status.frame & 1]
        tokens = work.tokens[status.frame & 1][: groups[status.groups - 1].end if status.groups else np.uint32(0)]
        leader = _set_beam(space, work, tokens)
        _name_words(space, work, tokens, groups)
        if ending:
            _end_paths(space, work, tokens, groups)
            return 1
        # The exit from a state is paid on entering it. Taking off the best score keeps float32 exact enough.
        row, scale, shift = scores[t], np.float32(space.acoustic_scale), np.float32(status.best)
        for s in range(len(row)):
            work.stay_costs[s] = scale * (space.loop_costs[s] - row[s]) - shift
            work.entry_costs[s] = scale * (space.exit_costs[s] - row[s]) - shift
        bound = np.float32(1e30)
        if len(tokens):
            best = tokens[leader]
            bound = best.cost + work.stay_costs[space.network.nodes[best.node].state] + best.ahead
        _move_groups(space, work, tokens, groups, bound)
        status.offset += shift
        status.frame += 1
    return len(scores)


@step
def _set_beam(space: Space, work: Workspace, tokens: np.ndarray) -> int:
    """Narrow the beam if it holds too many tokens, widen it if too few. Returns the best token."""
    status, width, leader = work.status[0], _WIDEST * space.beam / BINS, 0
    for b in range(BINS):
        work.histogram[b] = 0
    best, bins_per_unit = np.float32(status.best), np.float32(1 / width)
    for i in range(len(tokens)):
        behind = tokens[i].cost + tokens[i].ahead - best
        work.histogram[np.uint32(min(max(behind * bins_per_unit, np.float32(0)), np.float32(BINS - 1)))] += 1
        if behind <= 1e-3:
            leader = i
    held, beam = 0, 0.0
    for b in range(BINS):
        held, beam = held + work.histogram[b], beam + width
        if held >= space.most_tokens or (held >= space.fewest_tokens and beam >= space.beam):
            break
    status.beam = min(beam, status.beam + _WIDENING)
    return leader


@step
def _name_words(space: Space, work: Workspace, tokens: np.ndarray, groups: np.ndarray) -> None:
    network, model, status = space.network, space.model, work.status[0]
    limit, most_links = status.best + status.beam, status.links + work.tokens.shape[1] // 4
    for g in range(status.groups):
        history = np.int64(groups[g].history)
        for i in range(groups[g].first, groups[g].end):
            token = tokens[i]
            if network.kinds[token.node] != NAMES_WORDS or token.cost + token.ahead > limit:
                continue
            for w in range(network.word_offsets[token.node], network.word_offsets[token.node + 1]):
                rank, cost = np.int64(network.words[w].rank), np.float64(token.cost)
                language, lexical, target = np.float32(0), np.float32(0), history
                if rank != PAUSE:
                    language, target = follow(model, work.memo, history, rank)
                    before = AFTER_A_PAUSE if work.points[token.point].rank == PAUSE else AFTER_SPEECH
                    lexical = space.lexical[rank, PRONUNCIATION] + space.lexical[rank, before]
                    cost += language + lexical + space.word_penalty
                if cost > limit or status.links >= most_links:
                    continue
                if cost + look_ahead(model, work.memo, target, _EVERYTHING) <= limit:
                    point = arrival_point(work, groups, target, network.words[w].junction)
                    add_link(work, np.int64(token.point), point, rank, cost, language, lexical)


@step
def _move_groups(space: Space, work: Workspace, tokens: np.ndarray, groups: np.ndarray, best: float) -> None:
    """Write the next frame's tokens. `best` begins as a score that one of them is known to reach."""
    status = work.status[0]
    next_tokens, next_groups = work.tokens[~status.frame & 1], work.groups[~status.frame & 1]
    limit, size, group_count = np.float32(status.best + status.beam), 0, 0
    for g in range(status.groups):
        group = _Group(next_tokens, size, np.int64(groups[g].history), np.float32(status.beam))
        for i in range(groups[g].first, groups[g].end):
            token = _Token(tokens[i].node, tokens[i].cost, tokens[i].ahead, np.int64(tokens[i].point))
            if token.cost + token.ahead > limit:
                continue
            stayed = token.cost + work.stay_costs[space.network.nodes[token.node].state]
            if stayed + token.ahead <= best + group.beam:
                best = min(best, stayed + token.ahead)
                size = _offer(work, group, size, _Token(token.node, stayed, token.ahead, token.point))
            size, best = _move_on(space, work, group, size, best, token)
        point = np.int64(groups[g].arrivals)
        while point != NONE:
            arrival, ahead = work.points[point], look_ahead(space.model, work.memo, group.history, _EVERYTHING)
            token = _Token(arrival.junction, np.float32(arrival.cost - status.offset), ahead, point)
            size, best = _move_on(space, work, group, size, best, token)
            point = arrival.next_arrival
        if size > group.first:
            written = next_groups[group_count]
            written.history, written.first, written.end, written.arrivals = group.history, group.first, size, NONE
            work.group_slots[group.history] = group_count
            group_count += 1
    status.groups, status.best = group_count, best


@step
def _move_on(space: Space, work: Workspace, group: _Group, size: int, best: float, token: _Token) -> tuple[int, float]:
    """Offer a token to each successor of its node. Returns the new `size` and `best`."""
    here, kind = space.network.nodes[token.node], space.network.kinds[token.node]
    cost, point, lexical, crossing = token.cost, token.point, np.float32(0), kind >= BEFORE_WORD
    if crossing:
        lexical = _pause_cost(space, work, kind == BEFORE_PAUSE, point)
        cost += lexical
    for a in range(here.first_arc, here.end_arc):
        arc = space.network.arcs[a]
        entered = cost + work.entry_costs[arc.state]
        if entered + token.ahead > best + group.beam:  # look-ahead only rises down the tree
            continue
        ahead = token.ahead if arc.span == here.span else look_ahead(space.model, work.memo, group.history, arc.span)
        if entered + ahead > best + group.beam:
            continue
        if crossing:  # logged only now that a successor has survived
            point, crossing = add_boundary(work, point, cost, lexical), False
        best = min(best, entered + ahead)
        size = _offer(work, group, size, _Token(arc.node, entered, ahead, point))
    return size, best


@step
def _offer(work: Workspace, group: _Group, size: int, token: _Token) -> int:
    """Put a token into the group, unless a better one holds its node. Returns the new size."""
    slot = work.token_slots[token.node]
    if group.first <= slot < size and group.tokens[slot].node == token.node:
        if token.cost < group.tokens[slot].cost:
            group.tokens[slot].cost, group.tokens[slot].point = token.cost, token.point
    elif size < len(group.tokens):
        new = group.tokens[np.uint32(size)]
        new.node, new.cost, new.ahead, new.point = token
        work.token_slots[token.node] = size
        size += 1
    return size


@step
def _pause_cost(space: Space, work: Workspace, pausing: bool, named: int) -> float:
    """What pausing, or not, costs after the word named at a point."""
    return space.lexical[work.points[named].rank, PAUSE_AFTER if pausing else SPEECH_AFTER]


@step
def _end_paths(space: Space, work: Workspace, tokens: np.ndarray, groups: np.ndarray) -> None:
    kinds = space.network.kinds
    for g in range(work.status[0].groups):
        for i in range(groups[g].first, groups[g].end):
            if kinds[tokens[i].node] == BEFORE_PAUSE:
                _end_path(space, work, groups[g].history, np.int64(tokens[i].point), tokens[i].cost)
        point = np.int64(groups[g].arrivals)
        while point != NONE:
            arrival = work.points[point]
            if kinds[arrival.junction] == BEFORE_PAUSE or kinds[arrival.junction] == AFTER_PAUSE:
                _end_path(space, work, groups[g].history, point, np.float32(arrival.cost - work.status[0].offset))
            point = arrival.next_arrival


@step
def _end_path(space: Space, work: Workspace, history: int, named: int, cost: float) -> None:
    """The last boundary of a path holds its history in `next_arrival`."""
    lexical = _pause_cost(space, work, np.bool_(True), named)
    work.points[add_boundary(work, named, cost + lexical, lexical)].next_arrival = history
