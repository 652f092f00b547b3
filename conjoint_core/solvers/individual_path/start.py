"""The partition that a walk starts from, at c = 0.

Without thresholds every wᵢ is zero there, and a row is inside the margin if its target is positive.

With thresholds, zero scores would leave half the rows tied on the margin. So the walk starts from
another problem, in which each score has a guess added to it. The guess fades as c grows and is gone
at the first C, where the true path begins. A good guess saves events; any guess gives the same end.
"""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.solvers.individual_path.problem import Problem, Thresholds
from conjoint_core.solvers.individual_path.state import BASIC, IGNORED, LOWER, UPPER, Sides


class _Run(NamedTuple):
    """Neighbouring thresholds that are equal."""

    first: int
    rows: Integers  # their rows, as rising places in the order of all knots
    cut: int  # the place of the knot at which the thresholds lie


def plain_start(problem: Problem) -> Sides:
    sides = np.where(problem.targets_or_ones > 0, UPPER, LOWER)
    sides[problem.counts_or_ones == 0] = IGNORED
    return sides


def guessed_margins(problem: Problem, c: float) -> Floats:
    """(rows,): rough margins at this c, without the thresholds, and hardly ever tied."""
    assert problem.thresholds is not None
    indices, is_above = problem.thresholds.indices, problem.thresholds.signs > 0
    groups, counts = 2 * indices + is_above, problem.counts_or_ones
    totals = np.bincount(groups, counts)
    # As if the lighter side of each threshold were all in error, and the other shared its load.
    lighter = np.minimum(totals[::2], totals[1::2])
    pulls = problem.combine(c * counts * lighter[indices] / totals[groups])
    guess = pulls + problem.theta * pulls.mean(axis=0)
    size = np.abs(guess).mean() + c * 1e-3
    margins = problem.scores(
        guess + 0.01 * size * np.random.default_rng(0).normal(size=guess.shape)
    )
    return margins / max(1.0, float(np.abs(margins).mean()))


def start_with_thresholds(problem: Problem, thresholds: Thresholds, margins: Floats) -> Sides:
    """The sides of the rows, and then of any ordering constraints, for these fixed margins.

    A row's *knot* is the threshold that would put it on the margin. The best threshold is a
    quantile of its knots, and neighbours that come out in the wrong order are pooled.
    """
    counts, signs = problem.counts_or_ones, thresholds.signs
    used = np.flatnonzero(counts > 0)
    knots = signs * (margins - problem.targets_or_ones)
    order = used[np.argsort(knots[used], kind="stable")]
    ordered_thresholds = thresholds.indices[order]

    def run_of(first: int, places: Integers) -> _Run:
        rows = order[places]
        below = counts[rows][signs[rows] < 0].sum()
        return _Run(first, places, int(places[np.searchsorted(np.cumsum(counts[rows]), below)]))

    runs: list[_Run] = []
    for index in range(thresholds.size):
        run = run_of(index, np.flatnonzero(ordered_thresholds == index))
        while thresholds.must_rise and runs and runs[-1].cut > run.cut:
            previous = runs.pop()
            run = run_of(previous.first, np.union1d(previous.rows, run.rows))
        runs.append(run)

    sides = np.full(len(counts), IGNORED)
    for run in runs:
        rows = order[run.rows]
        sides[rows] = np.where((run.rows < run.cut) == (signs[rows] > 0), UPPER, LOWER)
        sides[order[run.cut]] = BASIC
    if not thresholds.must_rise:
        return sides
    orderings = np.full(thresholds.size - 1, BASIC)
    orderings[[run.first - 1 for run in runs[1:]]] = LOWER
    return np.concatenate([sides, orderings])
