"""Lattice rescoring: replacing a lattice's language costs with those of another language model.

A word's new cost depends on the words before it, which differ among the paths into a node. So each node is split
into one copy for each history that reaches it. This is the composition of the lattice with the model's automaton.
A neural model looks too far back for that. There the paths that end in the same few words share a copy, which takes
the earlier words of the best of them.

Sources: M. Mohri, F. Pereira and M. Riley, "Weighted finite-state transducers in speech recognition", Computer
Speech and Language 16(1), 2002. X. Liu and others, "Efficient lattice rescoring using recurrent neural network
language models", ICASSP 2014.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

import numpy as np

from asrkit._core.ragged import offsets_by_row, row_of_each
from asrkit.errors import AsrkitError
from asrkit.language.automaton import END, START, UNKNOWN, LanguageModel
from asrkit.language.residual import ResidualModel
from asrkit.lattice.paths import NO_WORD, Graph

TOLD_APART, MOST_COPIES = 3, 8
"""For a neural model, a node gets a copy for each of its best histories of three words. The rest share the last."""
_CONTEXTS_AT_ONCE = 512  # Each takes several kilobytes on its way through the network.


def expand(graph: Graph, vocabulary: Sequence[str], model: LanguageModel) -> tuple[np.ndarray, ...]:
    """Compose a lattice with a language model.

    Return the old arc of each new arc, the old node of each new node, and the new arcs' sources, targets and
    language costs.
    """

    @cache
    def advance(history: int, word: int, ends: bool) -> tuple[float, int]:
        cost = 0.0
        if word != NO_WORD:
            known = model.vocabulary.find(vocabulary[word])
            cost, history = model.advance(history, UNKNOWN if known is None else known)
        return (cost + model.advance(history, END)[0], 0) if ends else (cost, history)

    last, offsets = graph.node_count - 1, offsets_by_row(graph.sources, graph.node_count).tolist()
    targets, words = graph.targets.tolist(), graph.words.tolist()
    histories: list[dict[int, int]] = [{model.start: 0}, *({} for _ in range(last))]
    rows, costs = [], []
    for node in range(last):
        for arc in range(offsets[node], offsets[node + 1]):
            onward = histories[targets[arc]]
            for history, copy in histories[node].items():
                cost, after = advance(history, words[arc], targets[arc] == last)
                if cost < inf:
                    rows.append((arc, copy, onward.setdefault(after, len(onward))))
                    costs.append(cost)
    if not histories[last]:
        raise AsrkitError("The language model allows none of the lattice's paths. Decode with that model instead.")
    arcs, source_copies, target_copies = np.array(rows).T
    copies = np.array([len(each) for each in histories])
    firsts = np.cumsum(copies) - copies
    nodes = np.repeat(np.arange(graph.node_count), copies)
    return (
        arcs,
        nodes,
        firsts[graph.sources[arcs]] + source_copies,
        firsts[graph.targets[arcs]] + target_copies,
        np.array(costs),
    )


def expand_residual(
    graph: Graph, vocabulary: Sequence[str], model: ResidualModel, complete: bool
) -> tuple[np.ndarray, ...]:
    """Return the same as `expand`, but with the costs that a residual model adds. A `complete` sentence ends too."""
    words, places = np.unique(graph.words, return_inverse=True)
    rows = np.array([NO_WORD if word == NO_WORD else model.row(vocabulary[word]) for word in words.tolist()])[places]
    arcs, nodes, sources, targets, contexts = _split_by_context(graph._replace(words=rows), (START,) * model.context)
    if complete:
        rows[(graph.targets == graph.node_count - 1) & (rows == NO_WORD)] = END
    blocks = np.split(contexts, range(_CONTEXTS_AT_ONCE, len(contexts), _CONTEXTS_AT_ONCE))
    costs = model.costs(np.vstack(list(map(model.predictions, blocks)))[sources], rows[arcs])
    return arcs, nodes, sources, targets, np.where(rows[arcs] == NO_WORD, 0, costs)


def _split_by_context(graph: Graph, start: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """The last result is the context of each new node, with the latest word first."""
    entering: list[list[tuple[int, int, int, float]]] = [[] for _ in range(graph.node_count)]
    for arc, (source, target, word, cost) in enumerate(zip(*(each.tolist() for each in graph[1:]), strict=True)):
        entering[target].append((arc, source, word, cost))
    firsts, totals, contexts, rows = [0, 1], [0.0], [start], []
    for node in range(1, graph.node_count):
        paths = [
            (totals[copy] + cost, arc, copy, word)
            for arc, source, word, cost in entering[node]
            for copy in range(firsts[source], firsts[source + 1])
        ]
        copies: dict[tuple[int, ...], int] = {}
        for total, arc, source, word in sorted(paths):
            context = contexts[source] if word == NO_WORD else (word, *contexts[source][:-1])
            if context[:TOLD_APART] not in copies and len(copies) < (MOST_COPIES if node + 1 < len(entering) else 1):
                copies[context[:TOLD_APART]] = len(contexts)
                totals.append(total)
                contexts.append(context)
            rows.append((arc, source, copies.get(context[:TOLD_APART], len(contexts) - 1)))
        firsts.append(len(contexts))
    arcs, sources, targets = np.array(rows).T
    return arcs, row_of_each(np.array(firsts)), sources, targets, np.array(contexts)
