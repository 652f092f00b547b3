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
def solve_symmetric(matrix: Floats, size: int, x: Floats) -> None:
    """Replace x by matrix⁻¹x, and the positive definite matrix by its Cholesky factor."""
    end = (size + LANES - 1) // LANES * LANES
    for i in range(size):
        row = matrix[i]
        root = math.sqrt(max(row[i], 1e-300))
        scale = 1.0 / root
        for j in range(end):
            row[j] = row[j] * scale if j > i else 0.0
        row[i] = root
        for k in range(i + 1, size):
            first = k - k % LANES
            add_scaled(matrix[k, first:end], -row[k], row[first:])
    forward(matrix, size, x)
    backward(matrix, size, x)
