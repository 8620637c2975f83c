"""Lattice rescoring: replacing a lattice's language costs with those of another language model.

A word's new cost depends on the words before it, which differ among the paths into a node. So each node is split
into one copy for each history that reaches it. This is the composition of the lattice with the model's automaton.

Source: M. Mohri, F. Pereira and M. Riley, "Weighted finite-state transducers in speech recognition", Computer
Speech and Language 16(1), 2002.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

import numpy as np

from asrkit._core.ragged import offsets_by_row
from asrkit.errors import AsrkitError
from asrkit.language.automaton import END, UNKNOWN, LanguageModel
from asrkit.lattice.paths import NO_WORD, Graph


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
