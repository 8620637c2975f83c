"""Writing so that readers see the old file or the new one, never a part, and so that writers take turns."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".unfinished"


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}{UNFINISHED}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Name the place of a failed write. numpy gives not even the cause, only a count of bytes."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or "No room to write: the disk may be full"
        raise OSError(error.errno, cause, error.filename or str(folder)) from None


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
