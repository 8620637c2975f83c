"""Lattice rescoring: replacing a lattice's language costs with those of another language model.

A word's new cost depends on the words before it, which differ among the paths into a node. So each node is split
into one copy for each history that reaches it. This is the composition of the lattice with the model's automaton.
A neural model looks too far back for that, so there each node takes the words of the best path into it.

Sources: M. Mohri, F. Pereira and M. Riley, "Weighted finite-state transducers in speech recognition", Computer
Speech and Language 16(1), 2002. M. Auli and others, "Joint language and translation modeling with recurrent neural
networks", EMNLP 2013.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

import numpy as np

from asrkit._core.ragged import offsets_by_row
from asrkit.errors import AsrkitError
from asrkit.language.automaton import END, START, UNKNOWN, LanguageModel
from asrkit.language.residual import ResidualModel
from asrkit.lattice.paths import NO_WORD, Graph, costs_from_start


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


def residual_costs(graph: Graph, vocabulary: Sequence[str], model: ResidualModel, complete: bool) -> np.ndarray:
    """Return what a residual model adds to the cost of each arc. In a `complete` lattice, the sentence ends too."""
    words, places = np.unique(graph.words, return_inverse=True)
    rows = np.array([NO_WORD if word == NO_WORD else model.row(vocabulary[word]) for word in words.tolist()])[places]
    order = np.lexsort((costs_from_start(graph)[graph.sources] + graph.costs, graph.targets))
    best = order[graph.targets[order].searchsorted(np.arange(1, graph.node_count))]
    contexts = [(START,) * model.context]
    for source, row in zip(graph.sources[best].tolist(), rows[best].tolist(), strict=True):
        contexts.append(contexts[source] if row == NO_WORD else (row, *contexts[source][:-1]))
    if complete:
        rows[(graph.targets == graph.node_count - 1) & (rows == NO_WORD)] = END
    predictions = model.predictions(np.array(contexts))
    return np.where(rows == NO_WORD, 0, model.costs(predictions[graph.sources], rows))
