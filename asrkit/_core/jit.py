"""Just-in-time compilation of the inner loops, or kernels, with numba.

A kernel runs without the GIL and does not check array bounds. Its machine code is cached on disk wherever a cache can
be written.

The cache class and the options `_nrt` and `no_*_wrapper` are not in numba's manual, so pyproject.toml allows only the
releases of numba that the tests have passed on.
"""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event, sigutils
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from asrkit._core.progress import log

Compiled = Callable[..., Any]
"""A compiled function. Its arguments are untyped, since numba accepts any machine type for an int or a float."""

# The fast-math flags "ninf" and "nnan" are left out, because an infinite cost marks an impossible path.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}
_checksums: dict[str, int] = {}


def _checksum(module: str) -> int:
    """Return a checksum of a module's source and of the modules with kernels that it imports from."""
    if module not in _checksums:
        names = vars(sys.modules[module])
        sources = {getattr(value, "__module__", None) or getattr(value, "__name__", "") for value in names.values()}
        imported = [_checksums[home] for home in sorted(sources & _checksums.keys())]
        _checksums[module] = zlib.crc32(Path(names["__file__"]).read_bytes() + repr(imported).encode())
    return _checksums[module]


class _KernelCache(FunctionCache):
    """numba's cache, changed so that it loads sooner and so that a full disk or a damaged file costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # The base class imports the whole compiler here, which takes 0.4 s.
        try:
            loaded = self._load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()  # numba reads the index before it saves, so it would never replace a damaged one.
            return None
        # Two processes that compile at once can give the same file name to code for different argument types.
        return loaded if loaded and loaded.signature.args == sigutils.normalize_signature(sig)[0] else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Compiled) -> Compiled:
    """Compile a function that is called from Python, or one that allocates arrays."""
    # numba does not notice an edit to a callee in another file, so the checksum goes into the name of the cache.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable folder for the cache.
        compiled._cache = _KernelCache(function)
    return compiled


def step(function: Compiled) -> Compiled:
    """Compile a helper that is inlined into kernels. It must not allocate arrays, as reference counting is off."""
    _checksum(function.__module__)
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options, **_OPTIONS)(function)


def plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return the array as a writable, C-contiguous ndarray of the given type, copying it only if necessary.

    numba would compile a kernel once more for each other layout.
    """
    return np.require(array, dtype, ["C", "W", "E"])


class _CompileNotice(event.Listener):
    """Tells the user, once, that the wait is for the compiler."""

    shown = False

    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if not self.shown and compiled.py_func.__module__.startswith("asrkit."):
            self.shown = True
            if isinstance(compiled._cache, NullCache):
                log.info("Compiling for this processor. To do that only once, set NUMBA_CACHE_DIR to a writable folder")
            else:
                log.info("Compiling for this processor, which is needed only once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
