"""How every kernel is compiled: without the GIL, and cached wherever a cache can be written.

The cache class and the options `_nrt` and `no_*_wrapper` are not in numba's manual, so pyproject.toml allows
only the releases of numba that the tests have passed on.
"""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from asrkit._core.progress import log

Compiled = Callable[..., Any]
"""numba takes any machine type where a signature says int or float."""

# Never "ninf" or "nnan": infinite costs mean impossible paths.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}
_checksums: dict[str, int] = {}
_CACHE_FAULTS = (OSError, EOFError, UnpicklingError)
"""A full disk or a damaged cache costs only time."""


def _checksum(module: str) -> int:
    """Of a module's source, and of the compiled modules that it imports from."""
    if module not in _checksums:
        names = vars(sys.modules[module])
        homes = {getattr(value, "__module__", None) or getattr(value, "__name__", "") for value in names.values()}
        imported = [_checksums[home] for home in sorted(homes & _checksums.keys())]
        _checksums[module] = zlib.crc32(Path(names["__file__"]).read_bytes() + repr(imported).encode())
    return _checksums[module]


class _QuickCache(FunctionCache):
    """Before it loads machine code, numba's own cache imports the whole compiler, which takes 0.4 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(*_CACHE_FAULTS):
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_CACHE_FAULTS):
            super().save_overload(sig, data)


def kernel(function: Compiled) -> Compiled:
    """Compile a function that Python calls, or one that makes arrays."""
    # numba names the cache after the function, and by itself misses an edit to a callee in another file.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable cache folder
        compiled._cache = _QuickCache(function)
    return compiled


def step(function: Compiled) -> Compiled:
    """Compile a part of a kernel. It is inlined, and makes no array, so it counts no references."""
    _checksum(function.__module__)
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options, **_OPTIONS)(function)


def plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """In the one layout that kernels are compiled for. Any other would compile another copy."""
    return np.require(array, dtype, ["C", "W", "E"])


class _CompileNotice(event.Listener):
    """Explains the wait, once."""

    said = False

    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if not self.said and compiled.py_func.__module__.startswith("asrkit."):
            self.said = True
            if isinstance(compiled._cache, NullCache):
                log.info("Compiling for this processor. To do that only once, set NUMBA_CACHE_DIR to a writable folder")
            else:
                log.info("Compiling for this processor, which is needed only once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
