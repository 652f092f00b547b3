"""A design in the individual scope, as a problem for `solvers.individual_path`."""

import numpy as np

from conjoint_core.arrays import Integers, starts_of
from conjoint_core.ordinal.design import Design
from conjoint_core.progress import Progress
from conjoint_core.solvers.individual_path.problem import Problem, Thresholds
from conjoint_core.solvers.individual_path.validation import LeftOut, sign_changes
from conjoint_core.solvers.svor.crossings import Crossings
from conjoint_core.solvers.svor.problem import Samples


def _starts(design: Design, points: Integers) -> Integers:
    """Each person's first place among these rising points. People outside the scope are skipped."""
    counts = np.bincount(design.point_owners[points], minlength=design.ratings.study.n_respondents)
    return starts_of(counts[design.has_cases])


def problem_of(design: Design, samples: Samples) -> Problem:
    """A row for each sample: its sign times its profile's coordinates."""
    points = samples.points.astype(np.int64)
    thresholds = Thresholds(
        indices=samples.thresholds.astype(np.int64),
        signs=samples.signs,
        size=samples.n_thresholds,
        # Where every threshold sees every rating, the optimal ones rise by themselves.
        must_rise=design.model.constraints == "explicit",
    )
    return Problem(
        rows=samples.signs[:, None] * design.coordinates[design.point_profiles[points]],
        starts=_starts(design, points),
        theta=design.theta,
        counts=samples.costs,
        # Choices come in mirrored pairs, so their one threshold is zero.
        thresholds=thresholds if design.ratings.against is None else None,
    )


def individual_crossings(
    design: Design, samples: Samples, points: Integers, progress: Progress
) -> Crossings:
    """Exactly how the predicted ranks of these points, sorted by person, change along the path."""
    size = samples.n_thresholds
    repeated = np.repeat(points, size)  # a point's rank is the number of thresholds below it
    left_out = LeftOut(
        rows=design.coordinates[design.point_profiles[repeated]],
        starts=_starts(design, repeated),
        thresholds=np.tile(np.arange(size), len(points)),
    )
    model, problem = design.model, problem_of(design, samples)
    changes = sign_changes(
        problem, left_out, model.last_C, first_C=model.first_C, progress=progress
    )
    first = changes.is_positive_at_first.reshape(-1, size).sum(axis=1)
    movers, steps = changes.rows // size, np.where(changes.becomes_positive, 1, -1)
    after = first[movers] + _running_sums(movers, steps)
    return Crossings(first, changes.Cs, movers, after - steps, after)


def _running_sums(groups: Integers, steps: Integers) -> Integers:
    """For each step, the sum of its group's steps so far."""
    order = np.argsort(groups, kind="stable")
    totals = np.concatenate([[0], np.cumsum(steps[order])])
    group_firsts = np.searchsorted(groups[order], groups[order])
    running = np.empty_like(steps)
    running[order] = totals[1:] - totals[group_firsts]
    return running
