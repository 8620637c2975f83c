"""Dataclasses and named tuples as a folder of one JSON file and memory-mapped `.npy` arrays.

Arrays are named by their content, and the JSON file is replaced last, so a folder always holds one whole
record. Loading runs no code from the folder: it builds only the classes that the caller lists.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.storage.files import UNFINISHED, atomic_write

Types = Callable[[str], type]
"""Gives the class of a name, and raises KeyError for one that may not be stored."""

FORMAT_VERSION = 1
INDEX = "model.json"
_ARRAY_FILE = re.compile(r"\w+-[0-9a-f]{12}\.npy")


def _is_among(kind: type, types: Types) -> bool:
    try:
        return types(kind.__name__) is kind
    except KeyError:
        return False


def _encode(value: Any, name: str, arrays: dict[str, np.ndarray], types: Types | None) -> Any:
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value)
        content = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
        content.update(value.reshape(-1).view(np.uint8).data)
        file = f"{name}-{content.hexdigest()[:12]}.npy"
        arrays[file] = value
        return {"array": file}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if types is not None and type(value) not in (tuple, list) and not _is_among(type(value), types):
        raise AsrkitError(f"a {type(value).__name__} cannot be saved: a model holds only plain arrays, never code")
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = [f.name for f in fields(value)] if is_dataclass(value) else value._fields
        parts = {name: _encode(getattr(value, name), name, arrays, types) for name in names}
        return {"type": type(value).__name__, **parts}
    if len(value) > 1000 and isinstance(value[0], str):  # a vocabulary loads faster as one text
        return {"lines": _encode(np.frombuffer("\n".join(value).encode(), np.uint8), name, arrays, types)}
    return [_encode(item, name, arrays, types) for item in value]


def _decode(value: Any, folder: Path, types: Types) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, folder, types) for item in value)
    if not isinstance(value, dict):
        return value
    if "type" in value:
        parts = {name: _decode(part, folder, types) for name, part in value.items() if name != "type"}
        return types(value["type"])(**parts)
    if "lines" in value:
        return tuple(_decode(value["lines"], folder, types).tobytes().decode().split("\n"))
    if not _ARRAY_FILE.fullmatch(value["array"]):
        raise ValueError(f"{value['array']!r} is not an array's name")
    # Copy-on-write, because numba would compile every kernel again for read-only arrays.
    return np.ascontiguousarray(np.load(folder / value["array"], mmap_mode="c", allow_pickle=False))


def digest(*values: Any) -> str:
    """A name for the content of records, arrays and plain values."""
    return hashlib.sha256(json.dumps(_encode(values, "value", {}, None)).encode()).hexdigest()[:24]


def _is_own(file: Path) -> bool:
    if file.name == INDEX:
        with file.open("rb") as index:
            return b'"asrkit_format"' in index.read(64)
    return bool(_ARRAY_FILE.fullmatch(file.name)) or file.suffix == UNFINISHED


def check_destination(folder: str | Path) -> None:
    """Refuse a path that holds something other than an earlier record."""
    folder = Path(folder)
    if not folder.exists():
        return
    index = folder / INDEX
    if not folder.is_dir() or not (_is_own(index) if index.is_file() else all(map(_is_own, folder.iterdir()))):
        raise AsrkitError("exists and is not an asrkit model; choose another output path", folder)


def save_record(record: Any, folder: str | Path, types: Types) -> None:
    folder = Path(folder)
    check_destination(folder)
    arrays: dict[str, np.ndarray] = {}
    index = {"asrkit_format": FORMAT_VERSION, "content": _encode(record, "content", arrays, types)}
    for name, array in arrays.items():
        with atomic_write(folder / name) as file:
            np.save(file, array, allow_pickle=False)
    with atomic_write(folder / INDEX) as file:
        file.write(json.dumps(index, indent=1, ensure_ascii=False).encode() + b"\n")
    for old in folder.iterdir():
        if old.name != INDEX and old.name not in arrays and _is_own(old):
            old.unlink(missing_ok=True)


def read_index(folder: Path) -> Any:
    """A record's description, without its arrays."""
    if not (folder / INDEX).is_file():
        raise AsrkitError(f"not an asrkit model: there is no {INDEX} here", folder)
    try:
        index = json.loads((folder / INDEX).read_bytes())
        version, content = index["asrkit_format"], index["content"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise AsrkitError(f"the model is damaged: {error}", folder / INDEX) from None
    if version != FORMAT_VERSION:
        raise AsrkitError(f"has format {version}, and this asrkit reads {FORMAT_VERSION}: upgrade it", folder)
    return content


def load_record(folder: str | Path, types: Types) -> Any:
    """Load a record made of the given dataclasses, each of which checks its own fields."""
    folder = Path(folder)
    content = read_index(folder)
    try:
        return _decode(content, folder, types)
    except (ValueError, LookupError, TypeError, AttributeError, OSError, EOFError, RecursionError) as error:
        raise AsrkitError(f"the model is damaged: {error}", folder) from None
