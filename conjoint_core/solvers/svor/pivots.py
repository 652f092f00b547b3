"""The engine's two loops, compiled. The package's opening comment has the words used here.

`settle` finds the optimum at the first C, from any feasible start:

1. Solve for the change that would make every member's gradient zero, and go as far towards it as
   the bounds allow. A member that meets a bound leaves the basis, and this step repeats.
2. Otherwise the variable whose gradient is most wrong enters. If there is none, it is done.

`follow` goes on from there:

1. Solve for the slopes in C that keep every member's gradient zero.
2. Find the step in C at which the first member leaves, or the first other variable enters.
3. Advance, and record the solution. The step is cut into *pieces* where `midpoints` finds kinks.
4. Pivot on that variable.

Both move one variable at a time, so simultaneous events become steps of length zero, or *stalls*.
After many in a row the lowest index goes first, which cannot cycle (Bland's rule). Each call does
a bounded amount of work and returns, so that the caller can report progress and cancel.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import compiled, inlined, internal, pasted
from conjoint_core.solvers.compiled.simd import add_scaled
from conjoint_core.solvers.svor import watch
from conjoint_core.solvers.svor.basis import (
    count_members,
    is_bridge,
    move,
    prepare_entry,
    refresh,
    solve,
)
from conjoint_core.solvers.svor.midpoints import first_piece, midpoint
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    BASIS,
    CHANGES,
    END,
    ENTRIES,
    EPSILON,
    LOWER,
    NO,
    RECORDS,
    START,
    UPPER,
    YES,
    Factor,
    Records,
    State,
    add_balance,
    add_point,
    clear,
    gradient,
    has_blocks,
    margin_of,
    value_at,
)

UNFINISHED, FINISHED, FAILED = 0, 1, 2
_REFRESH_AFTER = 200  # pivots, or the size of the basis if that is more
_STALLS_AT_THE_START, _STALLS_A_MEMBER = 50, 20  # past these, ties go to the lowest index
_DEPENDENT = 1e-10  # a variable with a smaller relative pivot may depend on the basis
_DOUBT = 1000.0  # and then enters only if its slope is so many times the noise


@inlined
def _refresh_is_due(state: State) -> bool:
    scalars = state.scalars[0]
    return scalars.unrefreshed >= max(_REFRESH_AFTER, scalars.basis_size)


@inlined
def _term(kernel: Kernel, samples: Samples, factor: Factor, place: int) -> tuple[float, Floats]:
    """A member's share in the change of the function, as a factor and a row of the Gram matrix."""
    variable = factor.members[place]
    if variable >= len(samples.signs):
        return 0.0, kernel.rows[0]
    return factor.by_member[place] * samples.signs[variable], kernel.rows[samples.points[variable]]


@internal
def _add_to_slopes(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Add the solution of the linear system to the slopes."""
    scalars, slope, fastest, total = state.scalars[0], state.function_slope, 0.0, 0.0
    # Long rows come from memory much faster four at a time.
    fused = 0
    if not kernel.linear and not has_blocks(kernel):
        fused = scalars.basis_size - scalars.basis_size % 4
    for k in range(0, fused, 4):
        times0, row0 = _term(kernel, samples, factor, k)
        times1, row1 = _term(kernel, samples, factor, k + 1)
        times2, row2 = _term(kernel, samples, factor, k + 2)
        times3, row3 = _term(kernel, samples, factor, k + 3)
        for j in range(len(slope)):
            slope[j] += times0 * row0[j] + times1 * row1[j] + (times2 * row2[j] + times3 * row3[j])
    for k in range(scalars.basis_size):
        variable, change = factor.members[k], factor.by_member[k]
        state.z_slopes[variable] += change
        speed = abs(state.z_slopes[variable])
        fastest, total = max(fastest, speed), total + speed
        if k >= fused and variable < len(samples.signs):
            add_point(kernel, slope, change * samples.signs[variable], samples.points[variable])
    for j in range(samples.n_thresholds):
        state.b_slopes[j] += factor.by_threshold[j]
    scalars.fastest = fastest
    scalars.noise = 4 * EPSILON * scalars.largest_diagonal * (total + scalars.upper_cost)


@inlined
def _clear_slopes(state: State, factor: Factor) -> None:
    clear(state.function_slope)
    clear(state.b_slopes)
    for variable in factor.members[: state.scalars[0].basis_size]:
        state.z_slopes[variable] = 0.0


@inlined
def _advance(state: State, factor: Factor, step: float) -> None:
    """Move the members, the function and the thresholds along their slopes."""
    for variable in factor.members[: state.scalars[0].basis_size]:
        state.z[variable] += step * state.z_slopes[variable]
    add_scaled(state.function, step, state.function_slope)
    for j in range(len(state.b)):
        state.b[j] += step * state.b_slopes[j]
    state.scalars[0].just_watched = False


@internal
def _first_to_leave(
    samples: Samples, state: State, factor: Factor, longest: float, on_path: bool, by_index: bool
) -> tuple[float, int, float]:
    """The step at which a basic variable meets a bound, its place (or −1) and that bound's side."""
    scalars = state.scalars[0]
    noise = (1e-12 if on_path else 1e-13) * scalars.fastest
    step, place, side, best_merit = longest, -1, BASIS, -math.inf
    for k in range(scalars.basis_size):
        variable = factor.members[k]
        room, speed, towards = state.z[variable], -state.z_slopes[variable], LOWER
        if speed <= 0.0 and variable < len(samples.signs):
            room, towards = scalars.C * samples.costs[variable] - room, UPPER
            speed = -speed
            if on_path:  # the bound moves too
                speed -= samples.costs[variable]
        if speed > noise and not is_bridge(samples, state, variable):
            reach = room / speed if room > 1e-14 * scalars.C else 0.0
            merit = -variable if by_index else speed
            if reach < step or (reach == step and place >= 0 and merit > best_merit):
                step, place, side, best_merit = reach, k, towards, merit
    return step, place, side


@internal
def _most_violated(kernel: Kernel, samples: Samples, state: State, tolerance: float) -> int:
    """The watched variable whose gradient has the wrong sign by most, or −1."""
    worst, entering = -tolerance, -1
    for variable in state.watch[: state.scalars[0].watched]:
        slack = state.sides[variable] * gradient(kernel, samples, state, variable)
        if slack < worst:
            worst, entering = slack, variable
            if state.scalars[0].stalls > _STALLS_AT_THE_START:  # the lowest index cannot cycle
                break
    return entering


@pasted
def _recompute(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Refresh, and rebuild the function from the multipliers."""
    refresh(kernel, samples, state, factor)
    clear(state.function)
    add_scaled(state.function, state.scalars[0].C, state.upper_function)
    for variable in factor.members[: state.scalars[0].basis_size]:
        if variable < len(samples.signs):
            signed = state.z[variable] * samples.signs[variable]
            add_point(kernel, state.function, signed, samples.points[variable])


@compiled
def settle(
    kernel: Kernel,
    samples: Samples,
    state: State,
    factor: Factor,
    tolerance: float,
    most_pivots: int,
) -> int:
    """From any feasible start, find the optimum at the state's C."""
    scalars, balance = state.scalars[0], factor.by_threshold
    stale = scalars.watched == 0
    for _ in range(most_pivots):
        if scalars.overflowed:
            break
        if stale or _refresh_is_due(state):
            stale = False
            _recompute(kernel, samples, state, factor)
        clear(balance)
        for j in range(samples.n_thresholds):  # zero but for rounding, which must not build up
            balance[j] = -scalars.C * state.upper_balance[j]
        for k in range(scalars.basis_size):
            variable = factor.members[k]
            factor.by_member[k] = -gradient(kernel, samples, state, variable)
            add_balance(samples, balance, -state.z[variable], variable)
        solve(samples, state, factor)
        count_members(samples, state, factor)
        for k in range(scalars.basis_size):
            if is_bridge(samples, state, factor.members[k]):
                factor.by_member[k] = 0.0
        _clear_slopes(state, factor)
        _add_to_slopes(kernel, samples, state, factor)
        step, place, side = _first_to_leave(samples, state, factor, 1.0, on_path=NO, by_index=YES)
        _advance(state, factor, step)
        entering = -1
        if place >= 0:
            scalars.stalls = scalars.stalls + 1 if step == 0.0 else 0
        else:
            entering = _most_violated(kernel, samples, state, tolerance)
            if entering < 0:
                watch.choose(kernel, samples, state, NO)
                entering = _most_violated(kernel, samples, state, tolerance)
            if entering < 0 and scalars.unrefreshed > 0:  # confirm it free of rounding
                stale = True
                continue
            if entering < 0:
                scalars.stalls, scalars.just_watched = 0, False
                watch.choose(kernel, samples, state, YES)
                return FINISHED
            prepare_entry(kernel, samples, state, factor, entering)
        move(kernel, samples, state, factor, entering, place, side)
    return UNFINISHED


@pasted
def _find_slopes(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """The slopes in C that keep the basis on the margin; refined if a residual shows."""
    scalars, q, balance = state.scalars[0], factor.by_member, factor.by_threshold
    _clear_slopes(state, factor)
    add_scaled(state.function_slope, 1.0, state.upper_function)
    for attempt in range(4):
        clear(balance)
        residual = 0.0
        for k in range(scalars.basis_size):
            variable = factor.members[k]
            q[k] = -margin_of(kernel, samples, state.function_slope, state.b_slopes, variable)
            add_balance(samples, balance, -state.z_slopes[variable], variable)
            residual = max(residual, abs(q[k]))
        for j in range(samples.n_thresholds):
            balance[j] -= state.upper_balance[j]
            residual = max(residual, scalars.largest_diagonal * abs(balance[j]))
        if attempt > 0 and residual <= scalars.noise / 4:
            break
        solve(samples, state, factor)
        _add_to_slopes(kernel, samples, state, factor)
    count_members(samples, state, factor)
    scalars.has_slopes = True


@internal
def _first_to_enter(
    kernel: Kernel, samples: Samples, state: State, step: float, leaving: int, by_index: bool
) -> tuple[float, int]:
    """The step at which a variable reaches the margin, and which; −1 unless before `step`.

    Of equal steps the steepest wins, after any `leaving` member; or else the lowest index.
    """
    scalars = state.scalars[0]
    noise, entering = scalars.noise, -1
    best_merit = -float(leaving) if by_index and leaving >= 0 else math.inf
    for variable in state.watch[: scalars.watched]:
        side = state.sides[variable]
        speed = -side * margin_of(kernel, samples, state.function_slope, state.b_slopes, variable)
        slack = side * gradient(kernel, samples, state, variable)
        # Nearly all fail this one test, so the processor can predict it.
        if min(speed - noise, step * speed - slack + 1e-12) > 0.0:
            # It seemed to depend on the basis, and no member has left since.
            if state.doubted[variable] == scalars.deletions and speed < _DOUBT * noise:
                continue
            reach = slack / speed if slack > 1e-12 else 0.0
            merit = -float(variable) if by_index else speed
            if reach < step or (reach == step and merit > best_merit):
                step, entering, best_merit = reach, variable, merit
    return step, entering


@internal
def _record(kernel: Kernel, state: State, factor: Factor, out: Records, which_end: int) -> None:
    """Append the present solution, which is at the START or END of a piece."""
    row, entry = out.counts[RECORDS], out.counts[ENTRIES]
    scalars, turned = state.scalars[0], False
    noise = 2 * max(scalars.noise, scalars.recorded_noise)
    for j in range(len(state.function)):
        # Without a branch, so that it compiles to vectors.
        turned |= abs(state.function_slope[j] - state.recorded_slope[j]) > noise
        state.recorded_slope[j] = state.function_slope[j]
    out.Cs[row], out.turned[row], scalars.recorded_noise = scalars.C, turned, scalars.noise
    for j in range(len(state.b)):
        out.thresholds[row, j] = midpoint(state, which_end, j)
    for j in range(out.probes.shape[1]):
        if len(out.probed) > 0:
            out.probes[row, j] = value_at(kernel, state.function, out.probed[j])
        else:
            out.probes[row, j] = state.function[j]
    for variable in factor.members[: scalars.basis_size]:
        out.members[entry], out.values[entry] = variable, state.z[variable]
        entry += 1
    out.entry_ends[row], out.change_ends[row] = entry, out.counts[CHANGES]
    out.counts[RECORDS], out.counts[ENTRIES] = row + 1, entry


@inlined
def _record_change(out: Records, change: int) -> None:
    out.changes[out.counts[CHANGES]] = change
    out.counts[CHANGES] += 1


@compiled
def follow(
    kernel: Kernel,
    samples: Samples,
    state: State,
    factor: Factor,
    out: Records,
    last_C: float,
    most_pivots: int,
) -> int:
    """Follow the path towards `last_C`. `out` needs room for `most_pivots` + 1 records."""
    scalars = state.scalars[0]
    out.counts[RECORDS] = out.counts[ENTRIES] = out.counts[CHANGES] = 0
    for _ in range(most_pivots):
        if scalars.overflowed or out.counts[ENTRIES] + 2 * scalars.basis_size > len(out.values):
            break
        if not scalars.has_slopes:
            if 0 <= scalars.widened_until <= scalars.pivots and not scalars.just_watched:
                watch.choose(kernel, samples, state, YES)
            if _refresh_is_due(state):
                refresh(kernel, samples, state, factor)
            _find_slopes(kernel, samples, state, factor)
        by_index = scalars.stalls > _STALLS_A_MEMBER * scalars.basis_size
        step, place, side = _first_to_leave(
            samples, state, factor, last_C - scalars.C, YES, by_index
        )
        leaving = factor.members[place] if place >= 0 else -1
        step, entering = _first_to_enter(kernel, samples, state, step, leaving, by_index)
        clearance = watch.clearance(kernel, state, step)
        is_watched = clearance > 0.0  # no unwatched variable can come first
        no_event = entering < 0 and place < 0
        moves = scalars.C + step > scalars.C or no_event
        if is_watched and entering >= 0:
            pivot = prepare_entry(kernel, samples, state, factor, entering)
            speed = abs(margin_of(kernel, samples, state.function_slope, state.b_slopes, entering))
            if pivot < _DEPENDENT and speed < _DOUBT * scalars.noise:
                state.doubted[entering] = scalars.deletions  # skipped until a member leaves
                continue
        piece = step
        if is_watched and moves:
            piece = first_piece(kernel, samples, state, factor, step, clearance)
        if not is_watched or (piece == 0.0 and step > 0.0):
            if scalars.radius == math.inf:
                return FAILED
            watch.choose(kernel, samples, state, YES)
            continue

        if moves and not scalars.started:
            _record(kernel, state, factor, out, START)
            scalars.started = True
        _advance(state, factor, piece)
        ends = piece == step and no_event
        scalars.C = last_C if ends else min(scalars.C + piece, last_C)
        scalars.stalls = 0 if moves else scalars.stalls + 1
        if moves:
            _record(kernel, state, factor, out, END)
        if ends or last_C == scalars.C:
            return FINISHED
        if piece < step:
            continue

        if entering >= 0 and state.sides[entering] == UPPER:
            _record_change(out, -(1 + entering))
        elif entering < 0 and side == UPPER:
            _record_change(out, 1 + leaving)
        move(kernel, samples, state, factor, entering, place, side)
        scalars.has_slopes = False
    return UNFINISHED
