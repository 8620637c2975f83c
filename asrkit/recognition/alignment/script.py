"""A text as the aligner needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from asrkit.hmm.word_graph import PronouncedReading
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.text import fold
from asrkit.text.spoken import spoken_forms


@dataclass(frozen=True)
class Script:
    written: list[str]
    spoken: list[int]
    """The tokens of `written` that can be spoken."""
    readings: list[list[tuple[str, ...]]]
    """Of each of those."""
    lexicon: Lexicon
    unpronounceable: bool
    """Whether any word is."""

    @classmethod
    def of(cls, text: str, model: Model, own_words: Mapping[str, Sequence[Entry]]) -> Self:
        tokens = spoken_forms(text, model.lexicon, model.language)
        words = list(dict.fromkeys(word for token in tokens for word in chain(*token.readings)))
        lexicon = model.lexicon_of(words, own_words)
        model.report_guesses(word for word in words if word in lexicon and fold(word) not in own_words)
        readings = [
            [each for each in token.readings if each and all(word in lexicon for word in each)] for token in tokens
        ]
        spoken = [number for number, each in enumerate(readings) if each]
        written, lacking = [token.written for token in tokens], any(word not in lexicon for word in words)
        return cls(written, spoken, list(filter(None, readings)), lexicon, lacking)

    def choices(self, tokens: slice = slice(None)) -> list[list[PronouncedReading]]:
        return [[list(map(self.lexicon.variants, reading)) for reading in token] for token in self.readings[tokens]]
