"""Driving the engine from Python: a start, and then the path in stretches."""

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
    members: Integers  # the basis; in rising order if the kernel has blocks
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
        self._factor.members[: len(members)], self._scalars["size"] = members, len(members)
        tolerance = max(
            1e-11, 4 * EPSILON * self._scalars["largest"] * first * samples.weights.sum()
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
        """Margins under a rough solution, and the weight in error on each side of a threshold."""
        kernel, samples = self.kernel, self.samples
        totals = sums(groups, samples.weights)
        lighter = np.minimum(totals[::2], totals[1::2])
        if (
            not kernel.is_primal
            or len(groups) < _PILOT_FROM + 4 * _PILOT_STRIDE * samples.n_thresholds
        ):
            pull = samples.signs * samples.weights / totals[groups]
            scores = kernel.times(sums(samples.points, pull, len(kernel.profiles)))
            return samples.signs * scores[samples.points], lighter
        # A large problem's pivots are dear, and a solution on some samples spares most of them.
        sizes = np.bincount(groups)
        few = np.argsort(groups, kind="stable")[ranges(0 * sizes, sizes) % _PILOT_STRIDE == 0]
        own = samples.points[few], samples.thresholds[few], samples.signs[few]
        some = Samples(*own, _PILOT_STRIDE * samples.weights[few], samples.n_thresholds)
        pilot = Walk(kernel, some, self._scalars["C"], self._progress)._state
        scores = kernel.rows @ pilot.function
        margins = samples.signs * (scores[samples.points] - pilot.b[samples.thresholds])
        erring = sums(samples.thresholds, samples.weights * (margins < 1 + 1e-9))
        return margins, np.clip(np.round(erring / 2), np.minimum(lighter, 1), lighter)

    def _guess(self) -> Start:
        """A feasible start: on both sides of each threshold, equally many likely errors."""
        samples = self.samples
        groups = 2 * samples.thresholds.astype(np.int64) + (samples.signs > 0)
        margins, needed = self._likely_errors(groups)
        order, totals = np.lexsort([margins, groups]), sums(groups, samples.weights)
        filled = np.empty(len(order))
        filled[order] = (
            np.cumsum(samples.weights[order]) - (np.cumsum(totals) - totals)[groups[order]]
        )
        # The lighter side stops at a whole sample; the other's last one makes up the balance.
        heavier = samples.signs == np.where(totals[1::2] > totals[::2], 1, -1)[samples.thresholds]
        upper = ~heavier & (filled - samples.weights < needed[samples.thresholds])
        needed = sums(samples.thresholds, samples.weights * upper)[samples.thresholds]
        last = np.flatnonzero(heavier & (filled >= needed) & (filled - samples.weights < needed))
        values = self._scalars["C"] * (needed - filled + samples.weights)[last]
        return Start(np.flatnonzero(upper | (heavier & (filled < needed))), last, values)

    def _pivots_at_once(self) -> int:
        size, length = self._scalars["size"] + 30, len(self._state.function)
        rows, columns = self._factor.R.shape
        row = size + self.samples.n_thresholds**2 if rows == columns else 2 * columns
        cost = size * (row + self.kernel.rows.shape[1]) + length
        return int(np.clip(_WORK_AT_ONCE / (cost + 10 * self._scalars["watched"]), 8, _MOST_PIECES))

    def _judge(self, status: int) -> int:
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
        out = Records(
            counts=np.zeros(3, dtype=np.int64),
            Cs=np.empty(rows),
            thresholds=np.empty((rows, self.samples.n_thresholds)),
            probes=np.empty(
                (rows, self.kernel.rows.shape[1] if self.kernel.is_primal else len(probed))
            ),
            probed=probed[: 0 if self.kernel.is_primal else None].astype(np.uint32),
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
            cut = {"members": entries, "values": entries, "changes": changes}
            yield Records(**{name: x[: cut.get(name, count)] for name, x in out._asdict().items()})
        state, bounds = (
            self._state,
            np.append(last * self.samples.weights, np.zeros(self.samples.n_thresholds - 1)),
        )
        z = np.where(state.sides == BASIS, state.z, bounds * (state.sides == UPPER))
        b = np.maximum.accumulate(out.thresholds[count - 1])
        self.end = checked(certify(self.kernel, self.samples, last, z, b))
