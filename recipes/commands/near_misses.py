"""Sentences that differ from a given one by one word, and for comparison one that differs altogether."""

from collections import defaultdict

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from asrkit.hmm.phone_set import base_name

KINDS = ("another word", "a similar word", "a word less", "a word more", "another sentence")
COMMON_WORDS, SHORT_WORDS, MOST_PHONES_APART = 5000, 300, 2


class NearMisses:
    """The words that are put in come from the commonest of the model's language model."""

    def __init__(self, model):
        language_model, self.lexicon = model.language_model, model.lexicon
        unigrams = slice(*language_model.arc_offsets[:2])
        by_cost = language_model.arc_words[unigrams][np.argsort(language_model.arc_costs[unigrams])]
        words = (language_model.words[each] for each in by_cost[:COMMON_WORDS])
        self.words = [word for word in words if word.isalpha() and word in self.lexicon]
        self.of_sound = defaultdict(list)
        for word in self.words:
            self.of_sound[self.sounds(word)[0]].append(word)

    def sounds(self, word):
        return [tuple(map(base_name, entry.phones)) for entry in self.lexicon.entries(word)]

    def similar(self, word):
        """The words that are one or two phones away, and can never sound the same."""
        sounds, scorer = self.sounds(word), Levenshtein.distance
        near = process.extract(
            sounds[0], list(self.of_sound), scorer=scorer, score_cutoff=MOST_PHONES_APART, limit=None
        )
        others = (other for sound, _, _ in near for other in self.of_sound[sound])
        return [other for other in others if not set(sounds) & set(self.sounds(other))]

    def of(self, words, other_sentence, rng):
        """A sentence of each kind that the words allow."""
        found = {"another sentence": other_sentence * (other_sentence != words)}
        for kind in KINDS[:-1]:
            place, others = rng.integers(len(words) + (kind == "a word more")), self.words
            if kind == "a word more":  # Short words are the easiest to imagine.
                others = self.words[:SHORT_WORDS]
            elif kind == "a similar word":
                others = self.similar(words[place])
            if others and (other := [others[rng.integers(len(others))]]) != words[place : place + 1]:
                before, after = words[:place], words[place + (kind != "a word more") :]
                found[kind] = before + other * (kind != "a word less") + after
        return {kind: sentence for kind, sentence in found.items() if sentence}
