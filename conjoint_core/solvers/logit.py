"""The pooled multinomial logit, by Newton's method on differences."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import ConvergenceError, Progress, silent
from conjoint_core.solvers.batches import Differences

RIDGE = 1e-4  # keeps the estimate finite when a level always wins or always loses
_TASKS_AT_ONCE = 8192
_MOST_STEPS = 200


@dataclass(frozen=True)
class LogitSolution:
    """The estimate, with the penalised negative log-likelihood and its Hessian there."""

    weights: Floats
    objective: float
    hessian: Floats


def _evaluate(
    differences: Differences, starts: Integers, weights: Floats
) -> tuple[float, Floats, Floats]:
    """The objective ½·ridge·‖w‖² + Σ ln(1 + Σ exp(−d·w)), its gradient and its Hessian."""
    value, gradient = RIDGE * weights @ weights / 2, RIDGE * weights
    hessian = RIDGE * np.eye(len(weights))
    for first, last in pairwise([*range(0, len(starts) - 1, _TASKS_AT_ONCE), len(starts) - 1]):
        rows = differences[starts[first] : starts[last]]
        firsts, sizes = starts[first:last] - starts[first], np.diff(starts[first : last + 1])
        losses = -(rows @ weights)
        top = np.maximum(np.maximum.reduceat(losses, firsts), 0.0)
        odds = np.exp(losses - np.repeat(top, sizes))
        totals = np.exp(-top) + np.add.reduceat(odds, firsts)
        weighted = rows * (odds / np.repeat(totals, sizes))[:, None]
        expected = np.add.reduceat(weighted, firsts)
        value += (top + np.log(totals)).sum()
        gradient = gradient - expected.sum(axis=0)
        hessian += weighted.T @ rows - expected.T @ expected
    return float(value), gradient, hessian


def solve_logit(
    differences: Differences,
    starts: Integers,
    start: Floats | None = None,
    progress: Progress = silent,
) -> LogitSolution:
    """Fit one set of weights to all tasks. Task t owns the rows `starts[t]:starts[t + 1]`."""
    weights = np.zeros(differences.shape[1]) if start is None else start
    value, gradient, hessian = _evaluate(differences, starts, weights)
    length = 1.0
    for number in range(_MOST_STEPS):
        progress(1 - 0.6**number)
        step = np.linalg.solve(hessian, -gradient)
        if -gradient @ step <= 1e-11 * max(value, 1.0):
            return LogitSolution(weights, value, hessian)
        trial = _evaluate(differences, starts, weights + length * step)
        if trial[0] < value:
            weights, length = weights + length * step, 1.0
            value, gradient, hessian = trial
        else:
            length /= 2
    raise ConvergenceError("The pooled logit did not converge.")
