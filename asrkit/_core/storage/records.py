"""Dataclasses and named tuples as a folder of one JSON file and memory-mapped `.npy` arrays.

Arrays are named by their content, and the JSON file is replaced last, so a folder always holds one whole
record. Loading runs no code from the folder: it builds only the classes that the caller lists.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from asrkit._core.storage.files import UNFINISHED, atomic_write, writing_in
from asrkit._core.storage.locks import lock
from asrkit.errors import AsrkitError

Types = Callable[[str], type]
"""Gives the class of a name, and raises KeyError for one that may not be stored."""

FORMAT_VERSION = 1
INDEX = "model.json"
_ARRAY_FILE = re.compile(r"\w+-[0-9a-f]{12}\.npy")
_WORTH_NARROWING = 100_000
_KERNEL_TYPES = "?fd" + np.typecodes["AllInteger"]
_WIDE_TYPES = {name: np.dtype(name) for name in ("int16", "int32", "int64", "float32", "float64")}


@dataclass
class _Encoder:
    types: Types | None = None
    """None allows any."""
    compact: bool = False
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def encode(self, value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(np.ascontiguousarray(value), name)
        if value is None or isinstance(value, str | int | float | np.generic):
            return value.item() if isinstance(value, np.generic) else value
        if type(value) in (tuple, list):
            if len(value) > 1000 and isinstance(value[0], str):  # a vocabulary loads faster as one text
                return {"lines": self._array(np.frombuffer("\n".join(value).encode(), np.uint8), name)}
            return [self.encode(item, name) for item in value]
        if not self._allows(type(value)):
            raise AsrkitError(f"a {type(value).__name__} cannot be saved: a model holds only plain arrays, never code")
        names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
        return {"type": type(value).__name__, **{name: self.encode(getattr(value, name), name) for name in names}}

    def _allows(self, kind: type) -> bool:
        try:
            return self.types is None or self.types(kind.__name__) is kind
        except KeyError:
            return False

    def _array(self, array: np.ndarray, name: str) -> dict[str, str]:
        stored = _narrowed(array) if self.compact and array.size > _WORTH_NARROWING else array
        content = hashlib.sha256(f"{stored.dtype}{stored.shape}".encode())
        content.update(stored.reshape(-1).view(np.uint8).data)
        file = f"{name}-{content.hexdigest()[:12]}.npy"
        self.arrays[file] = stored
        return {"array": file} if stored.dtype == array.dtype else {"array": file, "as": array.dtype.name}


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "i":
        return array.astype(np.result_type(*map(np.min_scalar_type, (array.min(), array.max()))))
    return array.astype(np.float16) if array.dtype.kind == "f" and np.abs(array).max() < 6e4 else array


def _decode(value: Any, folder: Path, types: Types) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, folder, types) for item in value)
    if isinstance(value, int) and value.bit_length() > 63:
        raise ValueError("a number is too large")
    if not isinstance(value, dict):
        return value
    if "type" in value:
        parts = {name: _decode(part, folder, types) for name, part in value.items() if name != "type"}
        kind = types(value["type"])
        for name, part in parts.items():
            if not _fits(part, kind.__annotations__[name]):
                raise ValueError(f"{kind.__name__}.{name} cannot be a {type(part).__name__}")
        return kind(**parts)
    if "lines" in value:
        return tuple(_decode(value["lines"], folder, types).tobytes().decode().split("\n"))
    if not _ARRAY_FILE.fullmatch(value["array"]):
        raise ValueError(f"{value['array']!r} is not an array's name")
    # Copy-on-write, because numba would compile every kernel again for read-only arrays.
    mapped = np.lib.format.open_memmap(folder / value["array"], "c")
    array = np.ascontiguousarray(mapped, _WIDE_TYPES[value["as"]] if "as" in value else None)
    if not (array.dtype.char in _KERNEL_TYPES or array.dtype.names) or not array.dtype.isnative:
        raise ValueError(f"{value['array']} holds {array.dtype}")
    return array


def _fits(value: Any, annotation: Any) -> bool:
    if isinstance(annotation, UnionType):
        return any(_fits(value, each) for each in get_args(annotation))
    if get_origin(annotation) is tuple:  # all items are of one type, so a few tell
        return isinstance(value, tuple) and all(_fits(item, get_args(annotation)[0]) for item in value[:1000])
    if getattr(annotation, "_is_protocol", False):
        return is_dataclass(value)
    if annotation is int:
        return type(value) is int  # not a bool
    return isinstance(value, int | float if annotation is float else annotation)


def digest(*values: Any) -> str:
    """A name for the content of records, arrays and plain values."""
    return hashlib.sha256(json.dumps(_Encoder().encode(values, "value")).encode()).hexdigest()[:24]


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


def save_record(record: Any, folder: str | Path, types: Types, compact: bool = False) -> None:
    """`compact` stores large arrays in narrower types, which rounds floats to three digits."""
    folder = Path(folder)
    check_destination(folder)
    encoder = _Encoder(types, compact)
    index = {"asrkit_format": FORMAT_VERSION, "content": encoder.encode(record, "content")}
    folder.mkdir(parents=True, exist_ok=True)
    with writing_in(folder), lock(folder, wait=True):  # each writer removes the arrays that are not its own
        for name, array in encoder.arrays.items():
            with atomic_write(folder / name) as file:
                np.save(file, array, allow_pickle=False)
        with atomic_write(folder / INDEX) as file:
            file.write(json.dumps(index, indent=1, ensure_ascii=False).encode() + b"\n")
        for old in folder.iterdir():
            if old.name != INDEX and old.name not in encoder.arrays and _is_own(old):
                old.unlink(missing_ok=True)


def _read_index(folder: Path) -> Any:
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
    content = _read_index(folder)
    try:
        return _decode(content, folder, types)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # numpy and the classes' own checks fail in many ways on parts of the wrong kind
        raise AsrkitError(f"the model is damaged: {error}", folder) from None
