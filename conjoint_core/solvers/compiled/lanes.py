"""A number type for compiled code that holds many independent problems, one in each lane.

`simd` speeds up one problem's short rows. Here the last axis of an array runs over problems
(128 bytes of them), and arithmetic on what `load` returns reads like arithmetic on one number.
Nothing checks bounds.

Each operation is a numba `intrinsic`: it is called with its arguments' types, and returns its
signature and a function `generate` that writes the LLVM instructions. Callers omit `_typing`.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

DOUBLES, SINGLES = 16, 32  # lanes of float64 and of float32
_LARGEST_EXPONENT = 60.0


class _Lanes(types.Type):  # type: ignore[misc]
    """numba's type for one vector of `DOUBLES` float64 or `SINGLES` float32 numbers."""

    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"Lanes({number})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    """How LLVM holds that type."""

    def __init__(self, manager: Any, kind: _Lanes) -> None:
        count = DOUBLES if kind.number == types.float64 else SINGLES
        vector = ir.VectorType(manager.lookup(kind.number).get_value_type(), count)
        super().__init__(manager, kind, vector)


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    """A pointer to a row's first number, as a pointer to a whole vector."""
    vector = context.get_value_type(_Lanes(kind.dtype))
    return builder.bitcast(
        context.make_array(kind)(context, builder, row).data, vector.as_pointer()
    )


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """Lanes as they are, or a number repeated in every lane."""
    if kind == lanes:
        return value
    vector, index = context.get_value_type(lanes), ir.IntType(32)
    number = context.cast(builder, value, kind, lanes.number)
    first = builder.insert_element(vector(0.0), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(0))


@intrinsic
def load(_typing: Any, row: Any) -> Any:
    """The numbers of a contiguous row."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, row, args[0]), align=4)

    return _Lanes(row.dtype)(row), generate


@intrinsic
def store(_typing: Any, row: Any, lanes: Any) -> Any:
    """Write lanes to a contiguous row."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[1], _address(context, builder, row, args[0]), align=4)

    return types.void(row, _Lanes(row.dtype)), generate


@intrinsic
def full(_typing: Any, like: Any, number: Any) -> Any:
    """One number in every lane, with the precision of the array `like`."""
    lanes = _Lanes(like.dtype)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], number, lanes)

    return lanes(like, number), generate


@intrinsic
def exp(_typing: Any, x: Any) -> Any:
    """eˣ for float32 lanes, to 3e-7 near zero and 5e-6 at ±60, where x is clipped."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        value, vector = args[0], args[0].type
        for order, limit in (("<", _LARGEST_EXPONENT), (">", -_LARGEST_EXPONENT)):
            inside = builder.fcmp_ordered(order, value, vector(limit))
            value = builder.select(inside, value, vector(limit))
        # eˣ = 2ⁿ·2ʳ. Adding 1.5·2²³ rounds to n and leaves it in the last bits.
        twos = builder.fmul(value, vector(float(np.float32(1 / math.log(2)))))
        shifted = builder.fadd(twos, vector(1.5 * 2**23))
        rest = builder.fsub(twos, builder.fsub(shifted, vector(1.5 * 2**23)))
        series = vector(0.0)
        for power in range(6, -1, -1):
            term = vector(float(np.float32(math.log(2) ** power / math.factorial(power))))
            product = builder.fmul(series, rest, flags=("contract",))
            series = builder.fadd(product, term, flags=("contract",))
        words = ir.VectorType(ir.IntType(32), vector.count)
        exponent = builder.shl(builder.bitcast(shifted, words), words(23))
        return builder.bitcast(builder.add(builder.bitcast(series, words), exponent), vector)

    return _Lanes(types.float32)(x), generate


@intrinsic
def _sqrt(_typing: Any, x: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(args[0].type, [args[0].type]), f"llvm.sqrt.v{SINGLES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _Lanes(types.float32)(x), generate


@overload(np.sqrt, jit_options={"forceinline": True})
def _choose_sqrt(x):  # type: ignore[no-untyped-def]  # numba compares the two signatures
    return (lambda x: _sqrt(x)) if x == _Lanes(types.float32) else None


def _define(instruction: str, *operators: Any) -> None:
    """Make Python's operators on lanes, or on lanes and a number, emit this LLVM instruction."""

    @intrinsic
    def apply(_typing: Any, x: Any, y: Any) -> Any:
        lanes = x if isinstance(x, _Lanes) else y

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            operands = [_spread(context, builder, *pair, lanes) for pair in pairs]
            return getattr(builder, instruction)(*operands, flags=("contract",))

        return lanes(x, y), generate

    def choose(x, y):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(x, _Lanes) or isinstance(y, _Lanes):
            return lambda x, y: apply(x, y)
        return None

    for python_operator in operators:
        overload(python_operator, jit_options={"forceinline": True})(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
