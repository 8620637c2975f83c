"""Vocabulary expansion: making up the words that a small text is likeliest to lack (Trmal and others, 2014).

Half an hour of transcripts misses a fifth of the words that come next, and a recogniser can write only the words
that it knows. But words of one language are spelled alike. So an n-gram model of letters is estimated from the known
words, and its most probable other words join the language model as unigrams. Together they get the probability that a
word is new, which is about the share of the text's words that occur only once (Good, 1953).
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from unicodedata import normalize

import numpy as np

from asrkit._core.ragged import row_of_each
from asrkit.language.automaton import END, MARKERS, NO_HISTORY, LanguageModel
from asrkit.language.g2p.letters import spelling
from asrkit.language.ngram.interpolation import interpolate, unigram_model
from asrkit.language.ngram.kneser_ney import estimate
from asrkit.text import fold

LETTER_ORDER, LONGEST_WORD = 5, 20
NEW_WORDS = 100_000
LEAST_UNKNOWN_SHARE, MOST_UNKNOWN_SHARE = 0.03, 0.5
"""A text with fewer new words than the first of these has a closed vocabulary, as digits and commands do."""
FEWEST_WORDS, MOST_LETTERS = 200, 200
"""Spelling cannot be learned from fewer words, or for a script with more signs than an alphabet has."""
MOST_VOCABULARY_RATIO = 1.25


def with_generated_words(model: LanguageModel, sentences: Iterable[Sequence[str]]) -> LanguageModel:
    """Add the words that some sentences are likeliest to lack to their model.

    The model stays as it is if the sentences seem to lack few words, or if it was made from more text than theirs.
    """
    counts = Counter(map(fold, chain.from_iterable(sentences)))
    unknown_share = sum(count == 1 for count in counts.values()) / max(counts.total(), 1)
    if unknown_share < LEAST_UNKNOWN_SHARE or len(model.words) > MOST_VOCABULARY_RATIO * len(counts):
        return model
    spelled = [letters for word in counts if (letters := _letters(word))]
    if len(spelled) < FEWEST_WORDS or len(set(chain.from_iterable(spelled))) > MOST_LETTERS:
        return model
    likeliest = likeliest_words(estimate(spelled, LETTER_ORDER), NEW_WORDS)
    new = {normalize("NFC", word): share for word, share in likeliest.items() if _is_new(word, model)}
    return interpolate(model, unigram_model(new), min(unknown_share, MOST_UNKNOWN_SHARE))


def _letters(word: str) -> list[str]:
    """Apostrophes and hyphens have no sound, but they are a part of the spelling."""
    return [letter for part in re.split("(['-])", word) for letter in spelling(part)]


def _is_new(word: str, model: LanguageModel) -> bool:
    return word[0].isalpha() and word[-1] not in "-'" and model.vocabulary.find(word) is None


def likeliest_words(letters: LanguageModel, count: int) -> dict[str, float]:
    """Return the most probable sentences of a model of letters, each as one word, with its probability.

    It is a beam search that makes all of its prefixes a letter longer at each step.
    """
    costs, targets = _dense(letters)
    names, first = np.array(letters.words[len(MARKERS) :]), len(MARKERS)
    prefixes, histories, so_far = np.array([""]), np.array([letters.start]), np.zeros(1, np.float32)
    words, word_costs, limit = prefixes[:0], so_far[:0], np.inf
    for _ in range(LONGEST_WORD):
        longer = so_far[:, None] + costs[histories, first:]
        rows, columns = np.nonzero(longer < limit)
        kept = np.argsort(longer[rows, columns], kind="stable")[: 4 * count]
        rows, columns = rows[kept], columns[kept]
        prefixes, so_far = np.char.add(prefixes[rows], names[columns]), longer[rows, columns]
        histories = targets[histories[rows], first + columns]
        words, word_costs = np.append(words, prefixes), np.append(word_costs, so_far + costs[histories, END])
        best = np.argsort(word_costs, kind="stable")[:count]
        words, word_costs = words[best], word_costs[best]
        limit = word_costs[-1] if len(best) == count else np.inf
    return dict(zip(words.tolist(), np.exp(-word_costs.astype(float)).tolist(), strict=True))


def _dense(model: LanguageModel) -> tuple[np.ndarray, np.ndarray]:
    """Return the cost and the next history for each history and word, with all back-off worked out."""
    shape, own = (len(model.backoffs), len(model.words)), (row_of_each(model.arc_offsets), model.arc_words)
    costs, targets = np.full(shape, np.inf, np.float32), np.zeros(shape, np.int32)
    costs[own], targets[own] = model.arc_costs, model.arc_targets
    for history, shorter in enumerate(model.backoffs):
        if shorter != NO_HISTORY:
            lacking = np.isinf(costs[history])
            costs[history, lacking] = model.backoff_costs[history] + costs[shorter, lacking]
            targets[history, lacking] = targets[shorter, lacking]
    return costs, targets
