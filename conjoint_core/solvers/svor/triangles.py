"""Triangular factors, compiled. Their rows and vectors must have room for `LANES` more numbers."""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal
from conjoint_core.solvers.compiled.simd import LANES, add_scaled, dot

SMALLEST_PIVOT = 1e-14  # relative


@inlined
def _end(i: int, size: int) -> int:
    """Where a whole number of vectors from i + 1 ends, if it has to reach the size."""
    return i + 1 + (size - i + LANES - 2) // LANES * LANES


@internal
def forward(R: Floats, size: int, x: Floats) -> None:
    """Replace x by R⁻ᵀx."""
    for i in range(size):
        if x[i] != 0.0:
            x[i] /= R[i, i]
            add_scaled(x[i + 1 : _end(i, size)], -x[i], R[i, i + 1 :])
    for i in range(size, size + LANES):
        x[i] = 0.0


@internal
def backward(R: Floats, size: int, x: Floats) -> None:
    """Replace x, which is zero just past its size, by R⁻¹x."""
    for i in range(size - 1, -1, -1):
        x[i] = (x[i] - dot(x[i + 1 : _end(i, size)], R[i, i + 1 :])) / R[i, i]


@internal
def solve_symmetric(matrix: Floats, positive: int, size: int, floor: float, x: Floats) -> None:
    """Replace x by matrix⁻¹x, and the matrix by R in Rᵀ·diag(±1)·R, as in Cholesky's method.

    The first `positive` pivots must be positive. The others are made −floor at most.
    """
    end = (size + LANES - 1) // LANES * LANES
    for i in range(size):
        row = matrix[i]
        if i < positive:
            sign, root = 1.0, math.sqrt(max(row[i], 1e-300))
        else:
            sign, root = -1.0, math.sqrt(max(-row[i], floor))
        scale = sign / root
        for j in range(end):
            row[j] = row[j] * scale if j > i else 0.0
        row[i] = root
        for k in range(i + 1, size):
            first = k - k % LANES
            add_scaled(matrix[k, first:end], -sign * row[k], row[first:])
    forward(matrix, size, x)
    for i in range(positive, size):
        x[i] = -x[i]
    backward(matrix, size, x)
