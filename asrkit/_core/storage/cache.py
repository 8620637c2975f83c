"""Results that take seconds to build, kept under the digest of what they were built from."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from asrkit._core.storage.parts import Parts
from asrkit._core.storage.records import load_record, save_record
from asrkit.errors import AsrkitError

Record = TypeVar("Record")

KEPT_ENTRIES = 8


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def cached(key: str, types: Iterable[type], build: Callable[[], Record]) -> Record:
    """Return the record kept under `key`, or else `build()`. A cache that is damaged or read-only costs only time."""
    root = Path(os.environ.get("ASRKIT_CACHE") or user_cache_path("asrkit"))
    entry = root / f"{key}.entry"
    parts = Parts.named(types)
    with suppress(AsrkitError, OSError):
        record = load_record(entry, parts)
        with suppress(OSError):
            entry.touch()
        return record
    record = build()
    with suppress(AsrkitError, OSError):
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        save_record(record, entry, parts)
        for stale in sorted(root.glob("*.entry"), key=os.path.getmtime)[:-KEPT_ENTRIES]:
            shutil.rmtree(stale)
    return record
