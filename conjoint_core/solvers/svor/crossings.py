"""Predicted ranks, and exactly where they change along a path that is not kept."""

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


@compiled
def _cross(Cs: Floats, bounds: Floats, scores: Floats, ranks: Integers, out: Floats) -> int:
    """Count the crossings, and list as many as fit. `bounds` are the thresholds, within ±∞."""
    count = 0
    for point in range(len(ranks)):
        rank, own = ranks[point], scores[point]
        for row in range(1, len(Cs)):
            while not bounds[row, rank] < own[row] <= bounds[row, rank + 1]:
                way = 1 if own[row] > bounds[row, rank + 1] else -1
                crossed = rank + (way > 0)
                start, end = (
                    own[row - 1] - bounds[row - 1, crossed],
                    own[row] - bounds[row, crossed],
                )
                share = min(max(start / (start - end), 0.0), 1.0) if start != end else 0.0
                if count < len(out):
                    out[count, 0] = Cs[row - 1] + share * (Cs[row] - Cs[row - 1])
                    out[count, 1], out[count, 2], out[count, 3] = point, rank, rank + way
                count, rank = count + 1, rank + way
    return count


def crossings(
    kernel: Kernel,
    samples: Samples,
    first: float,
    last: float,
    points: Integers,
    progress: Progress = silent,
) -> Crossings:
    """Exactly how the predictions for these points change along the path, which is not kept."""
    walk, found = Walk(kernel, samples, first, progress), [np.empty((0, 4))]
    features = kernel.rows[points] if kernel.is_primal else np.empty((len(points), 0))
    lengths = np.linalg.norm(features, axis=1)
    previous = start = ranks = None
    for stretch in walk.stretches(last, points):
        if not len(stretch.Cs):
            continue
        rows = [stretch.Cs, np.maximum.accumulate(stretch.thresholds, axis=1), stretch.probes]
        Cs, b, probes = map(np.concatenate, zip(previous, rows, strict=True)) if previous else rows
        previous = [x[-1:].copy() for x in rows]
        scores = features @ probes[0] if kernel.is_primal else probes[0]
        if start is None or ranks is None:
            start = predict(scores, b[0])
            ranks = start.copy()
        bounds = np.pad(
            b + PREDICTION_TOLERANCE, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf)
        )
        near = np.arange(len(points))
        if (
            kernel.is_primal
        ):  # most points are too far from any threshold to cross it in one stretch
            reach = (
                lengths * np.linalg.norm(probes - probes[0], axis=1).max() + np.abs(b - b[0]).max()
            )
            room = np.minimum(scores - bounds[0, ranks], bounds[0, ranks + 1] - scores)
            near = np.flatnonzero(room <= reach + 1e-9)
        paths = features[near] @ probes.T if kernel.is_primal else np.ascontiguousarray(probes.T)
        arguments = Cs, bounds, paths, ranks[near]
        listed = np.empty((4 * len(near) + 16, 4))
        if (count := _cross(*arguments, listed)) > len(listed):
            _cross(*arguments, listed := np.empty((count, 4)))
        listed = listed[:count].copy()
        listed[:, 1] = near[listed[:, 1].astype(int)]
        np.add.at(ranks, listed[:, 1].astype(int), (listed[:, 3] - listed[:, 2]).astype(int))
        found.append(listed)
    assert start is not None
    Cs, *whole = np.concatenate(found).T
    return Crossings(start, Cs, *(x.astype(np.int64) for x in whole))
