"""The language model as a weighted finite-state automaton with back-off arcs.

Both n-gram models and grammars take this form, which Kaldi calls G (Allauzen, Mohri and Roark, 2003,
"Generalized algorithms for constructing statistical language models"). A state is called a history, because
it stands for the words so far. A cost is the negative natural logarithm of a probability:

    cost(w | h) = the cost of the arc for w                 if history h has one
                = backoff_cost(h) + cost(w | backoff(h))    if not, and h has a back-off
                = infinity                                  otherwise
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from asrkit._core.ragged import are_indices, are_offsets
from asrkit.errors import require
from asrkit.language.residual import ResidualModel
from asrkit.text import Vocabulary

END, START, UNKNOWN = 0, 1, 2
MARKERS = ("</s>", "<s>", "<unk>")
"""The first three words of every model."""
NO_HISTORY = -1


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """Gives the probability of each word after the words before it.

    Make one with `estimate` or `read_arpa`, or take it from a `Grammar`. All arrays are int32 or float32.

    Notes
    -----
    Every arc into one history carries the same word, except that END leads to history 0. The search keeps
    histories apart, so this is what keeps competing words alive for the lattice. In an n-gram model, history 0
    is the empty one, and each word has a history of its own even if no n-gram extends it.
    """

    words: tuple[str, ...]
    start: int
    """The history in which a sentence begins."""
    arc_offsets: np.ndarray
    """History h has arcs `arc_offsets[h]` up to `arc_offsets[h + 1]`, sorted by word."""
    arc_words: np.ndarray
    arc_costs: np.ndarray
    arc_targets: np.ndarray
    """The history after each arc's word."""
    backoffs: np.ndarray
    """The shorter history of each, always a lower number, or NO_HISTORY."""
    backoff_costs: np.ndarray
    order: int = 0
    """The n of an n-gram model, or 0 for a grammar."""
    residual: ResidualModel | None = None
    """A network that corrects the costs of dictation's lattices. The methods here give the n-grams' costs alone."""

    def __post_init__(self) -> None:
        histories, arcs = len(self.backoffs), len(self.arc_words)
        require(self.words[:3] == MARKERS, f"The words of a language model must begin with {MARKERS}.")
        require(isinstance(self.start, int) and 0 <= self.start < histories, "The start must be one of the histories.")
        has_offsets = len(self.arc_offsets) == histories + 1 and are_offsets(self.arc_offsets, arcs)
        require(has_offsets, "The arc offsets must divide the arcs among the histories.")
        are_whole = self.arc_words.shape == self.arc_costs.shape == self.arc_targets.shape == (arcs,)
        require(are_whole, "Each arc must have one word, one cost and one target.")
        have_backoffs = self.backoffs.shape == self.backoff_costs.shape == (histories,)
        require(have_backoffs, "Each history must have one back-off and one back-off cost.")
        require(are_indices(self.arc_words, len(self.words)), "Each arc must carry one of the model's words.")
        require(are_indices(self.arc_targets, histories), "Each arc must lead to one of the histories.")
        lead_back = are_indices(self.backoffs, histories, NO_HISTORY) and (self.backoffs < np.arange(histories)).all()
        require(lead_back, "Each back-off must lead to an earlier history, or to none.")
        are_finite = np.isfinite(self.arc_costs).all() and np.isfinite(self.backoff_costs).all()
        require(are_finite, "The costs of a language model must be finite.")

    def __repr__(self) -> str:
        kind = f"{self.order}-gram" if self.order else "grammar"
        return f"<LanguageModel: {kind} of {len(self.words) - len(MARKERS):,} words and {len(self.arc_words):,} arcs>"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Finds the number of a word, in any letter case."""
        return Vocabulary(self.words)

    def advance(self, history: int, word: int) -> tuple[float, int]:
        """Follow one word from a history, backing off as needed.

        Parameters
        ----------
        history : int
            `start`, or a history that an earlier call returned.
        word : int
            An index into `words`.

        Returns
        -------
        cost : float
            The negative natural logarithm of the word's probability. It is infinite if the word cannot follow.
        history : int
            The history after the word.
        """
        cost = 0.0
        while history != NO_HISTORY:
            first, last = self.arc_offsets[history : history + 2]
            arc = first + self.arc_words[first:last].searchsorted(np.int32(word))
            if arc < last and self.arc_words[arc] == word:
                return cost + float(self.arc_costs[arc]), int(self.arc_targets[arc])
            cost += float(self.backoff_costs[history])
            history = int(self.backoffs[history])
        return inf, NO_HISTORY

    def sentence_cost(self, words: Iterable[str]) -> float:
        """Score a whole sentence, including its end.

        Parameters
        ----------
        words : iterable of str
            A word that the model lacks counts as `<unk>`.

        Returns
        -------
        float
            The negative natural logarithm of the sentence's probability.
        """
        total, history = 0.0, self.start
        for word in words:
            index = self.vocabulary.find(word)
            cost, history = self.advance(history, UNKNOWN if index is None else index)
            total += cost
        return total + self.advance(history, END)[0]
