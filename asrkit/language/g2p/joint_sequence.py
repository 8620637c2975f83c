"""Grapheme-to-phoneme conversion (G2P) with a joint-sequence model (Bisani and Ney, 2008).

A graphone is a letter with its phones. A lexicon's entry is a sequence of graphones, and an n-gram model gives

    p(letters, phones) = product over i of p(graphone i | the graphones before it)

A beam search finds the likeliest graphones that spell a word.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, inf
from typing import NamedTuple, Self

from asrkit.errors import require
from asrkit.language.automaton import END, MARKERS, NO_HISTORY, LanguageModel
from asrkit.language.g2p.letter_alignment import align_letters
from asrkit.language.g2p.letters import base_letter, characters, is_spoken
from asrkit.language.ngram.kneser_ney import estimate
from asrkit.lexicon import Entry, Lexicon
from asrkit.text.numerals import has_number

ORDER = 7
MAX_NGRAMS = 300_000
BEAM, WIDTH = 9.0, 16
MAX_LETTERS = 500


class _Hypothesis(NamedTuple):
    cost: float
    history: int
    phones: str
    """The phones so far, each after a space."""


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
        letters = [
            character if self._graphones_of(character) else base_letter(character) for character in characters(word)
        ]
        letters = list(filter(self._graphones_of, letters))
        if has_number(word) or len(letters) > MAX_LETTERS or not any(map(is_spoken, letters)):
            return []
        guesses = [_Hypothesis(0.0, self.graphones.start, "")]
        for letter in letters:
            guesses = _best(self._extend(guesses, self._graphones_of(letter)), count)
        costs: dict[str, float] = {}
        for cost, _, phones in sorted(self._extend([guess for guess in guesses if guess.phones], range(END + 1))):
            costs.setdefault(phones, cost)
        least = min(costs.values(), default=0.0)
        return [Entry(word, tuple(phones.split()), exp(least - costs[phones])) for phones in costs][:count]

    def _graphones_of(self, letter: str) -> range:
        """Return the numbers of the graphones that have this letter."""
        first = bisect_left(self.graphones.words, letter, len(MARKERS))
        return range(first, bisect_left(self.graphones.words, letter + "!", first))  # "!" sorts after " "

    def _extend(self, guesses: list[_Hypothesis], wanted: range) -> Iterator[_Hypothesis]:
        """Follow each guess with the wanted graphones, as far as the beam allows."""
        model, cutoff = self.graphones, inf
        arrays = model.arc_offsets, model.arc_words, model.arc_costs, model.arc_targets, model.backoffs
        offsets, words, costs, targets, backoffs = (array.data for array in arrays)  # quicker to index
        for cost, history, phones in guesses:
            listed = set()
            while history != NO_HISTORY and cost < cutoff:
                first = bisect_left(words, wanted.start, offsets[history], offsets[history + 1])
                for arc in range(first, bisect_left(words, wanted.stop, first, offsets[history + 1])):
                    if words[arc] not in listed and (total := cost + costs[arc]) < cutoff:
                        longer = phones if words[arc] == END else phones + model.words[words[arc]][1:]
                        if longer and total + BEAM < cutoff:  # silence must not crowd out every sound
                            cutoff = total + BEAM
                        yield _Hypothesis(total, targets[arc], longer)
                    listed.add(words[arc])
                cost += model.backoff_costs.item(history)
                history = backoffs[history]


def _best(guesses: Iterator[_Hypothesis], count: int) -> list[_Hypothesis]:
    """Prune the hypotheses. Of those with the same history, only the best `count` can win."""
    kept: dict[tuple[int, str], _Hypothesis] = {}
    per_history: Counter[int] = Counter()
    for guess in sorted(guesses):
        if per_history[guess.history] < count and guess[1:] not in kept:
            kept[guess[1:]] = guess
            per_history[guess.history] += bool(guess.phones)
            if len(kept) == WIDTH + 2 * count:
                break
    return list(kept.values())
