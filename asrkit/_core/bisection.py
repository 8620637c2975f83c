"""Binary search in a row of a ragged array, for use within kernels."""

import numpy as np

from asrkit._core.jit import step


@step
def first_at_least(offsets: np.ndarray, values: np.ndarray, row: int, wanted: int) -> np.uint32:
    """Return the first place in a sorted row of a ragged array whose value is at least `wanted`, or the row's end."""
    low, size = np.uint32(offsets[row]), offsets[row + 1] - offsets[row]
    while size > 0:  # without a branch, which would be hard to predict
        half = (size + 1) >> 1
        low = np.uint32(low + half * (values[np.uint32(low + half - 1)] < wanted))
        size >>= 1
    return low
