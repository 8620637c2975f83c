"""Building the decoder for a model and a language model. Large ones are cached on disk."""

from asrkit._core.progress import log, some
from asrkit._core.storage import cached, digest
from asrkit.errors import AsrkitError
from asrkit.language.automaton import MARKERS, LanguageModel
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.model import Model
from asrkit.search import CACHE_LAYOUT, DECODER_PARTS, Decoder

MANY_WORDS = 5000
ADDED_WORD_COST = 7.0
"""The negative log probability that an added word has at most, which makes it one word in a thousand or more."""


def build_decoder(model: Model, language_model: LanguageModel, extensible: bool = False) -> Decoder:
    """Return a decoder for the language model's words. A large one can always be extended with more."""
    if len(language_model.words) < MANY_WORDS:
        return _build(model, language_model, extensible)
    words = model.lexicon, model.added_words, model.pronouncer, model.language
    key = digest(CACHE_LAYOUT, model.phones, *words, language_model)
    return cached(f"search-{key}", DECODER_PARTS, lambda: _build(model, language_model, extensible=True))


def with_added_words(decoder: Decoder, model: Model) -> Decoder:
    """Return an extensible decoder that has the model's added words, given the decoder of its language model."""
    if not decoder.extensible:  # It is small, so building it again is quick.
        decoder = build_decoder(model, model.language_model, extensible=True)
    if model.added_words is None:
        return decoder
    return decoder.extended(model.added_words.entries(), ADDED_WORD_COST, model.language_model)


def _build(model: Model, language_model: LanguageModel, extensible: bool) -> Decoder:
    words = language_model.words[len(MARKERS) :]
    unknown = [word for word in words if word not in model]
    # A lexicon far smaller than the language model is meant as a limit on the vocabulary.
    if isinstance(model.pronouncer, PronunciationModel) and len(unknown) > max(MANY_WORDS, len(words) // 2):
        log.warning(f"Left out of the language model, since the lexicon lacks them, {some(unknown, 'word')}")
        words = tuple(sorted(set(words).difference(unknown)))
    else:
        model.report_guesses(filter(str.isalpha, unknown))
    lexicon = model.lexicon_of(words)
    if not lexicon.words:
        raise AsrkitError("None of the words to recognise can be pronounced with this model.")
    return Decoder.build(model.phones, lexicon, language_model, extensible)
