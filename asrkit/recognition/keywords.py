"""Spotting keywords, by recognising everything with a language model that expects them.

If a keyword is given the probability p in any context, other speech is taken for it about in proportion to
p, whatever its length. So the false alarms that a user will bear set p.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asrkit.errors import AsrkitError, require
from asrkit.language import LanguageModel
from asrkit.model import Model
from asrkit.text import fold
from asrkit.text.spoken import spoken_forms
from asrkit.transcript import Transcript, Word

FALSE_ALARMS_PER_PROBABILITY = 2000.0
"""An hour of speech has about this many times p."""


class Keywords:
    def __init__(self, model: Model, phrases: Sequence[str]):
        require(phrases and not isinstance(phrases, str), "a list of keywords")
        self.phrases = list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))
        for phrase in self.phrases:
            if not model.pronounce(phrase):
                raise AsrkitError(f"the keyword {phrase!r} cannot be pronounced with this model")
        # A trailing space keeps each apart from the language model's own words.
        self._spellings: dict[tuple[str, ...], str] = {(fold(f"{phrase} "),): phrase for phrase in self.phrases}
        for phrase in self.phrases:
            tokens = spoken_forms(phrase, model.lexicon, model.language)
            self._spellings[tuple(fold(word) for token in tokens for word in token.readings[0])] = phrase

    def expected_by(self, model: LanguageModel, false_alarms_per_hour: float) -> LanguageModel:
        """The model with each phrase as one more word."""
        require(false_alarms_per_hour > 0, "a positive rate of false alarms")
        cost = -np.log(min(0.1, false_alarms_per_hour / FALSE_ALARMS_PER_PROBABILITY))
        return model.with_words([f"{phrase} " for phrase in self.phrases], cost)

    def found_in(self, transcript: Transcript) -> Transcript:
        """Only the keywords, each as one word, whether it was heard whole or word by word."""
        heard, found = [fold(word.word) for word in transcript.words], []
        lengths = sorted({len(spelling) for spelling in self._spellings})
        for first in range(len(heard)):
            for length in lengths:
                if first + length <= len(heard) and (
                    phrase := self._spellings.get(tuple(heard[first : first + length]))
                ):
                    words = transcript.words[first : first + length]
                    found.append(
                        Word(phrase, words[0].start, words[-1].end, min(word.confidence or 0.0 for word in words))
                    )
        return replace(transcript, words=tuple(found))
