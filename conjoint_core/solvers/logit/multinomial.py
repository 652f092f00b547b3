"""The multinomial logit on differences: its likelihood, and the pooled fit by Newton's method.

A task has one row d for each alternative that was not chosen: the chosen one's coded row minus
that alternative's. Under the coefficients w,

    P(chosen) = 1 / (1 + Σ exp(−d·w))

With p the other alternatives' probabilities and d̄ = Σ p·d, a task adds −d̄ to the gradient of
−ln P(chosen), and Σ p·d·dᵀ − d̄·d̄ᵀ to its Hessian. `likelihood` sums these under each
respondent's own w. `solve_logit` gives everyone the same w, and takes Newton steps, halving any
that does not lower the objective.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.compiled.compiling import compiled
from conjoint_core.solvers.compiled.simd import add_outer, add_scaled, dot, with_padding
from conjoint_core.solvers.svm.batches import Differences

RIDGE = 1e-4  # keeps the estimate finite when a level always wins or always loses
_PEOPLE_AT_ONCE = 512
_MOST_STEPS = 200


class Tasks(NamedTuple):
    """Everyone's choices, as rows of chosen minus each other alternative."""

    differences: Floats  # (rows, padded columns)
    starts: Integers  # (tasks + 1,) into the rows
    respondent_starts: Integers  # (respondents + 1,) into the tasks


@compiled
def _add_likelihood(
    tasks: Tasks,
    coefficients: Floats,
    gradients: Floats,
    hessians: Floats,
    odds: Floats,
    mean_row: Floats,
) -> float:
    """Add to the gradients and Hessians, and return −Σ ln P(chosen).

    `odds` (the most rows in a task) and `mean_row` (padded columns) are scratch memory.
    """
    total = 0.0
    for person in range(len(coefficients)):
        for task in range(tasks.respondent_starts[person], tasks.respondent_starts[person + 1]):
            rows = tasks.differences[tasks.starts[task] : tasks.starts[task + 1]]
            largest = 0.0  # of the exponents, and taken off them all so that none overflows
            for k in range(len(rows)):
                odds[k] = -dot(rows[k], coefficients[person])
                largest = max(largest, odds[k])
            odds_sum = math.exp(-largest)
            for k in range(len(rows)):
                odds[k] = math.exp(odds[k] - largest)
                odds_sum += odds[k]
            total += largest + math.log(odds_sum)
            mean_row[:] = 0.0
            for k in range(len(rows)):
                add_scaled(mean_row, odds[k] / odds_sum, rows[k])
            add_scaled(gradients[person], -1.0, mean_row)
            if len(hessians) > 0:
                hessian = hessians[min(person, len(hessians) - 1)]
                add_outer(hessian, -1.0, mean_row)
                for k in range(len(rows)):
                    add_outer(hessian, odds[k] / odds_sum, rows[k])
    return total


def likelihood(
    tasks: Tasks, coefficients: Floats, hessians: int = 0
) -> tuple[float, Floats, Floats]:
    """−Σ ln P(chosen) under (respondents, columns) coefficients, with gradients of that shape.

    The third result is (hessians, columns, columns). `hessians` asks for none, for 1, which is the
    sum over respondents, or for one a respondent.
    """
    columns, width = coefficients.shape[1], tasks.differences.shape[1]
    gradients, curvatures = np.zeros((len(coefficients), width)), np.zeros((hessians, width, width))
    odds, mean_row = np.empty(np.diff(tasks.starts).max(initial=0)), np.empty(width)
    value = _add_likelihood(
        tasks, with_padding(coefficients), gradients, curvatures, odds, mean_row
    )
    return value, gradients[:, :columns], curvatures[:, :columns, :columns]


@dataclass(frozen=True)
class LogitSolution:
    """The estimate, with the penalised negative log-likelihood and its derivatives there."""

    coefficients: Floats  # (columns,) the coefficients
    objective: float
    hessian: Floats
    scatter: Floats  # Σ g·gᵀ over the respondents' gradients


def _in_parts(
    differences: Differences, starts: Integers, respondent_starts: Integers
) -> Iterator[Tasks]:
    """The tasks of some respondents at a time, so that all differences are never in memory."""
    for first in range(0, len(respondent_starts) - 1, _PEOPLE_AT_ONCE):
        task_starts = respondent_starts[first : first + _PEOPLE_AT_ONCE + 1]
        row_starts = starts[task_starts[0] : task_starts[-1] + 1]
        yield Tasks(
            with_padding(differences[row_starts[0] : row_starts[-1]]),
            row_starts - row_starts[0],
            task_starts - task_starts[0],
        )


def solve_logit(
    differences: Differences,
    starts: Integers,
    respondent_starts: Integers,
    start: Floats | None = None,
    progress: Progress = silent,
) -> LogitSolution:
    """Minimise ½·ridge·‖w‖² − Σ ln P(chosen) over one set of coefficients for everyone."""

    def evaluate(coefficients: Floats) -> tuple[LogitSolution, Floats]:
        value, gradient = RIDGE * coefficients @ coefficients / 2, RIDGE * coefficients
        hessian, scatter = (
            RIDGE * np.eye(len(coefficients)),
            np.zeros((len(coefficients), len(coefficients))),
        )
        for tasks in _in_parts(differences, starts, respondent_starts):
            everyone = np.tile(coefficients, (len(tasks.respondent_starts) - 1, 1))
            loss, gradients, (curvature,) = likelihood(tasks, everyone, hessians=1)
            value, gradient = value + loss, gradient + gradients.sum(axis=0)
            hessian, scatter = hessian + curvature, scatter + gradients.T @ gradients
        return LogitSolution(coefficients, float(value), hessian, scatter), gradient

    best, gradient = evaluate(np.zeros(differences.shape[1]) if start is None else start)
    length = 1.0
    for number in range(_MOST_STEPS):
        progress(1 - 0.6**number)
        step = np.linalg.solve(best.hessian, -gradient)
        if -gradient @ step <= 1e-11 * max(best.objective, 1.0):
            return best
        trial, trial_gradient = evaluate(best.coefficients + length * step)
        if trial.objective < best.objective:
            best, gradient, length = trial, trial_gradient, 1.0
        else:
            length /= 2
    raise ConvergenceError("The pooled logit did not converge.")


def respondent_gradients(
    differences: Differences, starts: Integers, respondent_starts: Integers, coefficients: Floats
) -> Floats:
    """(respondents, columns): of everyone's −ln P(chosen), under the same coefficients."""
    return np.concatenate(
        [
            likelihood(tasks, np.tile(coefficients, (len(tasks.respondent_starts) - 1, 1)))[1]
            for tasks in _in_parts(differences, starts, respondent_starts)
        ]
    )
