"""The search network: all pronunciations as one prefix tree of tied states, whatever the language model.

A word's first and last phone depend on its neighbours, so they are shared among words:

    boundary ──> head ──> body ──(word)──> junction ──> tail ──> boundary
                 one for   the             one for each   a branch for each
                 each left prefix          last two       group of right
                 phone     tree            phones         phones

The word is named before its tail, where it is already certain, so the language model applies early and
once. A word of one phone, and a pause, are named at their end.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.ragged import join

PLAIN, NAMES_WORDS, BEFORE_WORD, BEFORE_PAUSE, AFTER_PAUSE = range(5)
"""What leaving a node means. The last three cross the boundary between two words."""

NODE = np.dtype([("state", "u4"), ("span", "u4"), ("first_arc", "u4"), ("end_arc", "u4")])
ARC = np.dtype([("node", "u4"), ("state", "u4"), ("span", "u4")])
WORD = np.dtype([("rank", "i4"), ("junction", "u4")])


class Network(NamedTuple):
    """Pronunciations go by their rank in sorted order, so those below a node are a range: its span."""

    nodes: np.ndarray
    kinds: np.ndarray
    arcs: np.ndarray
    word_offsets: np.ndarray
    words: np.ndarray
    spans: np.ndarray
    """(spans, 2) ranges of ranks. Span 0 is all of them and one more, which stands for the sentence's end."""


class CrossWordArcs(NamedTuple):
    """Where words meet. A crossing is a pair of phones on either side of a boundary, or PAUSE."""

    exits: np.ndarray
    """Rows of a boundary and a crossing that it allows."""
    entrances: np.ndarray
    """Rows of a node and the crossing that leads to it."""
    ends: np.ndarray
    """Rows of a node and the boundary whose arcs it has: a tail's last node stands in for its boundary."""


START = 0
"""The junction at which an utterance begins."""


def sew(nodes: np.ndarray, seams: CrossWordArcs, first_arc: int) -> np.ndarray:
    """The arcs across boundaries. The nodes are changed to look for them from `first_arc` on."""
    leaving, entering = join(seams.exits[:, 1], seams.entrances[:, 1])
    sources, targets = sorted_pairs(seams.exits[leaving, 0], seams.entrances[entering, 0])
    ends, boundaries = seams.ends.T
    nodes["first_arc"][ends] = first_arc + sources.searchsorted(boundaries)
    nodes["end_arc"][ends] = first_arc + sources.searchsorted(boundaries, "right")
    return records(ARC, targets, nodes["state"][targets], nodes["span"][targets])


def concatenate(*parts: np.ndarray) -> np.ndarray:
    """As bytes, since numpy copies records a field at a time."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def records(kind: np.dtype, *columns: np.ndarray) -> np.ndarray:
    return np.rec.fromarrays(columns, kind).view(kind, np.ndarray)


def sorted_pairs(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each once. Asking for counts makes numpy sort, which is quicker here than hashing."""
    return np.divmod(np.unique(sources << 32 | targets, return_counts=True)[0], 1 << 32)
