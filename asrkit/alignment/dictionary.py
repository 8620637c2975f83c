"""The pronunciations that alignment uses: the user's own, and for other words the model's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from asrkit._core.progress import log, some
from asrkit.hmm.context import SILENCE_NAME
from asrkit.language.g2p.spelling_table import SpellingTable, read_spelling_table
from asrkit.language.user_lexicon import Spelled, UserLexicon
from asrkit.lexicon import Lexicon, read_lexicon
from asrkit.lexicon.phone_map import read_phone_map
from asrkit.model import Model


@dataclass(frozen=True, eq=False)
class Dictionary:
    """All the pronunciations that the aligner has. The user's go first, and other words keep the model's."""

    model: Model
    own: UserLexicon | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        lexicon: Lexicon | str | Path | None = None,
        spelling: SpellingTable | str | Path | None = None,
        phone_map: Mapping[str, str | Sequence[str]] | str | Path | None = None,
        language: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read whichever of the user's files are given. `asrkit.load` describes the parameters."""
        if lexicon is None and spelling is None:
            return cls(replace(model, language=language) if language else model)
        own = UserLexicon(
            model.phones,
            read_lexicon(lexicon, encoding) if isinstance(lexicon, str | Path) else lexicon,
            read_spelling_table(spelling, encoding) if isinstance(spelling, str | Path) else spelling,
            read_phone_map(phone_map, model.phones.names, encoding) if isinstance(phone_map, str | Path) else phone_map,
        )
        own.report()
        return cls(replace(model, language=language or (None if own.spelling else model.language)), own)

    def __contains__(self, word: object) -> bool:
        """Whether the word has a pronunciation that need not be guessed."""
        if self.own is None:
            return word in self.model
        return word in self.own or (self.own.spelling is None and word in self.model)

    def own_pronunciations(self, word: str) -> list[Spelled]:
        """Return what the user's lexicon or table gives for a word, or nothing if the model is to pronounce it."""
        if self.own is None or word in (self.model.added_words or ()):
            return []
        return self.own.pronounce(word) or ([] if word in self.model else self.own.guess(word))

    def guess(self, word: str) -> tuple[str, ...]:
        """Return the likeliest phones of an unknown word, in the user's symbols where there are any."""
        if own := self.own_pronunciations(word):
            return tuple(symbol for symbol, _ in own[0].symbols)
        phones = next((entry.phones for entry in self.model.pronounce(word) if SILENCE_NAME not in entry.phones), ())
        return tuple(map(self.own.symbol_for, phones)) if self.own and self.own.is_foreign else phones

    def lexicon_of(self, words: Iterable[str]) -> tuple[Lexicon, dict[int, Spelled]]:
        """Return a lexicon of these words in the model's phones, and the user's symbols by pronunciation number."""
        own = {word: self.own_pronunciations(word) for word in words if not (self.own and self.own.is_non_speech(word))}
        others = [word for word, found in own.items() if not found]
        if self.own and self.own.spelling and (unspelled := [word for word in others if word not in self.model]):
            log.warning(f"The spelling table lacks a letter of {some(unspelled, 'word')}")
        elif guessed := [word for word, found in own.items() if found and word not in self]:
            log.info(f"Guessing from the lexicon the pronunciation of {some(guessed, 'word')}")
        lexicon = self.model.lexicon_of(others)
        self.model.report_guesses(word for word in others if word in lexicon)
        if not any(own.values()):
            return lexicon, {}
        entries = (each.entry._replace(word=word) for word, found in own.items() for each in found)
        lexicon = self.model.phones.bind(lexicon.concatenated(Lexicon.from_entries(entries)))
        return lexicon, {
            number: next(each for each in found if each.entry.phones == lexicon.entry(number).phones)
            for word, found in own.items()
            for number in (lexicon.variants(word) if found else ())
        }
