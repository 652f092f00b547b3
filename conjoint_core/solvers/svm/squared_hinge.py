"""The solver of Chapelle and Harchaoui's model, in which everyone learns from every answer.

Their "A machine learning approach to conjoint analysis" (2005) is problem (4) in López, Maldonado
and Montoya (2017). Each respondent's partworths w solve a problem of their own,

    minimise  ‖w‖² + Σ cost·max(0, 1 − d·w)²

over everyone's differences d, with one cost for that respondent's rows and another for the rest.

1. `_Everyone` evaluates the sum over all rows, for many w at once.
2. `_Group` scales it by the others' cost, and corrects for each respondent's own rows.
3. Every respondent who is not yet solved takes a Newton step, shortened if it does not descend.
   In the first passes, all share one estimate of the others' part of the Hessian.
4. It ends when the duality gaps, which are ‖gradient‖²/4, are small enough in sum.

Rows are (rows, columns), partworths and gradients (respondents, columns), and Hessians
(respondents, columns, columns).

A pass takes time as respondents × distinct rows, since each row's hinge may bend between any two
people. A design has only so many distinct rows, and those that leave everyone short of the
margin, as most do, add up to one quadratic.
"""

from itertools import pairwise

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solution

_ENTRIES_AT_ONCE = 2**17  # of the respondents × rows matrix, so that they stay in cache
_PEOPLE_AT_ONCE = 256
_SHARED_PASSES = 12
_MOST_PASSES = 500
_NO_PROGRESS = 1e-13  # of the objective


class _Everyone:
    """Σ max(0, 1 − d·w)² over all rows."""

    def __init__(self, rows: Floats) -> None:
        rows_as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
        _, firsts, counts = np.unique(rows_as_bytes, return_index=True, return_counts=True)
        # A row's product with (w, 1) is its shortfall, times the root of its count.
        self._rows = np.column_stack([-rows[firsts], np.ones(len(firsts))])
        self._rows *= np.sqrt(counts)[:, None]

    def evaluate(
        self, partworths: Floats, exact: bool, progress: Progress
    ) -> tuple[Floats, Floats, Floats]:
        """For each respondent: the sum, minus half its gradient, and half its Hessian.

        Unless it is `exact`, one Hessian stands for all.
        """
        points = np.column_stack([partworths, np.ones(len(partworths))])
        people, width = points.shape
        values, slopes, shared = np.zeros(people), np.zeros_like(points), np.zeros((width, width))
        hessians = np.zeros((people if exact else 1, width, width))
        rows_at_once = _ENTRIES_AT_ONCE // people
        for first in range(0, len(self._rows), rows_at_once):
            progress(0.0)
            rows = self._rows[first : first + rows_at_once]
            slack = rows @ points.T
            bends = slack.min(axis=1) <= 0
            quadratic, rows, slack = rows[~bends], rows[bends], np.maximum(slack[bends], 0.0).T
            shared += quadratic.T @ quadratic
            values += np.einsum("ij,ij->i", slack, slack)
            slopes += slack @ rows
            if exact:
                counted = slack > 0
            else:  # a sample of the people stands for all
                counted = (slack[:: people // 16 + 1] > 0).mean(axis=0, keepdims=True)
            for hessian, share in zip(hessians, counted, strict=True):
                hessian += (rows.T * share) @ rows
        values += np.einsum("ij,ij->i", points @ shared, points)
        return values, -(slopes + points @ shared)[:, :-1], (hessians + shared)[:, :-1, :-1]


class _Group:
    """Some consecutive respondents' problems."""

    def __init__(
        self,
        everyone: _Everyone,
        rows: Floats,
        starts: Integers,
        own_costs: Floats,
        other_costs: Floats,
    ) -> None:
        self._everyone, self._rows, self._starts, self._other_costs = (
            everyone,
            rows,
            starts,
            other_costs,
        )
        self._extra_costs = (
            own_costs - other_costs
        )  # on one's own rows, which the sum over all rows has too

    def evaluate(
        self, people: Integers, partworths: Floats, exact: bool, progress: Progress
    ) -> tuple[Floats, Floats, Floats]:
        """These people's objectives, gradients and Hessians."""
        values, pulls, hessians = self._everyone.evaluate(partworths, exact, progress)
        other_costs, extra_costs = self._other_costs[people], self._extra_costs[people]
        values, pulls = values * other_costs, pulls * other_costs[:, None]
        hessians = hessians * other_costs[:, None, None]

        sizes = np.diff(self._starts)[people]
        places = np.arange(sizes.max())
        present = places < sizes[:, None]
        rows = self._rows[np.where(present, self._starts[people, None] + places, 0)]
        slack = np.maximum(1 - np.einsum("irj,ij->ir", rows, partworths), 0.0)
        slack[~present] = 0.0
        penalties = np.einsum("ij,ij->i", partworths, partworths)
        values += extra_costs * np.einsum("ir,ir->i", slack, slack) + penalties
        pulls += np.einsum("ir,irj->ij", extra_costs[:, None] * slack, rows)
        if not exact:  # subtracting from an estimate could leave it indefinite
            extra_costs = np.maximum(extra_costs, 0.0)
        costs = np.where(slack > 0, extra_costs[:, None], 0.0)
        hessians += (rows * costs[..., None]).transpose(0, 2, 1) @ rows + np.eye(
            partworths.shape[1]
        )
        return values, 2 * (partworths - pulls), 2 * hessians

    def solve(self, partworths: Floats, tol: float, progress: Progress) -> tuple[float, float, int]:
        """Improve the partworths in place. Return the objective, absolute gap and passes."""
        people = np.arange(len(partworths))
        values, gradients, hessians = self.evaluate(people, partworths, False, part(progress, 0, 0))
        lengths = np.ones(len(partworths))
        for number in range(1, _MOST_PASSES):
            gaps = np.einsum("ij,ij->i", gradients, gradients) / 4
            if gaps.sum() <= tol * values.sum():
                break
            people = np.flatnonzero(gaps > tol * values.mean() / 2)
            steps = -np.linalg.solve(hessians[people], gradients[people, :, None])[..., 0]
            steps *= lengths[people, None]
            done = 1 - 0.7**number
            exact = number >= _SHARED_PASSES
            new_values, new_gradients, new_hessians = self.evaluate(
                people, partworths[people] + steps, exact, part(progress, done, done)
            )
            slopes = np.einsum("ij,ij->i", gradients[people], steps)
            new_slopes = np.einsum("ij,ij->i", new_gradients, steps)
            rise = new_values - values[people]
            is_rounding = np.abs(rise) < _NO_PROGRESS * new_values  # then the slopes know better
            rise = np.where(is_rounding, (slopes + new_slopes) / 2, rise)
            better = (new_slopes <= 0) | (rise <= 1e-4 * slopes)
            moved = people[better]
            partworths[moved] += steps[better]
            values[moved] = new_values[better]
            gradients[moved] = new_gradients[better]
            hessians[moved] = new_hessians[better]
            shorter = np.clip(slopes / np.minimum(slopes - new_slopes, -1e-300), 0.1, 0.7)
            lengths[people] = np.minimum(lengths[people] * np.where(better, 4.0, shorter), 1.0)
        return float(values.sum()), float(np.vdot(gradients, gradients) / 4), number


def solve_squared_hinge(
    rows: Floats,
    starts: Integers,
    own_costs: Floats,
    other_costs: Floats,
    start: Floats,
    tol: float,
    progress: Progress = silent,
) -> Solution:
    """Solve from the partworths `start`, to a relative duality gap of `tol`.

    Respondent i owns `rows[starts[i]:starts[i + 1]]`. Each of those costs them `own_costs[i]`, and
    every other row `other_costs[i]`.
    """
    partworths, people, everyone = start.copy(), len(start), _Everyone(rows)
    cuts = np.linspace(0, people, -(-people // _PEOPLE_AT_ONCE) + 1).astype(int)
    results = []
    for first, last in pairwise(cuts):
        span = slice(first, last)
        group = _Group(everyone, rows, starts[first : last + 1], own_costs[span], other_costs[span])
        report = part(progress, first / people, last / people)
        results.append(group.solve(partworths[span], tol, report))
    objectives, gaps, passes = zip(*results, strict=True)
    gap = sum(gaps) / sum(objectives) if sum(objectives) else 0.0
    if not gap <= max(tol, CERTIFIED_GAP):
        raise ConvergenceError(
            f"The fit could not be proved optimal (duality gap {gap:.1e}). Try a smaller C or Ĉ."
        )
    return Solution(partworths, sum(objectives), gap, max(passes))
