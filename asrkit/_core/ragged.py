"""Rows of unequal length in one flat array: row i is `values[offsets[i] : offsets[i + 1]]`."""

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def offsets_by_row(sorted_rows: np.ndarray, row_count: int) -> np.ndarray:
    """The offsets of values that are sorted by their row."""
    return offsets_of(np.bincount(sorted_rows, minlength=row_count))


def row_of_each(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def gather_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every value of the given rows: its place in `rows`, and its index in the flat array."""
    starts = offsets[rows]
    gathered = offsets_of(offsets[rows + 1] - starts)
    places = row_of_each(gathered)
    return places, np.arange(gathered[-1]) + (starts - gathered[:-1])[places]


def are_offsets(offsets: np.ndarray, value_count: int, shortest: int = 0) -> bool:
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
    if indices.dtype.kind != "i":
        return False
    return indices.size == 0 or bool(lowest <= indices.min() and indices.max() < count)


def join(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of indices (i, j) with `left[i] == right[j]`, in order of i."""
    order = np.argsort(right, kind="stable")
    ranked = right[order]
    starts = ranked.searchsorted(left)
    offsets = offsets_of(ranked.searchsorted(left, "right") - starts)
    rows = row_of_each(offsets)
    return rows, order[np.arange(offsets[-1]) + (starts - offsets[:-1])[rows]]


def distinct(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For columns of natural numbers: the first row of each kind, in sorted order, and the kind of each row."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * size >= 1 << 62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * size + column
    _, examples, kinds = np.unique(key, return_index=True, return_inverse=True)
    return examples, kinds
