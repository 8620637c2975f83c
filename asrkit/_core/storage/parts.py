"""The classes that may be saved, each under a tag and a version that stay the same when the code is renamed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, is_dataclass
from pkgutil import resolve_name
from typing import Any, Self

from asrkit.errors import AsrkitError, require

Migration = Callable[[int, dict[str, Any]], dict[str, Any]]
"""Takes the version that a part was saved at and its saved fields, and returns the fields of today's class."""


class UnknownPart(AsrkitError):
    """A record is sound, but this process lacks the class of one of its parts."""


@dataclass(frozen=True)
class Part:
    """A class that may be saved."""

    kind: type | str
    """The class, or "module:Class" for one that is imported only when a record needs it."""
    version: int = 1
    migrate: Migration | None = None

    def is_for(self, kind: type) -> bool:
        return self.kind in (kind, f"{kind.__module__}:{kind.__qualname__}")


class Parts:
    """The parts that one kind of record may be made of, by tag. Loading builds no class that is not listed here."""

    def __init__(self, parts: Mapping[str, Part]):
        self._parts = dict(parts)

    @classmethod
    def named(cls, kinds: Iterable[type]) -> Self:
        """Tag each class with its name. That suits caches, which need not outlive a renaming."""
        return cls({kind.__name__: Part(kind) for kind in kinds})

    def add(self, tag: str, part: Part) -> None:
        assert isinstance(part.kind, type)
        require(is_dataclass(part.kind), f"{part.kind.__name__} must be a dataclass, so that its fields can be saved.")
        self._parts[tag] = part

    def knows(self, kind: type) -> bool:
        return any(part.is_for(kind) for part in self._parts.values())

    def tag_of(self, kind: type) -> tuple[str, int]:
        """Return the tag and the version to save an object of this class under."""
        for tag, part in reversed(self._parts.items()):
            if part.is_for(kind):
                return tag, part.version
        raise AsrkitError(
            f"A {kind.__name__} cannot be saved, since a model holds arrays and never code. "
            "Make it a dataclass of arrays and plain values, and name it with asrkit.register."
        )

    def current(self, tag: str, version: int, fields: dict[str, Any]) -> tuple[type, dict[str, Any]]:
        """Return the class of a saved part, and its fields as that class takes them today."""
        if tag not in self._parts:
            remedy = (
                "Upgrade asrkit" if tag.startswith("asrkit.") else "Load it in Python, after asrkit.register for it"
            )
            raise UnknownPart(f"This model needs the part {tag!r}, which is not registered. {remedy}.")
        part = self._parts[tag]
        if version != part.version:
            if version > part.version or part.migrate is None:
                remedy = "Upgrade the code that defines it" if version > part.version else "It needs a migration"
                raise UnknownPart(f"This model has version {version} of {tag!r}, not {part.version}. {remedy}.")
            fields = part.migrate(version, fields)
        return resolve_name(part.kind) if isinstance(part.kind, str) else part.kind, fields
