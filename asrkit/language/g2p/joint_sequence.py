"""Grapheme-to-phoneme conversion (G2P) with a joint-sequence model (Bisani and Ney, 2008).

A graphone is a letter with its phones. A lexicon's entry is a sequence of graphones, and an n-gram model gives

    p(letters, phones) = product over i of p(graphone i | the graphones before it)

A beam search finds the likeliest graphones that spell a word.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import exp
from typing import TYPE_CHECKING, Self

from asrkit.errors import require
from asrkit.language.automaton import MARKERS, LanguageModel
from asrkit.language.g2p.letter_alignment import align_letters
from asrkit.language.g2p.letters import base_letter, characters, is_spoken
from asrkit.language.ngram.kneser_ney import estimate
from asrkit.lexicon import Entry, Lexicon
from asrkit.text.numerals import has_number

if TYPE_CHECKING:
    from asrkit.language.g2p.beam_search import GraphoneSearch

ORDER = 7
MAX_NGRAMS = 300_000
MAX_LETTERS = 500


@dataclass(frozen=True, eq=False)
class PronunciationModel:
    """Guesses the pronunciations of words that a lexicon lacks.

    Examples
    --------
    >>> lexicon = Lexicon.from_entries([Entry("cat", ("K", "AE", "T")), Entry("sip", ("S", "IH", "P"))])
    >>> PronunciationModel.train(lexicon).guess("Spat")[0].phones
    ('S', 'P', 'AE', 'T')
    """

    graphones: LanguageModel
    """Its words, such as "x K S", are sorted, so those of one letter are neighbours."""

    def __post_init__(self) -> None:
        require(isinstance(self.graphones, LanguageModel), "The graphones must be an n-gram model.")
        names = self.graphones.words[len(MARKERS) :]
        are_sorted = all(isinstance(name, str) for name in names) and list(names) == sorted(names)
        require(are_sorted, "The graphones must be sorted strings.")
        require(all(name[1:2] in ("", " ") for name in names), "Each graphone must have exactly one letter.")

    @classmethod
    def train(cls, lexicon: Lexicon) -> Self:
        """Learn from a lexicon how letters sound.

        Parameters
        ----------
        lexicon : Lexicon
            Its words may be in any script.

        Returns
        -------
        PronunciationModel
        """
        entries = list(align_letters(lexicon))
        require(entries, "The lexicon has no words of ordinary length to learn pronunciations from.")
        return cls(estimate(entries, ORDER, max_ngrams=MAX_NGRAMS))

    def guess(self, word: str, count: int = 1) -> list[Entry]:
        """Find the likeliest pronunciations of a word.

        Parameters
        ----------
        word : str
            An unknown letter in it is read without its accent, or passed over.
        count : int
            The most pronunciations to return.

        Returns
        -------
        list of Entry
            The best comes first, with probability 1. The list is empty if no letter is known, or if the word has digits
            other than tone marks.
        """
        spans = self._graphones_of_letters
        letters = [each if each in spans else base_letter(each) for each in characters(word)]
        letters = [letter for letter in letters if letter in spans]
        if has_number(word) or len(letters) > MAX_LETTERS or not any(map(is_spoken, letters)):
            return []
        costs, paths = self._search.best([spans[letter] for letter in letters], count)
        return [
            Entry(word, tuple(phone for graphone in path for phone in self._phones[graphone]), exp(costs[0] - cost))
            for cost, path in zip(costs, paths, strict=True)
        ]

    @cached_property
    def _graphones_of_letters(self) -> dict[str, tuple[int, int]]:
        """The first of each letter's graphones, and their end."""
        names = self.graphones.words
        runs = ((letter, list(run)) for letter, run in groupby(range(len(MARKERS), len(names)), lambda n: names[n][0]))
        return {letter: (run[0], run[-1] + 1) for letter, run in runs}

    @cached_property
    def _phones(self) -> list[list[str]]:
        return [[]] * len(MARKERS) + [name[1:].split() for name in self.graphones.words[len(MARKERS) :]]

    @cached_property
    def _search(self) -> "GraphoneSearch":
        from asrkit.language.g2p.beam_search import GraphoneSearch  # numba is slow to import.

        return GraphoneSearch.of(self.graphones, self._phones)
