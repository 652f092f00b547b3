"""The solver of Chapelle and Harchaoui's model, in which everyone learns from every answer.

Respondent i minimises ‖w‖² + Σ price·max(0, 1 − d·w)² over all rows d, where the price is one
number for i's own rows and another for the rest. The steps are Newton's, with the others' part of
the Hessian shared by all at first. The duality gap of each problem is ‖gradient‖²/4.

A pass costs respondents × distinct rows, since each row's hinge may bend between any two people.
A design has only so many distinct rows, and those that leave everyone short of the margin, as
most do, add up to one quadratic.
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
        whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
        _, firsts, counts = np.unique(whole, return_index=True, return_counts=True)
        # A row's product with (w, 1) is its shortfall, times the root of its count.
        self._rows = np.column_stack([-rows[firsts], np.ones(len(firsts))])
        self._rows *= np.sqrt(counts)[:, None]

    def evaluate(
        self, weights: Floats, exact: bool, progress: Progress
    ) -> tuple[Floats, Floats, Floats]:
        """For each of the weights: the sum, minus half its gradient, and half its Hessian."""
        points = np.column_stack([weights, np.ones(len(weights))])
        people, width = points.shape
        values, slopes, shared = np.zeros(people), np.zeros_like(points), np.zeros((width, width))
        hessians = np.zeros((people if exact else 1, width, width))
        size = _ENTRIES_AT_ONCE // people
        for first in range(0, len(self._rows), size):
            progress(0.0)
            rows = self._rows[first : first + size]
            slack = rows @ points.T
            bends = slack.min(axis=1) <= 0
            plain, rows, slack = rows[~bends], rows[bends], np.maximum(slack[bends], 0.0).T
            shared += plain.T @ plain
            values += np.einsum("ij,ij->i", slack, slack)
            slopes += slack @ rows
            # Unless it is exact, a sample of the people stands for all.
            counted = slack > 0 if exact else (slack[:: people // 16 + 1] > 0).mean(axis=0)[None]
            for hessian, share in zip(hessians, counted, strict=True):
                hessian += (rows.T * share) @ rows
        values += np.einsum("ij,ij->i", points @ shared, points)
        return values, -(slopes + points @ shared)[:, :-1], (hessians + shared)[:, :-1, :-1]


class _Group:
    """Some consecutive respondents' problems."""

    def __init__(
        self, everyone: _Everyone, rows: Floats, starts: Integers, own: Floats, others: Floats
    ) -> None:
        self._everyone, self._rows, self._starts, self._others = everyone, rows, starts, others
        self._extra = own - others  # on one's own rows, which the sum over all rows has too

    def evaluate(
        self, people: Integers, weights: Floats, exact: bool, progress: Progress
    ) -> tuple[Floats, Floats, Floats]:
        """These people's objectives, gradients and Hessians."""
        values, pulls, hessians = self._everyone.evaluate(weights, exact, progress)
        others, extra = self._others[people], self._extra[people]
        values, pulls = values * others, pulls * others[:, None]
        hessians = hessians * others[:, None, None]

        sizes = np.diff(self._starts)[people]
        places = np.arange(sizes.max())
        present = places < sizes[:, None]
        rows = self._rows[np.where(present, self._starts[people, None] + places, 0)]
        slack = np.maximum(1 - np.einsum("irj,ij->ir", rows, weights), 0.0) * present
        values += extra * np.einsum("ir,ir->i", slack, slack) + np.einsum(
            "ij,ij->i", weights, weights
        )
        pulls += np.einsum("ir,irj->ij", extra[:, None] * slack, rows)
        prices = (extra if exact else np.maximum(extra, 0.0))[:, None] * (slack > 0)
        hessians += (rows * prices[..., None]).transpose(0, 2, 1) @ rows + np.eye(weights.shape[1])
        return values, 2 * (weights - pulls), 2 * hessians

    def solve(self, weights: Floats, tol: float, progress: Progress) -> tuple[float, float, int]:
        """Improve the weights in place. Return the objective, the absolute gap and the passes."""
        people = np.arange(len(weights))
        values, gradients, hessians = self.evaluate(people, weights, False, part(progress, 0, 0))
        lengths = np.ones(len(weights))
        for number in range(1, _MOST_PASSES):
            gaps = np.einsum("ij,ij->i", gradients, gradients) / 4
            if gaps.sum() <= tol * values.sum():
                break
            people = np.flatnonzero(gaps > tol * values.mean() / 2)
            steps = -np.linalg.solve(hessians[people], gradients[people, :, None])[..., 0]
            steps *= lengths[people, None]
            report = part(progress, *[1 - 0.7**number] * 2)
            trial = self.evaluate(people, weights[people] + steps, number >= _SHARED_PASSES, report)
            slopes = (np.einsum("ij,ij->i", g, steps) for g in (gradients[people], trial[1]))
            before, after = slopes
            rise = trial[0] - values[people]
            rise = np.where(np.abs(rise) < _NO_PROGRESS * trial[0], (before + after) / 2, rise)
            better = (after <= 0) | (rise <= 1e-4 * before)
            moved = people[better]
            weights[moved] += steps[better]
            values[moved], gradients[moved], hessians[moved] = (x[better] for x in trial)
            shorter = np.clip(before / np.minimum(before - after, -1e-300), 0.1, 0.7)
            lengths[people] = np.minimum(lengths[people] * np.where(better, 4.0, shorter), 1.0)
        return float(values.sum()), float(np.vdot(gradients, gradients) / 4), number


def solve_squared_hinge(
    rows: Floats,
    starts: Integers,
    own: Floats,
    others: Floats,
    start: Floats,
    tol: float,
    progress: Progress = silent,
) -> Solution:
    """Respondent i owns `rows[starts[i]:starts[i + 1]]`, and pays `own[i]` and `others[i]`."""
    weights, people, everyone = start.copy(), len(start), _Everyone(rows)
    cuts = np.linspace(0, people, -(-people // _PEOPLE_AT_ONCE) + 1).astype(int)
    results = [
        _Group(everyone, rows, starts[first : last + 1], own[first:last], others[first:last]).solve(
            weights[first:last], tol, part(progress, first / people, last / people)
        )
        for first, last in pairwise(cuts)
    ]
    objectives, gaps, passes = zip(*results, strict=True)
    gap = sum(gaps) / sum(objectives) if sum(objectives) else 0.0
    if not gap <= max(tol, CERTIFIED_GAP):
        raise ConvergenceError(
            f"The fit could not be proved optimal (duality gap {gap:.1e}). Try a smaller C or Ĉ."
        )
    return Solution(weights, sum(objectives), gap, max(passes))
