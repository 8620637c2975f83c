"""Perplexity: exp of the mean cost of a word or a sentence's end, leaving out words that the model lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from asrkit.errors import require
from asrkit.language.automaton import END, UNKNOWN, LanguageModel


@dataclass(frozen=True)
class Perplexity:
    value: float
    words: int
    unknown_words: int

    @property
    def unknown_rate(self) -> float:
        return self.unknown_words / self.words

    def __str__(self) -> str:
        return f"perplexity {self.value:.1f}, {self.unknown_rate:.2%} of {self.words:,} words unknown"


def perplexity(model: LanguageModel, sentences: Iterable[Sequence[str]]) -> Perplexity:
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
    require(words, "some words to measure perplexity on")
    with np.errstate(over="ignore"):
        return Perplexity(float(np.exp(total / (words - unknown_words + ends))), words, unknown_words)
