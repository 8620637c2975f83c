"""The decoder for a model and a language model. Large ones are kept on disk."""

from collections.abc import Mapping, Sequence

from asrkit.errors import AsrkitError
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.language.model import MARKERS, LanguageModel
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model
from asrkit.progress import log, some
from asrkit.search import Decoder
from asrkit.search.look_ahead import RankedModel
from asrkit.search.network import Network
from asrkit.storage import cached, digest
from asrkit.text import fold

MANY_WORDS = 5000
_CACHE_LAYOUT = 2
"""Raise it whenever a Decoder's arrays change their meaning."""


def build_decoder(
    model: Model, language_model: LanguageModel, own_words: Mapping[str, Sequence[Entry]] | None = None
) -> Decoder:
    def build() -> Decoder:
        words, own = language_model.words[len(MARKERS) :], own_words or {}
        unknown = [word for word in words if word not in model.lexicon and fold(word) not in own]
        if model.pronouncer and len(unknown) > max(MANY_WORDS, len(words) // 2):  # a small lexicon is meant as a limit
            log.warning(f"Left out of the language model, since the lexicon lacks them, {some(unknown, 'word')}")
            words = tuple(sorted(set(words).difference(unknown)))
        else:
            model.report_guesses(filter(str.isalpha, unknown))
        lexicon = model.lexicon_of(words, own)
        if not lexicon.words:
            raise AsrkitError("none of the words to recognise can be pronounced with this model")
        return Decoder.build(model.phones, lexicon, language_model)

    if len(language_model.words) < MANY_WORDS:
        return build()
    key = digest(_CACHE_LAYOUT, model.phones, model.lexicon, model.pronouncer, language_model, repr(own_words or {}))
    return cached(f"search-{key}", (Decoder, Lexicon, Network, PhoneSet, RankedModel, Tree), build)
