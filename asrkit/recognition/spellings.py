"""How words are written in results: the user's own phrases and spellings, and numbers as digits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from asrkit.lattice import Lattice
from asrkit.lattice.lattice import ARC_FIELDS
from asrkit.lexicon import Lexicon
from asrkit.text import fold
from asrkit.transcript import Word

_PAUSE_BETWEEN_NUMBERS = 0.5


@dataclass(frozen=True)
class Spellings:
    """The words and phrases that a user has given. The decoder takes each phrase for one word."""

    vocabulary: tuple[str, ...]
    """The decoder's words, and then any that occur only within phrases."""
    parts: dict[int, list[int]]
    """The words of each phrase, all as indices into `vocabulary`."""
    written: dict[tuple[str, ...], list[str]]
    """The user's spelling of each word or phrase, by its folded words."""

    @classmethod
    def of(cls, phrases: Iterable[str], lexicon: Lexicon) -> Self:
        """Prepare for the lattices of a decoder that has this lexicon."""
        written = {tuple(fold(phrase).split()): phrase.split() for phrase in phrases}
        find, more = lexicon.vocabulary.find, dict[str, int]()
        parts = {
            number: [
                more.setdefault(word, len(lexicon.words) + len(more)) if (known := find(word)) is None else known
                for word in words
            ]
            for words in written
            if len(words) > 1 and (number := find(" ".join(words))) is not None
        }
        return cls((*lexicon.words, *more), parts, written)

    def word_by_word(self, lattice: Lattice) -> Lattice:
        """Give each word of a phrase an arc, so that it lines up with the paths that have the same words singly.

        The phrase's time is shared out by the lengths of the words, and its costs go with the first.
        """
        phrases = np.flatnonzero(np.isin(lattice.words, list(self.parts)))
        if not len(phrases):
            return replace(lattice, vocabulary=self.vocabulary)
        times, fields = lattice.times.tolist(), {name: getattr(lattice, name).tolist() for name in ARC_FIELDS}
        for arc in phrases:
            first, *others = words = self.parts[lattice.words[arc]]
            letters = np.cumsum([len(self.vocabulary[word]) for word in words])
            nodes = [*range(len(times), len(times) + len(others)), lattice.targets[arc]]
            times += np.interp(
                letters[:-1], (0, letters[-1]), lattice.times[[lattice.sources[arc], nodes[-1]]]
            ).tolist()
            fields["words"][arc], fields["targets"][arc] = first, nodes[0]
            for word, (source, target) in zip(others, pairwise(nodes), strict=True):
                for name, value in zip(
                    ARC_FIELDS, (source, target, word, lattice.pronunciations[arc], 0, 0, 0), strict=True
                ):
                    fields[name].append(value)
        order = np.argsort(times, kind="stable")
        fields["sources"], fields["targets"] = np.argsort(order)[[fields["sources"], fields["targets"]],]
        settings = {"weights": lattice.weights, "complete": lattice.complete}
        return Lattice.from_arcs(self.vocabulary, np.array(times)[order], **fields, **settings)

    def respelled(self, words: Sequence[Word]) -> list[Word]:
        """Write the user's words and phrases as they were given. Where two overlap, the longer one decides."""
        folded, respelled = [fold(word.word) for word in words], list(words)
        for length in sorted(set(map(len, self.written))):
            for first in range(len(words)):
                for place, text in enumerate(self.written.get(tuple(folded[first : first + length]), ()), first):
                    respelled[place] = replace(words[place], word=text)
        return respelled


def with_digits(words: Sequence[Word]) -> list[Word]:
    """Make one word, in digits, of the English words of each number."""
    from asrkit.text.english.digits import find_numbers

    gaps = ((after.start or 0) - (before.end or 0) for before, after in pairwise(words))
    pauses = [place for place, gap in enumerate(gaps, 1) if gap > _PAUSE_BETWEEN_NUMBERS]
    written: list[Word] = []
    for run in (list(words[first:end]) for first, end in pairwise([0, *pauses, len(words)])):
        spoken = [word.word if word.word.istitle() else fold(word.word) for word in run]  # Names stay as they are.
        for first, end, digits in reversed(list(find_numbers(spoken))):
            confidence = min((word.confidence for word in run[first:end] if word.confidence is not None), default=None)
            run[first:end] = [replace(run[first], word=digits, end=run[end - 1].end, confidence=confidence)]
        written += run
    return written
