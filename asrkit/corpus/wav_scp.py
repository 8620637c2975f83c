"""Kaldi's wav.scp, where a recording is a file, the output of a command, or a place in an archive."""

import atexit
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from asrkit.corpus.utterance import find_audio, folders_to_search
from asrkit.errors import AsrkitError
from asrkit.text import read_table

_PLACE_IN_ARCHIVE = re.compile(r"(?P<archive>.+):(?P<offset>\d{1,15})")


def read_wav_scp(scp: Path, encoding: str, allow_pipes: bool) -> tuple[dict[str, Path | str], list[Path]]:
    """Return the audio file of each recording or the reason why there is none, and the files that are named."""
    places = folders_to_search(scp)
    temporary_folder = cache(_temporary_folder)
    recordings: dict[str, Path | str] = {}
    named = []
    for key, (line, source) in read_table(scp, encoding).items():
        if source.endswith("|") and not allow_pipes:
            raise AsrkitError("This is a shell command. If you trust it, give --allow-pipes.", scp, line)
        try:
            if source.endswith("|"):
                recordings[key] = _run(source[:-1], temporary_folder() / f"{line}.wav")
            elif file := find_audio(source, places):
                recordings[key] = file
                named.append(file)
            elif (place := _PLACE_IN_ARCHIVE.fullmatch(source)) and (file := find_audio(place["archive"], places)):
                named.append(file)
                recordings[key] = _extract(file, int(place["offset"]), temporary_folder() / f"{line}.wav")
            else:
                raise AsrkitError(f"There is no file {source!r}.")
        except AsrkitError as error:
            recordings[key] = f"{scp}:{line}: {error}"
    return recordings, named


def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="asrkit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _run(command: str, output: Path) -> Path:
    """Save what a shell command writes."""
    with output.open("wb") as file:
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AsrkitError(f"The command failed: {complaint or f'exit status {done.returncode}'}")
    return output


def _extract(archive: Path, offset: int, output: Path) -> Path:
    """Copy the WAV file that starts at a byte offset in an archive, as Kaldi's wav-copy stores it."""
    with archive.open("rb") as file:
        available = archive.stat().st_size - offset - 8
        file.seek(offset if available > 0 else 0)
        header = file.read(8)
        if available <= 0 or not header.startswith(b"RIFF"):
            raise AsrkitError(f"The Kaldi archive {archive.name} has no WAV file at byte {offset}.")
        size = int.from_bytes(header[4:], "little")
        if not 0 < size <= available:
            raise AsrkitError(f"The WAV file at byte {offset} of the Kaldi archive {archive.name} is cut off.")
        output.write_bytes(header + file.read(size))
    return output
