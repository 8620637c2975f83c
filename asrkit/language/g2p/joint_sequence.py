"""Grapheme-to-phoneme conversion (G2P) with a joint-sequence model (Bisani and Ney, 2008).

A graphone is a letter with its phones. A lexicon's entry is a sequence of graphones, and an n-gram model gives

    p(letters, phones) = product over i of p(graphone i | the graphones before it)

A beam search finds the likeliest graphones that spell a word.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import exp
from typing import NamedTuple, Self

import numpy as np

from asrkit._core.jit import kernel, plain, step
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

_HYPOTHESIS = np.dtype([("cost", "f8"), ("history", "i8"), ("phones", "i8"), ("graphone", "i8"), ("before", "i8")])
"""A sequence of graphones: its last one, and the hypothesis before that. `phones` is a hash, which is 0 for none."""
_HASH_BASE = 1_000_003


class _Tables(NamedTuple):
    """The n-gram model's arrays, as the search reads them."""

    start: int
    offsets: np.ndarray
    graphones: np.ndarray
    targets: np.ndarray
    backoffs: np.ndarray
    costs: np.ndarray
    backoff_costs: np.ndarray
    phones: np.ndarray
    """(graphones, most phones): a number from 1 up for each phone of a graphone, and then zeros."""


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
        wanted = np.array([*map(spans.get, letters), (END, END + 1)])
        costs, paths = (each.tolist() for each in _beam_search(self._tables, wanted, count))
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
    def _tables(self) -> _Tables:
        model = self.graphones
        numbers: dict[str, int] = {}
        phones = np.zeros((len(self._phones), max(map(len, self._phones))), np.int64)
        for row, names in zip(phones, self._phones, strict=True):
            row[: len(names)] = [numbers.setdefault(name, len(numbers) + 1) for name in names]
        offsets, graphones, targets, backoffs = (
            plain(each, np.int32) for each in (model.arc_offsets, model.arc_words, model.arc_targets, model.backoffs)
        )
        costs, backoff_costs = plain(model.arc_costs, np.float32), plain(model.backoff_costs, np.float32)
        return _Tables(model.start, offsets, graphones, targets, backoffs, costs, backoff_costs, phones)


@kernel
def _beam_search(model: _Tables, wanted: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the costs and the graphones of the best `count` pronunciations, or of as many as there are.

    Each row of `wanted` is the range of graphones that may stand in one place. The last row is the word's end.
    """
    width = WIDTH + 2 * count
    kept, sizes = np.empty((len(wanted), width), _HYPOTHESIS), np.zeros(len(wanted), np.int64)
    candidates = np.empty(width * (wanted[:, 1] - wanted[:, 0]).max(), _HYPOTHESIS)
    listed = np.empty(len(model.phones), np.bool_)
    for place in range(len(wanted)):
        found, cutoff = 0, np.inf
        for before in range(sizes[place - 1] if place else 1):
            cost, history, phones = 0.0, model.start, 0
            if place:
                earlier = kept[place - 1, before]
                cost, history, phones = earlier.cost, earlier.history, earlier.phones
            if wanted[place, 0] == END and not phones:
                continue
            listed[wanted[place, 0] : wanted[place, 1]] = False
            # A graphone that a history lists is not reached again by backing off.
            while history != NO_HISTORY and cost < cutoff:
                for arc in range(_first_arc(model, history, wanted[place, 0]), model.offsets[history + 1]):
                    graphone, total = model.graphones[arc], cost + model.costs[arc]
                    if graphone >= wanted[place, 1]:
                        break
                    if not listed[graphone] and total < cutoff:
                        new, found = candidates[found], found + 1
                        new.cost, new.history, new.graphone, new.before = total, model.targets[arc], graphone, before
                        new.phones = _extended_hash(phones, model.phones[graphone])
                        if new.phones:  # Silence must not crowd out every sound.
                            cutoff = min(cutoff, total + BEAM)
                    listed[graphone] = True
                cost, history = cost + model.backoff_costs[history], np.int64(model.backoffs[history])
        sizes[place] = _prune(candidates[:found], kept[place], count)

    costs, paths = np.empty(min(sizes[-1], count)), np.empty((min(sizes[-1], count), len(wanted)), np.int64)
    for rank in range(len(costs)):
        costs[rank], number = kept[-1, rank].cost, rank
        for place in range(len(wanted) - 1, -1, -1):
            paths[rank, place], number = kept[place, number].graphone, kept[place, number].before
    return costs, paths


@step
def _first_arc(model: _Tables, history: int, graphone: int) -> int:
    """Find by binary search the history's first arc whose graphone is not below this one."""
    low, high = np.int64(model.offsets[history]), np.int64(model.offsets[history + 1])
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if model.graphones[middle] < graphone else (low, middle)
    return int(low)


@step
def _extended_hash(earlier: int, phones: np.ndarray) -> int:
    for phone in phones:
        earlier = earlier * _HASH_BASE + phone if phone else earlier
    return earlier


@step
def _prune(candidates: np.ndarray, kept: np.ndarray, count: int) -> int:
    """Fill `kept` with the best candidates and return their number. Of those with one history, only `count` can win."""
    size = 0
    for _ in range(len(candidates)):
        best = 0
        for other in range(len(candidates)):
            if candidates[other].cost < candidates[best].cost:
                best = other
        new, rivals = candidates[best], 0
        for old in kept[:size]:
            if old.history == new.history:
                rivals += count if old.phones == new.phones else np.int64(old.phones != 0)
        if rivals < count:
            kept[size], size = new, size + 1
            if size == len(kept):
                break
        new.cost = np.inf
    return size
