"""L-BFGS for a convex function with a continuous gradient.

SciPy's version spends longer on an iteration than our objective takes to evaluate, and accepts
neither a diagonal estimate of the Hessian nor the curvature found by an earlier run.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.compiling import compiled
from conjoint_core.solvers.simd import add_scaled, dot

_MEMORY = 200  # long, because at a very large θ the function is nearly piecewise linear
_MOST_EVALUATIONS = 20_000
_MOST_TRIALS = 60
_ROUNDING = 1e-13


class Point(NamedTuple):
    """The function at one position. Vectors are padded as `simd` needs."""

    position: Floats
    value: float
    gradient: Floats
    diagonal: Floats  # an estimate of the Hessian's
    good_enough: bool


class Curvature:
    """The latest steps, and the change in the gradient over each."""

    def __init__(self, size: int) -> None:
        self.pairs = np.empty((2, _MEMORY, size))
        self.count = 0

    def add(self, step: Floats, change: Floats) -> None:
        slot = self.count % _MEMORY
        self.pairs[0, slot], self.pairs[1, slot] = step, change
        self.count += 1


@compiled
def _two_loop(pairs: Floats, count: int, diagonal: Floats, vector: Floats, work: Floats) -> None:
    """Multiply `vector`, in place, by the estimated inverse Hessian."""
    oldest = max(count - _MEMORY, 0)
    for age in range(count - 1, oldest - 1, -1):
        step, change = pairs[0, age % _MEMORY], pairs[1, age % _MEMORY]
        work[age - oldest] = dot(step, vector) / dot(step, change)
        add_scaled(vector, -work[age - oldest], change)
    for j in range(len(vector)):
        vector[j] /= diagonal[j]
    for age in range(oldest, count):
        step, change = pairs[0, age % _MEMORY], pairs[1, age % _MEMORY]
        add_scaled(vector, work[age - oldest] - dot(change, vector) / dot(step, change), step)


def minimise(
    evaluate: Callable[[Floats], Point], start: Floats, curvature: Curvature, metric: Floats
) -> None:
    """Call `evaluate` until a point is good enough or rounding stops all progress.

    No first trial of a step is longer than 1 in the norm √Σ metric·step².
    """
    point = evaluate(start)
    work = np.empty(_MEMORY)
    evaluations = 1
    while not point.good_enough and evaluations < _MOST_EVALUATIONS:
        direction = -point.gradient
        _two_loop(curvature.pairs, curvature.count, point.diagonal, direction, work)
        slope = direction.dot(point.gradient)
        low, high = 0.0, np.inf
        length = 1.0 / max(1.0, (metric * direction).dot(direction) ** 0.5)
        for _ in range(_MOST_TRIALS):
            step = length * direction
            trial = evaluate(point.position + step)
            evaluations += 1
            if trial.good_enough:
                return
            new_slope, rise = direction.dot(trial.gradient), trial.value - point.value
            if abs(rise) < _ROUNDING * point.value:  # the slopes know better
                rise = length * (slope + new_slope) / 2
            # Weak Wolfe conditions. While the slope is negative, convexity proves a decrease.
            if new_slope > 0 and rise > 1e-4 * length * slope:
                high = length
            elif new_slope < 0.9 * slope:
                low = length
            else:
                break
            length = 4 * length if high == np.inf else (low + high) / 2
        else:
            return
        curvature.add(step, trial.gradient - point.gradient)
        point = trial
