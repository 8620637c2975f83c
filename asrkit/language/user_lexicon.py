"""A user's own pronunciations, in any alphabet, on top of those of a model."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from asrkit._core.progress import log
from asrkit.errors import require
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.spelling_table import SpellingTable
from asrkit.language.pronunciation import GUESSES_PER_WORD
from asrkit.lexicon import Entry, Lexicon
from asrkit.lexicon.ipa import is_mark
from asrkit.lexicon.phone_map import PhoneMap

_NON_SPEECH_PHONES = {"spn", "sil", "nsn"}
"""Kaldi and Montreal Forced Aligner give these to words such as <unk>."""
_STRESS_MARKS = "ˈˌ"
_WORDS_TO_LEARN_FROM = 100


class Spelled(NamedTuple):
    """A pronunciation in the model's phones, with the user's symbols for it."""

    entry: Entry
    symbols: tuple[tuple[str, int], ...]
    """Each symbol, and the number of the model's phones that it stands for."""

    def symbol_at(self, place: int) -> tuple[str, int]:
        """Return the item of `symbols` that one of the model's phones belongs to."""
        return [each for each in self.symbols for _ in range(each[1])][place]


class UserLexicon:
    """Pronounces words by the user's lexicon and spelling table, in the phones of a model.

    Parameters
    ----------
    phones : PhoneSet
        The model's phones.
    lexicon : Lexicon, optional
    spelling : SpellingTable, optional
        It pronounces the words that the lexicon lacks.
    phone_map : mapping of str to str or sequence of str, optional
        The model's phones for some symbols. Other symbols that the model lacks get its nearest phones.
    """

    def __init__(
        self,
        phones: PhoneSet,
        lexicon: Lexicon | None = None,
        spelling: SpellingTable | None = None,
        phone_map: Mapping[str, str | Sequence[str]] | None = None,
    ):
        self.lexicon, self.spelling = lexicon, spelling or (lexicon and SpellingTable.in_lexicon(lexicon))
        if self.spelling is not spelling:
            log.info("The lexicon lists letters, so it is read as a spelling table")
        self._phones, self._map = phones, PhoneMap(phones.names, phone_map)
        listed = [*(lexicon.phone_names if lexicon else ()), *(p for _, said in self._rows for p in said)]
        self._symbols = [each for each in dict.fromkeys(listed) if each.lower() not in _NON_SPEECH_PHONES]
        # In lower case, ARPAbet would be misread as IPA.
        self._in_capitals = any(each[-1].isdigit() or len(each) > 1 for each in self._symbols) and all(
            each.isascii() and phones.number_of(each) < 0 <= phones.number_of(each.upper()) for each in self._symbols
        )
        self._known: dict[str, tuple[str, ...]] = {}

    def __contains__(self, word: object) -> bool:
        return any(word in each for each in (self.lexicon, self.spelling) if each is not None)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether the symbols are mostly not the model's own, as for a language that it was not trained on."""
        own = sum(self._phones.number_of(each) >= 0 for each in self._symbols)
        return not self._in_capitals and own < len(self._symbols) / 2

    def is_non_speech(self, word: str) -> bool:
        """Whether the lexicon says that the word is a noise."""
        entries = self.lexicon.entries(word) if self.lexicon else []
        return bool(entries) and all(phone.lower() in _NON_SPEECH_PHONES for each in entries for phone in each.phones)

    def pronounce(self, word: str) -> list[Spelled]:
        """Return the word's entries in the lexicon, or else what the spelling table makes of it."""
        listed = self._spelled(self.lexicon.entries(word)) if self.lexicon else []
        return listed or (self._spelled(self.spelling.guess(word)) if self.spelling else [])

    def guess(self, word: str) -> list[Spelled]:
        """Guess from the patterns of a large lexicon in another alphabet, which knows its language best."""
        return self._spelled(self._g2p.guess(word, GUESSES_PER_WORD)) if self._g2p else []

    def in_model_phones(self) -> Lexicon:
        """Return the whole lexicon with its symbols mapped."""
        assert self.lexicon is not None
        if not self._in_capitals and all(self._is_unchanged(symbol) for symbol in self.lexicon.phone_names):
            return self.lexicon
        return Lexicon.from_entries(each.entry for each in self._spelled(self.lexicon.entries()))

    def symbol_for(self, phone: str) -> str:
        """Return the user's plainest symbol for one of the model's phones, or the phone itself if there is none."""
        return self._by_phone.get(phone) or self._by_phone.get(phone.rstrip("012"), phone)

    def phones_of(self, symbol: str) -> tuple[str, ...]:
        """Return the model's phones for a symbol, which are none if it cannot be mapped."""
        if symbol not in self._known:
            name = symbol.upper() if self._in_capitals else symbol
            mapped = (name,) if self._is_unchanged(name) else self._map[name]
            numbers = [self._phones.number_of(each) for each in mapped if symbol.lower() not in _NON_SPEECH_PHONES]
            self._known[symbol] = tuple(self._phones.names[number] for number in numbers)
        return self._known[symbol]

    @property
    def _rows(self) -> Sequence[tuple[str, tuple[str, ...]]]:
        return self.spelling.rows if self.spelling else ()

    @cached_property
    def _g2p(self) -> PronunciationModel | None:
        can_learn = self.lexicon and self.is_foreign and len(self.lexicon.words) >= _WORDS_TO_LEARN_FROM
        return PronunciationModel.train(self.lexicon) if self.lexicon and can_learn else None

    @cached_property
    def _by_phone(self) -> dict[str, str]:
        uses = Counter(self.lexicon.phones.tolist() if self.lexicon else ())
        counts = {self.lexicon.phone_names[number]: count for number, count in uses.items()} if self.lexicon else {}
        rarest_first = sorted(self._symbols, key=lambda each: (counts.get(each, 0), -len(each)))
        single = [(self.phones_of(each)[0], each) for each in rarest_first if len(self.phones_of(each)) == 1]
        return {name: each for phone, each in single for name in (phone, phone.rstrip("012"))}

    def _is_unchanged(self, symbol: str) -> bool:
        return symbol not in self._map.chosen and self._phones.number_of(symbol) >= 0

    def _spelled(self, entries: Iterable[Entry]) -> list[Spelled]:
        """Map the entries. One with a symbol that cannot be mapped is left out."""
        found = []
        for entry in entries:
            symbols: list[tuple[str, tuple[str, ...]]] = []
            opening = ""
            # WikiPron writes tones as symbols of their own. They take no time, so they join a neighbour.
            for symbol in entry.phones:
                if self.phones_of(symbol) or not is_mark(symbol):
                    symbols.append((opening + symbol, self.phones_of(symbol)))
                    opening = ""
                elif symbols and symbol not in _STRESS_MARKS:
                    symbols[-1] = symbols[-1][0] + symbol, symbols[-1][1]
                else:
                    opening += symbol
            if symbols and all(phones for _, phones in symbols):
                mapped = entry._replace(phones=tuple(phone for _, phones in symbols for phone in phones))
                found.append(Spelled(mapped, tuple((symbol, len(phones)) for symbol, phones in symbols)))
        return found

    def report(self) -> None:
        """Log how the symbols are mapped, and refuse a lexicon of which most cannot be."""
        sounds = sorted(each for each in self._symbols if self.phones_of(each) or not is_mark(each))
        lacking = [each for each in sounds if not self.phones_of(each)]
        listed = " ".join(lacking[:20])
        remedy = "Write IPA or the phones that `asrkit info` lists, or give --phone-map."
        require(len(lacking) <= len(sounds) / 2, f"The model lacks most of these phones: {listed}. {remedy}")
        if changed := [each for each in sounds if self.phones_of(each) and not self._is_unchanged(each)]:
            log.info(f"Phones: {', '.join(f'{each} → ' + ' '.join(self.phones_of(each)) for each in changed)}")
        if lacking:
            entries = self.lexicon.entries() if self.lexicon else []
            pronunciations = [*(entry.phones for entry in entries), *(said for _, said in self._rows)]
            count = sum(not set(lacking).isdisjoint(phones) for phones in pronunciations)
            log.warning(
                f"Left out {count} pronunciations with phones that aren't IPA and that the model lacks: {listed}"
            )
