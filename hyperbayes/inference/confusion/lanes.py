"""Four floats in one register, for loops over states.

Most tasks have two to five classes. A loop that short costs more to set up than to run, so the compiler's own
vectorisation slows it down. These are LLVM's portable vectors, with `+`, `-`, `*` and `/`.
"""

from __future__ import annotations

import math
import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from hyperbayes.inference.jit import inline

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, which its stubs do not know

WIDTH = 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_WHOLE = ir.VectorType(ir.IntType(32), WIDTH)


def padded(n: int) -> int:
    """The length of a row that holds n values in whole registers."""
    return -(-n // WIDTH) * WIDTH


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="hyperbayes.Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    index = builder.add(builder.mul(row, builder.extract_value(view.shape, kind.ndim - 1)), column)
    return builder.bitcast(builder.gep(view.data, [index]), _VECTOR.as_pointer())


def _is_table(array: Any) -> bool:
    return array.dtype == types.float64 and array.layout == "C"


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


@intrinsic
def load(_context: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column:column + 4]`, unchecked. A one-dimensional array is row 0."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=8)

    return (_LANES(array, types.uint64, types.uint64), generate) if _is_table(array) else None


@intrinsic
def store(_context: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, array, *arguments[:3]), align=8)

    return (types.none(array, types.uint64, types.uint64, _LANES), generate) if _is_table(array) else None


@intrinsic
def same(_context: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _LANES(types.float64), lambda _context, builder, _signature, arguments: _spread(builder, *arguments)


@intrinsic
def within(_context: Any, column: Any, first: Any, last: Any) -> Any:
    """1 in the lanes of `column:column + 4` that lie in `first:last`, and 0 in the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        low, high = (
            _spread(builder, builder.sitofp(builder.sub(end, arguments[0]), ir.DoubleType())) for end in arguments[1:]
        )
        lane = _VECTOR([float(i) for i in range(WIDTH)])
        inside = builder.and_(builder.fcmp_ordered(">=", lane, low), builder.fcmp_ordered("<", lane, high))
        return builder.select(inside, _VECTOR([1.0] * WIDTH), _VECTOR(None))

    return _LANES(types.int64, types.int64, types.int64), generate


@intrinsic
def _lane(_context: Any, value: Any, i: Any) -> Any:
    return types.float64(_LANES, types.int64), lambda _context, builder, _signature, arguments: builder.extract_element(
        *arguments
    )


@inline
def total_of(value: Any) -> float:
    return (_lane(value, 0) + _lane(value, 2)) + (_lane(value, 1) + _lane(value, 3))


@inline
def largest(value: Any) -> float:
    return max(max(_lane(value, 0), _lane(value, 2)), max(_lane(value, 1), _lane(value, 3)))


def _on_bits(builder: Any, value: Any, *steps: tuple[str, int]) -> Any:
    """Integer instructions, each with a constant, on the bits of every lane."""
    bits = builder.bitcast(value, _BITS)
    for instruction, constant in steps:
        bits = getattr(builder, instruction)(bits, _BITS([constant] * WIDTH))
    return builder.bitcast(bits, _VECTOR)


def _if_positive(builder: Any, value: Any, then: Any, otherwise: float) -> Any:
    return builder.select(builder.fcmp_ordered(">", value, _VECTOR(None)), then, _VECTOR([otherwise] * WIDTH))


@intrinsic
def exponent(_context: Any, value: Any) -> Any:
    """⌊log₂ value⌋, and -inf at zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        field = builder.lshr(builder.bitcast(arguments[0], _BITS), _BITS([52] * WIDTH))
        whole = builder.sitofp(builder.sub(builder.trunc(field, _WHOLE), _WHOLE([1023] * WIDTH)), _VECTOR)
        return _if_positive(builder, arguments[0], whole, -math.inf)

    return _LANES(_LANES), generate


@intrinsic
def mantissa(_context: Any, value: Any) -> Any:
    """value / 2^exponent(value), and 0 at zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        scaled = _on_bits(builder, arguments[0], ("and_", (1 << 52) - 1), ("or_", 1023 << 52))
        return _if_positive(builder, arguments[0], scaled, 0.0)

    return _LANES(_LANES), generate


@intrinsic
def power_of_two(_context: Any, value: Any) -> Any:
    """2^value for whole numbers up to 0, and 0 from -900 down."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        above = builder.fadd(arguments[0], _VECTOR([900.0] * WIDTH))
        whole = builder.fptosi(_if_positive(builder, above, above, 0.0), _WHOLE)
        power = _on_bits(builder, builder.sext(whole, _BITS), ("add", 1023 - 900), ("shl", 52))
        return _if_positive(builder, above, power, 0.0)

    return _LANES(_LANES), generate


def _define(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _context: lambda a, b: _LANES if a == b == _LANES else None)

    @lower_builtin(function, _LanesType, _LanesType)
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
