"""The reported thresholds, compiled: halfway between the smallest and largest optimal ones.

w is unique but b often is not, and the basis gives just one extreme. Each sample's knot f − y
bounds its threshold from below or above, or both. The tightest bounds are convex in C, so the
midpoint has kinks of its own between two events.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal, pasted
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import BASIS, END, START, Factor, State, clear, value_at

_STRAIGHT = 1e-11
_MOST_CUTS = 200


@inlined
def _room(samples: Samples, state: State, variable: int, step: float) -> tuple[bool, bool]:
    """Whether a basic variable is above its lower bound, and below its upper one, mid-step."""
    s = state.scalars[0]
    tolerance = 1e-10 * min(s.C, max(1 / s.largest, s.C * s.fastest))
    value = state.z[variable] + step / 2 * state.z_slopes[variable]
    bound = samples.weights[variable] if variable < len(samples.signs) else math.inf
    return value > tolerance, value < (s.C + step / 2) * bound - tolerance


@inlined
def _is_tied(samples: Samples, state: State, ordering: int, step: float) -> bool:
    variable = len(samples.signs) + ordering
    return state.sides[variable] == BASIS and _room(samples, state, variable, step)[0]


@inlined
def _is_unique(samples: Samples, state: State, factor: Factor, step: float) -> bool:
    """Whether every run of tied thresholds has a sample strictly between its bounds."""
    pinned = state.knots[0, 0]
    clear(pinned)
    for variable in factor.members[: state.scalars[0].size]:
        if variable < len(samples.signs):
            above, below = _room(samples, state, variable, step)
            pinned[samples.thresholds[variable]] += above and below
    for j in range(samples.n_thresholds):
        if j + 1 < samples.n_thresholds and _is_tied(samples, state, j, step):
            pinned[j + 1] += pinned[j]
        elif pinned[j] == 0.0:
            return False
    return True


@inlined
def _tighten(values: Floats, slopes: Floats, j: int, value: float, slope: float) -> None:
    if value > values[j]:
        values[j], slopes[j] = value, slope


@internal
def _extremes(
    kernel: Kernel, samples: Samples, state: State, step: float, at: float, into: int
) -> None:
    """Put in `knots[into]` the smallest b and minus the largest, and next to it their slopes."""
    values, slopes, count = state.knots[into], state.knots[into + 1], samples.n_thresholds
    values[:] = -math.inf
    for variable in state.watch[: state.scalars[0].watched - count + 1]:
        point, sign, j = (
            samples.points[variable],
            samples.signs[variable],
            samples.thresholds[variable],
        )
        slope = value_at(kernel, state.function_slope, point)
        knot = value_at(kernel, state.function, point) + at * slope - sign
        way = -sign * state.sides[variable]  # 1 for a bound from below, −1 from above
        if way == 0.0:
            above, below = _room(samples, state, variable, step)
            way = sign if above else -sign
            if above and below:
                _tighten(values[int(way > 0)], slopes[int(way > 0)], j, -way * knot, -way * slope)
        _tighten(values[int(way < 0)], slopes[int(way < 0)], j, way * knot, way * slope)
    # Bounds from below pass upwards and those from above downwards; across a tie, both ways.
    for side in range(2):
        for turn in range(2 * (count - 1)):
            onwards = turn < count - 1
            k = turn if onwards else 2 * count - 3 - turn
            k = count - 2 - k if side else k
            source, target = (k, k + 1) if onwards != bool(side) else (k + 1, k)
            if onwards or _is_tied(samples, state, k, step):
                _tighten(
                    values[side], slopes[side], target, values[side, source], slopes[side, source]
                )


@inlined
def _is_sure(state: State, into: int, at: float, margin: float) -> bool:
    """Whether the extremes lie nearer to the basis's b than any unwatched knot can."""
    for j in range(len(state.b)):
        b = state.b[j] + at * state.b_slopes[j]
        if not max(b - state.knots[into, 0, j], -state.knots[into, 1, j] - b) <= margin:
            return False
    return True


@pasted
def first_piece(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, step: float, margin: float
) -> float:
    """How much of the step the midpoints stay straight for; 0 if the watch is too small to tell.

    It leaves the extremes at that piece's start in `knots[START]`, and at its end in `knots[END]`.
    """
    knots, end = state.knots, step
    if _is_unique(samples, state, factor, step):
        for j in range(samples.n_thresholds):
            knots[0, 0, j], knots[2, 0, j] = state.b[j], state.b[j] + step * state.b_slopes[j]
            knots[0, 1, j], knots[2, 1, j] = -knots[0, 0, j], -knots[2, 0, j]
        return step
    _extremes(kernel, samples, state, step, 0.0, START)
    for cuts in range(_MOST_CUTS):
        _extremes(kernel, samples, state, step, end, END)
        if not (_is_sure(state, START, 0.0, margin) and _is_sure(state, END, end, margin)):
            return 0.0
        kink = end
        for side in range(2):
            for j in range(samples.n_thresholds):
                rise = knots[2, side, j] - knots[0, side, j]
                # A convex function is straight if the tangent at either end meets the other.
                first, last = rise - end * knots[1, side, j], end * knots[3, side, j] - rise
                if min(first, last) > _STRAIGHT:
                    kink = min(kink, end * last / (first + last))
        kink = max(kink, 1e-13 * state.scalars[0].C)
        if kink >= end or cuts == _MOST_CUTS - 1:
            break
        end = kink
    return end
