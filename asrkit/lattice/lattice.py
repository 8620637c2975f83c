"""The word lattice: the word sequences that the search found plausible, as one acyclic graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from asrkit._core.ragged import are_indices
from asrkit.errors import require
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.automaton import LanguageModel
from asrkit.language.residual import ResidualModel
from asrkit.lattice import confusion, paths, rescoring
from asrkit.lattice.paths import NO_WORD
from asrkit.transcript import Word

ARC_FIELDS = ("sources", "targets", "words", "pronunciations", "acoustic", "language", "lexical")
_ROUNDING, _ANY_FINITE_COST = 1e-3, 1e30
POSTERIOR_SCALE = 0.55
"""Posteriors are too sharp at the weights that pick the best path; flatter ones pick better words."""


@dataclass(frozen=True)
class Weights:
    """The balance between the acoustic model and the language model.

    An arc costs its acoustic cost / `language`, plus its language and lexical costs, plus `word_penalty` if it has
    a word.

    Parameters
    ----------
    language : float
        The language-model weight. The higher it is, the more the language model counts against the sound.
    word_penalty : float
        The word insertion penalty. The higher it is, the fewer words are recognised.
    """

    language: float = 15.0
    word_penalty: float = 0.0

    def __post_init__(self) -> None:
        require(
            0 < self.language < np.inf, f"The language-model weight must be a positive number, not {self.language}."
        )
        require(np.isfinite(self.word_penalty), f"The word penalty must be a finite number, not {self.word_penalty}.")


class Hypothesis(NamedTuple):
    """One entry of an N-best list.

    Attributes
    ----------
    text : str
        The words, separated by spaces.
    cost : float
        The cost of the best path with these words. Lower is better.
    """

    text: str
    cost: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """The alternatives that the recogniser considered, as a graph with a word on each arc.

    Each path from node 0 to the last node is one hypothesis. Arcs lead to higher node numbers, and are sorted by
    their source. Costs are negative natural logarithms.

    Attributes
    ----------
    vocabulary : sequence of str
        The words that `words` refers to.
    times : array of shape (nodes,)
        The time of each node, in seconds.
    sources, targets : arrays of shape (arcs,)
        The node that each arc leaves, and the one that it enters.
    words : array of shape (arcs,)
        Each arc's index into `vocabulary`, or NO_WORD for a pause.
    pronunciations : array of shape (arcs,)
        Each arc's pronunciation in the decoder's lexicon, from which its HMM states can be recovered.
    acoustic, language, lexical : arrays of shape (arcs,)
        Each arc's costs: of its sound, of its word, and of its choice of pronunciation and of pausing.
    weights : Weights
        How those three costs combine into one.
    complete : bool
        False if no path reached an end that the language model allows.

    Examples
    --------
    A lattice in which "go" or "no" is followed by "left":

    >>> zeros = [0, 0, 0]
    >>> lattice = Lattice.from_arcs(
    ...     ["go", "no", "left"], times=[0.0, 0.3, 0.8], sources=[0, 0, 1], targets=[1, 1, 2], words=[0, 1, 2],
    ...     pronunciations=zeros, acoustic=zeros, language=[1, 2, 0], lexical=zeros,
    ... )
    >>> lattice.nbest(2)
    [Hypothesis(text='go left', cost=1.0), Hypothesis(text='no left', cost=2.0)]
    >>> [[(word.word, round(word.confidence, 2)) for word in slot] for slot in lattice.confusion_network()]
    [[('go', 0.73), ('no', 0.27)], [('left', 1.0)]]
    >>> lattice.oracle_errors("no left")
    0
    """

    vocabulary: Sequence[str]
    times: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    words: np.ndarray
    pronunciations: np.ndarray
    acoustic: np.ndarray
    language: np.ndarray
    lexical: np.ndarray
    weights: Weights = Weights()
    complete: bool = True

    def __post_init__(self) -> None:
        shapes = {getattr(self, name).shape for name in ARC_FIELDS}
        require(len(shapes) == 1, "Each of a lattice's arrays of arcs must have the same length.")
        for nodes in (self.sources, self.targets):
            require(are_indices(nodes, len(self.times)), "Each arc must join two nodes that have times.")
        require((self.sources < self.targets).all(), "Each arc must lead to a node with a higher number.")
        require((np.diff(self.sources) >= 0).all(), "The arcs must be sorted by source, as Lattice.from_arcs does.")
        require(are_indices(self.words, len(self.vocabulary), NO_WORD), "Each arc's word must be in the vocabulary.")

    def __repr__(self) -> str:
        return f"<Lattice: {len(self.times)} nodes, {len(self.words)} arcs>"

    @classmethod
    def from_arcs(cls, vocabulary: Sequence[str], times: np.ndarray, **fields: Any) -> Self:
        """Make a lattice from arcs in any order, leaving out the nodes that have none.

        Parameters
        ----------
        vocabulary : sequence of str
        times : array of shape (nodes,)
        **fields
            The other attributes of a Lattice. Lists will do for the arrays.

        Returns
        -------
        Lattice
        """
        order = np.argsort(fields["sources"], kind="stable")
        used, renumbered = np.unique([fields["sources"], fields["targets"]], return_inverse=True)
        fields["sources"], fields["targets"] = renumbered.reshape(2, -1)
        for name, kind in zip(ARC_FIELDS, [np.int32] * 4 + [np.float64] * 3, strict=True):
            fields[name] = np.asarray(fields[name], kind)[order]
        return cls(vocabulary, np.asarray(times, np.float64)[used], **fields)

    @classmethod
    def chain(cls, parts: Sequence["Lattice"]) -> "Lattice":
        """Join the lattices of consecutive segments into one.

        Parameters
        ----------
        parts : sequence of Lattice
            In order of time, with the same vocabulary and weights.

        Returns
        -------
        Lattice
        """
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.times) for part in parts)])
        fields = {name: [getattr(part, name) for part in parts] for name in ARC_FIELDS}
        for name in ("sources", "targets"):
            fields[name] = [nodes + first for nodes, first in zip(fields[name], firsts, strict=False)]
        joins, zeros = firsts[1:-1], np.zeros(len(parts) - 1, int)
        bridges = (joins - 1, joins, zeros + NO_WORD, zeros + PAUSE, zeros, zeros, zeros)
        for name, values in zip(ARC_FIELDS, bridges, strict=True):
            fields[name].append(values)
        times = np.concatenate([part.times for part in parts])
        joined = {name: np.concatenate(values) for name, values in fields.items()}
        return cls.from_arcs(parts[0].vocabulary, times, weights=parts[0].weights, **joined)

    @cached_property
    def costs(self) -> np.ndarray:
        """The total cost of each arc under `weights`."""
        penalties = self.weights.word_penalty * (self.words != NO_WORD)
        return self.acoustic / self.weights.language + self.language + self.lexical + penalties

    @cached_property
    def graph(self) -> paths.Graph:
        """The lattice with only what the algorithms over its paths need."""
        return paths.Graph(len(self.times), self.sources, self.targets, self.words, self.costs)

    def best_arcs(self) -> np.ndarray:
        """Find the cheapest path.

        Returns
        -------
        array of int
            The indices of its arcs, in order, including the pauses.
        """
        return paths.best_arcs(self.graph)

    def only_best(self) -> "Lattice":
        """Drop all the alternatives to the cheapest path.

        Returns
        -------
        Lattice
            A lattice with one path.
        """
        return self._with_arcs(self.best_arcs())

    def best_path(self) -> list[Word]:
        """Find the words of the cheapest path, with their times and confidences.

        Returns
        -------
        list of Word
            A word's confidence is the summed posterior of the arcs that have that word at the middle of its time.
        """
        arcs = self.best_arcs()
        arcs = arcs[self.words[arcs] != NO_WORD]
        return list(map(self._word, arcs.tolist(), self.confidences(arcs).tolist()))

    def confidences(self, arcs: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """Sum, for each of some arcs, the posteriors of the arcs that have its word at the middle of its time.

        Parameters
        ----------
        arcs : array of int
        scale : float
            The factor for all costs. Below 1, it makes the posteriors flatter.

        Returns
        -------
        array of float
        """
        posteriors = paths.posteriors(self.graph._replace(costs=scale * self.costs))
        starts, ends = self.times[self.sources], self.times[self.targets]
        totals = np.zeros(len(arcs))
        for number, arc in enumerate(arcs):
            middle, same = (starts[arc] + ends[arc]) / 2, np.flatnonzero(self.words == self.words[arc])
            totals[number] = posteriors[same[(same == arc) | ((starts[same] <= middle) & (middle < ends[same]))]].sum()
        return np.minimum(totals, 1.0)

    def best_words(self) -> list[str]:
        """Find the words of the cheapest path.

        Returns
        -------
        list of str
        """
        return [self.vocabulary[word] for word in self.words[self.best_arcs()] if word != NO_WORD]

    def nbest(self, count: int) -> list[Hypothesis]:
        """List the best distinct word sequences.

        Parameters
        ----------
        count : int
            The most that are wanted. The lattice may hold fewer.

        Returns
        -------
        list of Hypothesis
            The cheapest comes first.
        """
        require(count >= 0, f"The number of hypotheses must be 0 or more, not {count}.")
        found = paths.cheapest_sequences(self.graph, count)
        return [Hypothesis(" ".join(self.vocabulary[word] for word in words), cost) for words, cost in found]

    def posteriors(self) -> np.ndarray:
        """Compute how likely each arc is, by forward-backward over the lattice.

        Returns
        -------
        array of shape (arcs,)
            The probability that the true path takes each arc.
        """
        return paths.posteriors(self.graph)

    def confusion_network(self, scale: float = 1.0) -> list[list[Word]]:
        """Line up the competing words in a sequence of slots.

        Parameters
        ----------
        scale : float
            The factor for all costs. Below 1, it makes the posteriors flatter.

        Returns
        -------
        list of list of Word
            Each slot's words, likeliest first, with their posteriors as confidences. The word "" means none.
        """
        require(0 <= scale < np.inf, f"The scale must be a finite number of 0 or more, not {scale}.")
        middles = (self.times[self.sources] + self.times[self.targets]) / 2
        return [
            [Word("", None, None, share) if arc < 0 else self._word(arc, share) for arc, share in slot]
            for slot in confusion.slots(self.graph._replace(costs=scale * self.costs), middles)
        ]

    def consensus(self) -> list[Word]:
        """Find the words with the fewest expected errors, by minimum Bayes risk decoding.

        Returns
        -------
        list of Word
            The likeliest word of each slot of the confusion network, with its posterior as its confidence.
        """
        words: list[Word] = []
        for word, *_ in self.confusion_network(POSTERIOR_SCALE):
            if word.start is not None and word.end is not None:
                start = max(word.start, words[-1].end or 0.0) if words else word.start  # slots may overlap in time
                words.append(replace(word, start=start, end=max(start, word.end)))
        return words

    def pruned(self, beam: float) -> "Lattice":
        """Drop the unlikely alternatives.

        Parameters
        ----------
        beam : float
            An arc is kept if it is on a path that costs at most this much more than the best.

        Returns
        -------
        Lattice
        """
        require(beam >= 0, f"The beam must be 0 or more, not {beam}.")
        return self._with_arcs(np.flatnonzero(paths.excess_costs(self.graph) <= beam + _ROUNDING))

    def rescored(self, language_model: LanguageModel) -> "Lattice":
        """Replace the language costs with those of another language model, such as a larger one.

        Parameters
        ----------
        language_model : LanguageModel
            An n-gram model, with or without a `residual` network, or a compiled grammar.

        Returns
        -------
        Lattice
            The paths that the model allows, with nodes split wherever it tells their histories apart.
        """
        arcs, nodes, sources, targets, costs = rescoring.expand(self.graph, self.vocabulary, language_model)
        expanded = self._with_arcs(arcs, times=self.times[nodes], sources=sources, targets=targets, language=costs)
        expanded = expanded.pruned(_ANY_FINITE_COST)  # a grammar leaves dead ends
        return expanded.corrected(language_model.residual) if language_model.residual else expanded

    def corrected(self, residual: ResidualModel) -> "Lattice":
        """Add the corrections of a neural language model to the language costs. Dictation has already done this.

        Parameters
        ----------
        residual : ResidualModel
            That of the language model which gave the costs.

        Returns
        -------
        Lattice
        """
        expansion = rescoring.expand_residual(self.graph, self.vocabulary, residual, self.complete)
        arcs, nodes, sources, targets, added = expansion
        costs = self.language[arcs] + added
        return self._with_arcs(arcs, times=self.times[nodes], sources=sources, targets=targets, language=costs)

    def oracle_errors(self, reference: str) -> int:
        """Count the word errors of the path closest to the truth, which is the best that rescoring could do.

        Parameters
        ----------
        reference : str
            The words that were said, separated by spaces. Case does not matter.

        Returns
        -------
        int
            The substitutions, insertions and deletions together.
        """
        return paths.fewest_errors(self.graph, self.vocabulary, reference.split())

    def shifted(self, seconds: float) -> "Lattice":
        """Move the lattice in time.

        Parameters
        ----------
        seconds : float
            What to add to the time of every node.

        Returns
        -------
        Lattice
        """
        return replace(self, times=self.times + seconds)

    def _with_arcs(self, arcs: np.ndarray, **changes: np.ndarray) -> "Lattice":
        fields = {"times": self.times, **{name: getattr(self, name)[arcs] for name in ARC_FIELDS}, **changes}
        return self.from_arcs(self.vocabulary, weights=self.weights, complete=self.complete, **fields)

    def _word(self, arc: int, confidence: float | None = None) -> Word:
        start, end = self.times[[self.sources[arc], self.targets[arc]]].tolist()
        return Word(self.vocabulary[self.words[arc]], start, end, confidence)
