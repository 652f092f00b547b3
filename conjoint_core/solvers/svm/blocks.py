"""Exact solution of one small SVM per respondent, compiled.

Given a centre m, a respondent's multipliers solve

    minimise ½‖u‖² − Σ a·(1 − d·m)   over 0 ≤ a ≤ bound,   where u = Σ a·d

and d runs over that respondent's differences. The method is a primal active set. Its only
matrix is a *tableau*: the Gram matrix G of the differences, swept on the *free* rows F (a
linearly independent set that lies on the margin). With R the other rows, it holds

    −G_FF⁻¹        G_FF⁻¹·G_FR
    G_RF·G_FF⁻¹    G_RR − G_RF·G_FF⁻¹·G_FR

so a row enters or leaves F by one rank-one update, a *pivot*. Beside it goes a vector x with the
best multiplier of each free row and the shortfall 1 − d·(m + u) of each other row. Raising the
multiplier of a row k in R by t changes x by −t·tableau[k]. One respondent's solve is:

1. Try to get by with every multiplier on a bound, which needs no tableau (`_flip_to_bounds`).
2. Otherwise move the free multipliers towards x. One that meets a bound on the way leaves F.
3. Once they arrive, take the row whose shortfall is most at odds with its multiplier, and move
   that multiplier to its best value. If this lies between its bounds, the row enters F.
4. Repeat from 2 until no row is at odds (`_active_set`).

In the code, a, u, w = m + u and x are these vectors for one respondent, and `rows` holds the d.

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
    bounds: Floats  # (r,) zero for a row that is left out
    multipliers: Floats  # (r,) a
    free: Flags  # (r,)
    deviations: Floats  # (n, padded columns) u
    tableaus: Floats  # flat; respondent i has (padded rows)² entries from offsets[i]
    offsets: Integers  # (n + 1,)
    pivots: Integers  # (n,) made since the tableau was built, or UNBUILT
    # Scratch memory for one respondent at a time, as long as the longest padded row or column:
    column: Floats  # of the tableau in a pivot, or of the projector
    may_rise: Floats  # 1 where a multiplier outside F is below its bound, otherwise 0
    may_fall: Floats  # −1 where a multiplier outside F is above zero, otherwise 0
    partworths: Floats  # w
    shortfalls: Floats  # x
    free_rows: Integers  # F, as a list
    nonzero_columns: Integers  # of one row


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
def _build_tableau(tableau: Floats, rows: Floats, free: Flags, column: Floats) -> None:
    """Fill the tableau with the Gram matrix, and sweep the free rows that are still independent."""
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
    """Fill x with each row's target − d·w, and its padding with zeros."""
    multiply(x, rows, w)
    for j in range(len(x)):
        x[j] = targets[j] - x[j] if j < len(rows) else 0.0


@inlined
def _flip_to_bounds(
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
                shortfall = targets[j] - dot(rows[j], w) if flipped else x[j]
                if shortfall * step >= step * step * dot(rows[j], rows[j]):
                    a[j], flipped = target, True
                    add_scaled(w, step, rows[j])
                else:
                    stuck = True
        if not flipped:
            return not stuck
        _shortfalls(rows, targets, w, x)
    return False


@inlined
def _advance(a: Floats, x: Floats, bounds: Floats, free_rows: Integers) -> tuple[float, int]:
    """Move the free multipliers towards x, until one meets a bound.

    Returns the share of the way that was covered, and that one's position in `free_rows`, or −1.
    """
    share, blocker = 1.0, -1
    for position in range(len(free_rows)):
        j = free_rows[position]
        if x[j] < 0.0 or x[j] > bounds[j]:
            bound = 0.0 if x[j] < 0.0 else bounds[j]
            reach = (bound - a[j]) / (x[j] - a[j])
            if reach <= share:
                share, blocker = reach, position
    if blocker < 0:
        for j in free_rows:
            a[j] = x[j]
    else:
        for j in free_rows:
            a[j] = min(max(a[j] + share * (x[j] - a[j]), 0.0), bounds[j])
        j = free_rows[blocker]
        a[j] = 0.0 if x[j] < 0.0 else bounds[j]
    return share, blocker


@inlined
def _note_room(
    j: int, a: Floats, bounds: Floats, free: Flags, may_rise: Floats, may_fall: Floats
) -> None:
    """Record the ways in which row j's multiplier may move, as factors for its shortfall."""
    # Without branches, which the processor could not predict in this innermost loop.
    may_rise[j] = 1.0 * ((a[j] < bounds[j]) & (not free[j]))
    may_fall[j] = -1.0 * ((a[j] > 0.0) & (not free[j]))


@inlined
def _active_set(
    blocks: Blocks, tableau: Floats, rows: Floats, a: Floats, bounds: Floats, free: Flags, x: Floats
) -> tuple[int, int]:
    """Solve one block, given each row's shortfall in x. Count the pivots and the free rows."""
    column, free_rows = blocks.column[: len(x)], blocks.free_rows
    may_rise, may_fall = blocks.may_rise, blocks.may_fall
    n_free = 0
    for j in range(len(a)):
        _note_room(j, a, bounds, free, may_rise, may_fall)
        # Lists the free rows without a branch: any other row is overwritten by the next.
        free_rows[n_free] = j
        n_free += free[j]
    # A Newton step puts the free rows back on the margin. From here on, x holds a multiplier for
    # each free row, and a shortfall for each other one.
    free_shortfalls = column  # which no pivot needs yet
    for j in free_rows[:n_free]:
        free_shortfalls[j], x[j] = x[j], a[j]
    for j in free_rows[:n_free]:
        add_scaled(x, -free_shortfalls[j], tableau[j])

    # Row k, when there is one, is on its way to `target`; x already assumes that it arrives.
    pivots, k, target = 0, -1, 0.0
    for _ in range(100 * len(x)):
        share, blocker = _advance(a, x, bounds, free_rows[:n_free])
        if blocker >= 0:  # a free row met a bound and leaves, while row k got part of its way
            if k >= 0:
                add_scaled(x, (1.0 - share) * (target - a[k]), tableau[k])
                a[k] = min(max(a[k] + share * (target - a[k]), 0.0), bounds[k])
            j = free_rows[blocker]
            n_free -= 1
            free_rows[blocker], free[j] = free_rows[n_free], False
            _note_room(j, a, bounds, free, may_rise, may_fall)
            _pivot(tableau, j, column, -1.0)
            pivots += 1
            # Row j is no longer free, so x[j] turns from its multiplier into its shortfall.
            overshoot, x[j] = x[j] - a[j], 0.0
            add_scaled(x, overshoot, tableau[j])
            if k < 0:
                continue
        else:  # row k arrived, and the row most at odds is next
            if k >= 0:
                a[k] = target
                if 0.0 < target < bounds[k] and _is_independent(tableau, rows, k):
                    _pivot(tableau, k, column, 1.0)
                    pivots += 1
                    free_rows[n_free], free[k], x[k] = k, True, target
                    n_free += 1
                _note_room(k, a, bounds, free, may_rise, may_fall)
            k = largest_product(x, may_rise, may_fall)
            if k >= len(a) or max(x[k] * may_rise[k], x[k] * may_fall[k]) <= _SHORTFALL_TOLERANCE:
                break
        target = min(max(a[k] + x[k] / max(tableau[k, k], 1e-300), 0.0), bounds[k])
        add_scaled(x, a[k] - target, tableau[k])
    return pivots, n_free


@inlined
def _set_deviation(u: Floats, a: Floats, rows: Floats) -> None:
    """Recompute u = Σ a·d."""
    u[:] = 0.0
    for j in range(len(rows)):
        add_scaled(u, a[j], rows[j])


@inlined
def _add_projector(
    blocks: Blocks, tableau: Floats, rows: Floats, n_free: int, total: Floats
) -> None:
    """Add D_Fᵀ·G_FF⁻¹·D_F, the projector on the free rows, skipping the zeros in D."""
    free_rows, nonzero_columns = blocks.free_rows[:n_free], blocks.nonzero_columns
    solved = blocks.column[: rows.shape[1]]
    for j in free_rows:
        solved[:] = 0.0
        for k in free_rows:
            add_scaled(solved, -tableau[j, k], rows[k])
        # Listed without a branch, since zeros fall where the processor cannot predict them.
        n_nonzero = 0
        for place in range(len(solved)):
            nonzero_columns[n_nonzero] = place
            n_nonzero += rows[j, place] != 0.0
        for place in nonzero_columns[:n_nonzero]:
            add_scaled(total[place], rows[j, place], solved)


@inlined
def _respondent(
    blocks: Blocks, i: int, centre: Floats, shrink: float
) -> tuple[slice, Floats, Floats]:
    """Respondent i's rows, their partworths centre + shrink·u, and room for their shortfalls."""
    first, last = blocks.starts[i], blocks.starts[i + 1]
    w = blocks.partworths[: len(centre)]
    for j in range(len(w)):
        w[j] = centre[j] + shrink * blocks.deviations[i, j]
    padded_rows = (last - first + LANES - 1) // LANES * LANES
    return slice(first, last), w, blocks.shortfalls[:padded_rows]


@compiled
def set_bounds(blocks: Blocks, bound: float, used: Flags) -> None:
    """Give the used rows a new bound and the others zero; a multiplier on its bound follows it."""
    a, bounds = blocks.multipliers, blocks.bounds
    for i in range(len(blocks.deviations)):
        first, last = blocks.starts[i], blocks.starts[i + 1]
        changed = False
        for j in range(first, last):
            new_bound = bound if used[j] else 0.0
            moved = new_bound if 0.0 < bounds[j] == a[j] else min(a[j], new_bound)
            if moved != a[j]:
                changed = True
            a[j], bounds[j] = moved, new_bound
        if changed:
            _set_deviation(blocks.deviations[i], a[first:last], blocks.differences[first:last])


@compiled
def solve_blocks(
    blocks: Blocks, centre: Floats, most_free: float, curvature: Floats, deviation: Floats
) -> tuple[float, float, float]:
    """Solve every block for this centre.

    Adds Σu to `deviation`, and Σ −∂u/∂m to `curvature`, which skips whoever has more than
    `most_free` free rows. Returns Σa, Σ‖u‖², and the number of free rows that were skipped.
    """
    multiplier_sum = squared_deviation = skipped = 0.0
    for i in range(len(blocks.deviations)):
        span, w, x = _respondent(blocks, i, centre, 1.0)
        rows, u = blocks.differences[span], blocks.deviations[i]
        a, bounds, free = blocks.multipliers[span], blocks.bounds[span], blocks.free[span]
        rounds = _FLIP_ROUNDS if blocks.pivots[i] == UNBUILT else 0
        if not _flip_to_bounds(rows, blocks.targets[span], a, bounds, w, x, rounds):
            flat = blocks.tableaus[blocks.offsets[i] : blocks.offsets[i + 1]]
            tableau = flat.reshape(len(x), len(x))
            if blocks.pivots[i] == UNBUILT or blocks.pivots[i] >= _REBUILD_AFTER:
                _build_tableau(tableau, rows, free, blocks.column[: len(x)])
                blocks.pivots[i] = 0
            pivots, n_free = _active_set(blocks, tableau, rows, a, bounds, free, x)
            blocks.pivots[i] += pivots
            if n_free <= most_free:
                _add_projector(blocks, tableau, rows, n_free, curvature)
            else:
                skipped += n_free
        _set_deviation(u, a, rows)
        for j in range(len(rows)):
            multiplier_sum += a[j]
        squared_deviation += dot(u, u)
        add_scaled(deviation, 1.0, u)
    return multiplier_sum, squared_deviation, skipped


@compiled
def hinge_loss(blocks: Blocks, centre: Floats, shrink: float) -> float:
    """The used rows' total shortfall under the partworths centre + shrink·u."""
    total = 0.0
    for i in range(len(blocks.deviations)):
        span, w, x = _respondent(blocks, i, centre, shrink)
        bounds = blocks.bounds[span]
        _shortfalls(blocks.differences[span], blocks.targets[span], w, x)
        for j in range(len(bounds)):
            if bounds[j] > 0.0:
                total += max(x[j], 0.0)
    return total
