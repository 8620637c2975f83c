"""Hotwords, or contextual biasing: words and phrases that dictation is to favour.

Each joins the decoder as one more word, which may follow any history with a fixed probability. That is far above the
probability that a language model gives a rare word, and low enough that the sound must still fit well.
"""

import re
from collections.abc import Iterable, Mapping
from math import log
from numbers import Real
from os import PathLike
from pathlib import Path

from asrkit._core.progress import log as logger
from asrkit._core.progress import some
from asrkit.errors import AsrkitError, require
from asrkit.language import LanguageModel
from asrkit.model import Model
from asrkit.recognition.decoders import with_added_words
from asrkit.recognition.engine import Engine
from asrkit.recognition.spellings import Spellings
from asrkit.search import Decoder
from asrkit.text import fold
from asrkit.text.files import numbered_lines, read_text, require_plain_text

HotwordsLike = Mapping[str, float] | Iterable[str] | str | PathLike[str] | None

PROBABILITY, MOST_IN_ALL = 0.003, 0.3
"""The probability of a hotword of weight 1. In a long list each gets less, since together they are capped."""
COMMON = 0.0001
"""A likelier word keeps its usual spelling, or the hotword Will would give "it Will rain"."""
MOST_HOTWORDS, MOST_WORDS, MOST_WEIGHT = 10_000, 10, 100.0

# As people write them: after a tab, a space, a comma or a colon, perhaps with a decimal comma.
_WEIGHT = re.compile(r"(?:\s*+(?<!\d)[,:]|\s*+;|\s)\s*+(-?(?:\d++[.,]?\d*+|\.\d++)(?:[eE][-+]?\d++)?)$")


def read_hotwords(path: str | PathLike[str], encoding: str = "utf-8") -> dict[str, float]:
    """Read a file with a word or a phrase on each line, and perhaps its weight after it."""
    path, hotwords = Path(path), {}
    for number, line in numbered_lines(require_plain_text(read_text(path, encoding), path, "one phrase a line")):
        if not line.startswith("#"):
            line = line.replace('"', "").rstrip(",;")  # A spreadsheet quotes cells, and writes empty ones.
            written = _WEIGHT.search(line[-40:])
            phrase, weight = (
                (line.removesuffix(written[0]), float(written[1].replace(",", "."))) if written else (line, 1)
            )
            if fault := _fault(phrase, weight):
                remedy = " If the number is part of the phrase, put a weight of 1 after it." * (weight > MOST_WEIGHT)
                raise AsrkitError(fault + remedy, path, number)
            hotwords[phrase] = float(weight)
    return hotwords


def weighted(hotwords: HotwordsLike) -> dict[str, float]:
    """Return each phrase with its weight."""
    if isinstance(hotwords, str | PathLike):
        hotwords = read_hotwords(hotwords)
    weights = dict(hotwords) if isinstance(hotwords, Mapping) else dict.fromkeys(hotwords or (), 1.0)
    require(len(weights) <= MOST_HOTWORDS, f"There are more than {MOST_HOTWORDS:,} hotwords. Use a language model.")
    for fault in filter(None, map(_fault, weights, weights.values())):
        raise AsrkitError(fault)
    return {" ".join(phrase.split()): weight for phrase, weight in weights.items() if phrase.strip()}


def _fault(phrase: str, weight: float) -> str | None:
    if not isinstance(phrase, str) or not isinstance(weight, Real):
        return f"A hotword must be a string and its weight a number, unlike {phrase!r} and {weight!r}."
    if not 0 < float(weight) <= MOST_WEIGHT:
        return f"The weight of {phrase[:40]!r} must be above 0 and at most {MOST_WEIGHT:g}, not {weight:g}."
    if len(phrase.split()) > MOST_WORDS or len(phrase) > 30 * MOST_WORDS:
        return f"{phrase[:40]!r}... is too long for a hotword, which has at most {MOST_WORDS} words."
    return None


def dictation_decoder(engine: Engine, model: Model, hotwords: Mapping[str, float]) -> tuple[Decoder, Spellings | None]:
    """Return the engine's decoder with the model's added words and the hotwords, and how those are to be written."""
    if model.added_words is None and not hotwords:
        return engine.decoder, None
    decoder = with_added_words(engine.decoder, model)
    decoder = _with_hotwords(decoder, model, hotwords) if hotwords else decoder
    phrases = [word for word in (model.added_words.words if model.added_words else ()) if " " in word]
    names = [word for word in hotwords if not _is_common(word, model.language_model)]
    return decoder, Spellings.of([*phrases, *names], decoder.lexicon)


def _is_common(word: str, language_model: LanguageModel) -> bool:
    number = language_model.vocabulary.find(word)
    return number is not None and language_model.advance(0, number)[0] < -log(COMMON)


def _with_hotwords(decoder: Decoder, model: Model, weights: Mapping[str, float]) -> Decoder:
    pronunciations = {phrase: model.pronounce(phrase) for phrase in weights}
    if lacking := [phrase for phrase, entries in pronunciations.items() if not entries]:
        logger.warning(f"Found no pronunciation for {some(lacking, 'hotword')}")
    # The decoder takes one cost for all. A lower weight becomes a less likely pronunciation.
    heaviest = max(weights.values())
    entries = [
        entry._replace(word=fold(phrase), probability=entry.probability * weights[phrase] / heaviest)
        for phrase, found in pronunciations.items()
        for entry in found
    ]
    cost = -log(heaviest * min(PROBABILITY, MOST_IN_ALL / len(weights)))
    return decoder.extended(entries, cost, model.language_model) if entries else decoder
