"""Exact solution of one small SVM per respondent, compiled.

Given a centre m, a respondent's multipliers solve

    minimise ½‖u‖² − Σ a·(1 − d·m)   over 0 ≤ a ≤ bound,   where u = Σ a·d

and d runs over that respondent's differences. The method is a primal active set. Its only
matrix is a *tableau*: the Gram matrix G of the differences, swept on the *free* rows F (a
linearly independent set that lies on the margin). With R the other rows, it holds

    −G_FF⁻¹        G_FF⁻¹·G_FR
    G_RF·G_FF⁻¹    G_RR − G_RF·G_FF⁻¹·G_FR

so a row enters or leaves F by one rank-one update. Beside it goes a vector x with the best
multiplier of each free row and the shortfall 1 − d·(m + u) of each other row. Raising the
multiplier of a row k in R by t changes x by −t·tableau[k].

Tableaus outlive a call, so a solve for a nearby centre or bound takes only a few pivots. Every
solve starts from shortfalls recomputed from the differences, so rounding does not build up.
"""

from typing import NamedTuple

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.solvers.compiled.compiling import compiled, inlined
from conjoint_core.solvers.compiled.simd import (
    LANES,
    add_outer,
    add_scaled,
    dot,
    largest_product,
    multiply,
)

UNBUILT = -1
_SHORTFALL_TOLERANCE = 1e-13
_DEPENDENT = 1e-9  # a row with less of its squared length outside the free rows stays out of them
_REBUILD_AFTER = 1000  # pivots
_FLIP_ROUNDS = 4


class Blocks(NamedTuple):
    """The problems of n respondents with r rows in all, and their current solutions."""

    differences: Floats  # (r, padded columns)
    targets: Floats  # (r,) the margin that m + u should reach: 1, less any part that m leaves out
    starts: Integers  # (n + 1,) each respondent's first row
    counts: Floats  # (n,) how often each respondent counts; one who does not is not solved
    bounds: Floats  # (r,) zero for a row that is left out
    multipliers: Floats  # (r,) a
    free: Flags  # (r,)
    deviations: Floats  # (n, padded columns) u
    tableaus: Floats  # flat; respondent i has (padded rows)² entries from offsets[i]
    offsets: Integers  # (n + 1,)
    pivots: Integers  # (n,) made since the tableau was built, or UNBUILT
    scratch: Floats  # (5, the longest padded row or column)
    members: Integers  # (2, as long) scratch for indices


@inlined
def _pivot(tableau: Floats, k: int, column: Floats, sign: float) -> None:
    """Sweep row k into the free set (sign 1) or out of it (sign −1)."""
    inverse = 1.0 / tableau[k, k]
    for j in range(len(column)):
        column[j] = tableau[k, j]
    # With this entry the one update also rescales row and column k.
    column[k] -= sign
    add_outer(tableau, -inverse, column)
    tableau[k, k] = -inverse


@inlined
def _is_independent(tableau: Floats, rows: Floats, k: int) -> bool:
    return tableau[k, k] > _DEPENDENT * dot(rows[k], rows[k])


@inlined
def _build(tableau: Floats, rows: Floats, free: Flags, column: Floats) -> None:
    for j in range(len(rows)):
        multiply(tableau[j, : j // LANES * LANES + LANES], rows, rows[j])
        for k in range(j // LANES * LANES):
            tableau[k, j] = tableau[j, k]
    for j in range(len(rows), len(tableau)):
        for k in range(len(tableau)):
            tableau[j, k] = tableau[k, j] = 0.0
    for k in range(len(rows)):
        free[k] = free[k] and _is_independent(tableau, rows, k)
        if free[k]:
            _pivot(tableau, k, column, 1.0)


@inlined
def _shortfalls(rows: Floats, targets: Floats, w: Floats, x: Floats) -> None:
    multiply(x, rows, w)
    for j in range(len(x)):
        x[j] = targets[j] - x[j] if j < len(rows) else 0.0


@inlined
def _flip(
    rows: Floats, targets: Floats, a: Floats, bounds: Floats, w: Floats, x: Floats, rounds: int
) -> bool:
    """Try to solve by sending multipliers to their bounds, as most do when the bound is small.

    This needs no tableau. It leaves the shortfalls in x and says whether they are optimal.
    """
    _shortfalls(rows, targets, w, x)
    for _ in range(rounds):
        flipped = stuck = False
        for j in range(len(rows)):
            target = bounds[j] if x[j] > 0.0 else 0.0
            step = target - a[j]
            if step != 0.0:
                now = targets[j] - dot(rows[j], w) if flipped else x[j]
                if now * step >= step * step * dot(rows[j], rows[j]):
                    a[j], flipped = target, True
                    add_scaled(w, step, rows[j])
                else:
                    stuck = True
        if not flipped:
            return not stuck
        _shortfalls(rows, targets, w, x)
    return False


@inlined
def _advance(a: Floats, x: Floats, bounds: Floats, members: Integers) -> tuple[float, int]:
    """Move the free multipliers towards x. Return the share of the way, and who blocked it."""
    share, blocker = 1.0, -1
    for position in range(len(members)):
        j = members[position]
        if x[j] < 0.0 or x[j] > bounds[j]:
            reach = ((0.0 if x[j] < 0.0 else bounds[j]) - a[j]) / (x[j] - a[j])
            if reach <= share:
                share, blocker = reach, position
    if blocker < 0:
        for j in members:
            a[j] = x[j]
    else:
        for j in members:
            a[j] = min(max(a[j] + share * (x[j] - a[j]), 0.0), bounds[j])
        j = members[blocker]
        a[j] = 0.0 if x[j] < 0.0 else bounds[j]
    return share, blocker


@inlined
def _note_room(j: int, a: Floats, bounds: Floats, free: Flags, rise: Floats, fall: Floats) -> None:
    """Record the ways in which row j's multiplier may move, as factors for its shortfall."""
    rise[j] = 1.0 * ((a[j] < bounds[j]) & (not free[j]))
    fall[j] = -1.0 * ((a[j] > 0.0) & (not free[j]))


@inlined
def _active_set(
    tableau: Floats,
    rows: Floats,
    a: Floats,
    bounds: Floats,
    free: Flags,
    x: Floats,
    scratch: Floats,
    members: Integers,
) -> tuple[int, int]:
    """Solve one block, given each row's shortfall in x. Count the pivots and the free rows."""
    column, rise, fall = scratch[0, : len(x)], scratch[1], scratch[2]
    count = 0
    for j in range(len(a)):
        _note_room(j, a, bounds, free, rise, fall)
        members[count] = j
        count += free[j]
    # A Newton step puts the free rows back on the margin.
    for j in members[:count]:
        column[j], x[j] = x[j], a[j]
    for j in members[:count]:
        add_scaled(x, -column[j], tableau[j])

    # Row k, when there is one, is on its way to `target`; x already assumes that it arrives.
    pivots, k, target = 0, -1, 0.0
    for _ in range(100 * len(x)):
        share, blocker = _advance(a, x, bounds, members[:count])
        if blocker >= 0:
            if k >= 0:
                add_scaled(x, (1.0 - share) * (target - a[k]), tableau[k])
                a[k] = min(max(a[k] + share * (target - a[k]), 0.0), bounds[k])
            j = members[blocker]
            count -= 1
            members[blocker], free[j] = members[count], False
            _note_room(j, a, bounds, free, rise, fall)
            _pivot(tableau, j, column, -1.0)
            pivots += 1
            overshoot, x[j] = x[j] - a[j], 0.0
            add_scaled(x, overshoot, tableau[j])
            if k < 0:
                continue
        else:
            if k >= 0:
                a[k] = target
                if 0.0 < target < bounds[k] and _is_independent(tableau, rows, k):
                    _pivot(tableau, k, column, 1.0)
                    pivots += 1
                    members[count], free[k], x[k] = k, True, target
                    count += 1
                _note_room(k, a, bounds, free, rise, fall)
            k = largest_product(x, rise, fall)
            if k >= len(a) or max(x[k] * rise[k], x[k] * fall[k]) <= _SHORTFALL_TOLERANCE:
                break
        target = min(max(a[k] + x[k] / max(tableau[k, k], 1e-300), 0.0), bounds[k])
        add_scaled(x, a[k] - target, tableau[k])
    return pivots, count


@inlined
def _set_deviation(u: Floats, a: Floats, rows: Floats) -> None:
    u[:] = 0.0
    for j in range(len(rows)):
        add_scaled(u, a[j], rows[j])


@inlined
def _add_projector(
    blocks: Blocks, tableau: Floats, rows: Floats, count: int, times: float, total: Floats
) -> None:
    """Add times·D_Fᵀ·G_FF⁻¹·D_F, the projector on the free rows, skipping the zeros in D."""
    members, places = blocks.members[0, :count], blocks.members[1]
    dual = blocks.scratch[0, : rows.shape[1]]
    for j in members:
        dual[:] = 0.0
        for k in members:
            add_scaled(dual, -tableau[j, k], rows[k])
        filled = 0
        for place in range(len(dual)):
            places[filled] = place
            filled += rows[j, place] != 0.0
        for place in places[:filled]:
            add_scaled(total[place], times * rows[j, place], dual)


@inlined
def _respondent(
    blocks: Blocks, i: int, centre: Floats, shrink: float
) -> tuple[slice, Floats, Floats]:
    """Respondent i's rows, their partworths centre + shrink·u, and room for their shortfalls."""
    first, last = blocks.starts[i], blocks.starts[i + 1]
    w = blocks.scratch[3, : len(centre)]
    for j in range(len(w)):
        w[j] = centre[j] + shrink * blocks.deviations[i, j]
    return slice(first, last), w, blocks.scratch[4, : (last - first + LANES - 1) // LANES * LANES]


@compiled
def set_bounds(blocks: Blocks, bound: float, used: Flags) -> None:
    """Give the used rows a new bound and the others zero; a multiplier on its bound follows it."""
    a, bounds = blocks.multipliers, blocks.bounds
    for i in range(len(blocks.deviations)):
        first, last = blocks.starts[i], blocks.starts[i + 1]
        changed = False
        for j in range(first, last):
            new = bound if used[j] else 0.0
            moved = new if 0.0 < bounds[j] == a[j] else min(a[j], new)
            changed |= moved != a[j]
            a[j], bounds[j] = moved, new
        if changed:
            _set_deviation(blocks.deviations[i], a[first:last], blocks.differences[first:last])


@compiled
def solve_blocks(blocks: Blocks, centre: Floats, effort: float, sums: Floats) -> None:
    """Solve every block for this centre, and add to the rows of `sums`:

    first the matrix Σ −∂u/∂m, then Σu, and last three numbers: Σa, Σ‖u‖², and the count of free
    rows that the matrix leaves out. It leaves out whoever has more than `effort` of them.
    """
    mass = square = skipped = 0.0
    for i in range(len(blocks.deviations)):
        times = blocks.counts[i]
        if times == 0.0:
            continue
        own, w, x = _respondent(blocks, i, centre, 1.0)
        rows, u = blocks.differences[own], blocks.deviations[i]
        a, bounds, free = blocks.multipliers[own], blocks.bounds[own], blocks.free[own]
        rounds = _FLIP_ROUNDS if blocks.pivots[i] == UNBUILT else 0
        if not _flip(rows, blocks.targets[own], a, bounds, w, x, rounds):
            flat = blocks.tableaus[blocks.offsets[i] : blocks.offsets[i + 1]]
            tableau = flat.reshape(len(x), len(x))
            if not 0 <= blocks.pivots[i] < _REBUILD_AFTER:
                _build(tableau, rows, free, blocks.scratch[0, : len(x)])
                blocks.pivots[i] = 0
            pivots, count = _active_set(
                tableau, rows, a, bounds, free, x, blocks.scratch, blocks.members[0]
            )
            blocks.pivots[i] += pivots
            if count <= effort:
                _add_projector(blocks, tableau, rows, count, times, sums)
            else:
                skipped += times * count
        _set_deviation(u, a, rows)
        for j in range(len(rows)):
            mass += times * a[j]
        square += times * dot(u, u)
        add_scaled(sums[-2], times, u)
    sums[-1, 0] += mass
    sums[-1, 1] += square
    sums[-1, 2] += skipped


@compiled
def hinge_loss(blocks: Blocks, centre: Floats, shrink: float) -> float:
    """The used rows' total shortfall under the partworths centre + shrink·u."""
    total = 0.0
    for i in range(len(blocks.deviations)):
        times = blocks.counts[i]
        if times == 0.0:
            continue
        own, w, x = _respondent(blocks, i, centre, shrink)
        bounds = blocks.bounds[own]
        _shortfalls(blocks.differences[own], blocks.targets[own], w, x)
        for j in range(len(bounds)):
            total += times * max(x[j], 0.0) * (bounds[j] > 0.0)
    return total
