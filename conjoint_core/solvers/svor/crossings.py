"""Predicted ranks, and exactly where they change along a path that is not kept.

Between two records, a point's score and every threshold are linear in C. So where a rank differs
between two records, interpolation gives the exact C at which the score crossed the threshold.
Validation needs no more than these crossings, which is why it needs no grid of C.
"""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.compiled.compiling import compiled
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.walk import Walk

PREDICTION_TOLERANCE = 1e-7  # coded levels put many scores exactly on a threshold


def predict(scores: Floats, thresholds: Floats) -> Integers:
    """Each score's rank, from 0."""
    return np.searchsorted(thresholds + PREDICTION_TOLERANCE, scores)


class Crossings(NamedTuple):
    """Some points' predicted ranks at the first C, and every later change, by one rank each."""

    first: Integers
    Cs: Floats
    points: Integers  # places in `first`
    before: Integers
    after: Integers


# The columns of a table of crossings
_C, _POINT, _BEFORE, _AFTER = range(4)


@compiled
def _cross(Cs: Floats, bounds: Floats, scores: Floats, ranks: Integers, out: Floats) -> int:
    """Count the crossings, and list as many as fit in the table `out`.

    `bounds` is (records, thresholds + 2): the thresholds between −∞ and ∞. `scores` is
    (points, records), and `ranks` holds each point's at the first record.
    """
    count = 0
    for point in range(len(ranks)):
        rank, score = ranks[point], scores[point]
        for row in range(1, len(Cs)):
            while not bounds[row, rank] < score[row] <= bounds[row, rank + 1]:
                if score[row] > bounds[row, rank + 1]:
                    crossed, new_rank = rank + 1, rank + 1
                else:
                    crossed, new_rank = rank, rank - 1
                start = score[row - 1] - bounds[row - 1, crossed]
                end = score[row] - bounds[row, crossed]
                share = min(max(start / (start - end), 0.0), 1.0) if start != end else 0.0
                if count < len(out):
                    out[count, _C] = Cs[row - 1] + share * (Cs[row] - Cs[row - 1])
                    out[count, _POINT] = point
                    out[count, _BEFORE], out[count, _AFTER] = rank, new_rank
                count += 1
                rank = new_rank
    return count


def _table(Cs: Floats, bounds: Floats, scores: Floats, ranks: Integers) -> Floats:
    """All that `_cross` lists; a second call has room for what the first only counted."""
    table = np.empty((4 * len(ranks) + 16, 4))
    count = _cross(Cs, bounds, scores, ranks, table)
    if count > len(table):
        table = np.empty((count, 4))
        _cross(Cs, bounds, scores, ranks, table)
    return table[:count].copy()


def crossings(
    kernel: Kernel,
    samples: Samples,
    first: float,
    last: float,
    points: Integers,
    progress: Progress = silent,
) -> Crossings:
    """Exactly how the predictions for these points change along the path, which is not kept."""
    walk = Walk(kernel, samples, first, progress)
    features = kernel.rows[points] if kernel.linear else np.empty((len(points), 0))
    lengths = np.linalg.norm(features, axis=1)
    tables = [np.empty((0, 4))]
    previous = first_ranks = ranks = None
    for stretch in walk.stretches(last, points):
        if len(stretch.Cs) == 0:
            continue
        records = [stretch.Cs, np.maximum.accumulate(stretch.thresholds, axis=1), stretch.probes]
        if previous is not None:  # the first piece starts at the last stretch's end
            records = [np.concatenate(pair) for pair in zip(previous, records, strict=True)]
        previous = [array[-1:].copy() for array in records]
        Cs, b, probes = records
        scores = features @ probes[0] if kernel.linear else probes[0]
        if ranks is None:
            first_ranks = predict(scores, b[0])
            ranks = first_ranks.copy()
        bounds = np.pad(
            b + PREDICTION_TOLERANCE, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf)
        )
        if kernel.linear:
            # Most points are too far from any threshold to cross it in one stretch.
            w_moves = np.linalg.norm(probes - probes[0], axis=1).max()
            reach = lengths * w_moves + np.abs(b - b[0]).max()
            room = np.minimum(scores - bounds[0, ranks], bounds[0, ranks + 1] - scores)
            near = np.flatnonzero(room <= reach + 1e-9)
            near_scores = features[near] @ probes.T
        else:
            near = np.arange(len(points))
            near_scores = np.ascontiguousarray(probes.T)
        table = _table(Cs, bounds, near_scores, ranks[near])
        crossers = near[table[:, _POINT].astype(int)]
        table[:, _POINT] = crossers
        np.add.at(ranks, crossers, (table[:, _AFTER] - table[:, _BEFORE]).astype(int))
        tables.append(table)
    assert first_ranks is not None
    Cs, *whole_numbers = np.concatenate(tables).T
    return Crossings(first_ranks, Cs, *(column.astype(np.int64) for column in whole_numbers))
