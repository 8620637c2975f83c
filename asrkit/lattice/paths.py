"""Dynamic programming over a lattice: best paths, arc posteriors, N-best lists and oracle errors.

The arcs are in topological order, so one pass over them gives each node's cost α from the start, and one pass
backwards its cost β to the end. Taking the minimum where paths meet is Viterbi. Summing their probabilities is
forward-backward, which gives the posterior of an arc from node i to node j:

    posterior = exp(−[α(i) + cost + β(j) − β(start)])

Source: F. Wessel, R. Schlüter, K. Macherey and H. Ney, "Confidence measures for large vocabulary continuous
speech recognition", IEEE Transactions on Speech and Audio Processing 9(3), 2001.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel
from asrkit._core.ragged import offsets_by_row
from asrkit.text import fold

NO_WORD = -1
"""Stands in place of a word's number on an arc that has none, such as a pause."""


class Graph(NamedTuple):
    """A lattice reduced to one word and one total cost for each arc."""

    node_count: int
    sources: np.ndarray
    targets: np.ndarray
    words: np.ndarray
    costs: np.ndarray


@kernel
def _shortest_distances(
    node_count: int, sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, start: int, summed: bool
) -> np.ndarray:
    totals = np.full(node_count, np.inf)
    totals[start] = 0.0
    for arc in range(len(sources)):
        old, new = totals[targets[arc]], totals[sources[arc]] + costs[arc]
        totals[targets[arc]] = min(old, new)
        if summed and max(old, new) < np.inf:
            totals[targets[arc]] -= np.log1p(np.exp(-abs(old - new)))
    return totals


def costs_from_start(graph: Graph, summed: bool = False) -> np.ndarray:
    """Return for each node the cost of the best path to it or, if `summed`, of all those paths together."""
    return _shortest_distances(graph.node_count, graph.sources, graph.targets, graph.costs, 0, summed)


def costs_to_end(graph: Graph, summed: bool = False) -> np.ndarray:
    """Return for each node the cost of the best path on from it or, if `summed`, of all those paths together."""
    backwards = (np.ascontiguousarray(part[::-1]) for part in (graph.targets, graph.sources, graph.costs))
    return _shortest_distances(graph.node_count, *backwards, graph.node_count - 1, summed)


def excess_costs(graph: Graph, summed: bool = False) -> np.ndarray:
    """Return how much more the best path through each arc costs than the best of all.

    If `summed`, compare all the paths through the arc with all the paths of the graph.
    """
    before, after = costs_from_start(graph, summed), costs_to_end(graph, summed)
    return before[graph.sources] + graph.costs + after[graph.targets] - after[0]


def posteriors(graph: Graph) -> np.ndarray:
    """Return for each arc the probability that the true path takes it."""
    return np.minimum(np.exp(-excess_costs(graph, summed=True)), 1.0)


def best_arcs(graph: Graph) -> np.ndarray:
    """Return the arcs of the cheapest path, in order."""
    onward = graph.costs + costs_to_end(graph)[graph.targets]
    offsets = offsets_by_row(graph.sources, graph.node_count)
    arcs, node = [], 0
    while node < graph.node_count - 1:
        arcs.append(offsets[node] + onward[offsets[node] : offsets[node + 1]].argmin())
        node = graph.targets[arcs[-1]]
    return np.array(arcs, int)


def cheapest_sequences(graph: Graph, count: int) -> list[tuple[tuple[int, ...], float]]:
    """Find the N best distinct word sequences, and their costs, by A* search over prefixes.

    The exact cost to the end is the heuristic. Each prefix holds all the nodes that it reaches, so that no
    sequence is found twice.
    """
    remaining = costs_to_end(graph).tolist()
    offsets = offsets_by_row(graph.sources, graph.node_count).tolist()
    arcs = list(zip(graph.targets.tolist(), graph.words.tolist(), graph.costs.tolist(), strict=True))
    found: list[tuple[tuple[int, ...], float]] = []
    queue: list[tuple[float, tuple[int, ...], bool, dict[int, float]]] = [(remaining[0], (), False, {0: 0.0})]
    while queue and len(found) < count:
        estimate, prefix, finished, reached = heapq.heappop(queue)
        if finished:
            found.append((prefix, estimate))
            continue
        by_word: dict[int, dict[int, float]] = {NO_WORD: reached}
        waiting = sorted(reached)
        while waiting:
            node = heapq.heappop(waiting)
            for target, word, cost in arcs[offsets[node] : offsets[node + 1]]:
                nodes = by_word.setdefault(word, {})
                if word == NO_WORD and target not in nodes:
                    heapq.heappush(waiting, target)
                nodes[target] = min(nodes.get(target, np.inf), reached[node] + cost)
        if graph.node_count - 1 in by_word.pop(NO_WORD):
            heapq.heappush(queue, (reached[graph.node_count - 1], prefix, True, {}))
        for word, nodes in by_word.items():
            best = min(cost + remaining[node] for node, cost in nodes.items())
            heapq.heappush(queue, (best, (*prefix, word), False, nodes))
    return found


def fewest_errors(graph: Graph, vocabulary: Sequence[str], reference: Sequence[str]) -> int:
    """Return the least edit distance between any path and the reference.

    This is the usual recursion, with a row for each node in place of a row for each word of one hypothesis.
    """
    folded, steps = np.array([fold(word) for word in reference], str), np.arange(len(reference) + 1)
    differs = {word: folded != fold(vocabulary[word]) for word in set(graph.words.tolist()) - {NO_WORD}}
    rows = {0: steps}
    offsets = offsets_by_row(graph.sources, graph.node_count)
    for node in range(graph.node_count):
        row = np.minimum.accumulate(rows.pop(node) - steps) + steps  # deletions
        for arc in range(offsets[node], offsets[node + 1]):
            word, target, onward = graph.words[arc], graph.targets[arc], row
            if word != NO_WORD:
                onward = row + 1
                onward[1:] = np.minimum(onward[1:], row[:-1] + differs[word])
            rows[target] = np.minimum(rows.get(target, onward), onward)
    return int(row[-1])
