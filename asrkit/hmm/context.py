"""Triphone contexts: one HMM state of a phone, together with the phone's neighbours.

A phone sounds different beside different phones, so it is modelled as a triphone. A context has five fields,
packed into one integer so that arrays of contexts are quick to sort and to count. `tree.py` maps each context to
a tied state.
"""

import numpy as np
from numpy.typing import ArrayLike

SILENCE, SILENCE_NAME = 0, "<sil>"

LEFT, CENTRE, RIGHT, POSITION, PART = range(5)
"""The fields: three phones, the centre phone's position in its word, and the index of the state in its HMM."""
INTERNAL, INITIAL, FINAL, ALONE = range(4)
"""The positions of a phone in its word. ALONE is for a word of one phone."""

_BITS = 12
MOST_PHONES = 1 << _BITS


def pack(
    left: ArrayLike, centre: ArrayLike, right: ArrayLike, position: ArrayLike, states_per_phone: int
) -> np.ndarray:
    """Return the context of each state of each phone, with the states along a new last axis.

    Silence is modelled without context, so its neighbours and its position are set to 0.
    """
    left, centre, right, position = (np.asarray(part, np.int64) for part in (left, centre, right, position))
    phone = left << _BITS * LEFT | centre << _BITS * CENTRE | right << _BITS * RIGHT | position << _BITS * POSITION
    return (phone * (centre != SILENCE))[..., None] | np.arange(states_per_phone) << _BITS * PART


def field(contexts: np.ndarray, which: int | np.ndarray) -> np.ndarray:
    """Extract one field, such as CENTRE, from packed contexts."""
    return contexts >> _BITS * which & MOST_PHONES - 1


def positions_in_words(offsets: np.ndarray) -> np.ndarray:
    """Return the position of each phone in its word, for words whose phones begin at `offsets`."""
    positions = np.full(offsets[-1], INTERNAL, np.int8)
    positions[offsets[:-1]] += INITIAL
    positions[offsets[1:] - 1] += FINAL
    return positions


def with_part(contexts: np.ndarray, part: int | np.ndarray) -> np.ndarray:
    """Return the contexts of another state of the same phones."""
    return contexts & (1 << _BITS * PART) - 1 | np.asarray(part, np.int64) << _BITS * PART
