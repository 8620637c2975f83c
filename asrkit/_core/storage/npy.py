"""Reading .npy files from several threads at once."""

import threading
from pathlib import Path

import numpy as np

HEADER_LOCK = threading.RLock()
"""Hold this while numpy reads a header. It uses Python's parser, which in 3.11 can fail if two threads are in it."""


def read_npy(path: Path) -> np.ndarray:
    """Read an array of numbers that `np.save` wrote. Unlike `np.load` under the lock, this lets others read too."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        with HEADER_LOCK:
            shape, by_column, kind = np.lib.format.read_array_header_1_0(file)
        return np.fromfile(file, kind).reshape(shape, order="F" if by_column else "C")
