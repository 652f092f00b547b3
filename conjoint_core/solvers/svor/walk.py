"""Driving the engine from Python: a start, and then the path in stretches.

`Walk` guesses a feasible solution, lets `settle` make it optimal at the first C, and then calls
`follow` again and again. Each call gives one *stretch* of records. Between calls it reports
progress, which is also the chance to cancel, and checks that the engine is not stuck.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers, ranges, sums
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress
from conjoint_core.solvers.svor.pivots import FAILED, FINISHED, follow, settle
from conjoint_core.solvers.svor.problem import Kernel, Samples, Solution, certify
from conjoint_core.solvers.svor.state import BASIS, EPSILON, UPPER, Factor, Records, State, allocate

CERTIFIED_ERROR = 1e-6
_WORK_AT_ONCE = 3e7  # operations between two chances to cancel
_PILOT_FROM, _PILOT_STRIDE = 1_000, 4  # samples
_MOST_PIECES = 512  # in one stretch


def checked(solution: Solution) -> Solution:
    if not solution.error <= CERTIFIED_ERROR:
        raise ConvergenceError(
            f"The path could not be proved exact at C = {solution.C:.3g} (error "
            f"{solution.error:.1e}). End it at a smaller C, and keep numbers standardised."
        )
    return solution


class Start(NamedTuple):
    """A feasible solution."""

    upper: Integers  # the variables on their upper bound
    members: Integers  # the basis
    values: Floats  # its multipliers


class Walk:
    """The engine, on its way from the first C to the last."""

    def __init__(
        self,
        kernel: Kernel,
        samples: Samples,
        first: float,
        progress: Progress,
        start: Start | None = None,
    ) -> None:
        self.kernel, self.samples, self._progress = kernel, samples, progress
        self._state, self._factor = allocate(kernel, samples, first)
        self._scalars = self._state.scalars[0]
        upper, members, values = start or self._guess()
        self._state.sides[upper], self._state.sides[members] = UPPER, BASIS
        self._state.z[members] = values
        self._factor.members[: len(members)], self._scalars["basis_size"] = members, len(members)
        tolerance = max(
            1e-11, 4 * EPSILON * self._scalars["largest_diagonal"] * first * samples.costs.sum()
        )
        status = None
        while status != FINISHED:
            progress(0.0)
            status = self._judge(settle(*self._engine, tolerance, self._pivots_at_once()))
        self.upper = self._state.sides == UPPER

    @property
    def _engine(self) -> tuple[Kernel, Samples, State, Factor]:
        return self.kernel, self.samples, self._state, self._factor

    def _likely_errors(self, groups: Integers) -> tuple[Floats, Floats]:
        """Margins under a rough solution, and the cost in error on each side of a threshold."""
        kernel, samples = self.kernel, self.samples
        totals = sums(groups, samples.costs)
        lighter = np.minimum(totals[::2], totals[1::2])
        is_large = len(groups) >= _PILOT_FROM + 4 * _PILOT_STRIDE * samples.n_thresholds
        if not (kernel.linear and is_large):
            pull = samples.signs * samples.costs / totals[groups]
            scores = kernel.times(sums(samples.points, pull, len(kernel.profiles)))
            return samples.signs * scores[samples.points], lighter
        # A large problem's pivots are dear, and a solution on some samples spares most of them.
        sizes = np.bincount(groups)
        place_in_group = ranges(np.zeros_like(sizes), sizes)
        few = np.argsort(groups, kind="stable")[place_in_group % _PILOT_STRIDE == 0]
        some = samples._replace(
            points=samples.points[few],
            thresholds=samples.thresholds[few],
            signs=samples.signs[few],
            costs=_PILOT_STRIDE * samples.costs[few],
        )
        pilot = Walk(kernel, some, self._scalars["C"], self._progress)._state
        scores = kernel.rows @ pilot.function
        margins = samples.signs * (scores[samples.points] - pilot.b[samples.thresholds])
        erring = sums(samples.thresholds, np.where(margins < 1 + 1e-9, samples.costs, 0.0))
        return margins, np.clip(np.round(erring / 2), np.minimum(lighter, 1), lighter)

    def _guess(self) -> Start:
        """A feasible start: on both sides of each threshold, equally many likely errors."""
        samples = self.samples
        # Group 2j holds the samples below threshold j, and group 2j + 1 those above it.
        groups = 2 * samples.thresholds.astype(np.int64) + np.where(samples.signs > 0, 1, 0)
        margins, needed = self._likely_errors(groups)
        order, totals = np.lexsort([margins, groups]), sums(groups, samples.costs)
        filled = np.empty(len(order))  # the group's costs up to each sample, worst margins first
        filled[order] = (
            np.cumsum(samples.costs[order]) - (np.cumsum(totals) - totals)[groups[order]]
        )
        # The lighter side stops at a whole sample; the other's last one makes up the balance.
        heavier = samples.signs == np.where(totals[1::2] > totals[::2], 1, -1)[samples.thresholds]
        upper = ~heavier & (filled - samples.costs < needed[samples.thresholds])
        needed = sums(samples.thresholds, np.where(upper, samples.costs, 0.0))[samples.thresholds]
        last = np.flatnonzero(heavier & (filled >= needed) & (filled - samples.costs < needed))
        values = self._scalars["C"] * (needed - filled + samples.costs)[last]
        return Start(np.flatnonzero(upper | (heavier & (filled < needed))), last, values)

    def _pivots_at_once(self) -> int:
        """As many pivots as take about `_WORK_AT_ONCE` operations."""
        size, length = self._scalars["basis_size"] + 30, len(self._state.function)
        row = size + self.samples.n_thresholds**2
        work = size * (row + self.kernel.rows.shape[1]) + length
        return int(np.clip(_WORK_AT_ONCE / (work + 10 * self._scalars["watched"]), 8, _MOST_PIECES))

    def _judge(self, status: int) -> int:
        """Pass on the engine's status, or raise ConvergenceError if it is stuck."""
        cycles = self._scalars["pivots"] > 10_000 + 300 * len(self._state.sides)
        if status == FAILED or cycles or self._scalars["overflowed"]:
            raise ConvergenceError(
                f"The path could not get past C = {self._scalars['C']:.3g}. End it at a smaller "
                "C, and keep numbers standardised."
            )
        return status

    def stretches(self, last: float, probed: Integers) -> Iterator[Records]:
        """The records, some at a time. Each stretch is overwritten by the next.

        Afterwards, `end` is the certified solution at the last C.
        """
        last = float(last)  # a whole number would compile the engine again
        rows, first = _MOST_PIECES + 1, self._scalars["C"]
        entries = min(rows * len(self._factor.members), 2**20)
        n_probes = len(probed)
        if self.kernel.linear:  # w says more than any scores
            n_probes, probed = self.kernel.rows.shape[1], probed[:0]
        out = Records(
            counts=np.zeros(3, dtype=np.int64),
            Cs=np.empty(rows),
            thresholds=np.empty((rows, self.samples.n_thresholds)),
            probes=np.empty((rows, n_probes)),
            probed=probed.astype(np.uint32),
            turned=np.empty(rows, dtype=np.bool_),
            entry_ends=np.empty(rows, dtype=np.int64),
            members=np.empty(entries, dtype=np.int32),
            values=np.empty(entries),
            change_ends=np.empty(rows, dtype=np.int64),
            changes=np.empty(rows, dtype=np.int32),
        )
        status = None
        while status != FINISHED:
            self._progress(math.log(self._scalars["C"] / first) / math.log(last / first))
            status = self._judge(follow(*self._engine, out, last, self._pivots_at_once()))
            count, entries, changes = out.counts
            yield out._replace(
                Cs=out.Cs[:count],
                thresholds=out.thresholds[:count],
                probes=out.probes[:count],
                turned=out.turned[:count],
                entry_ends=out.entry_ends[:count],
                members=out.members[:entries],
                values=out.values[:entries],
                change_ends=out.change_ends[:count],
                changes=out.changes[:changes],
            )
        sides = self._state.sides
        z = np.where(sides == BASIS, self._state.z, 0.0)
        upper = np.flatnonzero(sides == UPPER)
        z[upper] = last * self.samples.costs[upper]
        b = np.maximum.accumulate(out.thresholds[count - 1])
        self.end = checked(certify(self.kernel, self.samples, last, z, b))
