"""Asking the processor to fetch an array's item early, for kernels that wait on memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from asrkit._core.simd import intrinsic

_INTEGER = ir.IntType(32)
_READ, _NEAREST_CACHE, _DATA = _INTEGER(0), _INTEGER(3), _INTEGER(1)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the cache. It changes no result, and an index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        items = context.make_array(array)(context, builder, values[0])
        place = context.cast(builder, values[1], index, types.intp)
        address = builder.bitcast(cgutils.get_item_pointer(context, builder, array, items, [place]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INTEGER, _INTEGER, _INTEGER])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, _READ, _NEAREST_CACHE, _DATA])

    return types.void(array, index), generate
