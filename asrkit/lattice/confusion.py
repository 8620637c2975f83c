"""Confusion networks ("sausages") and minimum Bayes risk decoding.

The best path is the sentence that is most likely to be entirely right. To make the fewest word errors, we want
instead the hypothesis R with the least expected edit distance L to the lattice's sentences W:

    R* = argmin_R Σ_W P(W | audio) L(W, R)

The whole lattice is aligned to R, with an empty slot around each of its words, by an edit distance that is
averaged over the arcs into each node. Following that alignment back gives each slot a distribution over words.
Taking each slot's likeliest word gives a better R, and this repeats until nothing changes. The final slots are
the confusion network.

Source: H. Xu, D. Povey, L. Mangu and J. Zhu, "Minimum Bayes risk decoding and system combination based on a
recursion for edit distance", Computer Speech and Language 25(4), 2011.
"""

from collections.abc import Iterator

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit.lattice.paths import NO_WORD, Graph, best_arcs, costs_from_start

Slot = list[tuple[int, float]]
"""Competing words, likeliest first: for each, an arc that has it (negative for no word) and its posterior."""

_MATCHED, _INSERTED, _SKIPPED = range(3)
_PREFER_SLOTS = 1e-5  # breaks ties, so that a word falls into an empty slot and not between two
_PREFER_NEAR = 1e-6  # breaks other ties, so that a word competes with the one that was said at the same time
_LEAST_POSTERIOR = 1e-3
_NODES_AT_ONCE = 2000


def slots(graph: Graph, middles: np.ndarray) -> Iterator[Slot]:
    """Yield the slots of a lattice's confusion network in order, given the time of the middle of each arc."""
    for first_arc, piece in _pieces(graph):
        for slot in _slots_of_piece(piece, middles[first_arc : first_arc + len(piece.words)]):
            yield [(arc if arc < 0 else arc + first_arc, posterior) for arc, posterior in slot]


def _pieces(graph: Graph) -> Iterator[tuple[int, Graph]]:
    """Cut a long graph at nodes that every path visits, since the work grows with nodes times words."""
    cuts = np.flatnonzero(np.maximum.accumulate(graph.targets)[:-1] <= graph.sources[1:]) + 1
    cuts = cuts[np.diff(graph.sources[cuts] // _NODES_AT_ONCE, prepend=0) > 0]
    for first, end in zip([0, *cuts.tolist()], [*cuts.tolist(), len(graph.sources)], strict=True):
        sources, targets = (nodes[first:end] - graph.sources[first] for nodes in (graph.sources, graph.targets))
        yield (first, Graph(int(targets.max()) + 1, sources, targets, graph.words[first:end], graph.costs[first:end]))


def _slots_of_piece(graph: Graph, middles: np.ndarray) -> Iterator[Slot]:
    """Improve the hypothesis, starting from the best path, and yield the slots that may hold a word."""
    present, words = np.unique(np.append(NO_WORD, graph.words), return_inverse=True)
    words = words[1:]  # 0 is now no word
    before = costs_from_start(graph, summed=True)
    arc_weights = np.exp(before[graph.targets] - before[graph.sources] - graph.costs)
    chosen_arcs = best_arcs(graph)
    chosen = words[chosen_arcs]
    for _ in range(10):
        hypothesis = np.zeros(2 * np.count_nonzero(chosen) + 1, np.int64)
        hypothesis[1::2] = chosen[chosen > 0]
        times = np.zeros(len(hypothesis))
        times[1::2] = middles[chosen_arcs[chosen > 0]]
        posteriors, arcs = _align_to_hypothesis(
            graph.node_count, graph.sources, graph.targets, words, arc_weights, middles, hypothesis, times, len(present)
        )
        chosen = posteriors.argmax(axis=1)
        chosen_arcs = arcs[np.arange(len(chosen)), chosen]
        if np.array_equal(chosen, hypothesis):
            break
    for slot in np.flatnonzero(posteriors[:, 0] < 1 - _LEAST_POSTERIOR):
        competitors = sorted(
            np.flatnonzero(posteriors[slot] >= min(_LEAST_POSTERIOR, posteriors[slot].max())),
            key=lambda word: -posteriors[slot, word],
        )
        yield [(int(arcs[slot, word]) if word else -1, min(1.0, float(posteriors[slot, word]))) for word in competitors]


@step
def _edit_distance_row(
    row: np.ndarray,
    word: int,
    time: float,
    hypothesis: np.ndarray,
    times: np.ndarray,
    extended: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Extend a row of the edit distance by one word into `extended`, and note each cell's best move."""
    insertion = 1 + _PREFER_SLOTS if word else 0.0
    extended[0] = row[0] + insertion
    for q in range(len(hypothesis)):
        matched = row[q] + (word != hypothesis[q])
        if word and hypothesis[q]:
            matched += _PREFER_NEAR * min(abs(time - times[q]), 1.0)
        inserted, skipped = row[q + 1] + insertion, extended[q] + (hypothesis[q] != 0)
        extended[q + 1] = min(matched, inserted, skipped)
        moves[q] = _MATCHED if matched <= min(inserted, skipped) else _INSERTED if inserted <= skipped else _SKIPPED


@kernel
def _align_to_hypothesis(
    node_count: int,
    sources: np.ndarray,
    targets: np.ndarray,
    words: np.ndarray,
    arc_weights: np.ndarray,
    middles: np.ndarray,
    hypothesis: np.ndarray,
    times: np.ndarray,
    word_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior of each word in each slot, and the arc that contributed most to it.

    `arc_weights` is each arc's share of the forward probability of the node that it enters. `middles` and `times` are
    the times of the arcs and of the words of the hypothesis.
    """
    # Forwards: the expected edit distance from the paths into each node to each prefix of the hypothesis.
    length = len(hypothesis)
    distances, extended = np.zeros((node_count, length + 1)), np.zeros(length + 1)
    moves = np.empty((len(sources), length), np.int8)
    for q in range(length):
        distances[0, q + 1] = distances[0, q] + (hypothesis[q] != 0)
    for arc in range(len(sources)):
        _edit_distance_row(distances[sources[arc]], words[arc], middles[arc], hypothesis, times, extended, moves[arc])
        for q in range(length + 1):
            distances[targets[arc], q] += arc_weights[arc] * extended[q]

    # Backwards: the probability mass follows the best moves, and is credited to the slots that it passes.
    posteriors, largest = np.zeros((length, word_count)), np.zeros((length, word_count))
    arcs, mass = np.zeros((length, word_count), np.int64), np.zeros((node_count, length + 1))
    mass[-1, -1] = 1.0
    for arc in range(len(sources) - 1, -1, -1):
        word, source, carried = words[arc], sources[arc], 0.0
        for q in range(length - 1, -1, -1):
            carried += arc_weights[arc] * mass[targets[arc], q + 1]
            if moves[arc, q] == _SKIPPED:
                posteriors[q, 0] += carried
                continue
            if moves[arc, q] == _MATCHED:
                posteriors[q, word] += carried
                if carried > largest[q, word]:
                    largest[q, word], arcs[q, word] = carried, arc
            mass[source, q + (moves[arc, q] == _INSERTED)] += carried
            carried = 0.0
        mass[source, 0] += carried + arc_weights[arc] * mass[targets[arc], 0]
    carried = 0.0
    for q in range(length - 1, -1, -1):
        carried += mass[0, q + 1]
        posteriors[q, 0] += carried
    return posteriors, arcs
