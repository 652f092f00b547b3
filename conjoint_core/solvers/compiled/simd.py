"""Vector operations for compiled code, on float64 rows padded to a multiple of `LANES`.

A respondent's vectors hold a few dozen numbers. At that length the compiler's own loops spend
most of their time on overlap checks and leftovers; these have neither. Nothing checks bounds:
arrays must be contiguous, and at least as long as each function says.

Each operation is a numba `intrinsic`: it is called with its arguments' types, and returns its
signature and a function `generate` that writes the LLVM instructions. Callers omit `_typing`.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from conjoint_core.arrays import Floats

LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FUSE = ("contract",)  # lets LLVM make one instruction of a product and a sum


def padded(length: Any) -> Any:
    """Round a length, or an array of them, up to a multiple of `LANES`."""
    return -(-length // LANES) * LANES


def aligned(*shape: int, zeroed: bool = False) -> Floats:
    """An array in which no vector straddles two cache lines; unfilled unless `zeroed`."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES) if zeroed else np.empty(size + LANES)
    first = -memory.ctypes.data // memory.itemsize % LANES
    return memory[first : first + size].reshape(shape)


def with_padding(rows: Floats) -> Floats:
    """Contiguous rows, filled up with zeros to a multiple of `LANES`."""
    if rows.shape[1] % LANES == 0:
        return np.ascontiguousarray(rows, dtype=np.float64)
    longer = aligned(len(rows), padded(rows.shape[1]), zeroed=True)
    longer[:, : rows.shape[1]] = rows
    return longer


class _Emitter:
    """Writes an intrinsic's instructions; `args` has its arguments, with arrays unpacked."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.args = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, args, strict=True)
        ]

    def loop(self, length: Any) -> Any:
        return cgutils.for_range(self.builder, self.builder.udiv(length, length.type(LANES)))

    def address(self, data: Any, loop: Any) -> Any:
        return self.builder.gep(self.builder.bitcast(data, _VECTOR.as_pointer()), [loop.index])

    def load(self, data: Any, loop: Any) -> Any:
        return self.builder.load(self.address(data, loop), align=8)

    def store(self, vector: Any, data: Any, loop: Any) -> None:
        self.builder.store(vector, self.address(data, loop), align=8)

    def variable(self) -> Any:
        return cgutils.alloca_once_value(self.builder, _VECTOR(0.0))

    def shuffle(self, x: Any, y: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(x, y, ir.VectorType(ir.IntType(32), LANES)(lanes))

    def repeat(self, number: Any) -> Any:
        vector = self.builder.insert_element(_VECTOR(0.0), number, ir.IntType(32)(0))
        return self.shuffle(vector, vector, [0] * LANES)

    def lanes(self, vector: Any) -> list[Any]:
        return [self.builder.extract_element(vector, ir.IntType(32)(i)) for i in range(LANES)]

    def multiply_add(self, x: Any, y: Any, z: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(x, y, flags=_FUSE), z, flags=_FUSE)

    def accumulate(self, variable: Any, x: Any, y: Any) -> None:
        self.builder.store(self.multiply_add(x, y, self.builder.load(variable)), variable)

    def larger(self, x: Any, y: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", x, y), x, y)

    def four_rows(self, matrix: Any, loop: Any) -> tuple[list[Any], Any]:
        """The next four rows' addresses, with the last row repeated past the end; their width."""
        builder = self.builder
        height, width = cgutils.unpack_tuple(builder, matrix.shape)
        last = builder.sub(height, height.type(1))
        first = builder.mul(loop.index, height.type(LANES))
        rows = [builder.add(first, height.type(lane)) for lane in range(LANES)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        return [builder.gep(matrix.data, [builder.mul(row, width)]) for row in rows], width


@intrinsic
def dot(_typing: Any, x: Any, y: Any) -> Any:
    """The inner product of x and y, over the length of x."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit = _Emitter(context, builder, signature, args)
        x, y = emit.args
        total = emit.variable()
        with emit.loop(x.nitems) as j:
            emit.accumulate(total, emit.load(x.data, j), emit.load(y.data, j))
        a, b, c, d = emit.lanes(builder.load(total))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(x, y), generate


@intrinsic
def add_scaled(_typing: Any, y: Any, factor: Any, x: Any) -> Any:
    """Add factor·x to y, over the length of y."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = _Emitter(context, builder, signature, args)
        y, factor, x = emit.args
        factors = emit.repeat(factor)
        with emit.loop(y.nitems) as j:
            total = emit.multiply_add(factors, emit.load(x.data, j), emit.load(y.data, j))
            emit.store(total, y.data, j)

    return types.void(y, types.float64, x), generate


@intrinsic
def multiply(_typing: Any, out: Any, matrix: Any, x: Any) -> Any:
    """Fill out with matrix·x. Entries past the matrix's last row repeat that row's."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = _Emitter(context, builder, signature, args)
        out, matrix, x = emit.args
        with emit.loop(out.nitems) as i:
            rows, width = emit.four_rows(matrix, i)
            totals = [emit.variable() for _ in rows]
            with emit.loop(width) as j:
                xs = emit.load(x.data, j)
                for row, total in zip(rows, totals, strict=True):
                    emit.accumulate(total, emit.load(row, j), xs)

            def fold(p: Any, q: Any, left: list[int], right: list[int]) -> Any:
                return builder.fadd(emit.shuffle(p, q, left), emit.shuffle(p, q, right))

            # Add up each row's four lanes, so that lane k ends with the sum of row k.
            a, b, c, d = (builder.load(total) for total in totals)
            ab, cd = (fold(*pair, [0, 4, 2, 6], [1, 5, 3, 7]) for pair in ((a, b), (c, d)))
            emit.store(fold(ab, cd, [0, 1, 4, 5], [2, 3, 6, 7]), out.data, i)

    return types.void(out, matrix, x), generate


@intrinsic
def add_outer(_typing: Any, matrix: Any, factor: Any, x: Any) -> Any:
    """Add factor·x·xᵀ to a square matrix."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = _Emitter(context, builder, signature, args)
        matrix, factor, x = emit.args
        with emit.loop(x.nitems) as i:
            rows, width = emit.four_rows(matrix, i)
            scaled = builder.fmul(emit.repeat(factor), emit.load(x.data, i))
            factors = [emit.repeat(number) for number in emit.lanes(scaled)]
            with emit.loop(width) as j:
                xs = emit.load(x.data, j)
                for row, row_factor in zip(rows, factors, strict=True):
                    emit.store(emit.multiply_add(row_factor, xs, emit.load(row, j)), row, j)

    return types.void(matrix, types.float64, x), generate


@intrinsic
def largest_product(_typing: Any, x: Any, p: Any, q: Any) -> Any:
    """The index j of the largest x[j]·p[j] or x[j]·q[j], if any is positive; else any index.

    The index rides in each product's last 16 bits, so products within 1e-11 of each other tie.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit = _Emitter(context, builder, signature, args)
        x, p, q = emit.args
        word = ir.IntType(64)
        words = ir.VectorType(word, LANES)
        best = emit.variable()
        index = cgutils.alloca_once_value(builder, words(list(range(LANES))))
        with emit.loop(x.nitems) as j:
            xs = emit.load(x.data, j)
            product = emit.larger(*(builder.fmul(xs, emit.load(y.data, j)) for y in (p, q)))
            bits = builder.and_(builder.bitcast(product, words), words(~0xFFFF))
            tagged = builder.bitcast(builder.or_(bits, builder.load(index)), _VECTOR)
            builder.store(emit.larger(tagged, builder.load(best)), best)
            builder.store(builder.add(builder.load(index), words(LANES)), index)
        a, b, c, d = emit.lanes(builder.load(best))
        winner = emit.larger(emit.larger(a, c), emit.larger(b, d))
        return builder.and_(builder.bitcast(winner, word), word(0xFFFF))

    return types.int64(x, p, q), generate
