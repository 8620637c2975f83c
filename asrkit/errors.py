"""The one kind of error that users are meant to see."""

from os import PathLike


class AsrkitError(ValueError):
    """Something is wrong with an input. The message names the cause and, where there is one, the remedy."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + message)


def require(condition: object, what: str) -> None:
    """Guard arrays on their way to a kernel, which checks no bounds."""
    if not condition:
        raise AsrkitError(f"expected {what}")
