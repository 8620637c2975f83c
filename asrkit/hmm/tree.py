"""Decision-tree state tying: which HMM state stands for each phone in each context.

There are far more triphones than any corpus has examples of, so similar ones share their states. Each state of
each phone has a binary tree of questions, such as "is the left neighbour a nasal?". The answers for a context
lead to a leaf, which is its *tied state* (senone). Contexts that training never saw reach a leaf too. This
module applies the trees; training grows them.

Source: S. Young, J. Odell and P. Woodland, "Tree-based state tying for high accuracy acoustic modelling", ARPA
Workshop on Human Language Technology, 1994.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.jit import kernel, plain, step
from asrkit._core.ragged import are_indices
from asrkit.errors import require
from asrkit.hmm.context import ALONE, CENTRE, LEFT, PART, POSITION, RIGHT, SILENCE, field


@dataclass(frozen=True, eq=False)
class Tree:
    """The decision trees of all phones, in flat arrays.

    A pointer to a subtree is the number of a question node or, if negative, a leaf: `~pointer` is its tied state.

    Parameters
    ----------
    roots : array of shape (phones, states per phone)
        The pointer to the tree of each state of each phone.
    fields : array of shape (nodes,)
        The field of the context, such as LEFT, that each node asks about.
    answers : boolean array of shape (nodes, values)
        Whether each value of that field means yes.
    children : array of shape (nodes, 2)
        The pointers to follow for no and for yes.
    """

    roots: np.ndarray
    fields: np.ndarray
    answers: np.ndarray
    children: np.ndarray

    def __post_init__(self) -> None:
        nodes = len(self.fields)
        require(self.roots.ndim == 2 and self.roots.size, "The decision tree must have a root for each phone's states.")
        require(
            self.answers.shape == (nodes, max(len(self.roots), ALONE + 1)) and self.answers.dtype == bool,
            "Each question of the decision tree must have a yes or a no for each phone.",
        )
        require(
            self.fields.ndim == 1 and are_indices(self.fields, POSITION + 1) and self.children.shape == (nodes, 2),
            "Each question of the decision tree must ask about a phone or its position, and have two children.",
        )
        for pointers in (self.roots, self.children):
            require(are_indices(pointers, nodes, -nodes - self.roots.size), "The decision tree points outside itself.")
        descending = (self.children < 0) | (self.children > np.arange(nodes)[:, None])
        require(descending.all(), "Each node of the decision tree must come before its children.")

    def __repr__(self) -> str:
        return f"<Tree: {len(self.fields)} questions, {self.state_count} tied states>"

    @classmethod
    def without_questions(cls, groups: np.ndarray, states_per_phone: int) -> Self:
        """Make the trees of monophones, which are only leaves. Phones with one number in `groups` share states."""
        states = groups[:, None] * states_per_phone + np.arange(states_per_phone)
        answers = np.zeros((0, max(len(groups), ALONE + 1)), bool)
        return cls(~states.astype(np.int32), np.zeros(0, np.int32), answers, np.zeros((0, 2), np.int32))

    @property
    def states_per_phone(self) -> int:
        return self.roots.shape[1]

    @property
    def state_count(self) -> int:
        """The number of tied states."""
        return -int(min(self.roots.min(), self.children.min(initial=0)))

    @cached_property
    def phone_of_states(self) -> np.ndarray:
        """For each tied state, one of the phones whose tree it is a leaf of."""
        # Any pointer indexes this array: nodes from its start and, being negative, leaves from its end.
        phones = np.zeros(self.state_count + len(self.fields), int)
        phones[self.roots] = np.arange(len(self.roots))[:, None]
        for node, (no, yes) in enumerate(self.children.tolist()):
            phones[no] = phones[yes] = phones[node]
        return phones[::-1][: self.state_count]

    def context_classes(self, side: int) -> np.ndarray:
        """Group the phones that no question tells apart when they are the LEFT, or the RIGHT, neighbour.

        Return for each phone the first phone of its class. Silence is always a class of its own.
        """
        phones = len(self.roots)
        answers = np.vstack([self.answers[self.fields == side, :phones], np.arange(phones) == SILENCE])
        firsts: dict[bytes, int] = {}
        return np.array([firsts.setdefault(column.tobytes(), phone) for phone, column in enumerate(answers.T)])

    def states(self, contexts: np.ndarray) -> np.ndarray:
        """Return the tied state of each packed context."""
        flat = plain(contexts.ravel(), np.int64)
        pointers = plain(self.roots[field(flat, CENTRE), field(flat, PART)], np.int32)
        phones = max(field(flat, side).max(initial=0) for side in (LEFT, RIGHT))
        require(phones < len(self.roots), "Each neighbour must be one of the tree's phones.")
        _descend(
            pointers, flat, plain(self.fields, np.int32), plain(self.answers, bool), plain(self.children, np.int32)
        )
        return (~pointers).reshape(contexts.shape)


_field = step(field)


@kernel
def _descend(
    pointers: np.ndarray, contexts: np.ndarray, fields: np.ndarray, answers: np.ndarray, children: np.ndarray
) -> None:
    """Move each context's pointer down its tree to a leaf."""
    for i in range(len(pointers)):
        node = pointers[i]
        while node >= 0:
            node = children[node, np.int64(answers[node, _field(contexts[i], fields[node])])]
        pointers[i] = node
