"""Viterbi beam search by token passing: finding the words that best explain a sequence of frames.

**The problem.** The pronunciations of all words form one network whose nodes are HMM states (`network.py`).
Each path through it, at one node a frame, spells a sentence. We want the path of least cost, where a cost is a
negative log probability:

    cost = κ × (transition and emission costs) + language-model costs + pronunciation costs + word penalties

**Viterbi.** What a path will cost from now on depends only on its node and on its language-model history h,
which is the last few words. Of all paths that agree in both, only the cheapest can win. A *token* stands for
that path, and holds its cost Q. In each frame t, every token is copied along the self-loop and the arcs of its
node, and where copies meet, the cheapest survives (*recombination*). With the acoustic scale κ, the probability
a_ij of going from node i to node j, and the frame x_t, this is within a word:

    Q_t(h, j) = min_i [Q_t−1(h, i) − κ log a_ij] − κ log p(x_t | j)

A *word end* is the node at which the word w becomes certain, usually just before its last phone. There the token
pays the language model, and its history becomes h′, which is h followed by w:

    Q_t(h′, node after w) = min over the h and w that lead there of [Q_t(h, end of w) − log P(w | h)]

It also pays for the pronunciation, for a pause or none before it, and the word penalty. It goes on from a *null
node*, which uses no frame, and crosses the *boundary* with the next word after its last phone.

It is as if there were a copy of the network for each history. The copies are never built: the tokens of one
history are stored together, as a *group*. In the code, a pronunciation is known by a number, its *rank*, and the
ranks that can still be reached from a node are the node's *span*.

**The beam.** There are far too many pairs (h, j) to keep, so each frame drops the tokens that cost more than the
best one plus a margin, the *beam*. That makes the search fast, at the risk of losing a path that would have won
in the end. *Histogram pruning* narrows the beam when too many tokens lie within it, and widens it when too few do.
*Language-model look-ahead* lets tokens be compared fairly before they reach a word end: for pruning only, each
token's cost is raised by that of the likeliest word that it can still become (`look_ahead.py`). *Acoustic
look-ahead* likewise adds how badly the frames to come would fit after its state (`acoustic_look_ahead.py`).

**Back-pointers.** Tokens do not remember their states. Each points to an entry in a table of back-pointers
(`workspace.py`), which gains an entry whenever a token passes a word end or the boundary between two words.
Following the entries back from the best final token gives the words and their times. The losers of
recombination at word ends are recorded too, and make the lattice (`traceback.py`).

Sources: S. Young, N. Russell and J. Thornton, "Token passing: a simple conceptual model for connected speech
recognition systems", Cambridge University, 1989. H. Ney and S. Ortmanns, "Dynamic programming search for
continuous speech recognition", IEEE Signal Processing Magazine 16(5), 1999.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit._core.prefetch import prefetch
from asrkit.hmm.word_graph import PAUSE
from asrkit.search.look_ahead import look_ahead_cost, word_cost_and_history
from asrkit.search.network import AFTER_PAUSE, BEFORE_PAUSE, BEFORE_WORD, WORD_END
from asrkit.search.workspace import (
    HISTOGRAM_BINS,
    NONE,
    PAUSE_AFTER,
    PAUSE_BEFORE,
    PRONUNCIATION,
    SPEECH_AFTER,
    SPEECH_BEFORE,
    SearchGraph,
    Workspace,
    add_boundary,
    add_link,
    word_end_backpointer,
)

_MAX_BEAM_FACTOR = 3.0  # with too few tokens, the beam may grow to this many times its usual width
_MAX_BEAM_GROWTH = 0.5  # the most that is added to the beam from one frame to the next
_FAR_AHEAD = 8  # with this many frames of acoustic look-ahead, half as many tokens are enough
_ALL_WORDS = np.uint32(0)  # the span of a token that may still become any word


class _Token(NamedTuple):
    """The cheapest path so far to one node with one history, as a value that is not yet stored."""

    node: np.uint32
    cost: np.float32
    look_ahead: np.float32
    backpointer: np.int64


class _Group(NamedTuple):
    """The next frame's tokens of one history, which are being written from `tokens[first]` on."""

    tokens: np.ndarray
    first: int
    history: np.int64
    beam: np.float32


@kernel
def advance(graph: SearchGraph, work: Workspace, scores: np.ndarray, futures: np.ndarray, ending: bool) -> int:
    """Run the search through (frames, states) log-likelihoods, and return the number of frames used.

    That is fewer than were given if the back-pointer table is nearly full. The caller then enlarges it and calls
    again. With `ending`, no frame is used: each path that may end here gets its last back-pointer, and the result
    is 1, or 0 if the table was too full. `futures` is the acoustic look-ahead of the same frames.
    """
    status = work.status[0]
    for t in range(1 if ending else len(scores)):
        if max(status.links, status.backpointers) + 2 * work.tokens.shape[1] > len(work.links):
            return t
        groups = work.groups[status.frame & 1]  # two buffers take turns as this frame and the next
        tokens = work.tokens[status.frame & 1][: groups[status.groups - 1].end if status.groups else np.uint32(0)]

        # 1. Choose the beam, and let the tokens at word ends take their words.
        # The tokens from an earlier block have no acoustic look-ahead.
        best_token = _choose_beam(graph, work, tokens, len(scores) - 1 - t if t else 0)
        _end_words(graph, work, tokens, groups)
        if ending:
            _end_paths(graph, work, tokens, groups)
            return 1

        # 2. Work out what it costs to stay in or to enter each HMM state in this frame. Leaving a state costs the
        # same whichever state comes next, so it is charged early, on entering. Subtracting the best cost keeps
        # float32 precise enough.
        row, future, scale, shift = scores[t], futures[t], np.float32(graph.acoustic_scale), np.float32(status.best)
        for s in range(len(row)):
            work.stay_costs[s] = scale * (graph.loop_costs[s] - row[s]) - shift
            work.entry_costs[s] = scale * (graph.exit_costs[s] - row[s]) - shift
            work.future_costs[s] = future[s]

        # 3. Pass the tokens on. The best token's self-loop gives a first threshold, so pruning starts at once.
        bound = np.float32(1e30)
        if len(tokens):
            best = tokens[best_token]
            state = graph.network.nodes[best.node].state
            bound = best.cost + work.stay_costs[state] + best.look_ahead + work.future_costs[state]
        _pass_tokens(graph, work, tokens, groups, bound)
        status.offset += shift
        status.frame += 1
    return len(scores)


@step
def _choose_beam(graph: SearchGraph, work: Workspace, tokens: np.ndarray, frames_ahead: int) -> int:
    """Set this frame's beam by histogram pruning, and return the index of the best token.

    Tokens are counted in bins by how much more they cost than the best. Adding up the bins from the cheapest finds
    the beam that keeps between `fewest_tokens` and `most_tokens`, with no need to sort.
    """
    status, bin_width, best_token = work.status[0], _MAX_BEAM_FACTOR * graph.beam / HISTOGRAM_BINS, 0
    for b in range(HISTOGRAM_BINS):
        work.histogram[b] = 0
    best, bins_per_unit = np.float32(status.best), np.float32(1 / bin_width)
    for i in range(len(tokens)):
        excess = tokens[i].estimate - best
        work.histogram[np.uint32(min(max(excess * bins_per_unit, np.float32(0)), np.float32(HISTOGRAM_BINS - 1)))] += 1
        if excess <= 1e-3:
            best_token = i
    token_count, beam = 0, 0.0
    share = 1 - min(frames_ahead / _FAR_AHEAD, 1.0) / 2
    fewest, most = share * graph.fewest_tokens, share * graph.most_tokens
    for b in range(HISTOGRAM_BINS):
        token_count, beam = token_count + work.histogram[b], beam + bin_width
        if token_count >= most or (token_count >= fewest and beam >= graph.beam):
            break
    status.beam = min(beam, status.beam + _MAX_BEAM_GROWTH)
    return best_token


@step
def _end_words(graph: SearchGraph, work: Workspace, tokens: np.ndarray, groups: np.ndarray) -> None:
    """Apply the language model to each token at a word end, and record the word in the back-pointer table.

    Each entry joins the group of the new history, where `_pass_tokens` starts a token from it.
    """
    network, language_model, status = graph.network, graph.language_model, work.status[0]
    most_links = status.links + work.tokens.shape[1] // 4  # so that one frame cannot overfill the table
    for g in range(status.groups):
        history = np.int64(groups[g].history)
        for i in range(groups[g].first, groups[g].end):
            token = tokens[i]
            if network.kinds[token.node] != WORD_END or token.estimate > status.best + status.beam:
                continue
            threshold = status.best + status.beam - (token.estimate - token.cost - token.look_ahead)
            for w in range(network.word_offsets[token.node], network.word_offsets[token.node + 1]):
                rank, cost = np.int64(network.words[w].rank), np.float64(token.cost)
                language, lexical, next_history = np.float32(0), np.float32(0), history
                if rank != PAUSE:  # a pause is free, and leaves the history as it is
                    language, next_history = word_cost_and_history(language_model, work.lm_cache, history, rank)
                    preceding = PAUSE_BEFORE if work.backpointers[token.backpointer].rank == PAUSE else SPEECH_BEFORE
                    lexical = graph.lexical_costs[rank, PRONUNCIATION] + graph.lexical_costs[rank, preceding]
                    cost += language + lexical + graph.word_penalty
                if cost > threshold or status.links >= most_links:
                    continue
                if cost + look_ahead_cost(language_model, work.lm_cache, next_history, _ALL_WORDS) <= threshold:
                    backpointer = word_end_backpointer(work, groups, next_history, network.words[w].null_node)
                    add_link(work, np.int64(token.backpointer), backpointer, rank, cost, language, lexical)


@step
def _pass_tokens(graph: SearchGraph, work: Workspace, tokens: np.ndarray, groups: np.ndarray, best: float) -> None:
    """Write the next frame's tokens, one group after another, leaving out those beyond the beam.

    `best` is the lowest cost with look-ahead that the next frame is known to have. It falls as tokens are written.
    """
    status = work.status[0]
    next_tokens, next_groups = work.tokens[~status.frame & 1], work.groups[~status.frame & 1]
    threshold, group_count = np.float32(status.best + status.beam), 0
    size = int(np.int64(0))  # A literal 0 would make numba compile the steps below twice.
    for g in range(status.groups):
        group = _Group(next_tokens, size, np.int64(groups[g].history), np.float32(status.beam))
        # The tokens inside words take their self-loop and their arcs.
        for i in range(groups[g].first, groups[g].end):
            _prefetch_later_tokens(graph, work, tokens, i)
            if tokens[i].estimate > threshold:
                continue
            token = _Token(tokens[i].node, tokens[i].cost, tokens[i].look_ahead, np.int64(tokens[i].backpointer))
            state = graph.network.nodes[token.node].state
            stayed = _Token(token.node, token.cost + work.stay_costs[state], token.look_ahead, token.backpointer)
            estimate = stayed.cost + stayed.look_ahead + work.future_costs[state]
            if estimate <= best + group.beam:
                size, best = _recombine(work, group, size, stayed, estimate), min(best, estimate)
            size, best = _pass_to_successors(graph, work, group, size, best, token)
        # Each word end that has just led to this history starts a new token.
        backpointer = np.int64(groups[g].word_ends)
        while backpointer != NONE:
            word_end = work.backpointers[backpointer]
            look_ahead = look_ahead_cost(graph.language_model, work.lm_cache, group.history, _ALL_WORDS)
            token = _Token(word_end.null_node, np.float32(word_end.cost - status.offset), look_ahead, backpointer)
            size, best = _pass_to_successors(graph, work, group, size, best, token)
            backpointer = word_end.next_word_end
        if size > group.first:  # a history with no tokens left is forgotten
            written = next_groups[group_count]
            written.history, written.first, written.end, written.word_ends = group.history, group.first, size, NONE
            work.group_slots[group.history] = group_count
            group_count += 1
    status.groups, status.best = group_count, best


@step
def _prefetch_later_tokens(graph: SearchGraph, work: Workspace, tokens: np.ndarray, i: int) -> None:
    """The network is far larger than the cache, so the nodes and then the arcs of later tokens are asked for early."""
    if i + 8 < len(tokens):
        prefetch(graph.network.nodes, tokens[i + 8].node)
        prefetch(work.token_slots, tokens[i + 8].node)
        prefetch(graph.network.arcs, graph.network.nodes[tokens[i + 3].node].first_arc)


@step
def _pass_to_successors(
    graph: SearchGraph, work: Workspace, group: _Group, size: int, best: float, token: _Token
) -> tuple[int, float]:
    """Copy a token along each arc that leaves its node. Return the new `size` and `best`."""
    node, kind = graph.network.nodes[token.node], graph.network.kinds[token.node]
    cost, backpointer, lexical, at_boundary = token.cost, token.backpointer, np.float32(0), kind >= BEFORE_WORD
    if at_boundary:
        lexical = _pause_cost(graph, work, kind == BEFORE_PAUSE, backpointer)
        cost += lexical
    for a in range(node.first_arc, node.end_arc):
        arc = graph.network.arcs[a]
        entered = cost + work.entry_costs[arc.state]
        acoustic = entered + work.future_costs[arc.state]
        if acoustic + token.look_ahead > best + group.beam:  # a successor's look-ahead is never lower
            continue
        look_ahead = token.look_ahead
        if arc.span != node.span:  # the tree branches here, so fewer words remain possible
            look_ahead = look_ahead_cost(graph.language_model, work.lm_cache, group.history, arc.span)
        estimate = acoustic + look_ahead
        if estimate > best + group.beam:
            continue
        if at_boundary:  # recorded only now that a successor has survived, to keep the table small
            backpointer, at_boundary = add_boundary(work, backpointer, cost, lexical), False
        best = min(best, estimate)
        size = _recombine(work, group, size, _Token(arc.node, entered, look_ahead, backpointer), estimate)
    return size, best


@step
def _recombine(work: Workspace, group: _Group, size: int, token: _Token, estimate: float) -> int:
    """Put a token into its group, where only the cheapest on each node survives: the minimum of Viterbi's recursion.

    `size` is the number of tokens that the next frame has so far. Return the new number.
    """
    # One array indexed by node serves every group in turn. A stale slot fails this test, so none is ever cleared.
    slot = work.token_slots[token.node]
    if group.first <= slot < size and group.tokens[slot].node == token.node:
        old = group.tokens[slot]
        old.backpointer = token.backpointer if token.cost < old.cost else old.backpointer
        old.cost, old.estimate = min(old.cost, token.cost), min(old.estimate, estimate)
    elif size < len(group.tokens):
        new = group.tokens[np.uint32(size)]
        new.node, new.cost, new.look_ahead, new.backpointer = token
        new.estimate = estimate
        work.token_slots[token.node] = size
        size += 1
    return size


@step
def _pause_cost(graph: SearchGraph, work: Workspace, pausing: bool, word_end: int) -> float:
    """Return the cost of pausing, or of not pausing, after the word of the back-pointer `word_end`."""
    return graph.lexical_costs[work.backpointers[word_end].rank, PAUSE_AFTER if pausing else SPEECH_AFTER]


@step
def _end_paths(graph: SearchGraph, work: Workspace, tokens: np.ndarray, groups: np.ndarray) -> None:
    """Finish each path that has just completed a word or a pause, since an utterance cannot end inside one."""
    kinds = graph.network.kinds
    for g in range(work.status[0].groups):
        for i in range(groups[g].first, groups[g].end):
            if kinds[tokens[i].node] == BEFORE_PAUSE:
                _end_path(graph, work, groups[g].history, np.int64(tokens[i].backpointer), tokens[i].cost)
        backpointer = np.int64(groups[g].word_ends)
        while backpointer != NONE:
            word_end = work.backpointers[backpointer]
            if kinds[word_end.null_node] == BEFORE_PAUSE or kinds[word_end.null_node] == AFTER_PAUSE:
                cost = np.float32(word_end.cost - work.status[0].offset)
                _end_path(graph, work, groups[g].history, backpointer, cost)
            backpointer = word_end.next_word_end


@step
def _end_path(graph: SearchGraph, work: Workspace, history: int, word_end: int, cost: float) -> None:
    """Record a path's last boundary. Its field `next_word_end`, otherwise unused, keeps the path's history."""
    lexical = _pause_cost(graph, work, np.bool_(True), word_end)
    work.backpointers[add_boundary(work, word_end, cost + lexical, lexical)].next_word_end = history
