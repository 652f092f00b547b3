"""The reported thresholds, compiled: halfway between the smallest and largest optimal ones.

w is unique but b often is not, and the basis gives just one extreme. Each sample's knot f − y
bounds its threshold from below or above, or both. The tightest bounds are convex in C, so the
midpoint has kinks of its own between two events. For each step along the path:

1. If a sample strictly between its bounds pins every threshold, the basis's b is the only one.
2. Otherwise find the tightest bounds, or *extremes*, and their slopes at both ends of the step.
3. Where one is not straight, cut the step at the meeting of its two tangents, and repeat from 2.

Bounds from above are negated, so that on either side the tightest is the largest.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal, pasted
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    BASIS,
    END,
    FROM_ABOVE,
    FROM_BELOW,
    START,
    Factor,
    State,
    clear,
    value_at,
)

_STRAIGHT = 1e-11
_MOST_CUTS = 200


@inlined
def _room(samples: Samples, state: State, variable: int, step: float) -> tuple[bool, bool]:
    """Whether a basic variable is above its lower bound, and below its upper one, mid-step."""
    scalars = state.scalars[0]
    tolerance = 1e-10 * min(
        scalars.C, max(1 / scalars.largest_diagonal, scalars.C * scalars.fastest)
    )
    value = state.z[variable] + step / 2 * state.z_slopes[variable]
    bound = samples.costs[variable] if variable < len(samples.signs) else math.inf
    return value > tolerance, value < (scalars.C + step / 2) * bound - tolerance


@inlined
def _is_tied(samples: Samples, state: State, ordering: int, step: float) -> bool:
    variable = len(samples.signs) + ordering
    return state.sides[variable] == BASIS and _room(samples, state, variable, step)[0]


@inlined
def _is_unique(samples: Samples, state: State, factor: Factor, step: float) -> bool:
    """Whether every run of tied thresholds has a sample strictly between its bounds."""
    pinned = state.pinning
    clear(pinned)
    for variable in factor.members[: state.scalars[0].basis_size]:
        if variable < len(samples.signs):
            above, below = _room(samples, state, variable, step)
            if above and below:
                pinned[samples.thresholds[variable]] += 1
    for j in range(samples.n_thresholds):
        if j + 1 < samples.n_thresholds and _is_tied(samples, state, j, step):
            pinned[j + 1] += pinned[j]
        elif pinned[j] == 0.0:
            return False
    return True


@inlined
def _tighten(values: Floats, slopes: Floats, side: int, j: int, value: float, slope: float) -> None:
    if value > values[side, j]:
        values[side, j], slopes[side, j] = value, slope


@inlined
def _pass_on(values: Floats, slopes: Floats, side: int, source: int, target: int) -> None:
    _tighten(values, slopes, side, target, values[side, source], slopes[side, source])


@internal
def _find_extremes(
    kernel: Kernel, samples: Samples, state: State, step: float, at: float, which_end: int
) -> None:
    """Fill one end of `extremes` and `extreme_slopes` with those at this distance into the step."""
    values, slopes = state.extremes[which_end], state.extreme_slopes[which_end]
    n_orderings = samples.n_thresholds - 1
    values[:] = -math.inf
    for variable in state.watch[: state.scalars[0].watched - n_orderings]:  # the μ come last
        point, sign = samples.points[variable], samples.signs[variable]
        j = samples.thresholds[variable]
        slope = value_at(kernel, state.function_slope, point)
        knot = value_at(kernel, state.function, point) + at * slope - sign
        way = -sign * state.sides[variable]  # 1 for a bound from below, −1 from above
        if state.sides[variable] == BASIS:
            above, below = _room(samples, state, variable, step)
            if above and below:
                _tighten(values, slopes, FROM_BELOW, j, knot, slope)
                _tighten(values, slopes, FROM_ABOVE, j, -knot, -slope)
                continue
            way = sign if above else -sign
        side = FROM_BELOW if way > 0 else FROM_ABOVE
        _tighten(values, slopes, side, j, way * knot, way * slope)
    # Bounds from below pass upwards and those from above downwards; across a tie, both ways.
    for k in range(n_orderings):
        _pass_on(values, slopes, FROM_BELOW, k, k + 1)
    for k in range(n_orderings - 1, -1, -1):
        _pass_on(values, slopes, FROM_ABOVE, k + 1, k)
        if _is_tied(samples, state, k, step):
            _pass_on(values, slopes, FROM_BELOW, k + 1, k)
    for k in range(n_orderings):
        if _is_tied(samples, state, k, step):
            _pass_on(values, slopes, FROM_ABOVE, k, k + 1)


@inlined
def _is_sure(state: State, which_end: int, at: float, clearance: float) -> bool:
    """Whether the extremes lie nearer to the basis's b than any unwatched knot can."""
    for j in range(len(state.b)):
        b = state.b[j] + at * state.b_slopes[j]
        lowest = state.extremes[which_end, FROM_BELOW, j]
        highest = -state.extremes[which_end, FROM_ABOVE, j]
        if not max(b - lowest, highest - b) <= clearance:
            return False
    return True


@inlined
def midpoint(state: State, which_end: int, j: int) -> float:
    """The threshold to report at one end of the piece that `first_piece` found."""
    return (state.extremes[which_end, FROM_BELOW, j] - state.extremes[which_end, FROM_ABOVE, j]) / 2


@pasted
def first_piece(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, step: float, clearance: float
) -> float:
    """How much of the step the midpoints stay straight for; 0 if the watch is too small to tell.

    It leaves that piece's `extremes` in the state.
    """
    extremes, slopes, end = state.extremes, state.extreme_slopes, step
    if _is_unique(samples, state, factor, step):
        for j in range(samples.n_thresholds):
            at_start, at_end = state.b[j], state.b[j] + step * state.b_slopes[j]
            extremes[START, FROM_BELOW, j], extremes[START, FROM_ABOVE, j] = at_start, -at_start
            extremes[END, FROM_BELOW, j], extremes[END, FROM_ABOVE, j] = at_end, -at_end
        return step
    _find_extremes(kernel, samples, state, step, 0.0, START)
    for cuts in range(_MOST_CUTS):
        _find_extremes(kernel, samples, state, step, end, END)
        if not (_is_sure(state, START, 0.0, clearance) and _is_sure(state, END, end, clearance)):
            return 0.0
        kink = end
        for side in range(2):
            for j in range(samples.n_thresholds):
                rise = extremes[END, side, j] - extremes[START, side, j]
                # A convex function is straight if the tangent at either end meets the other.
                above_first_tangent = rise - end * slopes[START, side, j]
                above_last_tangent = end * slopes[END, side, j] - rise
                if min(above_first_tangent, above_last_tangent) > _STRAIGHT:
                    kink = min(
                        kink, end * above_last_tangent / (above_first_tangent + above_last_tangent)
                    )
        kink = max(kink, 1e-13 * state.scalars[0].C)
        if kink >= end or cuts == _MOST_CUTS - 1:
            break
        end = kink
    return end
