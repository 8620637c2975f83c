"""What asrkit keeps on disk: JSON and raw arrays, written atomically."""

from asrkit.storage.cache import cached, file_digest
from asrkit.storage.files import atomic_write, lock, writing_in
from asrkit.storage.records import check_destination, digest, load_record, save_record

__all__ = [
    "atomic_write", "cached", "check_destination", "digest", "file_digest", "load_record", "lock", "save_record",
    "writing_in",
]  # fmt: skip
