"""A stored path. It keeps the events, from which the solution at any C is made afresh."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data import limits
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.individual_path.problem import Problem, Solution
from conjoint_core.solvers.individual_path.state import (
    BASIC,
    BOUND,
    SPARE,
    Rows,
    Sides,
    new_tableau,
)
from conjoint_core.solvers.individual_path.system import rebuild
from conjoint_core.solvers.individual_path.walk import Walk, solution_of

SIDE_NAMES = ("beyond", "inside", "on")  # the margin, by a row's side
_SAME_C = 1e-11  # events that are closer, relative to their C, share a breakpoint


class Events(NamedTuple):
    """In the order of C. Of tied rows that depend on each other, only some go on the margin."""

    Cs: Floats
    rows: Integers
    sides: Sides  # that each row goes to, as places in `SIDE_NAMES`


@dataclass(frozen=True, eq=False)
class Path:
    """Between two of its `Cs`, everything moves in a straight line.

    They are its ends and its breakpoints. Past `limits.PATH_MEGABYTES` they are only some of the
    breakpoints, and `is_thinned`; the events and `at` lose nothing by that.
    """

    problem: Problem
    rows: Rows
    first_sides: Sides
    events: Events
    Cs: Floats
    thresholds: Floats  # (Cs, thresholds)
    means: Floats  # (Cs, columns) of everyone's coefficients
    is_thinned: bool

    @cached_property
    def breakpoints(self) -> Floats:
        """The values of C, between the ends, at which some row changes its side."""
        Cs = self.events.Cs
        return Cs[_is_inner_and_new(Cs, self.Cs[0], self.Cs[-1])]

    def at(self, C: float) -> Solution:
        """The certified solution at any C from the first to the last."""
        if not self.Cs[0] <= C <= self.Cs[-1]:
            raise ValueError(f"The path does not reach C = {C:g}.")
        # Amid events that coincide the basis can be ill-conditioned, so stop short of them all.
        passed = np.searchsorted(self.events.Cs, C * (1 - _SAME_C))
        latest = np.full(len(self.first_sides), -1)
        np.maximum.at(latest, self.events.rows[:passed], np.arange(passed))
        sides, moved = self.first_sides.copy(), latest >= 0
        sides[moved] = self.events.sides[latest[moved]]
        tableau = new_tableau(self.problem, self.rows, sides, with_mean=False)
        tableau.position[BOUND] = C / (1 + self.problem.theta)
        rebuild(self.rows, tableau)
        return solution_of(self.problem, self.rows, tableau, C)


def _is_inner_and_new(Cs: Floats, before: float, last: float) -> np.ndarray:
    """Which of these rising values differ from the one before, and from the last C."""
    return (np.diff(Cs, prepend=before) > _SAME_C * Cs) & (last - Cs > _SAME_C * last)


class _Records:
    """Lines of numbers in a fixed amount of memory. Whenever it is full, every other one goes."""

    def __init__(self, width: int) -> None:
        room = max(int(1e6 * limits.PATH_MEGABYTES / (8 * width)), 4)
        self._table = np.empty((room, width))  # memory is only taken as it is written
        self.stride, self._offered, self._size = 1, 0, 0

    def add(self, lines: Floats) -> None:
        while True:
            kept = lines[-self._offered % self.stride :: self.stride]
            if self._size + len(kept) < len(self._table):
                break
            halved = self._table[: self._size : 2]
            self.stride, self._size = 2 * self.stride, len(halved)
            self._table[: self._size] = halved
        self._table[self._size : self._size + len(kept)] = kept
        self._size += len(kept)
        self._offered += len(lines)

    def ending_with(self, line: Floats) -> Floats:
        """All that are kept, and this last one. Nothing can be added afterwards."""
        self._table[self._size] = line
        self._table.resize((self._size + 1, self._table.shape[1]), refcheck=False)
        return self._table


def trace(
    problem: Problem,
    last_C: float,
    *,
    first_C: float = 0.0,
    weights: Floats | None = None,
    stops: Sequence[float] | Floats = (),
    visit: Callable[[Walk, float], None] = lambda _walk, _C: None,
    progress: Progress = silent,
) -> Path:
    """The whole path.

    `weights`, one a person, apply only to its `means`. On the way, `visit` is given the walk as it
    stands at each of the `stops`, which are rising values of C.
    """
    shares = np.ones(problem.n_people) if weights is None else weights
    walk = Walk(problem, first_C, last_C, progress, shares / (shares.sum() or 1.0))
    tableau, columns = walk.tableau, problem.rows.shape[1]
    n_thresholds = tableau.scalars["n_thresholds"][0]
    first_threshold = walk.rows.features.shape[1]

    def lines_of(Cs: Floats, shared: Floats, deviations: Floats) -> Floats:
        """C, the thresholds, and the mean coefficients: m plus the mean uᵢ."""
        thresholds = shared[:, first_threshold : first_threshold + n_thresholds]
        return np.column_stack([Cs, thresholds, shared[:, :columns] + deviations[:, :columns]])

    def line_at(C: float) -> Floats:
        position = tableau.position[None]
        return lines_of(np.array([C]), position, position @ tableau.mean_forms.T)

    first_sides = np.where(tableau.sides == SPARE, BASIC, tableau.sides)
    logs = [Events(np.empty(0), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int8))]
    records, reached = _Records(1 + n_thresholds + columns), first_C
    records.add(line_at(first_C))
    for place, stop in enumerate([*stops, last_C]):
        for log in walk.events_until(min(stop, last_C)):
            Cs = log.bounds * (1 + problem.theta)
            logs.append(Events(Cs, log.rows.copy(), log.sides.copy()))
            lines = lines_of(Cs, log.shared, log.deviations)
            records.add(lines[_is_inner_and_new(Cs, reached, last_C)])
            reached = Cs[-1] if len(Cs) else reached
        if place < len(stops):
            visit(walk, stop)
    walk.solution_at(last_C)
    table = records.ending_with(line_at(last_C)[0])
    Cs, thresholds, means = np.hsplit(table, [1, 1 + n_thresholds])
    return Path(
        problem=problem,
        rows=walk.rows,
        first_sides=first_sides,
        events=Events(*map(np.concatenate, zip(*logs, strict=True))),
        Cs=Cs[:, 0].copy(),
        thresholds=np.maximum.accumulate(thresholds, axis=1),
        means=means,
        is_thinned=records.stride > 1,
    )


def solutions_along(
    problem: Problem, Cs: Floats, progress: Progress = silent
) -> Iterator[Solution]:
    """The certified solutions at rising values of C, in one pass that stores no path."""
    if np.any(np.diff(Cs) < 0):
        raise ValueError("The values of C must rise.")
    walk = Walk(problem, Cs[0], Cs[-1], progress)
    for C in Cs:
        yield walk.solution_at(float(C))
