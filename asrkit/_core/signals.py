"""Stopping on Ctrl-C, SIGTERM or SIGHUP with no traceback, no draft left behind and no live transcript lost."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_SECONDS = 0.05


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """For a whole process: turn each signal into a KeyboardInterrupt, and exit quietly once it has unwound.

    Compiled code and imports turn the interrupt into a SystemError or an ImportError, so after a signal any
    exception counts as the interrupt. The exit status is 1 for Ctrl-C, and otherwise 128 plus the signal.
    """
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        sys.excepthook = lambda *_: None  # Extension modules print their own tracebacks when an import fails.
        sys.unraisablehook = retry
        raise KeyboardInterrupt

    def retry(unraisable: Any) -> None:
        """Python discards an interrupt that lands in a destructor or a callback from C, so send it again."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, received[-1:]).start()

    _handle_with(interrupt)
    try:
        yield
    except BaseException as error:
        if not received:
            raise
        _handle_with(signal.SIG_DFL)
        with suppress(OSError):
            if not isinstance(error, SystemExit):  # Otherwise click has said so.
                print("\nAborted!", file=sys.stderr)
        status = 1 if received[0] == signal.SIGINT else 128 + received[0]
        if received.count(signal.SIGINT) > 1 and threading.active_count() > 1:
            os._exit(status)  # After a second Ctrl-C, do not wait for the threads to finish their tasks.
        raise SystemExit(status) from None
    finally:
        _handle_with(signal.SIG_DFL)  # An interrupt during the exit would print a traceback.


@contextmanager
def signals_end_input() -> Iterator[list[int]]:
    """Make a signal end standard input rather than the work, and yield the list of the signals received.

    An exception could land in the middle of decoding or writing, and lose the transcript. In its place
    standard input becomes the null device, so that the waiting read, which Python retries, finds the end.
    """
    received: list[int] = []

    def end_input(number: int, _frame: object) -> None:
        received.append(number)
        with open(os.devnull, "rb") as null:  # noqa: PTH123 (pathlib is slow to import)
            os.dup2(null.fileno(), 0)

    previous = _handle_with(end_input)
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _handle_with(handler: Callable[[int, Any], None] | signal.Handlers) -> dict[int, Any]:
    """Install the handler and return the earlier ones. A signal that is ignored, as under nohup, stays so."""
    heeded = (number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN)
    return {number: signal.signal(number, handler) for number in heeded}
