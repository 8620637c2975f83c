"""Keyword spotting, by recognising everything with a language model that expects the keywords.

False alarms come about in two ways, and the rate F an hour that a user will bear limits both.

If a keyword is given the probability p in any context, other speech is taken for it about in proportion to p,
whatever its length. So F sets p.

A keyword that is a word of the language model is also heard about as often as that model expects it, r times an
hour, and each time it is wrong with the probability 1 − confidence. So it needs a confidence of at least 1 − F / r.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import exp, log

import numpy as np

from asrkit.errors import AsrkitError, require
from asrkit.lexicon import Entry
from asrkit.model import Model
from asrkit.text import fold
from asrkit.text.spoken import spoken_forms
from asrkit.transcript import Transcript, Word

FALSE_ALARMS_PER_PROBABILITY = 2000.0
"""An hour of speech has at most about this many times p."""
WORDS_PER_HOUR = 10_000
SURE = 0.999
"""A word with this posterior is always reported, or a common one could never be."""


class Keywords:
    """The phrases to spot: their pronunciations for the decoder, and how to find them among its words."""

    def __init__(self, model: Model, phrases: Sequence[str], false_alarms_per_hour: float):
        require(phrases and not isinstance(phrases, str), "Give the keywords as a list of one or more strings.")
        require(false_alarms_per_hour > 0, "The rate of false alarms must be above zero.")
        self.cost = -log(min(0.1, false_alarms_per_hour / FALSE_ALARMS_PER_PROBABILITY))
        self.entries: list[Entry] = []
        """Each phrase as one more word for the decoder."""
        self._phrases: dict[tuple[str, ...], str] = {}
        self._least_confidences: dict[str, float] = {}
        for phrase in (" ".join(phrase.split()) for phrase in phrases):
            if not (entries := model.pronounce(phrase)):
                raise AsrkitError(f"The keyword {phrase!r} cannot be pronounced with this model.")
            self.entries += [entry._replace(word=fold(phrase)) for entry in entries]
            tokens = spoken_forms(phrase, model.lexicon, model.language)
            word_by_word = tuple(fold(word) for token in tokens for word in token.readings[0])
            self._phrases[(fold(phrase),)] = self._phrases[word_by_word] = phrase
            self._least_confidences[phrase] = _least_confidence(model, phrase, false_alarms_per_hour)

    def found_in(self, transcript: Transcript) -> Transcript:
        """Keep only the keywords, each as one word, whether it was heard whole or word by word."""
        lengths, found = sorted(set(map(len, self._phrases))), []
        for first, length in product(range(len(transcript.words)), lengths):
            words = transcript.words[first : first + length]
            is_whole = len(words) == length and words[0].channel == words[-1].channel
            if is_whole and (phrase := self._phrases.get(tuple(fold(word.word) for word in words))):
                confidence = min(word.confidence or 0.0 for word in words)
                if confidence >= self._least_confidences[phrase]:
                    found.append(Word(phrase, words[0].start, words[-1].end, confidence, channel=words[0].channel))
        return replace(transcript, words=tuple(found))


def _least_confidence(model: Model, keyword: str, false_alarms_per_hour: float) -> float:
    word = model.language_model.vocabulary.find(keyword)
    heard_per_hour = 0.0 if word is None else WORDS_PER_HOUR * exp(-model.language_model.advance(0, word)[0])
    if heard_per_hour <= false_alarms_per_hour:
        return 0.0
    return min(1 - false_alarms_per_hour / heard_per_hour, float(model.calibration(np.array(SURE))))
