"""The decision trees that tie contexts to states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.ragged import are_indices
from asrkit.errors import require
from asrkit.hmm.context import ALONE, CENTRE, PART, POSITION, SILENCE, field


@dataclass(frozen=True, eq=False)
class Tree:
    """Links are node numbers, or `~state` for a leaf."""

    roots: np.ndarray
    """(phones, states per phone) links."""
    fields: np.ndarray
    """The field of the context that each node asks about."""
    answers: np.ndarray
    """(nodes, values): whether each value of that field means yes."""
    children: np.ndarray
    """(nodes, 2) links, for no and for yes."""

    def __post_init__(self) -> None:
        nodes = len(self.fields)
        require(self.roots.ndim == 2 and self.roots.size and self.fields.ndim == 1, "a root for each state")
        require(self.answers.shape == (nodes, max(len(self.roots), ALONE + 1)), "an answer for each phone")
        require(self.answers.dtype == bool, "answers to be yes or no")
        require(self.children.shape == (nodes, 2) and are_indices(self.fields, POSITION + 1), "whole questions")
        for links in (self.roots, self.children):
            require(are_indices(links, nodes, lowest=-nodes - self.roots.size), "links within the tree")
        require(((self.children < 0) | (self.children > np.arange(nodes)[:, None])).all(), "a tree with no loop")

    @classmethod
    def without_questions(cls, groups: np.ndarray, states_per_phone: int) -> Self:
        """Monophones, where phones with the same number in `groups` share their states."""
        states = groups[:, None] * states_per_phone + np.arange(states_per_phone)
        answers = np.zeros((0, max(len(groups), ALONE + 1)), bool)
        return cls(~states.astype(np.int32), np.zeros(0, np.int32), answers, np.zeros((0, 2), np.int32))

    @property
    def states_per_phone(self) -> int:
        return self.roots.shape[1]

    @property
    def state_count(self) -> int:
        return -int(min(self.roots.min(), self.children.min(initial=0)))

    @cached_property
    def phone_of_states(self) -> np.ndarray:
        """For each state, one of the phones that share its root."""
        phones = np.zeros(self.state_count + len(self.fields), int)  # the nodes', then the states' backwards
        phones[self.roots] = np.arange(len(self.roots))[:, None]
        for node, (no, yes) in enumerate(self.children.tolist()):
            phones[no] = phones[yes] = phones[node]
        return phones[::-1][: self.state_count]

    def context_classes(self, side: int) -> np.ndarray:
        """For each phone, the first that no question about that side tells from it. Silence stays apart."""
        phones = len(self.roots)
        answers = np.vstack([self.answers[self.fields == side, :phones], np.arange(phones) == SILENCE])
        firsts: dict[bytes, int] = {}
        return np.array([firsts.setdefault(column.tobytes(), phone) for phone, column in enumerate(answers.T)])

    def states(self, contexts: np.ndarray) -> np.ndarray:
        """The tied state of each packed context."""
        flat = contexts.ravel()
        links = self.roots[field(flat, CENTRE), field(flat, PART)]
        waiting = np.flatnonzero(links >= 0)
        while len(waiting):
            nodes = links[waiting]
            yes = self.answers[nodes, field(flat[waiting], self.fields[nodes])]
            links[waiting] = self.children[nodes, yes.astype(np.int8)]
            waiting = waiting[links[waiting] >= 0]
        return (~links).astype(np.int32).reshape(contexts.shape)
