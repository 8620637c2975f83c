"""The HMMs of a model's phones, without their emissions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit._core.progress import log
from asrkit.errors import AsrkitError, require
from asrkit.hmm.context import MOST_PHONES, SILENCE, SILENCE_NAME
from asrkit.hmm.tree import Tree
from asrkit.lexicon import Lexicon

USUAL_LOOP = 0.65


def base_name(phone: str) -> str:
    """A phone without its stress or tone. Such variants share states until the data tells them apart."""
    return phone.rstrip("0123456789").strip("ˈˌ˥˦˧˨˩") or phone


def base_groups(names: tuple[str, ...]) -> np.ndarray:
    """A number for each phone, the same for variants of one phone. Silence keeps 0."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(base_name(name), len(numbers)) for name in names])


@dataclass(frozen=True, eq=False)
class PhoneSet:
    names: tuple[str, ...]
    tree: Tree
    loops: np.ndarray
    """The probability that each tied state lasts another frame."""

    def __post_init__(self) -> None:
        require(len(self.names) <= MOST_PHONES, f"at most {MOST_PHONES} phones or letters, not {len(self.names)}")
        require(self.names[SILENCE] == SILENCE_NAME and len(self.tree.roots) == len(self.names), "a tree a phone")
        require(self.loops.shape == (self.tree.state_count,), "a self-loop for each state")
        require(((self.loops > 0) & (self.loops < 1)).all(), "self-loops to be probabilities")

    @classmethod
    def monophones(cls, names: tuple[str, ...], states_per_phone: int = 3) -> Self:
        names = (SILENCE_NAME, *(name for name in names if name != SILENCE_NAME))
        tree = Tree.without_questions(base_groups(names), states_per_phone)
        return cls(names, tree, np.full(tree.state_count, USUAL_LOOP, np.float32))

    @property
    def states_per_phone(self) -> int:
        """The topology: every phone, and silence, is this many states in a row, each with a self-loop."""
        return self.tree.states_per_phone

    @property
    def state_count(self) -> int:
        return len(self.loops)

    @property
    def silence_states(self) -> np.ndarray:
        return ~self.tree.roots[SILENCE]

    def bind(self, lexicon: Lexicon) -> Lexicon:
        """The lexicon in this set's phone numbers, less the entries with phones that the set lacks."""
        if lexicon.phone_names == self.names:
            return lexicon
        numbers = {name: number for number, name in enumerate(self.names) if number != SILENCE}
        # A lexicon without stress marks takes a phone's first variant, and one with them a phone without.
        numbers = {base_name(name): number for name, number in reversed(numbers.items())} | numbers
        renumbered = np.array([numbers.get(n, numbers.get(base_name(n), -1)) for n in lexicon.phone_names], np.int16)
        unknown = {lexicon.phone_names[phone] for phone in np.unique(lexicon.phones[renumbered[lexicon.phones] < 0])}
        if not unknown:
            return replace(lexicon, phone_names=self.names, phones=renumbered[lexicon.phones])
        usable = [entry for entry in lexicon.entries() if unknown.isdisjoint(entry.phones)]
        listed = " ".join(sorted(unknown)[:20])
        if not usable:
            raise AsrkitError(
                f"each pronunciation has a phone that the model lacks: {listed} (`asrkit info` lists its phones)"
            )
        dropped = len(lexicon.word_of) - len(usable)
        log.warning(f"Left out {dropped} pronunciations with phones that the model lacks: {listed}")
        return self.bind(Lexicon.from_entries(usable))
