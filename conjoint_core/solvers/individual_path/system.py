"""The shared system, compiled: the objective's gradient in the unknowns of x is zero.

The unknowns are m (unless θ = 0), the thresholds and the slots in use. Events update the inverse
of their Hessian by rank one, and each solve is refined against the Hessian itself.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import compiled, inlined, internal
from conjoint_core.solvers.compiled.simd import add_scaled, dot, multiply
from conjoint_core.solvers.individual_path.forms import build_forms
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    NO_ROW,
    SHARED,
    SPARE,
    UPPER,
    Rows,
    Tableau,
    assign,
    clear,
)

_EVENTS_A_PERSON = 24  # between two rebuilds
_WORN_INVERSE = 1e-10  # a second correction so large, beside the slope, calls for a fresh inverse


@inlined
def _list_unknowns(rows: Rows, tableau: Tableau) -> int:
    """Put their places in `tableau.unknowns`, and count them."""
    scalars, columns, count = tableau.scalars[0], rows.features.shape[1], 0
    first = columns if math.isinf(scalars.ridge) else 0
    for place in range(first, columns + scalars.n_thresholds):
        tableau.unknowns[count] = place
        count += 1
    for slot in range(len(tableau.slots)):
        if tableau.slots[slot] != NO_ROW:
            tableau.unknowns[count] = scalars.first_slot + slot
            count += 1
    return count


@inlined
def _invert(rows: Rows, tableau: Tableau) -> None:
    """Gauss–Jordan elimination with partial pivoting, since slots make the Hessian indefinite."""
    count, width = _list_unknowns(rows, tableau), len(tableau.position)
    unknowns, work = tableau.unknowns, tableau.elimination
    for i in range(count):
        clear(work[i])
        assign(work[i, :width], 1.0, tableau.hessian[unknowns[i]])
        work[i, width + unknowns[i]] = 1.0
    for i in range(count):
        place, best = unknowns[i], i
        for k in range(i + 1, count):
            if abs(work[k, place]) > abs(work[best, place]):
                best = k
        factor = 1.0 / work[best, place]
        for j in range(2 * width):
            entry = work[best, j]
            work[best, j] = work[i, j]
            work[i, j] = entry * factor
        for k in range(count):
            if k != i and work[k, place] != 0.0:
                add_scaled(work[k], -work[k, place], work[i])
    for j in range(width):
        clear(tableau.inverse[j])
    for i in range(count):
        assign(tableau.inverse[unknowns[i]], 1.0, work[i, width:])
    tableau.scalars[0].invert_at = tableau.scalars[0].events + 8 * width


@inlined
def _correct(tableau: Tableau, vector: Floats) -> float:
    """Take a Newton step on the position or its slope.

    Return the step's squared length in m and the thresholds, which the slots would drown.
    """
    gradient, step = tableau.scratch[0], tableau.scratch[1]
    multiply(gradient, tableau.hessian, vector)
    multiply(step, tableau.inverse, gradient)
    add_scaled(vector, -1.0, step)
    return dot(step[: tableau.scalars[0].first_slot], step)


@internal
def solve(rows: Rows, tableau: Tableau) -> None:
    """Bring the position and its slope up to date."""
    scalars, slope = tableau.scalars[0], tableau.slope
    for _ in range(2):
        if scalars.events >= scalars.invert_at:
            _invert(rows, tableau)
            _correct(tableau, tableau.position)
        _correct(tableau, tableau.position)
        _correct(tableau, slope)
        size = 1.0 + dot(slope[: scalars.first_slot], slope)
        if _correct(tableau, slope) <= _WORN_INVERSE**2 * size:
            break
        scalars.invert_at = scalars.events


@compiled
def rebuild(rows: Rows, tableau: Tableau) -> None:
    """Make the forms, the system and its solution afresh, so that rounding does not build up."""
    scalars = tableau.scalars[0]
    for j in range(len(tableau.hessian)):
        clear(tableau.hessian[j])
    for j in range(len(tableau.mean_forms)):
        clear(tableau.mean_forms[j])
    for slot in range(len(tableau.slots)):
        tableau.slots[slot] = NO_ROW
        tableau.position[scalars.first_slot + slot] = 0.0
        tableau.slope[scalars.first_slot + slot] = 0.0
    for person in range(len(rows.shares)):
        tableau.is_worn[person] = False
        build_forms(rows, tableau, person, SHARED)
    if not math.isinf(scalars.ridge):
        for j in range(rows.features.shape[1]):
            tableau.hessian[j, j] += scalars.ridge
    scalars.invert_at = scalars.events
    scalars.rebuild_at = scalars.events + _EVENTS_A_PERSON * len(rows.shares)
    solve(rows, tableau)


@compiled
def read_multipliers(rows: Rows, tableau: Tableau, multipliers: Floats) -> None:
    """Write every row's multiplier at the current position."""
    for row in range(len(multipliers)):
        if tableau.sides[row] == BASIC:
            multipliers[row] = dot(tableau.position, tableau.forms[row])
        elif tableau.sides[row] == UPPER:
            multipliers[row] = tableau.position[BOUND] * rows.counts[row]
        else:
            multipliers[row] = 0.0
    for slot in range(len(tableau.slots)):
        row = tableau.slots[slot]
        if row != NO_ROW and tableau.sides[row] == SPARE:
            multipliers[row] = tableau.position[tableau.scalars[0].first_slot + slot]
