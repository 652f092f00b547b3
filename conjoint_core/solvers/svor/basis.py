"""The basis and its one linear system, compiled:  H·d − Aᵀβ = q,  A·d = s.

A variable that depends on the basis has a constant gradient, so it never enters. A *bridge*, whose
removal would leave some block of tied thresholds without a basic sample, never leaves. Together
those keep the system regular.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.compiling import compiled, inlined
from conjoint_core.solvers.simd import LANES, add_outer, add_scaled, dot
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    BASIS,
    UPPER,
    Factor,
    State,
    add_balance,
    add_point,
    between,
)

_SMALLEST_PIVOT = 1e-14


@inlined
def _end(i: int, size: int) -> int:
    """Where a whole number of vectors from i + 1 ends, if it has to reach the size."""
    return i + 1 + (size - i + LANES - 2) // LANES * LANES


@inlined
def _forward(R: Floats, size: int, x: Floats) -> None:
    """Replace x by R⁻ᵀx."""
    for i in range(size):
        if x[i] != 0.0:
            x[i] /= R[i, i]
            add_scaled(x[i + 1 : _end(i, size)], -x[i], R[i, i + 1 :])
    x[size : size + LANES] = 0.0


@inlined
def _backward(R: Floats, size: int, x: Floats) -> None:
    """Replace x, which is zero just past its size, by R⁻¹x."""
    for i in range(size - 1, -1, -1):
        x[i] = (x[i] - dot(x[i + 1 : _end(i, size)], R[i, i + 1 :])) / R[i, i]


@inlined
def _weigh(samples: Samples, balance: Floats, variable: int) -> float:
    """The product of the variable's column of A with `balance`."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        return balance[ordering] - balance[ordering + 1]
    return samples.signs[variable] * balance[samples.thresholds[variable]]


@compiled
def prepare_entry(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, new: int
) -> float:
    """Extend the factor by a variable, but not yet its size. Return the relative pivot."""
    s, count = state.scalars[0], len(samples.signs)
    size, column, own = s.size, factor.long[1], factor.W[s.size]
    own[:] = 0.0
    add_balance(samples, own, 1.0, new)
    factor.members[size] = new
    for k in range(size + 1):
        old = factor.members[k]
        column[k] = s.rho * _weigh(samples, own, old)
        if old < count and new < count:
            product = between(kernel, samples.points[new], samples.points[old])
            column[k] += samples.signs[old] * samples.signs[new] * product
    whole = rest = column[size]
    _forward(factor.R, size, column)
    for k in range(size):
        factor.R[k, size] = column[k]
        rest -= column[k] * column[k]
        add_scaled(own, -column[k], factor.W[k])
    factor.R[size, size] = math.sqrt(max(rest, _SMALLEST_PIVOT * whole))
    for j in range(len(own)):
        own[j] /= factor.R[size, size]
    return rest / whole


@inlined
def _shift_upper(kernel: Kernel, samples: Samples, state: State, variable: int, way: float) -> None:
    weight = way * samples.weights[variable]
    state.scalars[0].upper_weight += weight
    add_point(
        kernel, state.upper_function, weight * samples.signs[variable], samples.points[variable]
    )
    add_balance(samples, state.upper_balance, weight, variable)


@compiled
def enter(kernel: Kernel, samples: Samples, state: State, variable: int) -> None:
    """Complete `prepare_entry`."""
    s = state.scalars[0]
    state.z[variable] = 0.0
    if state.sides[variable] == UPPER:
        state.z[variable] = s.C * samples.weights[variable]
        _shift_upper(kernel, samples, state, variable, -1.0)
    state.sides[variable] = BASIS
    s.size += 1


@inlined
def _rotate(cos: float, sin: float, carried: Floats, lower: Floats, out: Floats) -> None:
    for j in range(len(carried)):
        x, y = carried[j], lower[j]
        out[j], carried[j] = cos * x + sin * y, cos * y - sin * x


@compiled
def leave(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, place: int, side: float
) -> None:
    """Send the basic variable in this place to a bound, and mend the factor by rotations."""
    s, R, W = state.scalars[0], factor.R, factor.W
    size, variable = s.size, factor.members[place]
    state.sides[variable] = side
    if side == UPPER:
        _shift_upper(kernel, samples, state, variable, 1.0)
    carried, carried_w = factor.long[1], factor.short[1, : W.shape[1]]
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
    s.size -= 1
    s.deletions += 1


@compiled
def solve(samples: Samples, state: State, factor: Factor) -> None:
    """Replace q in `long[0]` by d, and s in `short[0]` by β."""
    size, rho, count = state.scalars[0].size, state.scalars[0].rho, samples.n_thresholds
    x, beta, small = factor.long[0], factor.short[0], factor.small
    for k in range(size):
        x[k] += rho * _weigh(samples, beta, factor.members[k])
    _forward(factor.R, size, x)
    small[:] = 0.0
    for k in range(size):
        add_scaled(beta[: len(small)], -x[k], factor.W[k])
        add_outer(small, 1.0, factor.W[k])
    for i in range(count):  # Cholesky
        root = math.sqrt(max(small[i, i], 1e-300))
        for j in range(len(small)):
            small[i, j] = small[i, j] / root if j >= i else 0.0
        for k in range(i + 1, count):
            add_scaled(small[k], -small[i, k], small[i])
    _forward(small, count, beta)
    _backward(small, count, beta)
    for k in range(size):
        x[k] += dot(factor.W[k], beta)
    _backward(factor.R, size, x)


@compiled
def refresh(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Rebuild the factor and the sums over the upper bound, so that rounding does not build up."""
    s = state.scalars[0]
    state.coefficients[:] = 0.0
    state.upper_function[:] = 0.0
    state.upper_balance[:] = 0.0
    total = 0.0
    for i in range(len(samples.signs)):
        weight = samples.weights[i] * (state.sides[i] == UPPER)
        state.coefficients[samples.points[i]] += weight * samples.signs[i]
        state.upper_balance[samples.thresholds[i]] += weight * samples.signs[i]
        total += weight
    for point in range(len(state.coefficients)):
        add_point(kernel, state.upper_function, state.coefficients[point], point)
    size, s.upper_weight, s.unrefreshed = s.size, total, 0
    for place in range(size):
        s.size = place
        prepare_entry(kernel, samples, state, factor, factor.members[place])
    s.size = size


@inlined
def count_flanks(samples: Samples, state: State, factor: Factor) -> None:
    """Prepare for `is_bridge`."""
    at, before, after, count = (
        state.flanks[0],
        state.flanks[1],
        state.flanks[2],
        samples.n_thresholds,
    )
    at[:] = 0
    for variable in factor.members[: state.scalars[0].size]:
        if variable < len(samples.signs):
            at[samples.thresholds[variable]] += 1
    ties = state.sides[len(samples.signs) :]
    for j in range(count):
        before[j] = at[j] + (before[j - 1] if j and ties[j - 1] == BASIS else 0)
        k = count - 1 - j
        after[k] = at[k] + (after[k + 1] if j and ties[k] == BASIS else 0)


@inlined
def is_bridge(samples: Samples, state: State, variable: int) -> bool:
    flanks, ordering = state.flanks, variable - len(samples.signs)
    if ordering >= 0:
        return flanks[1, ordering] == 0 or flanks[2, ordering + 1] == 0
    j = samples.thresholds[variable]
    return flanks[1, j] + flanks[2, j] - flanks[0, j] == 1
