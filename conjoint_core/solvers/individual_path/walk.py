"""Driving the compiled loop from Python, where progress is reported and the work can be stopped."""

from collections.abc import Iterator

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress
from conjoint_core.solvers.individual_path.events import Log, follow
from conjoint_core.solvers.individual_path.problem import (
    Counts,
    Problem,
    Solution,
    certify,
    count_sides,
)
from conjoint_core.solvers.individual_path.start import (
    guessed_margins,
    plain_start,
    start_with_thresholds,
)
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    IGNORED,
    LOWER,
    UPPER,
    Rows,
    Tableau,
    new_tableau,
    new_watch,
    rows_of,
)
from conjoint_core.solvers.individual_path.system import read_multipliers, rebuild

_WORK_AT_ONCE = 2e7  # entries of forms and of the inverse, between two chances to cancel
_MOST_ROUNDS_A_ROW = 500  # far more than any path needs


def solution_of(problem: Problem, rows: Rows, tableau: Tableau, C: float) -> Solution:
    """The certified solution at the tableau's position, which is that of this C."""
    multipliers = np.empty(len(rows.counts))
    read_multipliers(rows, tableau, multipliers)
    centre = tableau.position[: problem.rows.shape[1]]
    b = tableau.position[rows.features.shape[1] :][: tableau.scalars["n_thresholds"][0]]
    return certify(problem, C, multipliers[: len(problem.rows)], centre, b)


class Walk:
    """The engine, on its way from the first C to the last.

    A problem with thresholds needs a first C above zero. With `shares`, which give each person's
    part in a mean, the log also records m, the thresholds and that mean of uᵢ.
    """

    def __init__(
        self,
        problem: Problem,
        first_C: float,
        last_C: float,
        progress: Progress,
        shares: Floats | None = None,
    ) -> None:
        self._problem, self._progress = problem, progress
        self.rows = rows_of(problem, np.zeros(problem.n_people) if shares is None else shares)
        first = first_C / (1 + problem.theta)
        if problem.thresholds is None:
            sides, guess = plain_start(problem), None
        elif first > 0:
            guess = guessed_margins(problem, first)
            sides = start_with_thresholds(problem, problem.thresholds, guess)
        else:
            raise ValueError("A path with thresholds needs a first C above zero.")
        self.tableau = new_tableau(problem, self.rows, sides, with_mean=shares is not None)
        self._scalars, self._watch = self.tableau.scalars[0], new_watch(self.tableau)
        self._log, self._rounds = self._new_log(is_recorded=shares is not None), 0
        self._reach_first_C(first_C, guess)
        self._scalars["last"] = last_C / (1 + problem.theta)

    def _new_log(self, *, is_recorded: bool) -> Log:
        width, columns = len(self.tableau.position), self.rows.features.shape[1]
        work = width * (width + np.diff(self.rows.starts).max())
        length = int(np.clip(_WORK_AT_ONCE / work, 16, min(4096, 16 * len(self.rows.starts))))
        shared = columns + self._scalars["n_thresholds"] if is_recorded else 0
        return Log(
            bounds=np.empty(length),
            rows=np.empty(length, dtype=np.int64),
            sides=np.empty(length, dtype=np.int8),
            shared=np.empty((length, shared)),
            deviations=np.empty((length, len(self.tableau.mean_forms))),
        )

    def _reach_first_C(self, first_C: float, guess: Floats | None) -> None:
        rows, tableau, size = self.rows, self.tableau, len(self._problem.rows)
        self._scalars["last"] = first_C / (1 + self._problem.theta)
        if guess is not None:
            rows.targets[:size] -= guess
            rows.target_slopes[:size] = guess / self._scalars["last"]
        self._is_rebuilt = False
        for _ in self.events_until(first_C):
            pass
        rows.targets[:size], rows.target_slopes[:] = self._problem.targets_or_ones, 0.0
        self._rebuild()
        left_out = np.flatnonzero(tableau.sides == IGNORED)
        values = np.einsum("ij,j->i", tableau.forms[left_out], tableau.position)
        tableau.sides[left_out] = np.where(values > 0, LOWER, UPPER)

    def _rebuild(self) -> None:
        rebuild(self.rows, self.tableau)
        self._is_rebuilt = True

    def events_until(self, C: float) -> Iterator[Log]:
        """Move on to this C, and give the events some at a time. Each log overwrites the last."""
        tableau, stop = self.tableau, C / (1 + self._problem.theta)
        size = len(self.rows.counts)
        while tableau.position[BOUND] < stop:
            # The number of events is not known beforehand, but is seldom over two a row.
            self._progress(float(1 - np.exp(-self._scalars["events"] / (size + 1))))
            if self._scalars["events"] >= self._scalars["rebuild_at"]:
                self._rebuild()
            reached = tableau.position[BOUND] * (1 + self._problem.theta)
            count = follow(self.rows, tableau, self._watch, self._log, stop, self._is_rebuilt)
            self._is_rebuilt = False
            if tableau.position[BOUND] < stop:
                self._rounds += len(self._log.rows)
            is_lost = self._rounds > _MOST_ROUNDS_A_ROW * (size + 100)
            if is_lost or not np.isfinite(tableau.position).all():
                raise ConvergenceError(
                    f"The path could not get past C = {reached:.3g}. End it at a smaller C, and "
                    "keep numbers standardised."
                )
            yield Log._make(entries[:count] for entries in self._log)

    def counts(self) -> Counts:
        """Of the rows on each side of the margin, where the walk now stands."""
        tableau, size = self.tableau, len(self._problem.rows)
        values = np.einsum("ij,j->i", tableau.forms[:size], tableau.position)
        return count_sides(self._problem, np.where(tableau.sides[:size] == BASIC, 0.0, -values))

    def solution_at(self, C: float) -> Solution:
        """Move on to this C, and certify the solution there."""
        for _ in self.events_until(C):
            pass
        return solution_of(self._problem, self.rows, self.tableau, C)
