"""A text as the aligner needs it: its tokens, the ways to read each aloud, and their pronunciations."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

from asrkit.hmm.word_graph import PronouncedReading
from asrkit.lexicon import Lexicon
from asrkit.model import Model
from asrkit.text.spoken import spoken_forms


@dataclass(frozen=True)
class Script:
    written: list[str]
    spoken: list[int]
    """The numbers of the tokens in `written` that can be spoken."""
    readings: list[list[tuple[str, ...]]]
    """For each of those, the sequences of words that it may be read as."""
    lexicon: Lexicon
    unpronounceable: bool
    """Whether some word of the text has no pronunciation."""

    @classmethod
    def of(cls, text: str, model: Model) -> Self:
        tokens = spoken_forms(text, model, model.language)
        words = list(dict.fromkeys(word for token in tokens for word in chain(*token.readings)))
        lexicon = model.lexicon_of(words)
        model.report_guesses(word for word in words if word in lexicon)
        readings = [
            [each for each in token.readings if each and all(word in lexicon for word in each)] for token in tokens
        ]
        spoken = [number for number, each in enumerate(readings) if each]
        written, lacking = [token.written for token in tokens], any(word not in lexicon for word in words)
        return cls(written, spoken, list(filter(None, readings)), lexicon, lacking)

    def choices(self, tokens: slice = slice(None)) -> list[list[PronouncedReading]]:
        """Return the readings of some spoken tokens, with each word replaced by its pronunciations."""
        return [[list(map(self.lexicon.variants, reading)) for reading in token] for token in self.readings[tokens]]
