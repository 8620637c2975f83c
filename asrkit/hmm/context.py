"""A state of a phone in its context, packed into one integer so that arrays of them sort and count fast."""

import numpy as np
from numpy.typing import ArrayLike

SILENCE, SILENCE_NAME = 0, "<sil>"

LEFT, CENTRE, RIGHT, POSITION, PART = range(5)
"""The fields: three phones, the centre's position in its word, and which of its states this is."""
INTERNAL, INITIAL, FINAL, ALONE = range(4)

_BITS = 12
MOST_PHONES = 1 << _BITS


def pack(
    left: ArrayLike, centre: ArrayLike, right: ArrayLike, position: ArrayLike, states_per_phone: int
) -> np.ndarray:
    """The contexts of each phone's states, in a new last axis. Silence has no neighbours."""
    left, centre, right, position = (np.asarray(part, np.int64) for part in (left, centre, right, position))
    phone = left << _BITS * LEFT | centre << _BITS * CENTRE | right << _BITS * RIGHT | position << _BITS * POSITION
    return (phone * (centre != SILENCE))[..., None] | np.arange(states_per_phone) << _BITS * PART


def field(contexts: np.ndarray, which: int | np.ndarray) -> np.ndarray:
    return contexts >> _BITS * which & MOST_PHONES - 1


def positions_in_words(offsets: np.ndarray) -> np.ndarray:
    """The position of each phone, for words whose phones begin at `offsets`."""
    positions = np.full(offsets[-1], INTERNAL, np.int8)
    positions[offsets[:-1]] += INITIAL
    positions[offsets[1:] - 1] += FINAL
    return positions
