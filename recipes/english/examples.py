"""What the residual language model learns from: real words, each beside others that the trigram draws in its place."""

from array import array
from collections import defaultdict

import numpy as np
from words import PARTS, sources, spoken

from asrkit._core.bisection import first_at_least
from asrkit._core.jit import kernel, step
from asrkit._core.ragged import row_of_each
from asrkit.language.automaton import END, START, UNKNOWN
from asrkit.language.ngram.trie import Ngrams

NOISE_WORDS = 10
JOINED_SENTENCES = 0.75, 0.18, 0.07
"""The shares of utterances with one, two and three sentences. Speech does not mark where one ends."""


def numbered(sentences, model):
    """The sentences end to end, as the model's word numbers, each between START and END."""
    numbers, text = defaultdict(lambda: UNKNOWN, {word: i for i, word in enumerate(model.words)}), array("i")
    for sentence in sentences:
        text.extend([START, *map(numbers.__getitem__, sentence), END])
    return np.frombuffer(text, np.int32)


class Texts:
    def __init__(self, model, work):
        self.texts = {name: numbered(spoken(name, work), model) for name in sources()}
        self.starts = {name: np.flatnonzero(text == START) for name, text in self.texts.items()}

    def drawn(self, words, rng):
        """Random utterances of about this many words, from each part in proportion to its weight in the trigram."""
        utterances = []
        for part in PARTS.values():
            total = sum(len(self.texts[name]) for name in part.sources)
            for name in part.sources:
                wanted = words * part.weight * len(self.texts[name]) / total
                utterances += self._utterances(name, wanted, part.longest, rng)
        return np.concatenate(utterances, dtype=np.int32)

    def _utterances(self, name, words, longest, rng):
        text, starts = self.texts[name], self.starts[name]
        while words > 0:
            first = rng.integers(len(starts) - len(JOINED_SENTENCES))
            joined = text[starts[first] : starts[first + 1 + rng.multinomial(1, JOINED_SENTENCES).argmax()]]
            if len(said := joined[joined > START]) <= longest:
                yield from ([START], said, [END])
                words -= len(said) + 2


class Sampler:
    """Draws words from an n-gram model.

    Each arc keeps only what it adds to the probability that backing off would give its word. A draw then either takes
    one of a history's own arcs or backs off, and no word need ever be rejected.
    """

    def __init__(self, model):
        ngrams = Ngrams.from_model(model)
        added = np.exp(-ngrams.costs.astype(float))
        for block in ngrams.blocks(*ngrams.levels[1:]):
            added[block] -= np.exp(-ngrams.backed_off_costs(block) - ngrams.backoff_costs[ngrams.contexts[block]])
        totals = np.append(0, np.cumsum(added[1:].clip(0)))
        self.totals = np.float32(totals[1:] - totals[model.arc_offsets[row_of_each(model.arc_offsets)]])
        self.arrays = model.arc_offsets, model.arc_words, model.arc_targets, model.backoffs
        self.start, self.backoff_weights = model.start, np.exp(-model.backoff_costs)

    def examples(self, text, context, rng, noise_words=NOISE_WORDS):
        """For each word and each END of a text: the words before it, and itself followed by its noise words."""
        places, starts = np.flatnonzero(text != START), np.flatnonzero(text == START)
        firsts = starts[starts.searchsorted(places) - 1]
        contexts = text[np.maximum(places[:, None] - 1 - np.arange(context), firsts[:, None])]
        noise = _noise(text, self.start, self.arrays, self.totals, self.backoff_weights, noise_words, rng)
        return contexts, np.column_stack([text, noise])[places]


@kernel
def _noise(text, start, arrays, totals, backoff_weights, count, rng):
    noise, history = np.zeros((len(text), count), np.int32), start
    for place, word in enumerate(text):
        for number in range(count if word != START else 0):
            noise[place, number] = _drawn(history, arrays, totals, backoff_weights, rng)
        history = start if word == START else _next_history(history, word, arrays)
    return noise


@step
def _drawn(history, arrays, totals, backoff_weights, rng):
    offsets, words, _, backoffs = arrays
    while True:
        first, end = offsets[history], offsets[history + 1]
        own = totals[end - 1] if end > first else 0.0
        chance = rng.random() * (own + (backoff_weights[history] if history else 0.0))
        if chance < own:
            return words[first_at_least(offsets, totals, history, chance)]
        history = backoffs[history]


@step
def _next_history(history, word, arrays):
    offsets, words, targets, backoffs = arrays
    while True:
        arc = first_at_least(offsets, words, history, word)
        if arc < offsets[history + 1] and words[arc] == word:
            return targets[arc]
        history = backoffs[history]
