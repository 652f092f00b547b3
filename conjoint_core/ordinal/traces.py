"""A stored path from either engine, behind the same four questions.

Each gives its `breakpoints`, the solution `at` a C, the `lines` of the whole path, and the `sizes`
of the margin and error sets at the values of C that it was made with.
"""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, sums
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.individual import problem_of
from conjoint_core.progress import Progress
from conjoint_core.solvers.individual_path import path as individual_path
from conjoint_core.solvers.individual_path.problem import ON_THE_MARGIN, Counts
from conjoint_core.solvers.svor import path as svor_path
from conjoint_core.solvers.svor.problem import Samples


class Solved(NamedTuple):
    objective: float
    duality_gap: float
    thresholds: Floats
    scores: Floats  # (points,)
    coefficients: Floats  # (points,) Σ α·y
    on_margin: float
    in_error: float


class Lines(NamedTuple):
    """Between two of these values of C, every column is a straight line."""

    Cs: Floats
    thresholds: Floats
    partworths: Floats  # (Cs, levels) pooled, or the weighted mean


class KernelTrace:
    """From `solvers.svor`."""

    def __init__(self, design: Design, samples: Samples, Cs: Floats, progress: Progress) -> None:
        def effects() -> Floats:
            return np.column_stack([design.offsets, design.mean_effects])

        ends = design.model.first_C, design.model.last_C
        self._design, self._Cs = design, Cs
        self._path = svor_path.trace(design.kernel, samples, *ends, progress, effects)
        self.breakpoints = self._path.Cs[self._path.is_breakpoint]

    def at(self, C: float) -> Solved:
        solution, costs = self._path.at(C), self._path.samples.costs
        shift = solution.coefficients @ self._design.offsets
        return Solved(
            objective=solution.objective,
            duality_gap=solution.duality_gap,
            thresholds=solution.thresholds + shift,
            scores=solution.scores + shift,
            coefficients=solution.coefficients,
            on_margin=float(costs[np.abs(solution.margins - 1) <= ON_THE_MARGIN].sum()),
            in_error=float(costs[solution.margins < 1 - ON_THE_MARGIN].sum()),
        )

    def lines(self) -> Lines:
        projected = self._path.projections()
        shifts, partworths = projected[:, :1], projected[:, 1:]
        return Lines(self._path.Cs, self._path.thresholds + shifts, partworths)

    def sizes(self, progress: Progress) -> list[tuple[float, float]]:
        sizes: list[tuple[float, float]] = []
        for solved in map(self.at, self._Cs):
            progress(len(sizes) / len(self._Cs))
            sizes.append((solved.on_margin, solved.in_error))
        return sizes


class PersonByPersonTrace:
    """From `solvers.individual_path`."""

    def __init__(self, design: Design, samples: Samples, Cs: Floats, progress: Progress) -> None:
        self._design, self._samples = design, samples
        self._counts: list[Counts] = []
        self._path = individual_path.trace(
            problem_of(design, samples),
            design.model.last_C,
            first_C=design.model.first_C,
            weights=design.ratings.study.weights_or_ones[design.has_cases],
            stops=Cs,
            visit=lambda walk, _: self._counts.append(walk.counts()),
            progress=progress,
        )
        self.breakpoints = self._path.breakpoints

    def at(self, C: float) -> Solved:
        design, samples, solution = self._design, self._samples, self._path.at(C)
        people = (np.cumsum(design.has_cases) - 1)[design.point_owners]
        shown = design.coordinates[design.point_profiles]
        return Solved(
            objective=solution.objective,
            duality_gap=solution.duality_gap,
            thresholds=solution.thresholds if design.ratings.against is None else np.zeros(1),
            scores=np.einsum("ij,ij->i", shown, solution.coefficients[people]),
            coefficients=sums(samples.points, solution.multipliers * samples.signs, len(people)),
            on_margin=solution.counts.on,
            in_error=solution.counts.inside,
        )

    def lines(self) -> Lines:
        design, path = self._design, self._path
        effects_of_coordinates = np.linalg.lstsq(design.coordinates, design.effects, rcond=0)[0]
        is_rated = design.ratings.against is None
        thresholds = path.thresholds if is_rated else np.zeros((len(path.Cs), 1))
        return Lines(path.Cs, thresholds, path.means @ effects_of_coordinates)

    def sizes(self, progress: Progress) -> list[tuple[float, float]]:
        progress(1.0)
        return [(counts.on, counts.inside) for counts in self._counts]
