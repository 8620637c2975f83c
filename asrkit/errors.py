"""The one kind of error that users are meant to see."""

from os import PathLike


class AsrkitError(ValueError):
    """Something is wrong with an input. The message names the cause and, where there is one, the remedy."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + message)


class UsageError(AsrkitError):
    """A call is wrong in itself, such as one with an option that does not apply. Commands then exit with 2."""


def require(condition: object, message: str) -> None:
    """Raise an AsrkitError with the message, which is a plain sentence, unless the condition holds.

    Kernels check no bounds, so this guards every array on its way to one.
    """
    if not condition:
        raise AsrkitError(message)
