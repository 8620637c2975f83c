"""Pronunciations for any written token, such as an unknown word, a number or a phrase.

A token is first read out as words (text normalisation). Each word's phones come from the lexicon or, failing
that, from grapheme-to-phoneme conversion. The decoder sees the whole token as one word, so that results show it
as it was written. A speaker may still pause between its words, so some of its pronunciations have the silence
phone there.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import prod

import numpy as np

from asrkit._core.progress import log, some
from asrkit.hmm.context import SILENCE_NAME
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.letters import spelling
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.lexicon import Entry, Lexicon
from asrkit.text import fold, spoken_forms, trim
from asrkit.text.alternatives import best_combinations
from asrkit.text.spoken import MAX_READINGS, possible_initialisms

GUESSES_PER_WORD = 2
MAX_VARIANTS = 8
"""The most combinations of its words' pronunciations that one reading gets."""
MAX_PAUSE_PATTERNS = 32
"""The most placements of pauses that a token's first reading gets. Each later reading gets half as many."""
PAUSE_PROBABILITY = 0.25
"""The probability of a pronunciation with pauses, relative to the same one without."""


@dataclass(frozen=True, eq=False)
class Pronouncer:
    """Finds the pronunciations of written text.

    Parameters
    ----------
    lexicon : Lexicon
        The known words. Its `phone_names` are the only phones that a guess may use.
    g2p : PronunciationModel or SpellingTable, optional
        Guesses the phones of unknown words. Without it, a word's letters are its phones.
    language : str, optional
        The code of the language in which numbers and abbreviations are read out.

    Examples
    --------
    >>> lexicon = Lexicon.from_entries([Entry("twenty", ("T", "W", "EH", "N", "IY")), Entry("two", ("T", "UW"))])
    >>> [" ".join(entry.phones) for entry in Pronouncer(lexicon, language="en").pronounce("22")]
    ['T W EH N IY T UW', 'T W EH N IY <sil> T UW']
    """

    lexicon: Lexicon
    g2p: PronunciationModel | SpellingTable | None = None
    language: str | None = None

    def pronounce(self, phrase: str) -> list[Entry]:
        """List the ways to say a text as if it were one word.

        Parameters
        ----------
        phrase : str
            Any text, such as an unknown word, a number or several words.

        Returns
        -------
        list of Entry
            The likeliest first. It is empty if the text is not speech, or has a word that cannot be pronounced.
        """
        tokens = spoken_forms(phrase, self.lexicon, self.language)
        entries: dict[tuple[str, ...], Entry] = {}
        for rank, readings in enumerate(best_combinations((token.readings for token in tokens), MAX_READINGS)):
            choices = [self.lexicon.entries(word) or self._guess(word) for reading in readings for word in reading]
            for variant, words in enumerate(best_combinations(choices, MAX_VARIANTS) if choices else ()):
                patterns = 2 if variant else max(MAX_PAUSE_PATTERNS >> rank, 2)
                for pauses in islice(_pause_patterns(len(words)), patterns):
                    phones = tuple(_joined(words, pauses))
                    probability = prod(word.probability for word in words) * (PAUSE_PROBABILITY if pauses else 1)
                    entries.setdefault(phones, Entry(phrase, phones, max(probability, 1e-6), self.usual_pause))
        return list(entries.values())

    def lexicon_of(self, words: Iterable[str], own: Mapping[str, Sequence[Entry]] | None = None) -> Lexicon:
        """Make a lexicon of just the given words, such as those of a grammar.

        Parameters
        ----------
        words : iterable of str
            The words, in the spelling that the new lexicon is to have.
        own : mapping of str to sequence of Entry, optional
            The user's pronunciations, by folded word. They go before those of the lexicon.

        Returns
        -------
        Lexicon
            Unknown words are read out or guessed. Those for which that fails are left out, with a warning.
        """
        own = own or {}
        numbers = {word: self.lexicon.vocabulary.find(word) for word in words}
        known = {word: number for word, number in numbers.items() if number is not None}
        initialisms = possible_initialisms(list(numbers))
        added = {
            word: own.get(fold(word)) or own.get(fold(trim(word))) or self.pronounce(word)
            for word in numbers
            if word not in known or word in initialisms or (own and fold(word) in own)
        }
        if lacking := [word for word, entries in added.items() if not entries]:
            log.warning(f"Found no pronunciation for {some(lacking, 'word')}")
        lexicon = self.lexicon.select(np.array(list(known.values()), int), list(known))
        return lexicon.merged(entry._replace(word=word) for word, entries in added.items() for entry in entries)

    @cached_property
    def usual_pause(self) -> float:
        """The median probability of a pause after a word of the lexicon, which new words are given."""
        pauses = np.sort(self.lexicon.probabilities[:, 1])
        return float(pauses[len(pauses) // 2])

    def _guess(self, word: str) -> list[Entry]:
        names = set(self.lexicon.phone_names)
        if self.g2p is None:
            letters = tuple(letter for letter in spelling(word) if letter in names)
            return [Entry(word, letters)] if letters else []
        if isinstance(self.g2p, SpellingTable):  # A tone that training never met on this vowel is dropped.
            from asrkit.hmm.phone_set import base_name  # It brings numba, which is slow to import.

            known = {base_name(name): name for name in sorted(names, reverse=True)} | {name: name for name in names}
            guesses = [[known.get(p) or known.get(base_name(p), "") for p in e.phones] for e in self.g2p.guess(word)]
            return [Entry(word, tuple(phones)) for phones in guesses if all(phones)]
        return [entry for entry in self.g2p.guess(word, GUESSES_PER_WORD) if names.issuperset(entry.phones)]


def _pause_patterns(word_count: int) -> Iterator[frozenset[int]]:
    """Yield the sets of words that a pause may precede: none, all but the first, each one, each two, and so on.

    A pause can be as short as a phone, so pausing everywhere is a fair substitute for a pattern that is cut off.
    """
    gaps = range(1, word_count)
    for count in dict.fromkeys([0, len(gaps), *gaps]):
        yield from map(frozenset, combinations(gaps, count))


def _joined(words: Sequence[Entry], pauses: frozenset[int]) -> Iterator[str]:
    for place, word in enumerate(words):
        if place in pauses:
            yield SILENCE_NAME
        yield from word.phones
