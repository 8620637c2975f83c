"""What asrkit keeps on disk: JSON and raw arrays, written atomically."""

from asrkit._core.storage.cache import cached, file_digest
from asrkit._core.storage.encoding import digest
from asrkit._core.storage.files import atomic_write, writing_in
from asrkit._core.storage.locks import lock
from asrkit._core.storage.records import check_destination, load_record, save_record

__all__ = [
    "atomic_write", "cached", "check_destination", "digest", "file_digest", "load_record", "lock", "save_record",
    "writing_in",
]  # fmt: skip
