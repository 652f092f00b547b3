"""The system of `basis` under a linear kernel with blocks, compiled, in time linear in its size.

H is D + U·Uᵀ, where D has a small block for each respondent and U a column for each feature. With
V = [U, −Aᵀ] and g = (Uᵀd, β), the system reads D·d + V·g = q and Vᵀd − (Uᵀd, 0) = (0, −s).
Sweeping each block of [V, D] eliminates its d, which leaves one small system in g.

A member on which its block has no pivot, such as any μ, is a *spare*: its d stays in the small
system. An independent basis has hardly more spares than thresholds.

Members are kept sorted, which makes each block a run of places. Their swept rows of D and V stay
in fixed *slots* of R and W, so a pivot moves only indices, and sweeps only the one block again.

V is (basis, features + thresholds). The small system has that many rows, and one for each spare.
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
    return int(kernel.block_firsts[samples.points[variable]])


@internal
def _sweep(
    kernel: Kernel, samples: Samples, factor: Factor, first: int, last: int, direction: float
) -> None:
    """Sweep the block in these places afresh. Add its share to `condensed`, times ±1."""
    features, width, count = kernel.rows.shape[1], len(factor.condensed), last - first
    slots, floors = factor.slots[first:last], factor.member_scratch
    length = (count + LANES - 1) // LANES * LANES
    for i in range(count):
        variable, v_row, d_row = (
            factor.members[first + i],
            factor.W[slots[i]],
            factor.R[slots[i], :length],
        )
        clear(v_row)
        clear(d_row)
        add_balance(samples, v_row[features:], -1.0, variable)
        if variable < len(samples.signs):
            point, sign = samples.points[variable], samples.signs[variable]
            add_scaled(v_row[:features], sign, kernel.rows[kernel.profiles[point]])
            for j in range(count):
                other = factor.members[first + j]
                product = kernel.within_block[
                    point, samples.points[other] - kernel.block_firsts[point]
                ]
                d_row[j] = sign * samples.signs[other] * product
        floors[i] = _NO_PIVOT * d_row[i] + 1e-300
        factor.block_places[slots[i]], factor.block_sizes[slots[i]] = i, length
        factor.is_spare[slots[i]] = True
    for _ in range(count):
        best, best_ratio = -1, 1.0
        for i in range(count):
            if factor.is_spare[slots[i]] and factor.R[slots[i], i] > best_ratio * floors[i]:
                best, best_ratio = i, factor.R[slots[i], i] / floors[i]
        if best < 0:
            break
        v_row, d_row = factor.W[slots[best]], factor.R[slots[best], :length]
        inverse, d_row[best], factor.is_spare[slots[best]] = 1 / d_row[best], 1.0, False
        add_outer(factor.condensed, direction * inverse, v_row)
        for j in range(width):
            v_row[j] *= inverse
        for j in range(length):
            d_row[j] *= inverse
        for i in range(count):
            if i != best:
                amount, factor.R[slots[i], best] = -factor.R[slots[i], best], 0.0
                add_scaled(factor.W[slots[i]], amount, v_row)
                add_scaled(factor.R[slots[i], :length], amount, d_row)


@internal
def change(kernel: Kernel, samples: Samples, factor: Factor, size: int, variable: int) -> bool:
    """Take the variable out if it is a member, or else put it in. Say whether there was room."""
    members, slots, block = factor.members, factor.slots, _block(kernel, samples, variable)
    place = ZERO
    for k in range(size):
        place += members[k] < variable  # without a branch, so that it compiles to vectors
    first = last = place
    while first > 0 and _block(kernel, samples, members[first - 1]) == block:
        first -= 1
    while last < size and _block(kernel, samples, members[last]) == block:
        last += 1
    leaves = place < size and members[place] == variable
    if not leaves and last - first == factor.R.shape[1]:
        return False
    _sweep(kernel, samples, factor, first, last, -1.0)
    # Shift the members after the place. A slot that is freed goes to the end, to be used again.
    if leaves:
        start, end, way = place, size - 1, 1
    else:
        start, end, way = size, place, -1
    slot = slots[start]
    for k in range(start, end, way):
        members[k], slots[k] = members[k + way], slots[k + way]
    members[end], slots[end] = variable, slot
    _sweep(kernel, samples, factor, first, last - way, 1.0)
    return True


@pasted
def rebuild(kernel: Kernel, samples: Samples, factor: Factor, size: int) -> None:
    """Sweep every block afresh."""
    for j in range(len(factor.condensed)):
        clear(factor.condensed[j])
        is_threshold = 0 <= j - kernel.rows.shape[1] < samples.n_thresholds
        factor.condensed[j, j] = 0.0 if is_threshold else 1.0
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
    """Replace q in `by_member` by d, and s in `by_threshold` by β. Say whether all spares fit."""
    features, width = kernel.rows.shape[1], len(factor.condensed)
    q, swept_q, g, small = (
        factor.by_member,
        factor.member_scratch,
        factor.small_scratch,
        factor.small,
    )
    slots, spares, n_spares = factor.slots, factor.spares, 0
    # The right side of the small system, with the spares' equations last.
    clear(g)
    for j in range(samples.n_thresholds):
        g[features + j] = factor.by_threshold[j]
    for k in range(size):
        if factor.is_spare[slots[k]]:
            if n_spares == len(spares):
                return False
            spares[n_spares], g[width + n_spares], q[k] = k, -q[k], 0.0
            n_spares += 1
    clear(q[size : size + LANES])
    for k in range(size):
        slot = slots[k]
        swept_q[k] = dot(
            factor.R[slot, : factor.block_sizes[slot]], q[k - factor.block_places[slot] :]
        )
        add_scaled(g[:width], q[k], factor.W[slot])

    # Its matrix, of which only the upper triangle is read.
    for j in range(width + n_spares):
        clear(small[j])
        if j < width:
            add_scaled(small[j, :width], 1.0, factor.condensed[j])
    for spare in range(n_spares):
        k, slot = spares[spare], slots[spares[spare]]
        v_row, first = factor.W[slot], k - factor.block_places[slot]
        g[width + spare] -= swept_q[k]
        # A multiple of the spare's own equation keeps a threshold with only spares regular.
        add_scaled(g[:width], -g[width + spare] / rho, v_row)
        for j in range(width):
            add_scaled(small[j, :width], v_row[j] / rho, v_row)
            small[j, width + spare] = -v_row[j]
        for other in range(spare, n_spares):
            if spares[other] - first == factor.block_places[slots[spares[other]]]:
                small[width + spare, width + other] = -factor.R[slot, spares[other] - first]
    solve_symmetric(small, width, width + n_spares, SMALLEST_PIVOT * rho, g)

    # Substitute g back, to get each member's d.
    for k in range(size):
        q[k] = swept_q[k] - dot(factor.W[slots[k]], g)
    for spare in range(n_spares):
        column = factor.block_places[slots[spares[spare]]]
        k = first = spares[spare] - column
        while k < size and factor.block_places[slots[k]] == k - first:
            q[k] -= factor.R[slots[k], column] * g[width + spare]
            k += 1
    for spare in range(n_spares):
        q[spares[spare]] = g[width + spare]
    for j in range(samples.n_thresholds):
        factor.by_threshold[j] = g[features + j]
    return True
