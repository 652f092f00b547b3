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
    centres: Floats  # (Cs, columns) m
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
    """Lines of C, m, the thresholds and the mean uᵢ. Whenever they fill their memory, half go."""

    def __init__(self) -> None:
        self.parts: list[Floats] = []
        self.stride, self._offered, self._bytes = 1, 0, 0

    def add(self, lines: Floats) -> None:
        self.parts.append(lines[-self._offered % self.stride :: self.stride].copy())
        self._offered += len(lines)
        self._bytes += self.parts[-1].nbytes
        if self._bytes > 1e6 * limits.PATH_MEGABYTES:
            self.parts = [np.concatenate(self.parts)[::2].copy()]
            self.stride, self._bytes = 2 * self.stride, self.parts[0].nbytes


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
    weights = np.ones(problem.n_people) if weights is None else weights
    walk = Walk(problem, first_C, last_C, progress, weights / (weights.sum() or 1.0))
    tableau, columns = walk.tableau, problem.rows.shape[1]
    padded_columns = walk.rows.features.shape[1]
    n_shared = padded_columns + tableau.scalars["n_thresholds"][0]

    def line_at(C: float) -> Floats:
        deviation = tableau.mean_forms @ tableau.position
        return np.concatenate([[C], tableau.position[:n_shared], deviation])[None]

    first_sides = np.where(tableau.sides == SPARE, BASIC, tableau.sides)
    logs = [Events(np.empty(0), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int8))]
    records, reached = _Records(), first_C
    records.add(line_at(first_C))
    for place, stop in enumerate([*stops, last_C]):
        for log in walk.events_until(min(stop, last_C)):
            Cs = log.bounds * (1 + problem.theta)
            logs.append(Events(Cs, log.rows.copy(), log.sides.copy()))
            lines = np.column_stack([Cs, log.shared, log.deviations])
            records.add(lines[_is_inner_and_new(Cs, reached, last_C)])
            reached = Cs[-1] if len(Cs) else reached
        if place < len(stops):
            visit(walk, stop)
    walk.solution_at(last_C)
    table = np.concatenate([*records.parts, line_at(last_C)])
    records.parts.clear()
    centres, means = table[:, 1 : 1 + columns], table[:, 1 + n_shared :][:, :columns]
    means += centres
    return Path(
        problem=problem,
        rows=walk.rows,
        first_sides=first_sides,
        events=Events(*map(np.concatenate, zip(*logs, strict=True))),
        Cs=table[:, 0].copy(),
        centres=centres,
        thresholds=np.maximum.accumulate(table[:, 1 + padded_columns : 1 + n_shared], axis=1),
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
