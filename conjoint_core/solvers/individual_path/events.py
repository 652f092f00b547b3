"""The loop that follows the path from one event to the next, compiled.

It moves one row at a time, so simultaneous events become steps of length zero. They are taken in
the order of the rows, which cannot cycle in exact arithmetic.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.solvers.compiled.compiling import compiled, inlined, internal, pasted
from conjoint_core.solvers.compiled.simd import add_outer, add_scaled, dot, multiply
from conjoint_core.solvers.individual_path.forms import (
    build_forms,
    enter_basis,
    is_dependent,
    leave_basis,
    move_spare,
    pivot_of,
    slot_of,
)
from conjoint_core.solvers.individual_path.pinned import are_still, crossing_row
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    LOWER,
    NO_ROW,
    NOISE,
    SHARED,
    SPARE,
    UNSHARED,
    UPPER,
    Rows,
    Sides,
    Tableau,
    Watch,
    assign,
    clear,
)
from conjoint_core.solvers.individual_path.system import solve
from conjoint_core.solvers.individual_path.watch import (
    choose,
    first_to_expire,
    measure_reaches,
    review_person,
    review_pinned,
)

_NO_SLACK = 1e-14
_SAME_C = 1e-12
# Pivots, relative to their scale, below which a move would make a system singular:
_SINGULAR_BASIC, _SINGULAR_SPARE, _SINGULAR_EXIT = 1e-14, 1e-11, 1e-9


class Log(NamedTuple):
    """Events in their order."""

    bounds: Floats  # c
    rows: Integers
    sides: Sides  # that each row goes to; BASIC also stands for SPARE
    shared: Floats  # (events, columns) m and the thresholds; no columns unless they are recorded
    deviations: Floats  # (events, columns) the mean uᵢ, likewise


class _Event(NamedTuple):
    step: float
    row: Any  # an int64, whatever it is made from
    side: int
    speed: float  # at which the row's slack shrinks


@inlined
def _earlier(
    tableau: Tableau, event: _Event, row: int, side: int, slack: float, speed: float
) -> _Event:
    """The earlier of an event and this row's arrival at a side."""
    if slack > event.step * speed + _NO_SLACK or speed <= tableau.noises[row]:
        return event
    scale = 1.0 if side == BASIC else min(tableau.position[BOUND], 1.0)
    step = slack / speed if slack > _NO_SLACK * scale else 0.0
    if step < event.step or (step == event.step and row < event.row):
        return _Event(step, row, side, speed)
    return event


@inlined
def _earlier_exit(
    rows: Rows, tableau: Tableau, event: _Event, row: int, multiplier: float, speed: float
) -> _Event:
    """The earlier of an event and the arrival of this row's multiplier at either bound."""
    count = rows.counts[row]
    if speed < 0.0:
        return _earlier(tableau, event, row, LOWER, multiplier, -speed)
    room = tableau.position[BOUND] * count - multiplier
    return _earlier(tableau, event, row, UPPER, room, speed - count)


@internal
def _next_watched_event(rows: Rows, tableau: Tableau, watch: Watch, longest: float) -> _Event:
    """The first event among the watched and the spare rows; NO_ROW if none comes so soon."""
    position, slope, last = tableau.position, tableau.slope, len(watch.levels) - 1
    event = _Event(longest, np.int64(NO_ROW), LOWER, 0.0)
    for listed in watch.lists[last, : watch.levels[last].size]:
        row: Any = np.int64(listed)
        side = tableau.sides[listed]
        value, speed = dot(position, tableau.forms[listed]), dot(slope, tableau.forms[listed])
        if side == LOWER:
            event = _earlier(tableau, event, row, BASIC, value, -speed)
        elif side == UPPER:
            event = _earlier(tableau, event, row, BASIC, -value, speed)
        elif side == BASIC:
            event = _earlier_exit(rows, tableau, event, row, value, speed)
    for slot in range(len(tableau.slots)):
        row, place = tableau.slots[slot], tableau.scalars[0].first_slot + slot
        if row != NO_ROW:
            event = _earlier_exit(rows, tableau, event, row, position[place], slope[place])
    return event


@pasted
def _next_event(rows: Rows, tableau: Tableau, watch: Watch, longest: float) -> _Event:
    """The same among all rows, provided that no list of the watch expires first."""
    event = _next_watched_event(rows, tableau, watch, longest)
    if event.step == 0.0 or are_still(rows, tableau, watch.pinned):
        return event
    row, speed = crossing_row(tableau, watch.pinned)
    if row != NO_ROW:
        return _Event(0.0, row, BASIC, speed)
    review_pinned(rows, tableau, watch)
    return _next_watched_event(rows, tableau, watch, longest)


@inlined
def _drop_slot(tableau: Tableau, slot: int) -> None:
    """Take a slot out of the unknowns."""
    place = tableau.scalars[0].first_slot + slot
    tableau.position[place] = tableau.slope[place] = 0.0
    clear(tableau.inverse[place])
    for j in range(len(tableau.inverse)):
        tableau.inverse[j, place] = 0.0


@pasted
def _enter(rows: Rows, tableau: Tableau, row: int) -> bool:
    """Put a row on the margin, unless the rows that are there already hold it in place."""
    response, features = tableau.scratch[2], rows.features[row]
    multiply(response, tableau.inverse, tableau.forms[row])
    own_pivot = pivot_of(rows, tableau, row)
    pivot = own_pivot + dot(response, tableau.forms[row])
    slot = slot_of(tableau, NO_ROW)
    if slot >= 0 and is_dependent(rows, tableau, row):
        if pivot <= _SINGULAR_SPARE * tableau.scalars[0].scale:
            return False
        place = tableau.scalars[0].first_slot + slot
        response[place] = 1.0
        if tableau.sides[row] == UPPER:
            tableau.position[place] = tableau.position[BOUND] * rows.counts[row]
        move_spare(rows, tableau, row, slot, SPARE, SHARED)
    else:
        if own_pivot <= _SINGULAR_BASIC * dot(features, features):
            return False
        enter_basis(rows, tableau, row, SHARED)
    add_outer(tableau.inverse, -1.0 / pivot, response)
    return True


@pasted
def _leave(rows: Rows, tableau: Tableau, row: int, side: int) -> bool:
    """Take a row off the margin, unless it is the last to hold some threshold in place."""
    scalars, person = tableau.scalars[0], rows.owners[row]
    response, slot = tableau.scratch[2], slot_of(tableau, row)
    if slot >= 0:
        assign(response, 1.0, tableau.inverse[scalars.first_slot + slot])
        pivot = -response[scalars.first_slot + slot]
        if pivot <= _SINGULAR_EXIT / scalars.scale:
            return False
        add_outer(tableau.inverse, 1.0 / pivot, response)
        move_spare(rows, tableau, row, slot, side, SHARED)
        _drop_slot(tableau, slot)
        return True

    multiply(response, tableau.inverse, tableau.forms[row])
    own_pivot = pivot_of(rows, tableau, row)
    pivot = own_pivot - dot(response, tableau.forms[row])
    if scalars.n_thresholds and pivot <= _SINGULAR_EXIT * own_pivot:
        return False
    add_outer(tableau.inverse, 1.0 / pivot, response)
    leave_basis(rows, tableau, row, side)
    if tableau.is_worn[person]:
        tableau.is_worn[person] = False
        build_forms(rows, tableau, person, UNSHARED)
    for slot in range(len(tableau.slots)):
        # A spare row that needed this one to span it can now be basic, which frees its slot.
        spare = tableau.slots[slot]
        is_own = spare != NO_ROW and rows.owners[spare] == person
        if is_own and not is_dependent(rows, tableau, spare):
            move_spare(rows, tableau, spare, slot, LOWER, SHARED)
            enter_basis(rows, tableau, spare, SHARED)
            _drop_slot(tableau, slot)
    return True


@inlined
def _note_move(tableau: Tableau, row: int) -> None:
    """A row that keeps moving at one c is driven by rounding, so it needs ever more speed."""
    c = tableau.position[BOUND]
    if c - tableau.moved_at[row] <= _SAME_C * c:
        tableau.noises[row] *= 2
    else:
        tableau.noises[row] = NOISE
    tableau.moved_at[row] = c
    tableau.scalars[0].events += 1


@inlined
def _record(tableau: Tableau, log: Log, entry: int, row: int, side: int) -> None:
    log.bounds[entry], log.rows[entry], log.sides[entry] = tableau.position[BOUND], row, side
    for j in range(log.shared.shape[1]):
        log.shared[entry, j] = tableau.position[j]
    if len(tableau.mean_forms):
        multiply(log.deviations[entry], tableau.mean_forms, tableau.position)


@compiled
def follow(
    rows: Rows, tableau: Tableau, watch: Watch, log: Log, stop: float, is_rebuilt: bool
) -> int:
    """Move towards c = `stop`, for as many rounds as the log has room. Count the events logged."""
    position, logged = tableau.position, 0
    expired = 0
    if is_rebuilt:
        measure_reaches(tableau, watch)
        expired = 1
    for _ in range(len(log.rows)):
        if expired:
            choose(rows, tableau, watch, expired)
        event = _next_event(rows, tableau, watch, stop - position[BOUND])
        step, expired = first_to_expire(tableau, watch, event.step)
        add_scaled(position, step, tableau.slope)
        position[BOUND] = min(position[BOUND], stop)
        if expired:
            continue
        row, side = event.row, event.side
        if row == NO_ROW or not math.isfinite(dot(position, position)):
            position[BOUND] = stop
            break

        if rows.counts[row] == 0.0:  # a left-out row crosses its target, and moves nothing
            side = tableau.sides[row] = UPPER if tableau.sides[row] == LOWER else LOWER
            _note_move(tableau, row)
            _record(tableau, log, logged, row, side)
            logged += 1
            continue
        _record(tableau, log, logged, row, side)
        if side == BASIC:
            has_moved = _enter(rows, tableau, row)
        else:
            has_moved = _leave(rows, tableau, row, side)
        if has_moved:
            logged += 1
            _note_move(tableau, row)
            solve(rows, tableau)
            review_person(rows, tableau, watch, rows.owners[row])
        else:  # such a row stands still in exact arithmetic, so its speed is rounding
            tableau.noises[row] = 4 * event.speed
            tableau.scalars[0].events += 1  # so that a list full of such rows goes stale
    if expired:
        choose(rows, tableau, watch, expired)
    return logged
