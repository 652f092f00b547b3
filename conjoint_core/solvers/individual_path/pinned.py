"""Rows that the thresholds hold on the margin, compiled.

When two thresholds are exactly 2 apart, say, every rating on the margin of one is on the margin of
the other too. One spare row keeps the distance, and thousands of others stand still beside it. No
tube is narrow enough to keep those off the watch, so they are set aside. They stay still for as
long as the thresholds' slope has no part in the span of their forms, which one product tests.
"""

from conjoint_core.solvers.compiled.compiling import inlined
from conjoint_core.solvers.compiled.simd import add_outer, add_scaled, dot, multiply
from conjoint_core.solvers.individual_path.state import (
    LOWER,
    NO_ROW,
    UPPER,
    Pinned,
    Rows,
    Tableau,
    assign,
    clear,
)

_STILL = 1e-9  # the value, speed and dependence on m of a row that is pinned


@inlined
def try_to_pin(rows: Rows, tableau: Tableau, pinned: Pinned, row: int) -> bool:
    """Set the row aside, if the thresholds alone hold it on the margin."""
    form, columns, side = tableau.forms[row], rows.features.shape[1], tableau.sides[row]
    if not len(pinned.projector) or (side != LOWER and side != UPPER):
        return False
    if dot(form[:columns], form) > _STILL**2:
        return False
    # What the form has for the slots is then rounding, which their large slopes would magnify.
    first_slot = tableau.scalars[0].first_slot
    clear(form[first_slot : first_slot + len(tableau.slots)])
    if abs(dot(form, tableau.position)) > _STILL or abs(dot(form, tableau.slope)) > _STILL:
        return False
    outside, inside = pinned.scratch[0], pinned.scratch[1]
    assign(outside, 1.0, form[columns:])
    if dot(outside, outside) <= _STILL**2:
        return False  # its value is constant, so no tube lists it
    multiply(inside, pinned.projector, outside)
    add_scaled(outside, -1.0, inside)
    if dot(outside, outside) > 1e-12:
        add_outer(pinned.projector, 1.0 / dot(outside, outside), outside)
    tally = pinned.tally[0]
    pinned.rows[tally.size], pinned.places[row] = row, tally.size
    tally.size += 1
    return True


@inlined
def unpin(pinned: Pinned, row: int) -> None:
    place, tally = pinned.places[row], pinned.tally[0]
    if place >= 0:
        tally.size -= 1
        last = pinned.rows[tally.size]
        pinned.rows[place], pinned.places[last] = last, place
        pinned.places[row] = -1


@inlined
def unpin_all(pinned: Pinned) -> int:
    """Return how many there were; they stay at the start of `pinned.rows`."""
    size = pinned.tally[0].size
    for row in pinned.rows[:size]:
        pinned.places[row] = -1
    for j in range(len(pinned.projector)):
        clear(pinned.projector[j])
    pinned.tally[0].size = 0
    return size


@inlined
def are_still(rows: Rows, tableau: Tableau, pinned: Pinned) -> bool:
    if pinned.tally[0].size == 0:
        return True
    inside = pinned.scratch[0]
    multiply(inside, pinned.projector, tableau.slope[rows.features.shape[1] :])
    return dot(inside, inside) <= (10 * _STILL) ** 2


@inlined
def crossing_row(tableau: Tableau, pinned: Pinned) -> tuple[int, float]:
    """A pinned row that is about to cross the margin, and its speed; NO_ROW if none is."""
    tally = pinned.tally[0]
    for _ in range(tally.size):
        # The search goes on where it last ended, because the rows behind it have had their turn.
        tally.cursor = tally.cursor + 1 if tally.cursor + 1 < tally.size else 0
        row = pinned.rows[tally.cursor]
        speed = dot(tableau.slope, tableau.forms[row])
        if tableau.sides[row] == LOWER:
            speed = -speed
        if speed > max(tableau.noises[row], _STILL):
            return row, speed
    return NO_ROW, 0.0
