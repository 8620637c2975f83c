"""Where results may go, and getting them there."""

import hashlib
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from asrkit._core.storage import atomic_write
from asrkit.audio import AUDIO_SUFFIXES
from asrkit.errors import AsrkitError
from asrkit.text import fold

_UNSAFE = re.compile(r'^\.|^$|[\x00-\x1f\\:*?"<>|\ud800-\udfff]')
_MAX_NAME_BYTES = 200
_MAX_DEPTH = 8


def refuse_overwrite(output: str | Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` is one of `inputs` under any name, exists in a folder that is one, or is a recording."""
    if output is None or not (Path(output).is_file() or Path(output).is_dir()):
        return
    target = Path(output).resolve()
    places = [place.stat() for place in (target, *target.parents)]
    for path in filter(None, inputs):
        with suppress(OSError):
            status = Path(path).stat()
            if any(os.path.samestat(status, place) for place in places):
                raise AsrkitError(f"writing here would overwrite the input {path}; choose another -o", output)
    if target.is_file() and target.suffix.lower() in AUDIO_SUFFIXES:  # as after `-o *.wav`
        raise AsrkitError("writing here would overwrite a recording; choose another -o", output)


@contextmanager
def open_output(output: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears only once it is complete."""
    if output is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
    elif output.is_dir():
        raise AsrkitError("is a folder, but this format is written to one file", output)
    else:
        with atomic_write(output) as file:
            yield file


def write_text(file: BinaryIO, text: str) -> None:
    """As UTF-8 whatever the locale, and at once. Stray bytes of a file's name are escaped."""
    file.write(text.encode(errors="backslashreplace"))
    file.flush()


def print_lines(lines: Iterable[str]) -> None:
    with open_output(None) as file:
        write_text(file, "".join(f"{line}\n" for line in lines))


class OutputFolder:
    """Gives each id a file of its own inside a folder. A slash in an id makes a subfolder."""

    def __init__(self, folder: Path, suffix: str, inputs: Iterable[Path]):
        self.folder, self.suffix = folder.resolve(), suffix
        self.uses: Counter[str] = Counter()
        if folder.exists() and not folder.is_dir():
            raise AsrkitError("is a file, but each recording needs its own: name a folder", folder)
        for path in inputs:
            homes = (path.parent.resolve(), path.resolve())  # a link and its target
            if path.suffix.lower() == suffix.lower() and any(home.is_relative_to(self.folder) for home in homes):
                raise AsrkitError(f"writing here could overwrite the input {path}; choose another -o", folder)
        folder.mkdir(parents=True, exist_ok=True)

    def file_for(self, recording: str) -> Path:
        name = "/".join(map(_safe_name, recording.split("/", _MAX_DEPTH)))
        self.uses[key := fold(name)] += 1  # some file systems ignore case
        if self.uses[key] > 1:
            name += f"-{self.uses[key]}-{_digest(recording)}"
        path = self.folder / (name + self.suffix)
        if not path.resolve().is_relative_to(self.folder):
            raise AsrkitError("is a link that leads out of the output folder", path)
        return path


def _safe_name(part: str) -> str:
    name = _UNSAFE.sub("_", part).replace("/", "_")
    return name if len(name.encode()) <= _MAX_NAME_BYTES else f"{name[:40]}-{_digest(part)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
