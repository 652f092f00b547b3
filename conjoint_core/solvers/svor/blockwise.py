"""The basis's system under a linear kernel with blocks, compiled, in time linear in its size.

H is D + U·Uᵀ, where D has a small block for each respondent and U a column for each feature. With
V = [U, −Aᵀ] and g = (Uᵀd, β), the system reads D·d + V·g = q and Vᵀd − (Uᵀd, 0) = (0, −s).
Sweeping each block of [V, D] eliminates its d, which leaves one small system in g.

A member on which its block has no pivot, such as any μ, is a *spare*: its d stays in the small
system. An independent basis has hardly more spares than thresholds.

Members are kept sorted, which makes each block a run of places.
"""

from conjoint_core.solvers.compiled.compiling import inlined, internal, pasted
from conjoint_core.solvers.compiled.simd import LANES, add_outer, add_scaled, dot
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import ZERO, Factor, add_balance, clear
from conjoint_core.solvers.svor.triangles import SMALLEST_PIVOT, solve_symmetric

_NO_PIVOT = 1e-9  # relative


@inlined
def _block(kernel: Kernel, samples: Samples, variable: int) -> int:
    """A number that is the same within a block. Each μ is a block of its own."""
    if variable >= len(samples.signs):
        return -variable
    return int(kernel.own_firsts[samples.points[variable]])


@internal
def _sweep(
    kernel: Kernel, samples: Samples, factor: Factor, first: int, last: int, way: float
) -> None:
    """Sweep the block in these places afresh, and add `way` times its share to the condensed V."""
    features, width, count = kernel.rows.shape[1], len(factor.condensed), last - first
    slots, floors = factor.slots[first:last], factor.long[1]
    length = (count + LANES - 1) // LANES * LANES
    for i in range(count):
        variable, v, d = factor.members[first + i], factor.W[slots[i]], factor.R[slots[i], :length]
        clear(v)
        clear(d)
        add_balance(samples, v[features:], -1.0, variable)
        if variable < len(samples.signs):
            point, sign = samples.points[variable], samples.signs[variable]
            add_scaled(v[:features], sign, kernel.rows[kernel.profiles[point]])
            for j in range(count):
                other = factor.members[first + j]
                product = kernel.own[point, samples.points[other] - kernel.own_firsts[point]]
                d[j] = sign * samples.signs[other] * product
        floors[i] = _NO_PIVOT * d[i] + 1e-300
        factor.runs[slots[i], 0], factor.runs[slots[i], 1] = i, length
        factor.is_spare[slots[i]] = True
    for _ in range(count):
        best, merit = -1, 1.0
        for i in range(count):
            if factor.is_spare[slots[i]] and factor.R[slots[i], i] > merit * floors[i]:
                best, merit = i, factor.R[slots[i], i] / floors[i]
        if best < 0:
            break
        v, d = factor.W[slots[best]], factor.R[slots[best], :length]
        inverse, d[best], factor.is_spare[slots[best]] = 1 / d[best], 1.0, False
        add_outer(factor.condensed, way * inverse, v)
        for j in range(width):
            v[j] *= inverse
        for j in range(length):
            d[j] *= inverse
        for i in range(count):
            if i != best:
                amount, factor.R[slots[i], best] = -factor.R[slots[i], best], 0.0
                add_scaled(factor.W[slots[i]], amount, v)
                add_scaled(factor.R[slots[i], :length], amount, d)


@internal
def change(kernel: Kernel, samples: Samples, factor: Factor, size: int, variable: int) -> bool:
    """Take the variable out if it is a member, or else put it in. Say whether there was room."""
    members, slots, block = factor.members, factor.slots, _block(kernel, samples, variable)
    place = ZERO
    for k in range(size):
        place += members[k] < variable
    first = last = place
    while first and _block(kernel, samples, members[first - 1]) == block:
        first -= 1
    while last < size and _block(kernel, samples, members[last]) == block:
        last += 1
    leaves = place < size and members[place] == variable
    if not leaves and last - first == factor.R.shape[1]:
        return False
    _sweep(kernel, samples, factor, first, last, -1.0)
    start, end, way = (place, size - 1, 1) if leaves else (size, place, -1)
    slot = slots[start]
    for k in range(start, end, way):
        members[k], slots[k] = members[k + way], slots[k + way]
    members[end], slots[end] = variable, slot
    _sweep(kernel, samples, factor, first, last - way, 1.0)
    return True


@pasted
def rebuild(kernel: Kernel, samples: Samples, factor: Factor, size: int) -> None:
    for j in range(len(factor.condensed)):
        clear(factor.condensed[j])
        factor.condensed[j, j] = not 0 <= j - kernel.rows.shape[1] < samples.n_thresholds
    for k in range(len(factor.slots)):  # in order again, which the processor's cache prefers
        factor.slots[k] = k
    first = ZERO
    for last in range(1, size + 1):
        block = _block(kernel, samples, factor.members[first])
        if last == size or _block(kernel, samples, factor.members[last]) != block:
            _sweep(kernel, samples, factor, first, last, 1.0)
            first = last


@internal
def solve(kernel: Kernel, samples: Samples, factor: Factor, size: int, rho: float) -> bool:
    """Replace q in `long[0]` by d, and s in `short[0]` by β. Say whether the spares had room."""
    features, width = kernel.rows.shape[1], len(factor.condensed)
    q, x, g, small = factor.long[0], factor.long[1], factor.short[1], factor.small
    slots, spares, count = factor.slots, factor.spares, 0
    clear(g)
    for j in range(samples.n_thresholds):
        g[features + j] = factor.short[0, j]
    for k in range(size):
        if factor.is_spare[slots[k]]:
            if count == len(spares):
                return False
            spares[count], g[width + count], q[k] = k, -q[k], 0.0
            count += 1
    clear(q[size : size + LANES])
    for k in range(size):
        slot = slots[k]
        x[k] = dot(factor.R[slot, : factor.runs[slot, 1]], q[k - factor.runs[slot, 0] :])
        add_scaled(g[:width], q[k], factor.W[slot])

    for j in range(width + count):
        clear(small[j])
        if j < width:
            add_scaled(small[j, :width], 1.0, factor.condensed[j])
    for e in range(count):
        k, slot = spares[e], slots[spares[e]]
        v, first = factor.W[slot], k - factor.runs[slot, 0]
        g[width + e] -= x[k]
        # A multiple of the spare's own equation keeps a threshold with only spares regular.
        add_scaled(g[:width], -g[width + e] / rho, v)
        for j in range(width):
            add_scaled(small[j, :width], v[j] / rho, v)
            small[j, width + e] = -v[j]
        for other in range(e, count):
            if spares[other] - first == factor.runs[slots[spares[other]], 0]:
                small[width + e, width + other] = -factor.R[slot, spares[other] - first]
    solve_symmetric(small, width, width + count, SMALLEST_PIVOT * rho, g)

    for k in range(size):
        q[k] = x[k] - dot(factor.W[slots[k]], g)
    for e in range(count):
        column = factor.runs[slots[spares[e]], 0]
        k = first = spares[e] - column
        while k < size and factor.runs[slots[k], 0] == k - first:
            q[k] -= factor.R[slots[k], column] * g[width + e]
            k += 1
    for e in range(count):
        q[spares[e]] = g[width + e]
    for j in range(samples.n_thresholds):
        factor.short[0, j] = g[features + j]
    return True
