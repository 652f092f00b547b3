"""The system of `basis` under any kernel, compiled, by a Cholesky factor.

H alone may be singular. Adding ρ·Aᵀ times the second equation to the first makes its matrix
positive definite. The factor is RᵀR = H + ρ·AᵀA, with R (basis, basis) upper triangular, and
beside it goes W = R⁻ᵀAᵀ, which is (basis, thresholds). Then

    x = R⁻ᵀ(q + ρ·Aᵀs),   β = (WᵀW)⁻¹(s − Wᵀx),   d = R⁻¹(x + W·β)

A variable enters by one more column of R, and leaves by Givens rotations. Both take time as the
square of the basis's size.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal
from conjoint_core.solvers.compiled.simd import add_outer, add_scaled, dot
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import Factor, add_balance, between, clear
from conjoint_core.solvers.svor.triangles import SMALLEST_PIVOT, backward, forward, solve_symmetric


@inlined
def _column_times(samples: Samples, balance: Floats, variable: int) -> float:
    """The product of the variable's column of A with `balance`."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        return balance[ordering] - balance[ordering + 1]
    return samples.signs[variable] * balance[samples.thresholds[variable]]


@internal
def extend(kernel: Kernel, samples: Samples, factor: Factor, size: int, rho: float) -> float:
    """Extend the factor of this size by the next member. Return the relative pivot."""
    n_samples, new = len(samples.signs), factor.members[size]
    column, w_row = factor.member_scratch, factor.W[size]
    clear(w_row)
    add_balance(samples, w_row, 1.0, new)
    for k in range(size + 1):
        old = factor.members[k]
        column[k] = rho * _column_times(samples, w_row, old)
        if old < n_samples and new < n_samples:
            product = between(kernel, samples.points[new], samples.points[old])
            column[k] += samples.signs[old] * samples.signs[new] * product
    diagonal = pivot = column[size]
    forward(factor.R, size, column)
    for k in range(size):
        factor.R[k, size] = column[k]
        pivot -= column[k] * column[k]
        add_scaled(w_row, -column[k], factor.W[k])
    factor.R[size, size] = math.sqrt(max(pivot, SMALLEST_PIVOT * diagonal))
    for j in range(len(w_row)):
        w_row[j] /= factor.R[size, size]
    return pivot / diagonal


@inlined
def _rotate(cos: float, sin: float, carried: Floats, lower: Floats, out: Floats) -> None:
    for j in range(len(carried)):
        x, y = carried[j], lower[j]
        out[j], carried[j] = cos * x + sin * y, cos * y - sin * x


@internal
def remove(factor: Factor, size: int, place: int) -> None:
    """Take out the member in this place, and mend the factor by rotations."""
    R, W = factor.R, factor.W
    carried, carried_w = factor.member_scratch, factor.small_scratch[: W.shape[1]]
    for i in range(place):
        row = R[i, place:size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for j in range(place, size):
        carried[j] = R[place, j]
    for j in range(len(carried_w)):
        carried_w[j] = W[place, j]
    for i in range(place, size - 1):
        length = math.sqrt(carried[i + 1] * carried[i + 1] + R[i + 1, i + 1] * R[i + 1, i + 1])
        cos, sin = carried[i + 1] / length, R[i + 1, i + 1] / length
        _rotate(cos, sin, carried[i + 1 : size], R[i + 1, i + 1 :], R[i, i:])
        _rotate(cos, sin, carried_w, W[i + 1], W[i])
        factor.members[i] = factor.members[i + 1]


@internal
def solve(samples: Samples, factor: Factor, size: int, rho: float) -> None:
    """Replace q in `by_member` by d, and s in `by_threshold` by β."""
    x, beta, small, n_thresholds = (
        factor.by_member,
        factor.by_threshold,
        factor.small,
        samples.n_thresholds,
    )
    for k in range(size):
        x[k] += rho * _column_times(samples, beta, factor.members[k])
    forward(factor.R, size, x)
    for j in range(len(small)):
        clear(small[j])
    for k in range(size):
        add_scaled(beta[: len(small)], -x[k], factor.W[k])
        add_outer(small, 1.0, factor.W[k])
    solve_symmetric(small, n_thresholds, beta)
    for k in range(size):
        x[k] += dot(factor.W[k], beta)
    backward(factor.R, size, x)
