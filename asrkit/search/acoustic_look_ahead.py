"""Acoustic look-ahead: pruning a token by the frames that are still to come.

Most tokens enter a state that fits for a moment, and die a few frames later. The scores of those frames are usually
known already. So, for pruning only, a token in state s is charged the least that the rest of the block could cost
it, were there no words to spell. That is Viterbi run backwards, on a graph that has one node for each tied state:

    β_t(s) = min over s itself and the states r that follow s anywhere in the network of
             [ −κ log a_sr − κ log p(x_t+1 | r) + β_t+1(r) ]

With it, a quarter of the tokens lose the best path no more often.

Sources: S. Austin, R. Schwartz and P. Placeway, "The forward-backward search algorithm", ICASSP 1991. D. Nolden,
R. Schlüter and H. Ney, "Acoustic look-ahead for more efficient decoding in LVCSR", Interspeech 2011.
"""

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit._core.ragged import gather_ranges, offsets_by_row, row_of_each
from asrkit.search.network import Network, sorted_pairs

_TOGETHER = 4
"""Successors are listed in rows of this many, since a loop of varying length would be hard to predict."""
_HIGHEST = 12.0
"""The graph allows more than the network does, so its verdict alone should not rule a token out."""


def state_successors(network: Network) -> np.ndarray:
    """Return rows of a tied state and some of those that follow it. A short row repeats its last."""
    nodes, emitting = network.nodes, np.zeros(len(network.nodes), bool)
    emitting[network.arcs["node"]] = True
    # A path leaves a node by its own arcs or, if a word ends there, by those of a null node.
    inner = np.flatnonzero(emitting)
    sources, onward = np.append(inner, row_of_each(network.word_offsets)), np.append(inner, network.words["null_node"])
    states, ends = nodes["state"][sources].astype(np.int64), nodes["end_arc"][onward].astype(np.int64)
    owners, arcs = gather_ranges(nodes["first_arc"][onward].astype(np.int64), ends)
    states, successors = sorted_pairs(states[owners], network.arcs["state"][arcs])
    offsets = offsets_by_row(states, 0)
    earlier = np.arange(len(states)) - offsets[states]
    firsts = np.flatnonzero(earlier % _TOGETHER == 0)
    firsts = firsts[np.argsort(earlier[firsts], kind="stable")]  # So no row must wait for the one before it.
    places = np.minimum(firsts[:, None] + np.arange(_TOGETHER), offsets[states[firsts] + 1, None] - 1)
    return np.column_stack([states[firsts], successors[places]]).astype(np.uint32)


@step
def _least(a: np.float32, b: np.float32) -> np.float32:
    """This is one machine instruction, whereas `min` must look out for NaN."""
    return a if a < b else b


@kernel
def future_costs(
    successors: np.ndarray, scores: np.ndarray, loop_costs: np.ndarray, exit_costs: np.ndarray, scale: np.float32
) -> np.ndarray:
    """Return β for (frames, states) log-likelihoods, less the least of each frame.

    As in the search, leaving a state is paid for on entering it.
    """
    futures, entering, costs = np.empty_like(scores), np.empty_like(loop_costs), np.zeros_like(loop_costs)
    best = np.float32(0)
    for t in range(len(scores) - 1, -1, -1):
        row, future = scores[t], futures[t]
        for s in range(len(row)):
            future[s] = _least(abs(costs[s] - best), np.float32(_HIGHEST))  # Only unused states can beat the best.
            entering[s] = future[s] + scale * (exit_costs[s] - row[s])
            costs[s] = future[s] + scale * (loop_costs[s] - row[s])
        best = np.float32(np.inf)
        for i in range(len(successors)):
            s, a, b, c, d = successors[i, 0], successors[i, 1], successors[i, 2], successors[i, 3], successors[i, 4]
            costs[s] = _least(costs[s], _least(_least(entering[a], entering[b]), _least(entering[c], entering[d])))
            best = _least(best, costs[s])
    return futures
