"""Ragged arrays: rows of unequal length, stored one after another in a flat array.

Row i is `values[offsets[i] : offsets[i + 1]]`, as in the compressed sparse row (CSR) format of a sparse matrix.
"""

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    """Return the offsets of rows with the given lengths.

    >>> offsets_of([2, 0, 3]).tolist()
    [0, 2, 2, 5]
    """
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def offsets_by_row(sorted_rows: np.ndarray, row_count: int) -> np.ndarray:
    """Return the offsets, given the row of each value in ascending order."""
    return offsets_of(np.bincount(sorted_rows, minlength=row_count))


def row_of_each(offsets: np.ndarray) -> np.ndarray:
    """Return the row that each value belongs to.

    >>> row_of_each(np.array([0, 2, 2, 5])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def gather_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value in the given rows, return its row's position in `rows` and its index in the flat array."""
    return gather_ranges(offsets[rows], offsets[rows + 1])


def gather_ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each index in the given ranges, return the number of its range and the index itself."""
    gathered = offsets_of(ends - starts)
    positions = row_of_each(gathered)
    return positions, np.arange(gathered[-1]) + (starts - gathered[:-1])[positions]


def are_offsets(offsets: np.ndarray, value_count: int, shortest: int = 0) -> bool:
    """Check that the offsets divide `value_count` values into rows of at least `shortest` values each."""
    return bool(
        offsets.ndim == 1
        and offsets.dtype.kind == "i"
        and len(offsets) > 0
        and offsets[0] == 0
        and offsets[-1] == value_count
        and offsets.min() == 0
        and (np.diff(offsets) >= shortest).all()
    )


def are_indices(indices: np.ndarray, count: int, lowest: int = 0) -> bool:
    """Check that the array holds integers from `lowest` to `count - 1`."""
    if indices.dtype.kind != "i":
        return False
    return indices.size == 0 or bool(lowest <= indices.min() and indices.max() < count)


def join(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return all pairs of indices (i, j) with `left[i] == right[j]`, in order of i: a database's inner join."""
    order = np.argsort(right, kind="stable")
    ranked = right[order]
    rows, places = gather_ranges(ranked.searchsorted(left), ranked.searchsorted(left, "right"))
    return rows, order[places]


def distinct(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the equal rows of a table whose columns hold non-negative integers.

    Returns the index of each group's first row, with the groups in sorted order, and the group of each row.
    """
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * size >= 1 << 62:  # Renumber the keys before they overflow.
            key = np.unique(key, return_inverse=True)[1]
        key = key * size + column
    _, first_rows, groups = np.unique(key, return_index=True, return_inverse=True)
    return first_rows, groups


def runs_of(mask: np.ndarray) -> np.ndarray:
    """Return the first index and the end of each run of True, with the shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
