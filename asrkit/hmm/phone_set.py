"""The HMMs of a model's phones: their topology, tied states and transition probabilities.

Every phone is a left-to-right HMM. Each state either repeats, by its self-loop, or leads to the next one. What the
states sound like is not here, but in the scorer.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.progress import log
from asrkit.errors import require
from asrkit.hmm.context import INTERNAL, MOST_PHONES, SILENCE, SILENCE_NAME, positions_in_words
from asrkit.hmm.tree import Tree
from asrkit.lexicon import Lexicon

USUAL_LOOP = 0.65
"""The self-loop probability that training starts from."""


def base_name(phone: str) -> str:
    """Return a phone's name without its stress or tone. Such variants share states until the data splits them."""
    return phone.rstrip("0123456789").strip("ˈˌ˥˦˧˨˩") or phone


def base_groups(names: tuple[str, ...]) -> np.ndarray:
    """Number the phones so that the variants of one phone get the same number. Silence keeps 0."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(base_name(name), len(numbers)) for name in names])


@dataclass(frozen=True, eq=False)
class PhoneSet:
    """The phones of a model, and the HMM of each in every context.

    Parameters
    ----------
    names : tuple of str
        The phones. The first is silence.
    tree : Tree
        The decision trees that give each state of a phone in context its tied state.
    loops : array of shape (states,)
        For each tied state, the probability of its self-loop.
    """

    names: tuple[str, ...]
    tree: Tree
    loops: np.ndarray

    def __post_init__(self) -> None:
        count = len(self.names)
        require(count <= MOST_PHONES, f"A model can have at most {MOST_PHONES} phones or letters, not {count}.")
        require(self.names[SILENCE] == SILENCE_NAME, f"The first phone must be silence, {SILENCE_NAME}.")
        require(len(self.tree.roots) == count, "Each phone must have a decision tree.")
        require(self.loops.shape == (self.tree.state_count,), "Each tied state must have a self-loop probability.")
        require(((self.loops > 0) & (self.loops < 1)).all(), "Self-loop probabilities must lie between 0 and 1.")

    def __repr__(self) -> str:
        return f"<PhoneSet: {len(self.names)} phones, {self.state_count} tied states>"

    @classmethod
    def monophones(cls, names: tuple[str, ...], states_per_phone: int = 3) -> Self:
        """Make context-independent HMMs for the named phones and for silence."""
        names = (SILENCE_NAME, *(name for name in names if name != SILENCE_NAME))
        tree = Tree.without_questions(base_groups(names), states_per_phone)
        return cls(names, tree, np.full(tree.state_count, USUAL_LOOP, np.float32))

    @property
    def states_per_phone(self) -> int:
        """The topology: every phone, and silence, is this many states in a row, each with a self-loop."""
        return self.tree.states_per_phone

    @property
    def state_count(self) -> int:
        """The number of tied states."""
        return len(self.loops)

    @property
    def silence_states(self) -> np.ndarray:
        """The tied states of silence."""
        return ~self.tree.roots[SILENCE]

    def number_of(self, name: str) -> int:
        """Return the number of a phone, or -1 if the set lacks it.

        A phone without a stress mark matches the set's first variant, and one with a mark matches the plain phone.
        """
        return self._numbers.get(name, self._numbers.get(base_name(name), -1))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbers = {name: number for number, name in enumerate(self.names)}
        return {base_name(name): number for name, number in reversed(numbers.items())} | numbers

    def bind(self, lexicon: Lexicon) -> Lexicon:
        """Renumber a lexicon's phones as this set does, leaving out pronunciations with phones that it lacks.

        Silence is allowed inside a pronunciation, but not at its ends, where a pause is optional anyway.
        """
        if lexicon.phone_names == self.names:
            return lexicon
        renumbered = np.array([self.number_of(name) for name in lexicon.phone_names], np.int16)
        phones = renumbered[lexicon.phones]
        lacking = (phones < 0) | ((phones == SILENCE) & (positions_in_words(lexicon.phone_offsets) != INTERNAL))
        if not lacking.any():
            return replace(lexicon, phone_names=self.names, phones=phones)
        dropped = np.logical_or.reduceat(lacking, lexicon.phone_offsets[:-1])
        usable = [lexicon.entry(pronunciation) for pronunciation in np.flatnonzero(~dropped).tolist()]
        listed = " ".join(sorted(lexicon.phone_names[phone] for phone in np.unique(lexicon.phones[lacking]))[:20])
        require(
            usable, f"Each pronunciation has a phone that the model lacks: {listed}. `asrkit info` lists its phones."
        )
        log.warning(f"Left out {dropped.sum()} pronunciations with phones that the model lacks: {listed}")
        return self.bind(Lexicon.from_entries(usable))
