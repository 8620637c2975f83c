"""A record on disk: a folder of one JSON file and the `.npy` arrays that it names.

The JSON file is replaced last, so a folder always holds one whole record. Loading runs no code from the folder.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from asrkit._core.storage.encoding import ARRAY_FILE, Encoder, decode
from asrkit._core.storage.files import UNFINISHED, atomic_write, require_writable, writing_in
from asrkit._core.storage.locks import LOCK_FILE, lock
from asrkit._core.storage.parts import Parts, UnknownPart
from asrkit.errors import AsrkitError

FORMAT_VERSION = 2
INDEX = "model.json"


def _is_own(file: Path) -> bool:
    if file.name == INDEX:
        with file.open("rb") as index:
            return b'"asrkit_format"' in index.read(64)
    return bool(ARRAY_FILE.fullmatch(file.name)) or file.suffix == UNFINISHED or file.name == LOCK_FILE


def check_destination(folder: str | Path) -> None:
    """Refuse a path that holds something other than an earlier record."""
    folder = Path(folder)
    if not folder.exists():
        return
    index = folder / INDEX
    if not folder.is_dir() or not (_is_own(index) if index.is_file() else all(map(_is_own, folder.iterdir()))):
        raise AsrkitError("This exists and is not an asrkit model. Choose another output path.", folder)


def save_record(record: Any, folder: str | Path, parts: Parts, compact: bool = False) -> None:
    """Write a record. `compact` stores large arrays in narrower types, which rounds floats to three digits."""
    folder = Path(folder)
    check_destination(folder)
    require_writable(folder / INDEX)
    encoder = Encoder(parts, compact)
    index = {"asrkit_format": FORMAT_VERSION, "content": encoder.encode(record, "content")}
    folder.mkdir(parents=True, exist_ok=True)
    with writing_in(folder), lock(folder, wait=True):  # each writer removes the arrays that are not its own
        for name, array in encoder.arrays.items():
            with atomic_write(folder / name) as file:
                np.save(file, array, allow_pickle=False)
        with atomic_write(folder / INDEX) as file:
            file.write(json.dumps(index, indent=1, ensure_ascii=False).encode() + b"\n")
        for old in folder.iterdir():
            if old.name not in (INDEX, LOCK_FILE, *encoder.arrays) and _is_own(old):
                old.unlink(missing_ok=True)


def load_record(folder: str | Path, parts: Parts, upgrades: Mapping[int, Callable[[Any], Any]] | None = None) -> Any:
    """Read a record. `upgrades[n]` rewrites the JSON of format n as that of format n + 1."""
    folder = Path(folder)
    if not (folder / INDEX).is_file():
        raise AsrkitError(f"This is not an asrkit model: there is no {INDEX} here.", folder)
    try:
        index = json.loads((folder / INDEX).read_bytes())
        version, content = index["asrkit_format"], index["content"]
        if version > FORMAT_VERSION:
            raise UnknownPart(f"This model has format {version}, which only a later asrkit reads. Please upgrade it.")
        for older in range(version, FORMAT_VERSION):
            content = (upgrades or {})[older](content)
        return decode(content, folder, parts)
    except UnknownPart as error:
        raise AsrkitError(str(error), folder) from None
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # numpy and the classes' own checks fail in many ways on parts of the wrong kind
        raise AsrkitError(f"The model is damaged: {error}", folder) from None
