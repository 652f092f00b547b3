"""The scores of rows that a path has not seen, along that path."""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.individual_path.problem import Problem, Thresholds
from conjoint_core.solvers.individual_path.state import LOWER
from conjoint_core.solvers.individual_path.walk import Walk

TIE = 1e-7  # coded levels put many scores exactly at zero, or on a threshold


class LeftOut(NamedTuple):
    """Rows of the problem's people, sorted by person like its own."""

    rows: Floats
    starts: Integers  # (people + 1,)
    offsets: Floats | None = None  # added to the scores
    thresholds: Integers | None = None  # with ratings, the one that is subtracted from each score


class SignChanges(NamedTuple):
    """Whether each left-out score is above `TIE`: at the first C, and at each change in turn."""

    is_positive_at_first: Flags
    Cs: Floats
    rows: Integers
    becomes_positive: Flags


def _joined(problem: Problem, left_out: LeftOut) -> tuple[Problem, Integers]:
    """The problem with the left-out rows at a count of zero, and where each row came from."""
    size, owners = len(left_out.rows), Problem(left_out.rows, left_out.starts, 0.0).owners
    order = np.argsort(np.concatenate([problem.owners, owners]), kind="stable")
    offsets = np.zeros(size) if left_out.offsets is None else left_out.offsets
    thresholds = problem.thresholds
    if thresholds is not None:
        assert left_out.thresholds is not None
        thresholds = Thresholds(
            np.concatenate([thresholds.indices, left_out.thresholds])[order],
            np.concatenate([thresholds.signs, np.ones(size)])[order],
            thresholds.size,
            thresholds.must_rise,
        )
    joined = Problem(
        rows=np.concatenate([problem.rows, left_out.rows])[order],
        starts=problem.starts + left_out.starts,
        theta=problem.theta,
        targets=np.concatenate([problem.targets_or_ones, TIE - offsets])[order],
        counts=np.concatenate([problem.counts_or_ones, np.zeros(size)])[order],
        thresholds=thresholds,
    )
    return joined, order - len(problem.rows)


def sign_changes(
    problem: Problem,
    left_out: LeftOut,
    last_C: float,
    *,
    first_C: float = 0.0,
    progress: Progress = silent,
) -> SignChanges:
    """Exactly where the left-out scores change sign, so that any hit rate is known for every C."""
    joined, sources = _joined(problem, left_out)
    walk = Walk(joined, first_C, last_C, progress)
    at_first = walk.tableau.sides[: len(sources)][sources >= 0] == LOWER
    changes = [(np.empty(0), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_))]
    for log in walk.events_until(last_C):
        crosses = walk.rows.counts[log.rows] == 0
        Cs = log.bounds[crosses] * (1 + problem.theta)
        changes.append((Cs, sources[log.rows[crosses]], log.sides[crosses] == LOWER))
    walk.solution_at(last_C)
    return SignChanges(at_first, *map(np.concatenate, zip(*changes, strict=True)))
