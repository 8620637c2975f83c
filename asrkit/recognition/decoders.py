"""The decoder for a model and a language model. Large ones are kept on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from asrkit._core.progress import log, some
from asrkit._core.storage import cached, digest
from asrkit.errors import AsrkitError
from asrkit.language.automaton import MARKERS, LanguageModel
from asrkit.lexicon import Entry
from asrkit.model import Model
from asrkit.search import CACHE_LAYOUT, DECODER_PARTS, Decoder
from asrkit.text import fold

MANY_WORDS = 5000
NEW_WORD_COST = 7.0  # about one word in a thousand

OwnWords = Mapping[str, Sequence[Entry]]
"""The pronunciations that a user has taught, by folded word."""


def build_decoder(model: Model, language_model: LanguageModel, own_words: OwnWords | None = None) -> Decoder:
    own = own_words or {}
    if len(language_model.words) < MANY_WORDS:
        return _build(model, language_model, own, extensible=False)
    key = digest(CACHE_LAYOUT, model.phones, model.lexicon, model.pronouncer, language_model, repr(own))
    return cached(f"search-{key}", DECODER_PARTS, lambda: _build(model, language_model, own, extensible=True))


@dataclass(frozen=True)
class Dictation:
    """The decoders for a model's own language model."""

    model: Model

    @cached_property
    def decoder(self) -> Decoder:
        return build_decoder(self.model, self.model.language_model)

    def with_words(self, own_words: OwnWords) -> Decoder:
        """An extensible decoder. A small one is built again, and a large one gains what it lacks."""
        language_model = self.model.language_model
        is_small = len(language_model.words) < MANY_WORDS
        decoder = _build(self.model, language_model, own_words, extensible=True) if is_small else self.decoder
        lacking = []
        for entries in own_words.values():
            word = entries[0].word  # as it was last spelled
            listed = {entry.phones for entry in decoder.lexicon.entries(word)}
            lacking += [entry._replace(word=word) for entry in entries if entry.phones not in listed]
        return decoder.extended(lacking, NEW_WORD_COST, language_model) if lacking else decoder


def _build(model: Model, language_model: LanguageModel, own_words: OwnWords, extensible: bool) -> Decoder:
    words = language_model.words[len(MARKERS) :]
    unknown = [word for word in words if word not in model.lexicon and fold(word) not in own_words]
    if model.pronouncer and len(unknown) > max(MANY_WORDS, len(words) // 2):  # a small lexicon is meant as a limit
        log.warning(f"Left out of the language model, since the lexicon lacks them, {some(unknown, 'word')}")
        words = tuple(sorted(set(words).difference(unknown)))
    else:
        model.report_guesses(filter(str.isalpha, unknown))
    lexicon = model.lexicon_of(words, own_words)
    if not lexicon.words:
        raise AsrkitError("none of the words to recognise can be pronounced with this model")
    return Decoder.build(model.phones, lexicon, language_model, extensible)
