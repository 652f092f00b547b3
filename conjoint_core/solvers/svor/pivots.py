"""The two loops, compiled: an active-set solve at the first C, and the path from there.

Both move one variable at a time, so simultaneous events become steps of length zero. Each does a
bounded amount of work and returns, so that the caller can report progress and cancel.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import compiled, inlined, internal, pasted
from conjoint_core.solvers.compiled.simd import add_scaled
from conjoint_core.solvers.svor import watch
from conjoint_core.solvers.svor.basis import (
    count_flanks,
    is_bridge,
    move,
    prepare_entry,
    refresh,
    solve,
)
from conjoint_core.solvers.svor.midpoints import first_piece
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    BASIS,
    END,
    EPSILON,
    LOWER,
    NO,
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
    is_blockwise,
    level,
    value_at,
)

UNFINISHED, FINISHED, FAILED = 0, 1, 2
_REFRESH_AFTER = 200  # pivots, or the size of a dense basis if that is more
_DEPENDENT, _DOUBT = 1e-10, 1000.0  # a variable with a smaller pivot needs so much more slope


@inlined
def _refresh_is_due(kernel: Kernel, state: State) -> bool:
    s = state.scalars[0]
    return s.unrefreshed >= max(_REFRESH_AFTER, 0 if is_blockwise(kernel) else s.size)


@inlined
def _term(kernel: Kernel, samples: Samples, factor: Factor, place: int) -> tuple[float, Floats]:
    """A member's share in the change of the function, as a factor and a row of the Gram matrix."""
    variable = factor.members[place]
    if variable >= len(samples.signs):
        return 0.0, kernel.rows[0]
    return factor.long[0, place] * samples.signs[variable], kernel.rows[samples.points[variable]]


@internal
def _add_to_slopes(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Add the solution of the linear system to the slopes."""
    s, slope, fastest, total = state.scalars[0], state.function_slope, 0.0, 0.0
    # Long rows come from memory much faster four at a time.
    fused = 0 if kernel.linear or kernel.own.shape[1] else s.size - s.size % 4
    for k in range(0, fused, 4):
        (a, p), (b, q) = _term(kernel, samples, factor, k), _term(kernel, samples, factor, k + 1)
        (c, u), (d, v) = (
            _term(kernel, samples, factor, k + 2),
            _term(kernel, samples, factor, k + 3),
        )
        for j in range(len(slope)):
            slope[j] += a * p[j] + b * q[j] + (c * u[j] + d * v[j])
    for k in range(s.size):
        variable, change = factor.members[k], factor.long[0, k]
        state.z_slopes[variable] += change
        speed = abs(state.z_slopes[variable])
        fastest, total = max(fastest, speed), total + speed
        if k >= fused and variable < len(samples.signs):
            add_point(kernel, slope, change * samples.signs[variable], samples.points[variable])
    for j in range(samples.n_thresholds):
        state.b_slopes[j] += factor.short[0, j]
    s.fastest, s.noise = fastest, 4 * EPSILON * s.largest * (total + s.upper_weight)


@inlined
def _clear_slopes(state: State, factor: Factor) -> None:
    clear(state.function_slope)
    clear(state.b_slopes)
    for variable in factor.members[: state.scalars[0].size]:
        state.z_slopes[variable] = 0.0


@inlined
def _advance(state: State, factor: Factor, step: float) -> None:
    for variable in factor.members[: state.scalars[0].size]:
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
    s = state.scalars[0]
    noise = (1e-12 if on_path else 1e-13) * s.fastest
    step, place, side, merit = longest, -1, BASIS, -math.inf
    for k in range(s.size):
        variable = factor.members[k]
        room, speed, towards = state.z[variable], -state.z_slopes[variable], LOWER
        if speed <= 0.0 and variable < len(samples.signs):
            room, towards = s.C * samples.weights[variable] - room, UPPER
            speed = -speed - on_path * samples.weights[variable]  # on the path the bound moves too
        if speed > noise and not is_bridge(samples, state, variable):
            reach = room / speed if room > 1e-14 * s.C else 0.0
            own = -variable if by_index else speed
            if reach < step or (reach == step and place >= 0 and own > merit):
                step, place, side, merit = reach, k, towards, own
    return step, place, side


@internal
def _most_violated(kernel: Kernel, samples: Samples, state: State, tolerance: float) -> int:
    worst, found = -tolerance, -1
    for variable in state.watch[: state.scalars[0].watched]:
        slack = state.sides[variable] * gradient(kernel, samples, state, variable)
        if slack < worst:
            worst, found = slack, variable
            if state.scalars[0].stalls > 50:  # the lowest index cannot cycle
                break
    return found


@pasted
def _recompute(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Refresh, and rebuild the function from the multipliers."""
    refresh(kernel, samples, state, factor)
    clear(state.function)
    add_scaled(state.function, state.scalars[0].C, state.upper_function)
    for variable in factor.members[: state.scalars[0].size]:
        if variable < len(samples.signs):
            signed = state.z[variable] * samples.signs[variable]
            add_point(kernel, state.function, signed, samples.points[variable])


@compiled
def settle(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, tolerance: float, pivots: int
) -> int:
    """From any feasible start, find the optimum at the state's C."""
    s, balance = state.scalars[0], factor.short[0]
    stale = not s.watched
    for _ in range(pivots):
        if s.overflowed:
            break
        if stale or _refresh_is_due(kernel, state):
            stale = False
            _recompute(kernel, samples, state, factor)
        clear(balance)
        for j in range(samples.n_thresholds):  # zero but for rounding, which must not build up
            balance[j] = -s.C * state.upper_balance[j]
        for k in range(s.size):
            variable = factor.members[k]
            factor.long[0, k] = -gradient(kernel, samples, state, variable)
            add_balance(samples, balance, -state.z[variable], variable)
        solve(kernel, samples, state, factor)
        count_flanks(samples, state, factor)
        for k in range(s.size):
            if is_bridge(samples, state, factor.members[k]):
                factor.long[0, k] = 0.0
        _clear_slopes(state, factor)
        _add_to_slopes(kernel, samples, state, factor)
        step, place, side = _first_to_leave(samples, state, factor, 1.0, NO, YES)
        _advance(state, factor, step)
        new = -1
        if place >= 0:
            s.stalls = s.stalls + 1 if step == 0.0 else 0
        else:
            new = _most_violated(kernel, samples, state, tolerance)
            if new < 0:
                watch.choose(kernel, samples, state, NO)
                new = _most_violated(kernel, samples, state, tolerance)
            if new < 0 and s.unrefreshed:
                stale = True
                continue
            if new < 0:
                s.stalls, s.just_watched = 0, False
                watch.choose(kernel, samples, state, YES)
                return FINISHED
            prepare_entry(kernel, samples, state, factor, new)
        move(kernel, samples, state, factor, new, place, side)
    return UNFINISHED


@pasted
def _find_slopes(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """The slopes in C that keep the basis on the margin; refined if a residual shows."""
    s, q, balance = state.scalars[0], factor.long[0], factor.short[0]
    _clear_slopes(state, factor)
    add_scaled(state.function_slope, 1.0, state.upper_function)
    for attempt in range(4):
        clear(balance)
        residual = 0.0
        for k in range(s.size):
            variable = factor.members[k]
            q[k] = -level(kernel, samples, state.function_slope, state.b_slopes, variable)
            add_balance(samples, balance, -state.z_slopes[variable], variable)
            residual = max(residual, abs(q[k]))
        for j in range(samples.n_thresholds):
            balance[j] -= state.upper_balance[j]
            residual = max(residual, s.largest * abs(balance[j]))
        if attempt and residual <= s.noise / 4:
            break
        solve(kernel, samples, state, factor)
        _add_to_slopes(kernel, samples, state, factor)
    count_flanks(samples, state, factor)
    s.has_slopes = True


@internal
def _first_to_enter(
    kernel: Kernel, samples: Samples, state: State, step: float, rival: int, by_index: bool
) -> tuple[float, int]:
    """The step at which a variable reaches the margin, and which; −1 unless before `step`.

    Of equal steps the steepest wins, after any leaving `rival`; or else the lowest index.
    """
    s = state.scalars[0]
    noise, found, merit = s.noise, -1, -float(rival) if by_index and rival >= 0 else math.inf
    for variable in state.watch[: s.watched]:
        side = state.sides[variable]
        speed = -side * level(kernel, samples, state.function_slope, state.b_slopes, variable)
        slack = side * gradient(kernel, samples, state, variable)
        # Nearly all fail this one test, so the processor can predict it.
        if min(speed - noise, step * speed - slack + 1e-12) > 0.0:
            if state.doubted[variable] == s.deletions and speed < _DOUBT * noise:
                continue
            reach = slack / speed if slack > 1e-12 else 0.0
            own = -float(variable) if by_index else speed
            if reach < step or (reach == step and own > merit):
                step, found, merit = reach, variable, own
    return step, found


@internal
def _record(kernel: Kernel, state: State, factor: Factor, out: Records, knots: int) -> None:
    row, entry = out.counts[0], out.counts[1]
    s, turned = state.scalars[0], False
    noise = 2 * max(s.noise, s.recorded_noise)
    for j in range(len(state.function)):
        turned |= abs(state.function_slope[j] - state.recorded_slope[j]) > noise
        state.recorded_slope[j] = state.function_slope[j]
    out.Cs[row], out.turned[row], s.recorded_noise = s.C, turned, s.noise
    for j in range(len(state.b)):
        out.thresholds[row, j] = (state.knots[knots, 0, j] - state.knots[knots, 1, j]) / 2
    for j in range(out.probes.shape[1]):
        function = state.function
        out.probes[row, j] = (
            value_at(kernel, function, out.probed[j]) if len(out.probed) else function[j]
        )
    for variable in factor.members[: s.size]:
        out.members[entry], out.values[entry] = variable, state.z[variable]
        entry += 1
    out.entry_ends[row], out.change_ends[row] = entry, out.counts[2]
    out.counts[0], out.counts[1] = row + 1, entry


@compiled
def follow(
    kernel: Kernel,
    samples: Samples,
    state: State,
    factor: Factor,
    out: Records,
    last: float,
    pivots: int,
) -> int:
    """Follow the path towards the `last` C. `out` must have room for one more than `pivots`."""
    s = state.scalars[0]
    out.counts[0] = out.counts[1] = out.counts[2] = 0
    for _ in range(pivots):
        if s.overflowed or out.counts[1] + 2 * s.size > len(out.values):
            break
        if not s.has_slopes:
            if 0 <= s.widened_until <= s.pivots and not s.just_watched:
                watch.choose(kernel, samples, state, YES)
            if _refresh_is_due(kernel, state):
                refresh(kernel, samples, state, factor)
            _find_slopes(kernel, samples, state, factor)
        by_index = s.stalls > 20 * s.size
        step, place, side = _first_to_leave(samples, state, factor, last - s.C, YES, by_index)
        rival = factor.members[place] if place >= 0 else -1
        step, new = _first_to_enter(kernel, samples, state, step, rival, by_index)
        margin, piece = watch.margin(kernel, state, step), step
        moves = s.C + step > s.C or (new < 0 and place < 0)
        if margin > 0.0 and new >= 0:
            pivot = prepare_entry(kernel, samples, state, factor, new)
            speed = abs(level(kernel, samples, state.function_slope, state.b_slopes, new))
            if pivot < _DEPENDENT and speed < _DOUBT * s.noise:
                state.doubted[new] = s.deletions
                continue
        if margin > 0.0 and moves:
            piece = first_piece(kernel, samples, state, factor, step, margin)
        if not margin > 0.0 or (piece == 0.0 and step > 0.0):
            if s.radius == math.inf:
                return FAILED
            watch.choose(kernel, samples, state, YES)
            continue

        if moves and not s.started:
            _record(kernel, state, factor, out, START)
            s.started = True
        _advance(state, factor, piece)
        ends = piece == step and new < 0 and place < 0
        s.C = last if ends else min(s.C + piece, last)
        s.stalls = 0 if moves else s.stalls + 1
        if moves:
            _record(kernel, state, factor, out, END)
        if ends or last == s.C:
            return FINISHED
        if piece < step:
            continue

        if state.sides[new] == UPPER if new >= 0 else side == UPPER:
            out.changes[out.counts[2]] = -1 - new if new >= 0 else 1 + rival
            out.counts[2] += 1
        move(kernel, samples, state, factor, new, place, side)
        s.has_slopes = False
    return UNFINISHED
