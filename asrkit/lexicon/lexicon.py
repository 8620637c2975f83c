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
    """One pronunciation of a word.

    The four numbers are the optional columns of a Kaldi or Montreal Forced Aligner lexicon (Chen, Xu, Wu, Povey
    and Khudanpur, 2015, "Pronunciation and silence probability modeling for ASR").

    Parameters
    ----------
    word : str
        The word as it is written.
    phones : tuple of str
        The names of its phones, which may be any strings.
    probability : float
        The probability of this pronunciation, relative to the word's likeliest.
    pause_after, after_pause, after_speech : float
        How the word goes with pauses, as described at each field.
    """

    word: str
    phones: tuple[str, ...]
    probability: float = 1.0
    pause_after: float = 0.5
    """The probability of a pause after the word."""
    after_pause: float = 1.0
    """How much likelier than other words this one is after a pause."""
    after_speech: float = 1.0
    """How much likelier than other words this one is straight after another word."""


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A pronouncing dictionary, which gives each word one or more sequences of phones.

    Make one with `read_lexicon` or `Lexicon.from_entries`. Words are found in any letter case. Words and
    pronunciations are both numbered from 0, and the pronunciations of one word are neighbours.

    Examples
    --------
    >>> lexicon = Lexicon.from_entries([Entry("read", ("R", "IY", "D")), Entry("read", ("R", "EH", "D"))])
    >>> "READ" in lexicon
    True
    >>> [entry.phones for entry in lexicon.entries("read")]
    [('R', 'IY', 'D'), ('R', 'EH', 'D')]
    """

    words: tuple[str, ...]
    phone_names: tuple[str, ...]
    word_offsets: np.ndarray
    """Word w has pronunciations `word_offsets[w]` up to `word_offsets[w + 1]`."""
    phone_offsets: np.ndarray
    """Pronunciation p is `phones[phone_offsets[p] : phone_offsets[p + 1]]`."""
    phones: np.ndarray
    probabilities: np.ndarray
    """(pronunciations, 4): the four probabilities of each `Entry`."""

    def __post_init__(self) -> None:
        count = len(self.phone_offsets) - 1
        require(all(isinstance(name, str) for name in self.phone_names), "The names of phones must be strings.")
        require(len(self.word_offsets) == len(self.words) + 1, "A lexicon must have an offset for each word.")
        require(are_offsets(self.word_offsets, count, 1), "Each word of a lexicon must have a pronunciation.")
        require(are_offsets(self.phone_offsets, len(self.phones), 1), "Each pronunciation must have a phone.")
        are_named = self.phones.ndim == 1 and are_indices(self.phones, len(self.phone_names))
        require(are_named, "The phones of a lexicon must be indices into its phone names.")
        require(self.probabilities.shape == (count, 4), f"The probabilities must have the shape ({count}, 4).")
        are_positive = ((self.probabilities > 0) & (self.probabilities < np.inf)).all()
        require(are_positive, "The probabilities of a lexicon must be positive and finite.")
        require((self.probabilities[:, 1] < 1).all(), "The probability of a pause after a word must be below 1.")

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self.words):,} words and {len(self.probabilities):,} pronunciations>"

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> Self:
        """Make a lexicon from pronunciations in any order.

        Parameters
        ----------
        entries : iterable of Entry
            Of two with the same word and phones, the first counts. One with no phones is left out.

        Returns
        -------
        Lexicon
            Its words are in the order in which they first occur.
        """
        by_word: dict[str, dict[tuple[str, ...], Entry]] = {}
        for entry in entries:
            if entry.phones:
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
        """Finds the number of a word, in any letter case."""
        return Vocabulary(self.words)

    @cached_property
    def word_of(self) -> np.ndarray:
        """The number of the word that each pronunciation belongs to, with the shape (pronunciations,)."""
        return row_of_each(self.word_offsets)

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def variants(self, word: str) -> range:
        """Return the numbers of a word's pronunciations. The range is empty if the word is unknown."""
        index = self.vocabulary.find(word)
        return range(0) if index is None else range(*self.word_offsets[index : index + 2])

    def entry(self, pronunciation: int) -> Entry:
        """Return the pronunciation with the given number."""
        start, end = self.phone_offsets[pronunciation : pronunciation + 2]
        phones = tuple(self.phone_names[phone] for phone in self.phones[start:end].tolist())
        word = self.words[self.word_of[pronunciation]]
        return Entry(word, phones, *self.probabilities[pronunciation].tolist())

    def entries(self, word: str | None = None) -> list[Entry]:
        """List the pronunciations of one word, or of all words.

        Parameters
        ----------
        word : str, optional
            The word, in any letter case.

        Returns
        -------
        list of Entry
            It is empty if the word is unknown.
        """
        return [self.entry(p) for p in (range(len(self.word_of)) if word is None else self.variants(word))]

    def select(self, words: np.ndarray, spellings: Sequence[str]) -> "Lexicon":
        """Make a lexicon of only some of the words.

        Parameters
        ----------
        words : np.ndarray [shape=(n,)]
            The numbers of the words to keep.
        spellings : sequence of str
            How the new lexicon spells each of them.

        Returns
        -------
        Lexicon
        """
        _, kept = gather_rows(self.word_offsets, words)
        return self._regrouped(spellings, np.diff(self.word_offsets)[words], kept)

    def merged(self, entries: Iterable[Entry]) -> "Lexicon":
        """Add pronunciations, of new words or of known ones.

        Parameters
        ----------
        entries : iterable of Entry
            They go before the pronunciations that their words already have, and replace any with the same phones.

        Returns
        -------
        Lexicon
            Known words keep their spelling, their number and their other pronunciations. New words follow them.

        Examples
        --------
        >>> lexicon = Lexicon.from_entries([Entry("read", ("R", "IY", "D"))])
        >>> [entry.phones for entry in lexicon.merged([Entry("Read", ("R", "EH", "D"))]).entries("read")]
        [('R', 'EH', 'D'), ('R', 'IY', 'D')]
        """
        added = Lexicon.from_entries(entries)
        if not added.words:
            return self
        words, owners = list(self.words), []
        is_kept = np.ones(len(self.word_of), bool)
        for word in added.words:
            if (number := self.vocabulary.find(word)) is None:
                number = len(words)
                words.append(word)
            else:
                repeated = {entry.phones for entry in added.entries(word)}
                for variant in self.variants(word):
                    is_kept[variant] &= self.entry(variant).phones not in repeated
            owners.append(number)
        # The added pronunciations are listed first, and a stable sort by word keeps them so.
        kept = np.append(len(is_kept) + np.arange(len(added.word_of)), np.flatnonzero(is_kept))
        word_of = np.append(np.array(owners)[added.word_of], self.word_of[is_kept])
        return self.concatenated(added)._regrouped(words, np.bincount(word_of), kept[word_of.argsort(kind="stable")])

    def _regrouped(self, words: Sequence[str], counts: np.ndarray, kept: np.ndarray) -> "Lexicon":
        """Deal out the `kept` pronunciations in order, `counts[w]` of them to word w."""
        return Lexicon(
            tuple(words),
            self.phone_names,
            offsets_of(counts).astype(np.int32),
            offsets_of(np.diff(self.phone_offsets)[kept]).astype(np.int32),
            self.phones[gather_rows(self.phone_offsets, kept)[1]],
            self.probabilities[kept],
        )

    def concatenated(self, more: "Lexicon") -> "Lexicon":
        """Append the arrays of another lexicon, so that every pronunciation here keeps its number.

        This serves a decoder, which refers to pronunciations by number. A word that both lexicons have is listed
        twice, so use `merged` for a lexicon in which words are looked up.

        Parameters
        ----------
        more : Lexicon

        Returns
        -------
        Lexicon
        """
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
