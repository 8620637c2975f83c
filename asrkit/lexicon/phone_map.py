"""Finding the phones of a model that stand nearest to the symbols of someone else's lexicon."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.lexicon.ipa import Consonant, Sound, as_ipa, distance, sounds_of
from asrkit.lexicon.reader import read_symbol_table

_EXTRA_PHONE_COST = 1.5
"""This makes one phone that is nearly right, such as AY for "ai", win over two that are exactly right."""
_STRESS_ORDER = "102"
"""Most languages do not reduce their vowels, so the stressed vowels of English suit them best."""


class PhoneMap:
    """Gives the model's phones for a symbol: those that the user chose, the same symbol, or the nearest by features.

    Parameters
    ----------
    phones : sequence of str
        The model's phones. Those in IPA or ARPAbet can be found by their features.
    chosen : mapping of str to str or sequence of str, optional
        The phones to use for some symbols, such as {"ɾ": "R"}.

    Examples
    --------
    >>> phones = PhoneMap(["AY1", "CH", "N", "S", "T"])
    >>> [phones[symbol] for symbol in ("ɳ", "t͡ɕʰ", "st", "ai", "?")]
    [('N',), ('CH',), ('S', 'T'), ('AY1',), ()]
    """

    def __init__(self, phones: Sequence[str], chosen: Mapping[str, str | Sequence[str]] | None = None):
        self.phones = phones
        self.chosen = {
            _composed(symbol): tuple(each.split() if isinstance(each, str) else each)
            for symbol, each in (chosen or {}).items()
        }
        for symbol, wanted in self.chosen.items():
            if reason := _why_unusable(symbol, wanted, phones):
                raise AsrkitError(reason)
        self._found = {_composed(name): (name,) for name in phones} | self.chosen

    def __getitem__(self, symbol: str) -> tuple[str, ...]:
        """Return one phone or several, or none for a symbol that is neither the model's nor IPA nor ARPAbet."""
        if symbol not in self._found:
            self._found[symbol] = self._found.get(_composed(symbol)) or self._nearest(symbol)
        return self._found[symbol]

    @cached_property
    def _candidates(self) -> list[tuple[tuple[Sound, ...], str]]:
        """The sounds of each of the model's phones. Among equally near ones, the first is chosen."""
        names = sorted(self.phones, key=lambda name: (_STRESS_ORDER.find(name[-1]), len(name)))
        return [(sounds, name) for name in names for ipa in as_ipa(name) if (sounds := sounds_of(ipa))]

    def _nearest(self, symbol: str) -> tuple[str, ...]:
        """Cover the symbol's sounds with the cheapest sequence of phones, by dynamic programming."""
        sounds = sounds_of(as_ipa(symbol)[0]) or ()
        if len(sounds) == 2 and all(isinstance(each, Consonant) and each.manner == "plosive" for each in sounds):
            sounds = sounds[1:]  # A double articulation, such as k͡p, has one closure and one release.
        best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
        for end in range(1, len(sounds) + 1):
            ways = [
                (cost + _EXTRA_PHONE_COST + sum(map(distance, sounds[first:end], own)), (*earlier, name))
                for own, name in self._candidates
                if (first := end - len(own)) in best
                for cost, earlier in [best[first]]
            ]
            if ways:
                best[end] = min(ways, key=lambda way: way[0])
        return best.get(len(sounds), best[0])[1]


def read_phone_map(path: str | Path, phones: Collection[str], encoding: str = "utf-8") -> dict[str, tuple[str, ...]]:
    """Read a file in which each line holds a symbol of a lexicon, and then the phones of the model to use for it."""
    chosen: dict[str, tuple[str, ...]] = {}
    for line, symbol, wanted in read_symbol_table(path, encoding):
        if reason := _why_unusable(symbol, wanted, phones):
            raise AsrkitError(reason, path, line)
        if chosen.setdefault(_composed(symbol), wanted) != wanted:
            raise AsrkitError(f"An earlier line gives {symbol!r} other phones.", path, line)
    return chosen


def _why_unusable(symbol: str, wanted: Sequence[str], phones: Collection[str]) -> str | None:
    if not wanted:
        return f"{symbol!r} is mapped to no phone."
    known = {*phones, *(name.rstrip("012") for name in phones)}
    lacking = next((name for name in wanted if name not in known), None)
    return lacking and f"{symbol!r} is mapped to {lacking!r}, which the model lacks. `asrkit info` lists its phones."


def _composed(symbol: str) -> str:
    return unicodedata.normalize("NFC", symbol)
