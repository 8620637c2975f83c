"""How every kernel is compiled: without the GIL, and cached wherever a cache can be written."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from asrkit.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Never "ninf" or "nnan": infinite costs mean impossible paths.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable cache folder
        return cast(Function, numba.njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile a function that only kernels call, and which is inlined into them."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def hot_step(function: Function) -> Function:
    """A `step` that allocates no array, so that passing it arrays costs no reference counting."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(_nrt=False, **options)(function))


class _CompileNotice(event.Listener):
    """Explains the wait, once."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("asrkit."):
            self.said = True
            log.info("Compiling for this processor, which is needed only once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
