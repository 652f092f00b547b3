"""The multinomial logit on differences: its likelihood, and the pooled fit by Newton's method."""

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
    tasks: Tasks, weights: Floats, gradients: Floats, hessians: Floats, odds: Floats, mean: Floats
) -> float:
    total = 0.0
    for person in range(len(weights)):
        for task in range(tasks.respondent_starts[person], tasks.respondent_starts[person + 1]):
            rows = tasks.differences[tasks.starts[task] : tasks.starts[task + 1]]
            top = 0.0
            for k in range(len(rows)):
                odds[k] = -dot(rows[k], weights[person])
                top = max(top, odds[k])
            mass = math.exp(-top)
            for k in range(len(rows)):
                odds[k] = math.exp(odds[k] - top)
                mass += odds[k]
            total += top + math.log(mass)
            mean[:] = 0.0
            for k in range(len(rows)):
                add_scaled(mean, odds[k] / mass, rows[k])
            add_scaled(gradients[person], -1.0, mean)
            if len(hessians):
                hessian = hessians[min(person, len(hessians) - 1)]
                add_outer(hessian, -1.0, mean)
                for k in range(len(rows)):
                    add_outer(hessian, odds[k] / mass, rows[k])
    return total


def likelihood(tasks: Tasks, weights: Floats, hessians: int = 0) -> tuple[float, Floats, Floats]:
    """−Σ ln P(chosen) under each respondent's weights, with each one's gradient.

    `hessians` asks for 0 of them, for 1, which is their sum, or for one a respondent.
    """
    columns, width = weights.shape[1], tasks.differences.shape[1]
    gradients, second = np.zeros((len(weights), width)), np.zeros((hessians, width, width))
    scratch = np.empty(np.diff(tasks.starts).max(initial=0)), np.empty(width)
    value = _add_likelihood(tasks, with_padding(weights), gradients, second, *scratch)
    return value, gradients[:, :columns], second[:, :columns, :columns]


@dataclass(frozen=True)
class LogitSolution:
    """The estimate, with the penalised negative log-likelihood and its derivatives there."""

    weights: Floats
    objective: float
    hessian: Floats
    scatter: Floats  # Σ g·gᵀ over the respondents' gradients


def _in_parts(differences: Differences, starts: Integers, people: Integers) -> Iterator[Tasks]:
    for first in range(0, len(people) - 1, _PEOPLE_AT_ONCE):
        own = people[first : first + _PEOPLE_AT_ONCE + 1]
        rows = starts[own[0] : own[-1] + 1]
        yield Tasks(with_padding(differences[rows[0] : rows[-1]]), rows - rows[0], own - own[0])


def solve_logit(
    differences: Differences,
    starts: Integers,
    respondent_starts: Integers,
    start: Floats | None = None,
    progress: Progress = silent,
) -> LogitSolution:
    """Minimise ½·ridge·‖w‖² − Σ ln P(chosen) over one set of weights for everyone."""

    def evaluate(weights: Floats) -> tuple[LogitSolution, Floats]:
        value, gradient = RIDGE * weights @ weights / 2, RIDGE * weights
        hessian, scatter = RIDGE * np.eye(len(weights)), np.zeros((len(weights), len(weights)))
        for tasks in _in_parts(differences, starts, respondent_starts):
            everyone = np.tile(weights, (len(tasks.respondent_starts) - 1, 1))
            loss, gradients, (second,) = likelihood(tasks, everyone, hessians=1)
            value, gradient = value + loss, gradient + gradients.sum(axis=0)
            hessian, scatter = hessian + second, scatter + gradients.T @ gradients
        return LogitSolution(weights, float(value), hessian, scatter), gradient

    found, gradient = evaluate(np.zeros(differences.shape[1]) if start is None else start)
    length = 1.0
    for number in range(_MOST_STEPS):
        progress(1 - 0.6**number)
        step = np.linalg.solve(found.hessian, -gradient)
        if -gradient @ step <= 1e-11 * max(found.objective, 1.0):
            return found
        trial = evaluate(found.weights + length * step)
        if trial[0].objective < found.objective:
            (found, gradient), length = trial, 1.0
        else:
            length /= 2
    raise ConvergenceError("The pooled logit did not converge.")
