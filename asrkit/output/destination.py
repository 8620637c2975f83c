"""The places that results go to: standard output, one file, or a folder with a file for each recording."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

from asrkit._core.storage import atomic_write
from asrkit._core.storage.files import require_writable
from asrkit._core.storage.outputs import OutputGuard
from asrkit._core.storage.suffixes import require_suffix
from asrkit.errors import AsrkitError
from asrkit.text import fold

_UNSAFE = re.compile(r'^\.|^$|[\x00-\x1f\\:*?"<>|\ud800-\udfff]')
_MAX_NAME_BYTES = 200
_MAX_DEPTH = 8


def open_output(path: Path | None) -> AbstractContextManager[BinaryIO]:
    """Open standard output, or a file that has been checked and that appears only once it is complete."""
    if path is not None:
        return atomic_write(path)
    sys.stdout.flush()
    return nullcontext(sys.stdout.buffer)


def write_text(file: BinaryIO, text: str) -> None:
    """Write UTF-8 whatever the locale, and flush it. Undecodable bytes from a file's name are escaped."""
    file.write(text.encode(errors="backslashreplace"))
    file.flush()


def print_lines(lines: Iterable[str]) -> None:
    """Print lines on standard output as UTF-8, whatever the locale.

    Parameters
    ----------
    lines : iterable of str
        The lines, without their line ends.
    """
    with open_output(None) as file:
        write_text(file, "".join(f"{line}\n" for line in lines))


class OutputFolder:
    """A folder in which each id gets a file of its own. A slash in an id makes a subfolder.

    The files of the `expected` ids are checked at once, so that a refusal comes before any work.
    """

    def __init__(self, folder: str | Path, suffix: str, guard: OutputGuard, expected: Iterable[str] = ()):
        self.folder, self.suffix, self.guard = Path(folder), suffix, guard
        if self.folder.exists() and not self.folder.is_dir():
            raise AsrkitError("This is a file, but each recording needs a file of its own. Name a folder.", folder)
        if not names_folder(folder):
            require_suffix(folder, (), "a folder of files")
        require_writable(self.folder)
        self._real_folder = self.folder.resolve()
        for path in (path for path in guard.inputs if path.suffix.lower() == suffix.lower()):
            if any(place.resolve().is_relative_to(self._real_folder) for place in (path.parent, path)):
                raise AsrkitError(f"Writing here could overwrite the input {path}. Choose another folder.", folder)
        self._uses: Counter[str] = Counter()
        for name in expected:
            self.file_for(name)
        self._uses.clear()

    def file_for(self, recording: str) -> Path:
        """Return a path that no earlier id was given, after checking that it may be written."""
        name = "/".join(map(_safe_name, recording.split("/", _MAX_DEPTH)))
        self._uses[key := fold(name)] += 1  # Some file systems ignore letter case.
        if self._uses[key] > 1:
            name += f"-{self._uses[key]}-{_digest(recording)}"
        path = self.folder / (name + self.suffix)
        if not path.resolve().is_relative_to(self._real_folder):
            raise AsrkitError("This is a link that leads out of the output folder. Choose another folder.", path)
        self.guard.check(path)
        return path


def names_folder(output: str | Path) -> bool:
    """Whether the name ends in a slash, or is that of an existing folder."""
    return str(output).endswith(("/", "\\")) or Path(output).is_dir()


def _safe_name(part: str) -> str:
    name = _UNSAFE.sub("_", part).replace("/", "_")
    return name if len(name.encode()) <= _MAX_NAME_BYTES else f"{name[:40]}-{_digest(part)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
