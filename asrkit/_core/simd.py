"""A number type for kernels that stands for WIDTH float32 values at once.

Code written for one frame then runs on WIDTH frames in the processor's vector registers. LLVM splits the
vectors to suit the machine, be it SSE, AVX2, AVX-512 or NEON.
"""

import operator
from collections.abc import Callable
from math import log as scalar_log
from math import sqrt
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from asrkit._core.jit import step

WIDTH = 32
Lanes = Any
intrinsic: Any = extending.intrinsic  # it hides the first argument from callers, which a type cannot say

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_LN2, _SQRT2 = scalar_log(2), sqrt(2)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """The signature and code of an operation whose arguments are lanes or plain numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widened(context, builder, *each) for each in zip(values, kinds, strict=True)))

    return _lanes(*kinds), generate


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    place = [row, context.get_constant(types.intp, 0)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, place, boundscheck=context.enable_boundscheck)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Lanes:
    """A row of a float32 array of shape (rows, WIDTH)."""
    return _lanes(array, row), lambda *call: call[1].load(_row_pointer(*call), align=4, typ=_FLOATS)


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_pointer(context, builder, signature, values), align=4)

    return types.void(array, row, value), generate


@intrinsic
def splat(typing: Any, number: Any) -> Lanes:
    """The same number in every lane."""
    return _lanewise(lambda builder, value: value, number)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Lanes:
    return _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


@intrinsic
def _truncated(typing: Any, x: Any) -> Lanes:
    return _lanewise(lambda builder, value: builder.sitofp(builder.fptosi(value, _INTEGERS), _FLOATS), x)


@intrinsic
def _power_of_two(typing: Any, whole: Any) -> Lanes:
    def emit(builder: Any, value: Any) -> Any:
        biased = builder.add(builder.fptosi(value, _INTEGERS), _INTEGERS(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS)

    return _lanewise(emit, whole)


@intrinsic
def _binary_exponent(typing: Any, positive: Any) -> Lanes:
    def emit(builder: Any, value: Any) -> Any:
        biased = builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INTEGERS(_EXPONENT_BIAS)), _FLOATS)

    return _lanewise(emit, positive)


def _define(operators: tuple[Any, Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Lanes:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), a, b)

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the signature of the lambda
        return (lambda a, b: apply(a, b)) if _lanes in (a, b) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv, operator.itruediv), "fdiv")


@step
def exp(x: Lanes) -> Lanes:
    """Of x <= 0, to five digits: 2^n e^r with a small r. It stops at e^-60, clear of slow subnormals."""
    x = maximum(x, -60.0)
    n = _truncated(x * (1 / _LN2) - 0.5)
    r = x - n * _LN2
    return _power_of_two(n) * (1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120))))))


@step
def log(x: Lanes) -> Lanes:
    """Of x > 0, to five digits: n log 2 + log m with m near 1, by the series of 2 artanh."""
    n = _binary_exponent(x * _SQRT2)
    m = x * _power_of_two(0.0 - n)
    s = (m - 1.0) / (m + 1.0)
    return n * _LN2 + s * (2.0 + s * s * (2 / 3 + s * s * (2 / 5)))
