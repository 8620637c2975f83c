"""Locks."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def lock(path: Path, wait: bool) -> Iterator[bool]:
    """Lock a file or a folder, until the end or until the process dies. Gives False if another has it."""
    if sys.platform == "win32":
        yield True
        return
    import fcntl

    descriptor, free = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY), True
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:  # any other is from a file system that has no locks
            free = not isinstance(error, BlockingIOError)
        yield free
    finally:
        os.close(descriptor)
