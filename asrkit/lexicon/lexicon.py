"""A pronouncing dictionary in flat arrays, so that a large one loads at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asrkit._core.ragged import are_indices, are_offsets, gather_rows, offsets_of, row_of_each
from asrkit.errors import require
from asrkit.text import Vocabulary


class Entry(NamedTuple):
    """One pronunciation, with the four optional columns of a Kaldi or Montreal Forced Aligner lexicon."""

    word: str
    phones: tuple[str, ...]
    probability: float = 1.0
    pause_after: float = 0.5
    """The probability of a pause after the word."""
    after_pause: float = 1.0
    """How much likelier than other words this one is after a pause."""
    after_speech: float = 1.0


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: tuple[str, ...]
    phone_names: tuple[str, ...]
    word_offsets: np.ndarray
    """Word w has pronunciations `word_offsets[w]` up to `word_offsets[w + 1]`."""
    phone_offsets: np.ndarray
    """Pronunciation p is `phones[phone_offsets[p] : phone_offsets[p + 1]]`."""
    phones: np.ndarray
    probabilities: np.ndarray
    """(pronunciations, 4): the numbers of each `Entry`."""

    def __post_init__(self) -> None:
        count = len(self.phone_offsets) - 1
        require(all(isinstance(name, str) for name in self.phone_names), "phones to be named")
        require(len(self.word_offsets) == len(self.words) + 1, "an offset for each word")
        require(are_offsets(self.word_offsets, count, 1), "a pronunciation for each word")
        require(are_offsets(self.phone_offsets, len(self.phones), 1), "a phone in each pronunciation")
        require(self.phones.ndim == 1 and are_indices(self.phones, len(self.phone_names)), "known phones")
        require(self.probabilities.shape == (count, 4), "four numbers a pronunciation")
        require(((self.probabilities > 0) & (self.probabilities < np.inf)).all(), "positive probabilities")
        require((self.probabilities[:, 1] < 1).all(), "no pause to be certain")

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> Self:
        """Gather entries by word. Of two with the same word and phones, the first counts."""
        by_word: dict[str, dict[tuple[str, ...], Entry]] = {}
        for entry in entries:
            by_word.setdefault(entry.word, {}).setdefault(entry.phones, entry)
        kept = [entry for variants in by_word.values() for entry in variants.values()]
        names = sorted({phone for entry in kept for phone in entry.phones})
        index = {name: number for number, name in enumerate(names)}
        return cls(
            tuple(by_word),
            tuple(names),
            offsets_of([len(variants) for variants in by_word.values()]).astype(np.int32),
            offsets_of([len(entry.phones) for entry in kept]).astype(np.int32),
            np.array([index[phone] for entry in kept for phone in entry.phones], np.int16),
            np.array([entry[2:] for entry in kept], np.float32).reshape(-1, 4),
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def word_of(self) -> np.ndarray:
        """The word of each pronunciation."""
        return row_of_each(self.word_offsets)

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def variants(self, word: str) -> range:
        """The numbers of a word's pronunciations: none if it is unknown."""
        index = self.vocabulary.find(word)
        return range(0) if index is None else range(*self.word_offsets[index : index + 2])

    def entry(self, pronunciation: int) -> Entry:
        start, end = self.phone_offsets[pronunciation : pronunciation + 2]
        phones = tuple(self.phone_names[phone] for phone in self.phones[start:end].tolist())
        word = self.words[self.word_of[pronunciation]]
        return Entry(word, phones, *self.probabilities[pronunciation].tolist())

    def entries(self, word: str | None = None) -> list[Entry]:
        """The pronunciations of one word, or of all."""
        return [self.entry(p) for p in (range(len(self.word_of)) if word is None else self.variants(word))]

    def select(self, words: np.ndarray, spellings: Sequence[str]) -> "Lexicon":
        """Only the words with those numbers, under new spellings."""
        _, kept = gather_rows(self.word_offsets, words)
        return Lexicon(
            tuple(spellings),
            self.phone_names,
            offsets_of(np.diff(self.word_offsets)[words]).astype(np.int32),
            offsets_of(np.diff(self.phone_offsets)[kept]).astype(np.int32),
            self.phones[gather_rows(self.phone_offsets, kept)[1]],
            self.probabilities[kept],
        )

    def extended(self, entries: Iterable[Entry]) -> "Lexicon":
        """With new words after the old ones, which keep their numbers."""
        more = Lexicon.from_entries(entries)
        names = tuple(dict.fromkeys(self.phone_names + more.phone_names))
        renumbered = np.array([names.index(name) for name in more.phone_names], np.int16)
        return Lexicon(
            self.words + more.words,
            names,
            np.append(self.word_offsets, more.word_offsets[1:] + self.word_offsets[-1]),
            np.append(self.phone_offsets, more.phone_offsets[1:] + self.phone_offsets[-1]),
            np.append(self.phones, renumbered[more.phones]),
            np.vstack([self.probabilities, more.probabilities]),
        )
