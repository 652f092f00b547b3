"""One person's forms, compiled. Every change of side is an update of rank one.

Let D hold the person's basic rows, G = D·Dᵀ, and let P project on D. The part of a form that
multiplies m is (I − P)·row for a row on a bound, and the row's line of −G⁻¹·D for a basic one. The
products that an update needs follow from those parts, so neither G nor P is stored.

With `is_shared`, a change also goes into the Hessian and the mean. The inverse is left to `system`.
"""

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal
from conjoint_core.solvers.compiled.simd import add_outer, add_scaled, dot
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    LOWER,
    NO_ROW,
    ONE,
    PENDING,
    SPARE,
    UPPER,
    Rows,
    Tableau,
    assign,
    clear,
)

# Shares of a row's squared length that lie outside its person's basic rows:
_SPARE_BELOW = 1e-7
_WEARING_BELOW = 1e-4


@inlined
def pivot_of(rows: Rows, tableau: Tableau, row: int) -> float:
    """The squared length of the part of the row's form that multiplies m."""
    part = tableau.forms[row, : rows.features.shape[1]]
    return dot(part, part)


@inlined
def slot_of(tableau: Tableau, row: int) -> int:
    """The slot that holds this row, or with NO_ROW a free one; −1 if there is none."""
    for slot in range(len(tableau.slots)):
        if tableau.slots[slot] == row:
            return slot
    return -1


@inlined
def is_dependent(rows: Rows, tableau: Tableau, row: int) -> bool:
    """Whether the person's basic rows span this one, or nearly."""
    features = rows.features[row]
    return pivot_of(rows, tableau, row) <= _SPARE_BELOW * dot(features, features)


@inlined
def _add_to_mean(rows: Rows, tableau: Tableau, row: int, along: Floats, amount: Floats) -> None:
    """Note that the uᵢ of the row's owner has moved along a vector, by the form `amount`."""
    share = rows.shares[rows.owners[row]]
    for j in range(len(tableau.mean_forms)):
        add_scaled(tableau.mean_forms[j], share * along[j], amount)


@internal
def enter_basis(rows: Rows, tableau: Tableau, row: int, is_shared: bool) -> None:
    """Let a row's multiplier leave its bound, by as much as keeps the row on the margin."""
    forms, sides, person = tableau.forms, tableau.sides, rows.owners[row]
    old, change, features = tableau.scratch[0], tableau.scratch[1], rows.features[row]
    assign(old, 1.0, forms[row])
    outside = old[: len(features)]
    pivot = dot(outside, outside)
    assign(change, -1.0 / pivot, old)
    for other in range(np.uint64(rows.starts[person]), np.uint64(rows.starts[person + 1])):
        if sides[other] == BASIC:
            effect = dot(features, forms[other])
        else:
            effect = dot(outside, forms[other])
        add_scaled(forms[other], effect, change)
    assign(forms[row], 1.0, change)
    if sides[row] == UPPER:
        forms[row, BOUND] += rows.counts[row]
    sides[row] = BASIC
    if pivot < _WEARING_BELOW * dot(features, features):
        tableau.is_worn[person] = True
    if is_shared:
        add_outer(tableau.hessian, 1.0 / pivot, old)
        _add_to_mean(rows, tableau, row, outside, change)


@internal
def leave_basis(rows: Rows, tableau: Tableau, row: int, side: int) -> None:
    """Let a basic row leave the margin, by as much as keeps its multiplier on this bound."""
    forms, sides, person = tableau.forms, tableau.sides, rows.owners[row]
    excess, change = tableau.scratch[0], tableau.scratch[1]
    assign(excess, 1.0, forms[row])
    if side == UPPER:
        excess[BOUND] -= rows.counts[row]
    along = excess[: rows.features.shape[1]]
    pivot = dot(along, along)
    assign(change, 1.0 / pivot, excess)
    for other in range(np.uint64(rows.starts[person]), np.uint64(rows.starts[person + 1])):
        if sides[other] == BASIC:
            effect = -dot(along, forms[other])
        else:
            effect = dot(along, rows.features[other])
        add_scaled(forms[other], effect, change)
    assign(forms[row], -1.0, change)
    sides[row] = side
    add_outer(tableau.hessian, -1.0 / pivot, excess)
    _add_to_mean(rows, tableau, row, along, change)


@internal
def move_spare(
    rows: Rows, tableau: Tableau, row: int, slot: int, side: int, is_shared: bool
) -> None:
    """Give a row's multiplier a slot if `side` is SPARE; otherwise fix it on that bound again."""
    forms, hessian, person = tableau.forms, tableau.hessian, rows.owners[row]
    old, change, features = tableau.scratch[0], tableau.scratch[1], rows.features[row]
    place = tableau.scalars[0].first_slot + slot
    assign(old, 1.0, forms[row])
    outside = old[: len(features)]
    clear(change)  # of the multiplier
    change[place] = 1.0 if side == SPARE else -1.0
    if tableau.sides[row] == UPPER:
        change[BOUND] = -rows.counts[row]
    if side == UPPER:
        change[BOUND] = rows.counts[row]

    for other in range(rows.starts[person], rows.starts[person + 1]):
        effect = dot(features, forms[other])
        forms[other, place] = effect if side == SPARE else 0.0
        forms[other, BOUND] += effect * change[BOUND]
    tableau.sides[row] = side
    tableau.slots[slot] = row if side == SPARE else NO_ROW
    if not is_shared:
        return
    for j in range(len(hessian)):
        add_scaled(hessian[j], -old[j], change)
    add_scaled(hessian[place], -change[place], forms[row])
    _add_to_mean(rows, tableau, row, outside, change)
    if side != SPARE:
        clear(hessian[place])
        for j in range(len(hessian)):
            hessian[j, place] = 0.0


@inlined
def _start_forms(rows: Rows, tableau: Tableau, person: int, is_shared: bool) -> None:
    """The forms while only rows on their upper bound have multipliers."""
    first, last, hessian = rows.starts[person], rows.starts[person + 1], tableau.hessian
    pull = tableau.scratch[0, : rows.features.shape[1]]  # uᵢ / c
    clear(pull)
    for row in range(first, last):
        if tableau.sides[row] == UPPER:
            add_scaled(pull, rows.counts[row], rows.features[row])
    for row in range(first, last):
        form = tableau.forms[row]
        clear(form)
        add_scaled(form[: len(pull)], 1.0, rows.features[row])
        form[ONE] = -rows.targets[row]
        form[BOUND] = dot(pull, rows.features[row]) - rows.target_slopes[row]
        for place, sign in ((rows.added[row], 1.0), (rows.subtracted[row], -1.0)):
            if place >= 0:
                form[place] = sign
                if is_shared and tableau.sides[row] == UPPER:
                    hessian[place, BOUND] -= sign * rows.counts[row]
    if is_shared:
        for j in range(len(pull)):
            hessian[j, BOUND] -= pull[j]
        for j in range(len(tableau.mean_forms)):
            tableau.mean_forms[j, BOUND] += rows.shares[person] * pull[j]


@internal
def build_forms(rows: Rows, tableau: Tableau, person: int, is_shared: bool) -> None:
    """Make a person's forms afresh from the sides of their rows.

    If `is_shared`, the slots must be empty, and the spare rows are chosen anew.
    """
    first, last, sides = rows.starts[person], rows.starts[person + 1], tableau.sides
    _start_forms(rows, tableau, person, is_shared)
    for row in range(first, last):
        if sides[row] == BASIC or (is_shared and sides[row] == SPARE):
            sides[row] = PENDING
    while True:
        best, largest = NO_ROW, -1.0  # the largest pivot first loses the fewest digits
        for row in range(first, last):
            if sides[row] == PENDING and pivot_of(rows, tableau, row) > largest:
                best, largest = row, pivot_of(rows, tableau, row)
        if best == NO_ROW:
            break
        sides[best] = LOWER
        slot = slot_of(tableau, NO_ROW)
        if is_shared and slot >= 0 and is_dependent(rows, tableau, best):
            move_spare(rows, tableau, best, slot, SPARE, is_shared)
        else:
            enter_basis(rows, tableau, best, is_shared)
    if not is_shared:
        for slot in range(len(tableau.slots)):
            if first <= tableau.slots[slot] < last:
                move_spare(rows, tableau, tableau.slots[slot], slot, SPARE, is_shared)
