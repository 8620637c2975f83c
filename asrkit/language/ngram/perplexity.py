"""Perplexity, the usual measure of how well a language model predicts a text (Jurafsky and Martin, chapter 3).

    perplexity = exp( -(1 / N) sum of log p(w | h) )

The sum runs over the N known words and sentence ends. Words that the model lacks are left out, as in SRILM.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.language.automaton import END, UNKNOWN, LanguageModel


@dataclass(frozen=True)
class Perplexity:
    """How well a language model predicts a text.

    Attributes
    ----------
    value : float
        The perplexity. Lower is better.
    words : int
        The number of words in the text.
    unknown_words : int
        How many of them the model lacks.
    """

    value: float
    words: int
    unknown_words: int

    @property
    def unknown_rate(self) -> float:
        """The share of the words that the model lacks, also called the out-of-vocabulary rate."""
        return self.unknown_words / self.words

    def __str__(self) -> str:
        return f"perplexity {self.value:.1f}, {self.unknown_rate:.2%} of {self.words:,} words unknown"


def perplexity(model: LanguageModel, sentences: Iterable[Sequence[str]]) -> Perplexity:
    """Measure how well a language model predicts a text.

    Parameters
    ----------
    model : LanguageModel
    sentences : iterable of sequence of str
        A text that the model was not estimated from.

    Returns
    -------
    Perplexity
        Two values can be compared only if the models lack the same words.

    Examples
    --------
    >>> from asrkit.language import estimate
    >>> perplexity(estimate([["go", "left"]]), [["go", "home"]]).unknown_rate
    0.5
    """
    total, words, unknown_words, ends = 0.0, 0, 0, 0
    for sentence in filter(len, sentences):
        history = model.start
        for word in sentence:
            number = model.vocabulary.find(word) or UNKNOWN
            cost, history = model.advance(history, number)
            if number == UNKNOWN:
                unknown_words += 1
            else:
                total += cost
        total += model.advance(history, END)[0]
        words += len(sentence)
        ends += 1
    require(words, "There are no words to measure perplexity on.")
    with np.errstate(over="ignore"):
        return Perplexity(float(np.exp(total / (words - unknown_words + ends))), words, unknown_words)
