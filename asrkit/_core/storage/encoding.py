"""Turning dataclasses and named tuples into JSON and named arrays, and back.

An object becomes {"part": TAG, "version": N, "fields": {...}}, and an array becomes {"array": FILE}. An array's
file is named after its content, so saving a changed record never alters a file that the old record uses. A compact
record keeps large arrays in narrower types, and integers of three bytes as two arrays, "high" and "low".
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from asrkit._core.storage.npy import HEADER_LOCK
from asrkit._core.storage.parts import Parts
from asrkit.errors import require

ARRAY_FILE = re.compile(r"\w+-[0-9a-f]{12}\.npy")
_WORTH_NARROWING = 100_000
_WIDE_TYPES = {name: np.dtype(name) for name in ("int16", "int32", "int64", "float32", "float64")}
_CHECKED_ITEMS = 1000


@dataclass
class Encoder:
    """Describes a record as JSON, and gathers its arrays in `arrays` by the names of their files."""

    parts: Parts | None = None
    """None accepts any object, for a digest."""
    compact: bool = False
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def encode(self, value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(np.asarray(value, order="C"), name)
        if value is None or isinstance(value, str | int | float | np.generic):
            return value.item() if isinstance(value, np.generic) else value
        if type(value) in (tuple, list):
            if len(value) > _CHECKED_ITEMS and (text := _as_lines(value)):  # a vocabulary loads faster as one text
                return {"lines": self._array(np.frombuffer(text, np.uint8), name)}
            return [self.encode(item, name) for item in value]
        if type(value) is dict:
            return {"items": self.encode(list(value.items()), name)}
        tag, version = self.parts.tag_of(type(value)) if self.parts else (type(value).__name__, 0)
        encoded = {name: self.encode(getattr(value, name), name) for name in _field_names(value)}
        return {"part": tag, "version": version, "fields": encoded}

    def _array(self, array: np.ndarray, name: str) -> dict[str, Any]:
        require(_holds_numbers(array), f"The array {name!r} cannot be saved: it holds {array.dtype}, not numbers.")
        stored = _narrowed(array) if self.compact and array.size > _WORTH_NARROWING else array
        if stored is not array and stored.itemsize >= 4 and stored.dtype.kind != "f" and _fits_three_bytes(stored):
            parts = self._array((array >> 16).astype(np.int8), name), self._array(array.astype(np.uint16), name)
            return {"high": parts[0], "low": parts[1], "as": array.dtype.name}
        content = hashlib.sha256(f"{stored.dtype}{stored.shape}".encode())
        content.update(stored.reshape(-1).view(np.uint8).data)
        file = f"{name}-{content.hexdigest()[:12]}.npy"
        self.arrays[file] = stored
        return {"array": file} if stored.dtype == array.dtype else {"array": file, "as": array.dtype.name}


def digest(*values: Any) -> str:
    """Return a name for the content of records, arrays and plain values."""
    return hashlib.sha256(json.dumps(Encoder().encode(values, "value")).encode()).hexdigest()[:24]


def _field_names(value: Any) -> list[str]:
    return [each.name for each in fields(value) if each.init] if is_dataclass(value) else getattr(value, "_fields", [])


def _as_lines(items: Any) -> bytes | None:
    text = "\n".join(items) if set(map(type, items)) == {str} else ""
    return text.encode() if text.count("\n") == len(items) - 1 else None


def _holds_numbers(array: np.ndarray) -> bool:
    return array.dtype.isnative and not array.dtype.hasobject and bool(array.dtype.kind in "biufc" or array.dtype.names)


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.name not in _WIDE_TYPES:
        return array
    if array.dtype.kind == "i":
        least, most = array.min(), array.max()
        return array.astype(np.min_scalar_type(most if least >= 0 else min(least, -most - 1)))
    return array.astype(np.float16) if np.abs(array).max() < 6e4 else array


def _fits_three_bytes(integers: np.ndarray) -> bool:
    return bool(integers.min() >= -(1 << 23) and integers.max() < 1 << 23)


def decode(value: Any, folder: Path, parts: Parts) -> Any:
    """Build the record that `value` describes. Each class then checks the shapes of its own arrays."""
    if isinstance(value, list):
        return tuple(decode(item, folder, parts) for item in value)
    if isinstance(value, int) and value.bit_length() > 63:
        raise ValueError("a number is too large")
    if not isinstance(value, dict):
        return value
    if "part" in value:
        saved = {name: decode(each, folder, parts) for name, each in value["fields"].items()}
        kind, current = parts.current(value["part"], value["version"], saved)
        return kind(**{name: _as_annotated(each, kind, name) for name, each in current.items()})
    if "items" in value:
        return dict(decode(value["items"], folder, parts))
    if "lines" in value:
        return tuple(decode(value["lines"], folder, parts).tobytes().decode().split("\n"))
    if "high" in value:
        high, low = decode([value["high"], value["low"]], folder, parts)
        return high.astype(_WIDE_TYPES[value["as"]]) << 16 | low
    if not ARRAY_FILE.fullmatch(value["array"]):
        raise ValueError(f"{value['array']!r} is not an array's name")
    # Read and not mapped, since each mapping keeps a file open, and Windows cannot delete such a file.
    with (folder / value["array"]).open("rb") as file, HEADER_LOCK:
        array = np.lib.format.read_array(file, allow_pickle=False)
    if not _holds_numbers(array):
        raise ValueError(f"{value['array']} holds {array.dtype}")
    return np.asarray(array, _WIDE_TYPES[value["as"]] if "as" in value else None, order="C")


@cache
def _annotations(kind: type) -> Mapping[str, Any]:
    return {each.name: each.type for each in fields(kind)} if is_dataclass(kind) else kind.__annotations__


def _as_annotated(value: Any, kind: type, name: str) -> Any:
    annotation = _annotations(kind)[name]
    if (get_origin(annotation) or annotation) is list:
        value = list(value)
    if not _fits(value, annotation):
        raise ValueError(f"{kind.__name__}.{name} cannot be a {type(value).__name__}")
    return value


def _fits(value: Any, annotation: Any) -> bool:
    """Whether a loaded value has its field's type, as far as that type is a plain one."""
    if isinstance(annotation, UnionType):
        return any(_fits(value, each) for each in get_args(annotation))
    if get_origin(annotation) is tuple and get_args(annotation)[-1] is ...:
        item_type = get_args(annotation)[0]
        return isinstance(value, tuple) and all(_fits(item, item_type) for item in value[:_CHECKED_ITEMS])
    if getattr(annotation, "_is_protocol", False):
        return is_dataclass(value)
    if annotation is int:
        return type(value) is int  # not a bool
    if annotation is Any or not isinstance(annotation, type):
        return True
    return isinstance(value, int | float if annotation is float else annotation)
