"""Newton's method for a convex function whose Hessian may jump from place to place.

1. Solve for the Newton direction, and cut it to a trust radius.
2. If the function does not fall enough there (Armijo's rule), shorten the step and try again.
3. Otherwise move, and widen the radius. If the slope at the new point shows that the Hessian
   misjudged the step, correct the next Hessian by one BFGS update.

Positions and gradients are (n,), and Hessians (n, n). SciPy's versions spend longer on an
iteration than our objectives take to evaluate.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from conjoint_core.arrays import Floats

_FIRST_RADIUS = 0.6
_MOST_EVALUATIONS = 5_000
_ROUNDING = 1e-13
_SHORTEST_STEP = 1e-15


class Point(NamedTuple):
    """The function at one position."""

    position: Floats
    value: float
    gradient: Floats
    hessian: Floats  # positive definite; an estimate will do
    good_enough: bool


def minimise(evaluate: Callable[[Floats], Point], start: Floats, metric: Floats) -> Point:
    """Return the last point evaluated: one that is good enough, unless progress stopped.

    Steps are measured by √Σ metric·step², and grow at most fourfold from one to the next.
    """
    point = trial = evaluate(start)
    hessian, radius = point.hessian, _FIRST_RADIUS
    direction, full_size, fraction = start, 0.0, 0.0
    for _ in range(_MOST_EVALUATIONS):
        if trial is point and not point.good_enough:  # the last trial was accepted
            direction = dposv(hessian.T, -point.gradient)[1]
            full_size = (metric * direction).dot(direction) ** 0.5
            fraction = radius / max(full_size, radius)
        if point.good_enough or not fraction > _SHORTEST_STEP:
            break
        trial = evaluate(point.position + fraction * direction)
        if trial.good_enough:
            break
        slope, new_slope = direction.dot(point.gradient), direction.dot(trial.gradient)
        rise = trial.value - point.value
        if abs(rise) < _ROUNDING * abs(point.value):  # the slopes know better
            rise = fraction * (slope + new_slope) / 2
        # While the slope is negative, convexity proves a decrease.
        if new_slope > 0 and rise > 1e-4 * fraction * slope:
            fraction *= min(max(slope / (slope - new_slope), 0.1), 0.7)
            continue
        hessian = trial.hessian
        if 0.2 * -slope < abs(new_slope) and new_slope > slope:
            # The Hessian misjudged this step; a BFGS update teaches it the average curvature.
            change, predicted = trial.gradient - point.gradient, hessian @ direction
            hessian = hessian + np.outer(change, change / (fraction * (new_slope - slope)))
            hessian -= np.outer(predicted, predicted / predicted.dot(direction))
        point = trial
        radius = 4 * fraction * full_size if fraction < 1 else max(radius, 4 * full_size)
    return trial
