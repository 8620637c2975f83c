"""The word sequences that the search found plausible, as one acyclic graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from asrkit._core.ragged import are_indices
from asrkit.errors import require
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.automaton import LanguageModel
from asrkit.lattice import confusion, paths, rescoring
from asrkit.lattice.paths import NO_WORD
from asrkit.transcript import Word

ARC_FIELDS = ("sources", "targets", "words", "pronunciations", "acoustic", "language", "lexical")
_ROUNDING, _ANY_FINITE_COST = 1e-3, 1e30
_RISK_SCALE = 0.55
"""Posteriors are too sharp at the weights that pick the best path; flatter ones pick better words."""


@dataclass(frozen=True)
class Weights:
    """An arc costs acoustic / `language` + its language and lexical costs + `word_penalty` if it is a word."""

    language: float = 15.0
    word_penalty: float = 0.0

    def __post_init__(self) -> None:
        require(0 < self.language < np.inf and np.isfinite(self.word_penalty), "a positive language-model weight")


class Hypothesis(NamedTuple):
    text: str
    cost: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """Paths run from node 0 to the last node, through rising node numbers. Arcs are sorted by source."""

    vocabulary: Sequence[str]
    times: np.ndarray
    """Of each node, in seconds."""
    sources: np.ndarray
    targets: np.ndarray
    words: np.ndarray
    """Indices into `vocabulary`, or NO_WORD for a pause."""
    pronunciations: np.ndarray
    """In the decoder's lexicon, so that an arc's states can be recovered."""
    acoustic: np.ndarray
    """This and the two below are costs: negative natural logarithms."""
    language: np.ndarray
    lexical: np.ndarray
    """For the choice of pronunciation, and of pausing."""
    weights: Weights = Weights()
    complete: bool = True
    """False if no path reached an end that the language model allows."""

    def __post_init__(self) -> None:
        require(len({getattr(self, name).shape for name in ARC_FIELDS}) == 1, "as many of each field as arcs")
        require(all(are_indices(nodes, len(self.times)) for nodes in (self.sources, self.targets)), "known nodes")
        require((self.sources < self.targets).all() and (np.diff(self.sources) >= 0).all(), "arcs in order")
        require(are_indices(self.words, len(self.vocabulary), NO_WORD), "known words")

    @classmethod
    def from_arcs(cls, vocabulary: Sequence[str], times: np.ndarray, **fields: Any) -> Self:
        """Sort the arcs, and drop the nodes that have none."""
        order = np.argsort(fields["sources"], kind="stable")
        used, renumbered = np.unique([fields["sources"], fields["targets"]], return_inverse=True)
        fields["sources"], fields["targets"] = renumbered.reshape(2, -1)
        for name, kind in zip(ARC_FIELDS, [np.int32] * 4 + [np.float64] * 3, strict=True):
            fields[name] = np.asarray(fields[name], kind)[order]
        return cls(vocabulary, np.asarray(times, np.float64)[used], **fields)

    @classmethod
    def chain(cls, parts: Sequence["Lattice"]) -> "Lattice":
        """Lattices of one vocabulary, one after the other in time, as one."""
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.times) for part in parts)])
        fields = {name: [getattr(part, name) for part in parts] for name in ARC_FIELDS}
        for name in ("sources", "targets"):
            fields[name] = [nodes + first for nodes, first in zip(fields[name], firsts, strict=False)]
        seams, nothing = firsts[1:-1], np.zeros(len(parts) - 1, int)
        bridges = (seams - 1, seams, nothing + NO_WORD, nothing + PAUSE, nothing, nothing, nothing)
        for name, values in zip(ARC_FIELDS, bridges, strict=True):
            fields[name].append(values)
        times = np.concatenate([part.times for part in parts])
        joined = {name: np.concatenate(values) for name, values in fields.items()}
        return cls.from_arcs(parts[0].vocabulary, times, weights=parts[0].weights, **joined)

    @cached_property
    def costs(self) -> np.ndarray:
        penalties = self.weights.word_penalty * (self.words != NO_WORD)
        return self.acoustic / self.weights.language + self.language + self.lexical + penalties

    @cached_property
    def graph(self) -> paths.Graph:
        return paths.Graph(len(self.times), self.sources, self.targets, self.words, self.costs)

    def best_arcs(self) -> np.ndarray:
        return paths.best_arcs(self.graph)

    def only_best(self) -> "Lattice":
        return self._of_arcs(self.best_arcs())

    def best_path(self) -> list[Word]:
        """Each word's confidence is the posterior of that word at the middle of its time."""
        posteriors, words = self.posteriors(), []
        starts, ends = self.times[self.sources], self.times[self.targets]
        for arc in self.best_arcs():
            if self.words[arc] != NO_WORD:
                middle = (starts[arc] + ends[arc]) / 2
                same = np.flatnonzero(self.words == self.words[arc])
                agreeing = same[(same == arc) | ((starts[same] <= middle) & (middle < ends[same]))]
                words.append(self._word(arc, min(1.0, float(posteriors[agreeing].sum()))))
        return words

    def best_words(self) -> list[str]:
        return [self.vocabulary[word] for word in self.words[self.best_arcs()] if word != NO_WORD]

    def nbest(self, count: int) -> list[Hypothesis]:
        """The cheapest distinct word sequences, best first."""
        found = paths.cheapest_sequences(self.graph, count)
        return [Hypothesis(" ".join(self.vocabulary[word] for word in words), cost) for words, cost in found]

    def posteriors(self) -> np.ndarray:
        """For each arc, the probability that the true path takes it."""
        return paths.posteriors(self.graph)

    def confusion_network(self, scale: float = 1.0) -> list[list[Word]]:
        """Slots of rival words, likeliest first, with posteriors as confidences. The word "" means none.

        Costs are multiplied by `scale`.
        """
        return [
            [Word("", None, None, share) if arc < 0 else self._word(arc, share) for arc, share in slot]
            for slot in confusion.slots(self.graph._replace(costs=scale * self.costs))
        ]

    def consensus(self) -> list[Word]:
        """The words that make the fewest errors to be expected, with posteriors as confidences."""
        words: list[Word] = []
        for word, *_ in self.confusion_network(_RISK_SCALE):
            if word.start is not None and word.end is not None:
                start = max(word.start, words[-1].end or 0.0) if words else word.start  # rivals may overlap
                words.append(replace(word, start=start, end=max(start, word.end)))
        return words

    def pruned(self, beam: float) -> "Lattice":
        """Only the arcs on paths that cost at most `beam` more than the best."""
        trailing = paths.trailing(self.graph)
        return self._of_arcs(np.flatnonzero(trailing <= beam + _ROUNDING))

    def rescored(self, language_model: LanguageModel) -> "Lattice":
        """With another language model's costs. Nodes are split wherever it tells histories apart."""
        arcs, nodes, sources, targets, costs = rescoring.expand(self.graph, self.vocabulary, language_model)
        expanded = self._of_arcs(arcs, times=self.times[nodes], sources=sources, targets=targets, language=costs)
        return expanded.pruned(_ANY_FINITE_COST)  # a grammar leaves dead ends

    def oracle_errors(self, reference: str) -> int:
        """The word errors of the path that is closest to the reference."""
        return paths.fewest_errors(self.graph, self.vocabulary, reference.split())

    def shifted(self, seconds: float) -> "Lattice":
        return replace(self, times=self.times + seconds)

    def _of_arcs(self, arcs: np.ndarray, **changes: np.ndarray) -> "Lattice":
        fields = {"times": self.times, **{name: getattr(self, name)[arcs] for name in ARC_FIELDS}, **changes}
        return self.from_arcs(self.vocabulary, weights=self.weights, complete=self.complete, **fields)

    def _word(self, arc: int, confidence: float | None = None) -> Word:
        start, end = self.times[[self.sources[arc], self.targets[arc]]].tolist()
        return Word(self.vocabulary[self.words[arc]], start, end, confidence)
