"""Atomic writes: a reader sees the old file or the new one, and never a part of either."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
UNFINISHED = ".unfinished"
"""The suffix of a draft, which is the hidden file that takes the real name once it is complete."""


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Open a file that appears, or replaces the old one, only if the block ends without an error.

    A replaced file keeps its mode and its group, and a read-only one is refused. Errors name `path`.
    A file that the user names should be opened with `outputs.write_output`, which refuses more.
    """
    path = Path(path)
    require_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}{UNFINISHED}") if not is_stream(path) else None
    try:
        with path.open("ab") if draft is None else _drafted(draft, target) as file:
            yield file
    except OSError as error:
        if error.filename and str(error.filename) != str(draft):
            raise
        raise OSError(error.errno, error.strerror or "The disk may be full", str(path)) from None


@contextmanager
def _drafted(draft: Path, target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():  # This comes before the content, so that a private file is never readable.
                with suppress(OSError, AttributeError):  # The group may not be ours, and Windows has none.
                    os.chown(draft, -1, target.stat().st_gid)
                with suppress(OSError):  # Some file systems have no modes.
                    shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or a name such as /dev/stdout, which is written to and not replaced."""
    special = path.exists() and not path.is_file() and not path.is_dir()
    return special or path.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))


def require_writable(path: Path) -> None:
    """Raise an OSError if the file is read-only, or if its folder cannot be made or written to."""
    if is_stream(path):
        return
    # Renaming ignores a file's mode, and so does os.access for the superuser.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & _WRITE_BITS):
        raise OSError(errno.EACCES, "This is read-only. Choose another name for the output.", str(path))
    if not path.is_dir():
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        if not folder.is_dir():
            raise OSError(errno.ENOTDIR, f"This cannot be written, because {folder} is not a folder.", str(path))
        if not os.access(folder, os.W_OK):
            raise OSError(errno.EACCES, f"This cannot be written, because {folder} is read-only.", str(path))


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Name the folder and the cause in the error of a failed write, for which numpy gives only a count of bytes."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or "No room to write: the disk may be full"
        raise OSError(error.errno, cause, error.filename or str(folder)) from None
