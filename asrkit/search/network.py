"""The search network: all pronunciations as one lexical prefix tree of tied HMM states.

Words that begin alike share their first nodes, so the search follows all of them with one token until they
differ. The network does not depend on the language model.

The states of a phone depend on its neighbours, even across words (cross-word triphones). So a word's first phone
has a copy for each left context, the fan-in, and its last phone has one for each right context, the fan-out.
Words share these copies too:

    boundary ──> fan-in ──> body ──(word end)──> null node ──> fan-out ──> boundary
                 one for    the                  one for each  a branch for
                 each left  prefix               last two      each class of
                 context    tree                 phones        right contexts

Boundaries are null nodes too: they emit nothing. The word end comes before the last phone, where the word is
already certain, so that the language model applies early and only once. A word of one phone, and a pause, have
their word end at their last state.

Pronunciations are numbered in the sorted order of their phones, and that number is their *rank*. The words that
can be reached from a node then have consecutive ranks, which are the node's *span*.

Source: J. Odell, V. Valtchev, P. Woodland and S. Young, "A one pass decoder design for large vocabulary
recognition", ARPA Workshop on Human Language Technology, 1994.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.ragged import join

ORDINARY, WORD_END, BEFORE_WORD, BEFORE_PAUSE, AFTER_PAUSE = range(5)
"""The kinds of node. Leaving one of the last three crosses the boundary between two words, or a word and a pause."""

NODE = np.dtype([("state", "u4"), ("span", "u4"), ("first_arc", "u4"), ("end_arc", "u4")])
"""A node's tied state, the index of its span, and the range of the arcs that leave it."""
ARC = np.dtype([("node", "u4"), ("state", "u4"), ("span", "u4")])
"""The node that an arc enters. Its state and span are repeated here, so that pruning need not look it up."""
WORD = np.dtype([("rank", "i4"), ("null_node", "u4")])
"""A pronunciation that ends at a node, and the null node from which its path goes on."""


class Network(NamedTuple):
    """The lexical prefix tree, as flat arrays."""

    nodes: np.ndarray
    kinds: np.ndarray
    arcs: np.ndarray
    word_offsets: np.ndarray
    words: np.ndarray
    """The words that end at node n are `words[word_offsets[n] : word_offsets[n + 1]]`."""
    spans: np.ndarray
    """Ranges of ranks, of shape (spans, 2). Span 0 is all ranks and one more, for the end of the sentence."""


class CrossWordArcs(NamedTuple):
    """The tables from which the arcs between words are made.

    One word may follow another only if both were modelled for the same *phone pair*: the phones on either side of
    the boundary, packed into one number. PAUSE in place of a pair leads into the pause.
    """

    exits: np.ndarray
    """Rows of a boundary and a phone pair that it allows."""
    entrances: np.ndarray
    """Rows of a word's first node and the phone pair that leads to it."""
    ends: np.ndarray
    """Rows of a node and the boundary whose arcs it uses. A fan-out's last node stands in for its boundary."""


START = 0
"""The null node at which an utterance begins."""


def connect_words(nodes: np.ndarray, cross_word: CrossWordArcs, first_arc: int) -> np.ndarray:
    """Make the arcs between words, and point `nodes` at them, given that they will be stored from `first_arc` on."""
    leaving, entering = join(cross_word.exits[:, 1], cross_word.entrances[:, 1])
    sources, targets = sorted_pairs(cross_word.exits[leaving, 0], cross_word.entrances[entering, 0])
    ends, boundaries = cross_word.ends.T
    nodes["first_arc"][ends] = first_arc + sources.searchsorted(boundaries)
    nodes["end_arc"][ends] = first_arc + sources.searchsorted(boundaries, "right")
    return records(ARC, targets, nodes["state"][targets], nodes["span"][targets])


def concatenate(*parts: np.ndarray) -> np.ndarray:
    """Join arrays of records as bytes, since numpy would copy them one field at a time."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def records(kind: np.dtype, *columns: np.ndarray) -> np.ndarray:
    """Make an array of records from one column for each field."""
    return np.rec.fromarrays(columns, kind).view(kind, np.ndarray)


def sorted_pairs(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort pairs and drop the repeats. Asking for counts makes numpy sort, which is quicker here than hashing."""
    return np.divmod(np.unique(sources << 32 | targets, return_counts=True)[0], 1 << 32)
