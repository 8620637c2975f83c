"""Letting the processes that write in one folder take turns."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK_FILE = ".lock"


@contextmanager
def lock(folder: Path, wait: bool) -> Iterator[bool]:
    """Lock a folder until the block ends or the process dies. Yields False if another holds it and `wait` is off."""
    from filelock import FileLock, Timeout

    held = FileLock(folder / LOCK_FILE)
    try:
        held.acquire(blocking=wait)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        with suppress(OSError):  # Windows cannot delete an open file, and there filelock deletes it afterwards.
            (folder / LOCK_FILE).unlink()
        held.release()
