"""The rules that keep an output from replacing somebody's work."""

import codecs
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from asrkit._core.storage.files import atomic_write, is_stream, require_writable
from asrkit._core.storage.suffixes import AUDIO_SUFFIXES, require_suffix
from asrkit.errors import AsrkitError

_BINARY_OUTPUTS = {".gz", ".npz", ".pdf", ".png", ".xz"}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_TRANSCRIPTS = {".txt", ".lab"}
_CORPUS_LISTINGS = (".trans.txt", "metadata.csv", "metadata.jsonl")
_ANNOTATIONS = {".textgrid", ".eaf"}
_SUBTITLES = {".srt", ".vtt"}


class OutputGuard:
    """Refuses an output path that holds somebody's work, under whatever name or link it is reached.

    `inputs` are the files that the job reads; a folder among them protects everything in it. `overwrite`
    allows replacing a TextGrid, or subtitles beside their recording, and nothing else.
    """

    def __init__(self, inputs: Iterable[str | Path | None] = (), overwrite: bool = False):
        self.inputs = [Path(path) for path in inputs if path]
        self.overwrite = overwrite
        self._recordings: dict[Path, set[str]] = {}

    def check(self, path: Path, is_for_editing: bool = False) -> None:
        """Raise an error unless a file may be written at this path. One that is for editing needs `overwrite`."""
        if path.is_dir():
            raise AsrkitError("This is a folder, but the output is one file. Give a file's name.", path)
        if path.is_file() and not is_stream(path):
            self.check_not_input(path)
            if work := self._work_in(path):
                raise AsrkitError(f"Writing here would overwrite {work}. Choose another name for the output.", path)
        require_writable(path)
        is_kept = not self.overwrite and path.is_file()
        if is_kept and (is_for_editing or any(map(self._may_be_edited, (path, path.resolve())))):
            message = "This file exists, and may have been corrected by hand. To replace it, give --overwrite."
            raise AsrkitError(message, path)

    def check_not_input(self, path: Path) -> None:
        """Raise an error if the path exists and is one of the inputs, or lies in a folder that is one."""
        for place in (path, *path.resolve().parents) if path.exists() else ():
            if found := self._input_by_identity.get(_identity(place)):
                message = f"Writing here would overwrite the input {found}. The output cannot be one of the inputs."
                raise AsrkitError(message, path)

    @cached_property
    def _input_by_identity(self) -> dict[tuple[int, int], Path]:
        found = {}
        for path in self.inputs:
            with suppress(OSError):
                found[_identity(path)] = path
        return found

    def _work_in(self, path: Path) -> str | None:
        """Say what the existing file is, if it is of a kind that is never replaced."""
        target = path.resolve()
        if b'"asrkit_format"' in _opening(target.with_name("model.json")):
            return "a file of a model"
        if target.suffix.lower() in AUDIO_SUFFIXES:
            return "a recording"
        if target.suffix.lower() not in _BINARY_OUTPUTS and not _is_text(_opening(target)):
            return "a recording, or another file that is not text"
        return "the transcript of a recording" if any(map(self._is_transcript, (path, target))) else None

    def _is_transcript(self, path: Path) -> bool:
        if path.name.lower().endswith(_CORPUS_LISTINGS):
            return bool(self._recordings_in(path.parent))
        if path.name == "text":
            return any(path.with_name(name).exists() for name in ("wav.scp", "feats.scp"))
        return path.suffix.lower() in _TRANSCRIPTS and self._is_beside_recording(path)

    def _may_be_edited(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        if suffix in _ANNOTATIONS or (suffix in _SUBTITLES and self._is_beside_recording(path)):
            return True
        return b"ooTextFile" in _opening(path)[:100].replace(b"\0", b"")  # This is Praat's header, also in UTF-16.

    def _is_beside_recording(self, path: Path) -> bool:
        return _comparable(path.stem) in self._recordings_in(path.parent)

    def _recordings_in(self, folder: Path) -> set[str]:
        """The stems of a folder's recordings. It is listed once, however many outputs go into it."""
        if folder not in self._recordings:
            recordings = (path for path in folder.glob("*") if path.suffix.lower() in AUDIO_SUFFIXES)
            self._recordings[folder] = {_comparable(path.stem) for path in recordings}
        return self._recordings[folder]


def check_output(
    path: str | Path, suffixes: Collection[str], content: str, inputs: Iterable[str | Path | None] = ()
) -> None:
    """Raise an error unless the `content`, such as "an ARPA model", may be written at a path that the user names."""
    OutputGuard(inputs).check(Path(path))
    require_suffix(path, suffixes, content)


def write_output(path: str | Path, suffixes: Collection[str], content: str) -> AbstractContextManager[BinaryIO]:
    """Open a file that the user names for an atomic write, once `check_output` has accepted it."""
    check_output(path, suffixes, content)
    return atomic_write(path)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _opening(path: Path) -> bytes:
    """The first bytes of a file, or none if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(1 << 14)
    return b""


def _is_text(opening: bytes) -> bool:
    is_utf16 = opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not _CONTROL_CHARACTER.search(opening.decode("utf-16" if is_utf16 else "latin-1", "replace"))
