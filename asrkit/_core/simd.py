"""SIMD vectors (single instruction, multiple data) as a number type for numba kernels.

A vector holds WIDTH float32 values. The operators + - * / and the functions here act on each element, and a plain
number is broadcast to all of them. Code that is written for one frame therefore processes WIDTH frames at once. LLVM
splits the vectors to fit the processor's registers, be they SSE, AVX2, AVX-512 or NEON.

Functions marked `@intrinsic` emit LLVM instructions, and can be called only from kernels. numba supplies their first
argument itself.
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
"""The number of elements in a SIMD vector."""
Lanes = Any
"""The annotation for a SIMD vector, whose type exists only in compiled code."""
intrinsic: Any = extending.intrinsic  # No annotation can say that callers leave out the first argument.

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_LN2, _SQRT2 = scalar_log(2), sqrt(2)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("SimdVector")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Emit code that broadcasts a plain number. A vector is returned as it is."""
    if kind == _vector:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _elementwise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """Return the signature and the code generator of an operation on vectors or plain numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_as_vector(context, builder, *each) for each in zip(values, kinds, strict=True)))

    return _vector(*kinds), generate


def _row_pointer(context: Any, builder: Any, kind: Any, row_kind: Any, array: Any, row: Any, to: Any = _FLOATS) -> Any:
    place = [context.cast(builder, row, row_kind, types.intp), context.get_constant(types.intp, 0)]
    items = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, items, place, boundscheck=context.enable_boundscheck)
    return builder.bitcast(pointer, to.as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Lanes:
    """Load one row of a float32 array of shape (rows, WIDTH) as a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, array, row, *values), align=4, typ=_FLOATS)

    return _vector(array, row), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Store a vector in one row of a float32 array of shape (rows, WIDTH)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_pointer(context, builder, array, row, *values[:2]), align=4)

    return types.void(array, row, value), generate


@intrinsic
def copy_quarter(typing: Any, narrow: Any, row: Any, array: Any, quarter: Any) -> Any:
    """Copy a row of a float32 array of shape (rows, WIDTH / 4) into a quarter of that row of a (rows, WIDTH) array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        part = ir.VectorType(ir.FloatType(), WIDTH // 4)
        source = _row_pointer(context, builder, narrow, row, values[0], values[1], part)
        target = _row_pointer(context, builder, array, row, values[2], values[1], part)
        builder.store(builder.load(source, align=4, typ=part), builder.gep(target, [values[3]]), align=4)

    return types.void(narrow, row, array, quarter), generate


@intrinsic
def splat(typing: Any, number: Any) -> Lanes:
    """Broadcast a number to every element of a vector."""
    return _elementwise(lambda builder, value: value, number)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Lanes:
    """Return the larger of each pair of elements."""
    return _elementwise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


@intrinsic
def _truncated(typing: Any, x: Any) -> Lanes:
    """Round towards zero."""
    return _elementwise(lambda builder, value: builder.sitofp(builder.fptosi(value, _INTEGERS), _FLOATS), x)


@intrinsic
def _power_of_two(typing: Any, whole: Any) -> Lanes:
    """Return 2^n for whole numbers n, by writing the exponent bits of a float."""

    def emit(builder: Any, value: Any) -> Any:
        biased = builder.add(builder.fptosi(value, _INTEGERS), _INTEGERS(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS)

    return _elementwise(emit, whole)


@intrinsic
def _binary_exponent(typing: Any, positive: Any) -> Lanes:
    """Return floor(log2(x)) for positive x, by reading the exponent bits of a float."""

    def emit(builder: Any, value: Any) -> Any:
        biased = builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INTEGERS(_EXPONENT_BIAS)), _FLOATS)

    return _elementwise(emit, positive)


def _define_operator(operators: tuple[Any, Any], instruction: str) -> None:
    """Make an operator and its in-place form emit an LLVM instruction if either operand is a vector."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Lanes:
        return _elementwise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), a, b)

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba needs the same signature as the lambda's.
        return (lambda a, b: apply(a, b)) if _vector in (a, b) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv, operator.itruediv), "fdiv")


@step
def exp(x: Lanes) -> Lanes:
    """Return e^x for x <= 0, correct to five digits.

    Range reduction writes x = n ln 2 + r with a whole n and |r| <= ln 2 / 2. Then e^x = 2^n e^r, and a Taylor series
    gives e^r. An x below -60 counts as -60, because arithmetic on subnormal floats is slow.
    """
    x = maximum(x, -60.0)
    n = _truncated(x * (1 / _LN2) - 0.5)
    r = x - n * _LN2
    return _power_of_two(n) * (1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120))))))


@step
def log(x: Lanes) -> Lanes:
    """Return ln x for x > 0, correct to five digits.

    Range reduction writes x = 2^n m with m between 1 / sqrt(2) and sqrt(2). Then ln x = n ln 2 + ln m, where
    ln m = 2 artanh(s) = 2 (s + s^3 / 3 + s^5 / 5 + ...) and s = (m - 1) / (m + 1).
    """
    n = _binary_exponent(x * _SQRT2)
    m = x * _power_of_two(0.0 - n)
    s = (m - 1.0) / (m + 1.0)
    return n * _LN2 + s * (2.0 + s * s * (2 / 3 + s * s * (2 / 5)))
