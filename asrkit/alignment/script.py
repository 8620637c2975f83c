"""A text as the aligner needs it: its tokens, the ways to read each aloud, and their pronunciations."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

from asrkit.alignment.dictionary import Dictionary
from asrkit.hmm.word_graph import PronouncedReading
from asrkit.language.user_lexicon import Spelled
from asrkit.lexicon import Lexicon
from asrkit.text.non_speech import speakers_of_tokens, without_tags
from asrkit.text.spoken import spoken_forms


@dataclass(frozen=True)
class Script:
    written: list[str]
    spoken: list[int]
    """The numbers of the tokens in `written` that can be spoken."""
    readings: list[list[tuple[str, ...]]]
    """For each of those, the sequences of words that it may be read as."""
    lexicon: Lexicon
    symbols: dict[int, Spelled]
    """The user's symbols for those pronunciations of `lexicon` that are the user's."""
    non_speech: set[int]
    """The tokens that nobody expects to hear as words: punctuation, speakers' names, and tags such as [laughs]."""
    tags: dict[int, list[int]]
    """For a place before a spoken token, or after the last, the tokens of the tags that stand there."""
    speakers: list[str]
    """For each token, the speaker whom a label such as "ANN:" names, or an empty string."""

    @classmethod
    def of(cls, text: str, dictionary: Dictionary) -> Self:
        tokens, own = spoken_forms(text, dictionary, dictionary.model.language), dictionary.own
        lexicon, symbols = dictionary.lexicon_of(dict.fromkeys(w for token in tokens for w in chain(*token.readings)))
        spoken: list[int] = []
        tags: dict[int, list[int]] = {}
        readings, non_speech = [], set()
        for number, (token, untagged) in enumerate(zip(tokens, without_tags(text).split(), strict=True)):
            if usable := [each for each in token.readings if each and all(word in lexicon for word in each)]:
                spoken.append(number)
                readings.append(usable)
                continue
            is_noise = own is not None and any(map(own.is_non_speech, token.readings[0]))
            if is_noise or not any(token.readings):
                non_speech.add(number)
            if is_noise or untagged != token.written:
                tags.setdefault(len(spoken), []).append(number)
        written = [token.written for token in tokens]
        return cls(written, spoken, readings, lexicon, symbols, non_speech, tags, speakers_of_tokens(text))

    @property
    def unpronounceable(self) -> bool:
        """Whether some word of the text has no pronunciation."""
        return len(self.spoken) + len(self.non_speech) < len(self.written)

    def choices(self, tokens: slice = slice(None)) -> list[list[PronouncedReading]]:
        """Return the readings of some spoken tokens, with each word replaced by its pronunciations."""
        return [[list(map(self.lexicon.variants, reading)) for reading in token] for token in self.readings[tokens]]

    def tag_places(self, tokens: slice = slice(None)) -> list[int]:
        """Return the places among some spoken tokens where a tag stands, counted from the first of them."""
        first, end, _ = tokens.indices(len(self.spoken))
        return [place - first for place in self.tags if first <= place <= end]
