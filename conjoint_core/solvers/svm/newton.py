"""Newton's method for a convex function whose Hessian may jump from place to place.

SciPy's versions spend longer on an iteration than our objectives take to evaluate.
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
    direction, size, length = start, 0.0, 0.0
    for _ in range(_MOST_EVALUATIONS):
        if trial is point and not point.good_enough:
            direction = dposv(hessian.T, -point.gradient)[1]
            size = (metric * direction).dot(direction) ** 0.5
            length = radius / max(size, radius)
        if point.good_enough or not length > _SHORTEST_STEP:
            break
        trial = evaluate(point.position + length * direction)
        if trial.good_enough:
            break
        slope, new_slope = direction.dot(point.gradient), direction.dot(trial.gradient)
        rise = trial.value - point.value
        if abs(rise) < _ROUNDING * abs(point.value):  # the slopes know better
            rise = length * (slope + new_slope) / 2
        # While the slope is negative, convexity proves a decrease.
        if new_slope > 0 and rise > 1e-4 * length * slope:
            length *= min(max(slope / (slope - new_slope), 0.1), 0.7)
            continue
        hessian = trial.hessian
        if 0.2 * -slope < abs(new_slope) and new_slope > slope:
            # The Hessian misjudged this step; a BFGS update teaches it the average curvature.
            change, guess = trial.gradient - point.gradient, hessian @ direction
            hessian = hessian + np.outer(change, change / (length * (new_slope - slope)))
            hessian -= np.outer(guess, guess / guess.dot(direction))
        point, radius = trial, 4 * length * size if length < 1 else max(radius, 4 * size)
    return trial
