"""Log messages and progress bars, which both go to standard error."""

import logging
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("asrkit")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar if messages are on, standard error is a terminal, and the loop lasts over half a second."""
    if total == 1 or not log.isEnabledFor(logging.INFO):
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, disable=None, delay=0.5)


def some(names: Sequence[str], noun: str) -> str:
    """Count the names and list the first five, for a message of one line.

    >>> some(list("abcdefg"), "word")
    '7 words: a, b, c, d, e, ...'
    """
    listed = ", ".join([*names[:5], "..."] if len(names) > 5 else names)
    return f"{len(names):,} {noun}{'' if len(names) == 1 else 's'}: {listed}"
