"""Linear interpolation of two n-gram models into one, as SRILM's `ngram -mix-lm` does it (Stolcke, 2002).

    p(w | h) = (1 - weight) p_a(w | h) + weight p_b(w | h)

This is exact for each n-gram that either model lists. The others back off, with weights that are computed anew.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from asrkit.errors import require
from asrkit.language.automaton import END, MARKERS, START, UNKNOWN, LanguageModel
from asrkit.language.ngram.trie import EMPTY, NEVER, Listing, Ngrams

WORDS_PER_SENTENCE = 15


def unigram_model(frequencies: Mapping[str, float]) -> LanguageModel:
    """Make a model in which a word's probability does not depend on the words before it.

    Parameters
    ----------
    frequencies : mapping of str to float
        The probability or the count of each word.

    Returns
    -------
    LanguageModel
        Its sentences have 15 words on average.
    """
    words = [word for word, frequency in frequencies.items() if frequency != 0 and word not in MARKERS]
    shares = np.array([frequencies[word] for word in words], float)
    are_positive = len(words) and (shares > 0).all() and np.isfinite(shares.sum())
    require(are_positive, "There must be some words, and their frequencies must be positive and finite.")
    ending = 1 / (WORDS_PER_SENTENCE + 1)
    costs = np.append(np.full(len(MARKERS), NEVER), np.log(shares.sum() / (1 - ending)) - np.log(shares))
    costs[END] = -np.log(ending)
    listing = Listing(np.arange(len(costs))[:, None], costs, np.zeros(len(costs)))
    return Ngrams.from_listings((*MARKERS, *words), [listing]).to_model()


def interpolate(a: LanguageModel, b: LanguageModel, weight: float) -> LanguageModel:
    """Mix two n-gram models, such as a general one and one of your own texts.

    Parameters
    ----------
    a, b : LanguageModel
        Their orders and vocabularies may differ. Words match in any letter case, and are spelled as in `a`.
    weight : float
        The share of `b`, between 0 and 1.

    Returns
    -------
    LanguageModel
        It keeps any `residual` network of the model with the larger share.

    Examples
    --------
    >>> mixed = interpolate(unigram_model({"go": 1}), unigram_model({"stop": 1}), weight=0.1)
    >>> mixed.sentence_cost(["go"]) < mixed.sentence_cost(["stop"])
    True
    """
    require(0 < weight < 1, "The weight must be between 0 and 1.")
    words, numbers_of_b = _join_words(a, b)
    parts = [(Ngrams.from_model(a), np.arange(len(a.words))), (Ngrams.from_model(b), numbers_of_b)]
    listings = []
    for length in range(1, max(a.order, b.order) + 1):
        rows = np.vstack([numbers[_ngrams_of_length(part, length)] for part, numbers in parts])
        costs_a, costs_b = (_costs(part, numbers, rows, len(words)) for part, numbers in parts)
        costs = -np.logaddexp(np.log1p(-weight) - costs_a, np.log(weight) - costs_b)
        listings.append(Listing(rows, np.where(rows[:, -1] == START, NEVER, costs), np.zeros(len(rows))))
    mixed = Ngrams.from_listings(words, listings).normalised().to_model()
    return replace(mixed, residual=(b if weight > 0.5 else a).residual)


def _join_words(a: LanguageModel, b: LanguageModel) -> tuple[tuple[str, ...], np.ndarray]:
    """Return all the words, with those of `a` first, and the place of each word of `b` among them."""
    numbers = {word: number for number, word in enumerate(a.words)}
    places: list[int] = []
    for word in b.words:
        match = a.vocabulary.find(word)
        # Where `b` has "The" and "the", only one of them can be the word of `a`.
        if match is None or b.vocabulary.find(a.words[match]) != len(places):
            match = numbers.setdefault(word, len(numbers))
        places.append(match)
    return tuple(numbers), np.array(places)


def _ngrams_of_length(part: Ngrams, length: int) -> np.ndarray:
    level = part.levels[length - 1] if length <= part.order else slice(0, 0)
    return part.spell(np.arange(level.start, level.stop), length)


def _costs(part: Ngrams, numbers: np.ndarray, rows: np.ndarray, word_count: int) -> np.ndarray:
    """Compute the cost of each row's last word in one model. It is infinite for a word that the model lacks."""
    own = np.full(word_count, -1)
    own[numbers] = np.arange(len(numbers))
    contexts = np.full(len(rows), EMPTY)
    for column in rows.T[-part.order :]:
        words = own[column]
        costs, contexts = part.advance(contexts, np.where(words < 0, UNKNOWN, words))
    return np.where(words < 0, np.inf, costs)
