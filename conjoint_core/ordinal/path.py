"""The path in an analyst's terms: partworths, thresholds and predicted ratings at any C."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.ordinal.design import Design
from conjoint_core.progress import Progress, silent
from conjoint_core.results.partworths import Partworths, level_names
from conjoint_core.solvers.svor.crossings import predict
from conjoint_core.solvers.svor.path import trace

_ON_THE_MARGIN = 1e-7


@dataclass(frozen=True, eq=False)
class PathPoint:
    """The solution at one C. Scores, thresholds and partworths share the model's own scale."""

    C: float
    objective: float
    duality_gap: float
    kkt_error: float
    thresholds: Floats  # between the ranks that occur
    scores: Floats  # (cases,)
    predicted: Integers  # (cases,) into the labels
    on_margin: float  # ratings, each counted at every threshold that sees it
    in_error: float  # the same, inside the margin or beyond it
    alpha: Floats
    mu: Floats
    coefficients: Floats  # (points,) Σ α·y


class OrdinalPath:
    """Traces the path on all cases. Afterwards every C is an interpolation."""

    def __init__(self, design: Design, progress: Progress = silent) -> None:
        self.design, self.model, self.ratings = design, design.model, design.ratings
        samples, self._present = design.samples(np.ones(len(design.points), dtype=np.bool_))
        ends = self.model.first_C, self.model.last_C

        def effects() -> Floats:
            return np.column_stack([design.offsets, design.mean_effects])

        self._path = trace(design.kernel, samples, *ends, progress, effects)
        labels = [self.ratings.labels[rank] for rank in self._present]
        self.threshold_names = [f"{lower} | {upper}" for lower, upper in pairwise(labels)]

    @property
    def breakpoints(self) -> Floats:
        """The values of C at which the scores change direction."""
        return self._path.Cs[self._path.is_breakpoint]

    def at(self, C: float) -> PathPoint:
        """The solution at this C, certified afresh."""
        if not self.model.first_C <= C <= self.model.last_C:
            ends = f"{self.model.first_C:g} to {self.model.last_C:g}"
            raise InputError(f"The path runs from C = {ends}, so it does not reach {C:g}.")
        solution, costs = self._path.at(C), self._path.samples.costs
        scores, shift = (
            solution.scores[self.design.points],
            solution.coefficients @ self.design.offsets,
        )
        return PathPoint(
            C=C,
            objective=solution.objective,
            duality_gap=solution.duality_gap,
            kkt_error=solution.kkt_error,
            thresholds=solution.thresholds + shift,
            scores=scores + shift,
            predicted=self._present[predict(scores, solution.thresholds)],
            on_margin=float(costs[np.abs(solution.margins - 1) <= _ON_THE_MARGIN].sum()),
            in_error=float(costs[solution.margins < 1 - _ON_THE_MARGIN].sum()),
            alpha=solution.alpha,
            mu=solution.mu,
            coefficients=solution.coefficients,
        )

    def partworths(self, point: PathPoint) -> pd.Series:
        """The pooled partworths, or the mean of the individual ones; a kernel's average effects."""
        return pd.Series(
            point.coefficients @ self.design.mean_effects, level_names(self.ratings.study)
        )

    def individual_partworths(self, point: PathPoint) -> Partworths:
        """Each respondent's; missing for those outside the scope."""
        design, study = self.design, self.ratings.study
        present = study.task_counts > 0
        values = np.tile(self.partworths(point), (study.n_respondents, 1))
        if design.individual:
            places = design.point_owners, design.point_profiles
            shape = study.n_respondents, len(design.effects)
            by_profile = sparse.csr_array((point.coefficients, places), shape)
            individual = np.asarray(by_profile @ design.effects)
            values = design.blend(individual, individual[present].mean(axis=0))
        return Partworths(study, np.where(present[:, None], values, np.nan))

    def partworth_table(self, point: PathPoint) -> pd.DataFrame:
        """A row for each respondent; or for a pooled path, one for each level."""
        if self.design.individual:
            return self.individual_partworths(point).frame().dropna()
        return self.partworths(point).rename_axis("level").to_frame("partworth")

    @cached_property
    def table(self) -> pd.DataFrame:
        """The whole path, by C: between two rows, every column is a straight line.

        In a row that is no `breakpoint`, only thresholds or multipliers turn, or the path ends.
        """
        path = self._path
        projected = path.projections()
        shifts, partworths = projected[:, :1], projected[:, 1:]
        names = [f"Threshold {name}" for name in self.threshold_names]
        table = pd.DataFrame(
            np.hstack([path.thresholds + shifts, partworths]),
            index=pd.Index(path.Cs, name="C"),
            columns=[*names, *level_names(self.ratings.study)],
        )
        table.insert(0, "breakpoint", path.is_breakpoint.astype(int))
        return table

    def sizes(self, count: int = 85, progress: Progress = silent) -> pd.DataFrame:
        """The sizes of the margin and error sets, at values of C evenly spaced in its logarithm."""
        Cs = np.geomspace(self.model.first_C, self.model.last_C, count)
        rows: list[tuple[float, float]] = []
        for point in map(self.at, Cs):
            progress(len(rows) / count)
            rows.append((point.on_margin, point.in_error))
        return pd.DataFrame(rows, pd.Index(Cs, name="C"), ["on_margin", "in_error"])

    def predictions(self, point: PathPoint, held_out: Integers | None = None) -> pd.DataFrame:
        """A row per rating, or per chosen-first comparison. `held_out` adds unseen predictions."""
        ratings, labels = self.ratings, np.array(self.ratings.labels, dtype=object)
        study, rated = ratings.study, ratings.against is None
        table = pd.DataFrame(
            {
                "row" if rated else "task": study.task_ids[ratings.tasks],
                "respondent": study.respondents[ratings.owners],
                "actual": labels[ratings.ranks],
                "score": point.scores,
                "predicted": labels[point.predicted],
            }
        )
        if held_out is not None:
            table["predicted when held out"] = np.where(held_out >= 0, labels[held_out], "")
        if not ratings.has_respondents:
            table = table.drop(columns="respondent")
        if ratings.against is None:
            return table.set_index("row").sort_index(kind="stable")
        table.insert(2, "other alternative", 1 + ratings.against - study.task_starts[ratings.tasks])
        return table[ratings.ranks == 1].drop(columns="actual").set_index(["respondent", "task"])
