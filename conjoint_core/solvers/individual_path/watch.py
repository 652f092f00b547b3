"""The rows that may have an event soon, compiled.

Each level follows the tangent of x over a window of c. While x stays within a *tube* around that
tangent, a row whose slack along it exceeds the tube's radius times the row's reach has no event.
The level lists the others. It is chosen from the level above, which is several times as long and
lasts as much longer. Only the last level is searched at every event, so the cost of an event grows
with the logarithm of the rows.
"""

import math

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal
from conjoint_core.solvers.compiled.simd import add_scaled, dot
from conjoint_core.solvers.individual_path.pinned import try_to_pin, unpin, unpin_all
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    LOWER,
    UPPER,
    Rows,
    Tableau,
    Watch,
    assign,
)

_LENIENCE = 1e-11  # by which an unlisted row may cross; it keeps constant zero slacks off the lists
_TIED = 1e-9  # no window is short enough to exclude a row with less slack, so none tries
_LEAST_DRIFT, _MOST_DRIFT = 1e-9, 100.0  # the second as a multiple of the speed of x


@inlined
def _slack(side: int, value: float, bound: float) -> float:
    """How far a row's value is from an event. The watch leaves spare rows to `events`."""
    if side == LOWER:
        return value
    if side == UPPER:
        return -value
    if side == BASIC:
        return min(value, bound - value)
    return math.inf


@inlined
def _lenience(side: int, c: float) -> float:
    """Multipliers shrink with c, and so must the error that they are allowed."""
    return _LENIENCE * min(c, 1.0) if side == BASIC else _LENIENCE


@inlined
def _reach(tableau: Tableau, row: int) -> float:
    """The length of the form's part for m and the thresholds; infinite if it depends on a slot.

    Spare multipliers swing too widely for any tube, and few rows depend on them.
    """
    first_slot, form = tableau.scalars[0].first_slot, tableau.forms[row]
    if tableau.sides[row] == BASIC:
        for slot in range(len(tableau.slots)):
            if abs(form[first_slot + slot]) > 1e-12:
                return math.inf
    return math.sqrt(dot(form[:first_slot], form))


@internal
def measure_reaches(tableau: Tableau, watch: Watch) -> None:
    unpin_all(watch.pinned)
    for row in range(len(watch.reaches)):
        watch.reaches[row] = _reach(tableau, row)


@inlined
def _window(horizons: Floats, wanted: int, window: float, longest: float) -> float:
    """A window that about `wanted` horizons fall within, starting from the last one."""
    low, high, window = 0.0, math.inf, min(window, longest)
    for _ in range(40):
        count = 0
        for horizon in horizons:
            count += horizon <= window
        if count > 1.5 * wanted:
            high = window
        elif count < 0.7 * wanted and window < longest:
            low = window
        else:
            return window
        if high < 1.2 * low:
            return high
        if low > 0.0 and high < math.inf:
            window = math.sqrt(low * high)
        else:
            window = min(window * (wanted + 1) / (count + 1), longest)
    return window


@internal
def choose(rows: Rows, tableau: Tableau, watch: Watch, first_level: int) -> None:
    """Choose the list of this level afresh, and those of the levels after it."""
    position, slope, c = tableau.position, tableau.slope, tableau.position[BOUND]
    horizons, untied = watch.horizons[0], watch.horizons[1]
    for depth in range(first_level, len(watch.levels)):
        level = watch.levels[depth]
        candidates = watch.lists[depth - 1, : watch.levels[depth - 1].size]
        for k in range(len(candidates)):
            # A row's horizon is the longest window that it can stay out of.
            row = candidates[k]
            if watch.pinned.places[row] >= 0:
                horizons[k] = untied[k] = math.inf
                continue
            side, count = tableau.sides[row], rows.counts[row]
            value, speed = dot(position, tableau.forms[row]), dot(slope, tableau.forms[row])
            sway, lenience = level.drift * watch.reaches[row], _lenience(side, c)
            slack = max(_slack(side, value, c * count), 0.0)
            if side == BASIC:
                falling = (max(value, 0.0) + lenience) / (max(-speed, 0.0) + sway)
                room = max(c * count - value, 0.0)
                horizons[k] = min(falling, (room + lenience) / (max(speed - count, 0.0) + sway))
            else:
                approach = speed if side == UPPER else -speed
                horizons[k] = (slack + lenience) / (max(approach, 0.0) + sway)
            is_tied = slack <= lenience * (_TIED / _LENIENCE) or sway == math.inf
            untied[k] = math.inf if is_tied else horizons[k]
            if is_tied and try_to_pin(rows, tableau, watch.pinned, row):
                horizons[k] = math.inf
        longest = 2 * tableau.scalars[0].last - c
        window = _window(untied[: len(candidates)], level.wanted, level.window, longest)
        level.window = max(window, 1e-12 * c)
        size = 0
        for k in range(len(candidates)):
            row = candidates[k]
            watch.depths[row] = depth - 1
            if horizons[k] <= level.window:
                watch.depths[row], watch.lists[depth, size] = depth, row
                size += 1
        level.size, level.stale_at = size, tableau.scalars[0].events + 3 * level.wanted
        assign(watch.origins[depth], 1.0, position)
        assign(watch.tangents[depth], 1.0, slope)
        assign(watch.ends[depth, 1], 1.0, position)
        add_scaled(watch.ends[depth, 1], level.window, slope)


@inlined
def _follow_tangents(tableau: Tableau, watch: Watch) -> None:
    for depth in range(1, len(watch.levels)):
        now = watch.ends[depth, 0]
        assign(now, 1.0, watch.origins[depth])
        add_scaled(now, tableau.position[BOUND] - now[BOUND], watch.tangents[depth])


@inlined
def _list_row(rows: Rows, tableau: Tableau, watch: Watch, row: int) -> None:
    """Add a row to the further lists that need it."""
    c, reach = tableau.position[BOUND], watch.reaches[row]
    form, side, count = tableau.forms[row], tableau.sides[row], rows.counts[row]
    first = watch.depths[row] + 1
    for depth in range(first, len(watch.levels)):
        level, end = watch.levels[depth], watch.ends[depth, 1]
        slack_now = _slack(side, dot(form, watch.ends[depth, 0]), c * count)
        slack_at_end = _slack(side, dot(form, end), end[BOUND] * count)
        slack = min(slack_now, slack_at_end) + _lenience(side, c)
        if slack > level.drift * level.window * reach:
            return
        if depth == first and try_to_pin(rows, tableau, watch.pinned, row):
            return
        watch.depths[row], watch.lists[depth, level.size] = depth, row
        level.size += 1


@internal
def review_person(rows: Rows, tableau: Tableau, watch: Watch, person: int) -> None:
    """List those of a person's rows that need it, now that their forms have changed."""
    _follow_tangents(tableau, watch)
    for row in range(np.uint64(rows.starts[person]), np.uint64(rows.starts[person + 1])):
        unpin(watch.pinned, row)
        watch.reaches[row] = _reach(tableau, row)
        _list_row(rows, tableau, watch, row)


@internal
def review_pinned(rows: Rows, tableau: Tableau, watch: Watch) -> None:
    """List the pinned rows that the thresholds have let go."""
    _follow_tangents(tableau, watch)
    for place in range(unpin_all(watch.pinned)):
        row = watch.pinned.rows[place]
        if not try_to_pin(rows, tableau, watch.pinned, row):
            _list_row(rows, tableau, watch, row)


@internal
def first_to_expire(tableau: Tableau, watch: Watch, step: float) -> tuple[float, int]:
    """How much of the step all lists hold for, and the level that then expires, or 0 if none.

    That level's drift is set for its next list: wider if x left the tube, narrower if it did not.
    """
    size = tableau.scalars[0].first_slot
    offset, turn = tableau.scratch[0, :size], tableau.scratch[1, :size]
    expired, next_drift = 0, 0.0
    for depth in range(1, len(watch.levels)):
        level, tangent = watch.levels[depth], watch.tangents[depth]
        elapsed = tableau.position[BOUND] - watch.origins[depth, BOUND]
        for j in range(size):
            offset[j] = tableau.position[j] - watch.origins[depth, j] - elapsed * tangent[j]
            turn[j] = tableau.slope[j] - tangent[j]
        start, cross, bend = dot(offset, offset), dot(offset, turn), dot(turn, turn)
        within = min(step, max(level.window - elapsed, 0.0))
        square = start + within * (2 * cross + within * bend)
        radius = level.drift * level.window + 1e-13  # rounding alone must not end a list
        if start > radius**2:
            step, expired, next_drift = 0.0, depth, 4 * level.drift
        elif tableau.scalars[0].events >= level.stale_at:
            step, expired, next_drift = 0.0, depth, level.drift
        elif square > radius**2:
            exit_at = (math.sqrt(cross**2 + bend * (radius**2 - start)) - cross) / bend
            step, expired = min(exit_at, within), depth
            next_drift = level.drift * min(1.5 * level.window / (elapsed + step), 4.0)
        elif within < step:
            step, expired = within, depth
            needed = 2 * math.sqrt(max(square, 0.0)) / level.window
            next_drift = max(min(needed, level.drift), level.drift / 2, _LEAST_DRIFT)
        if expired and step == 0.0:
            break
    if expired:
        # Amid simultaneous events x jitters on the spot, which no drift would be wide enough for.
        speed = math.sqrt(dot(tableau.slope[:size], tableau.slope))
        watch.levels[expired].drift = min(next_drift, _MOST_DRIFT * (1.0 + speed))
    return step, expired
