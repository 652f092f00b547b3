"""The path in an analyst's terms: partworths, thresholds and predicted ratings at any C."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.traces import KernelTrace, PersonByPersonTrace
from conjoint_core.progress import Progress, silent
from conjoint_core.results.partworths import Partworths, level_names
from conjoint_core.solvers.svor.crossings import predict

_SIZES_AT = 85  # values of C


@dataclass(frozen=True, eq=False)
class PathPoint:
    """The solution at one C. Scores, thresholds and partworths share the model's own scale."""

    C: float
    objective: float
    duality_gap: float
    thresholds: Floats  # between the ranks that occur, or the bands
    scores: Floats  # (cases,)
    predicted: Integers  # (cases,) into the labels
    on_margin: float  # ratings, each counted at every threshold that sees it
    in_error: float  # the same, inside the margin or beyond it
    coefficients: Floats  # (points,) Σ α·y


class OrdinalPath:
    """Traces the path on all cases. Afterwards any C takes only a moment."""

    def __init__(self, design: Design, progress: Progress = silent) -> None:
        self.design, self.model, self.ratings = design, design.model, design.ratings
        everything = np.ones(len(design.points), dtype=np.bool_)
        samples, self._predicted_ranks = design.samples(everything)
        self._total_cost = samples.costs.sum()
        self._sizes_at = np.geomspace(self.model.first_C, self.model.last_C, _SIZES_AT)
        kind = PersonByPersonTrace if design.is_person_by_person else KernelTrace
        self._trace = kind(design, samples, self._sizes_at, progress)
        ranks, labels = np.sort(self.ratings.ranks), self.ratings.labels
        cuts = np.cumsum(np.bincount(design.classes(everything)))[:-1]
        self.threshold_names = [f"{labels[ranks[cut - 1]]} | {labels[ranks[cut]]}" for cut in cuts]

    @property
    def breakpoints(self) -> Floats:
        """The values of C at which the solution changes direction."""
        return self._trace.breakpoints

    def _without_noise(self, values: Floats, C: float | Floats) -> Floats:
        """Zero what is only the rounding of Σ α·y·x, as all effects are when a model collapses."""
        return np.where(np.abs(values) < 1e-11 + 1e-14 * C * self._total_cost, 0.0, values)

    def at(self, C: float) -> PathPoint:
        """The solution at this C, certified afresh."""
        if not self.model.first_C <= C <= self.model.last_C:
            ends = f"{self.model.first_C:g} to {self.model.last_C:g}"
            raise InputError(f"The path runs from C = {ends}, so it does not reach {C:g}.")
        solved = self._trace.at(C)
        scores = solved.scores[self.design.points]
        return PathPoint(
            C=C,
            objective=solved.objective,
            duality_gap=solved.duality_gap,
            thresholds=self._without_noise(solved.thresholds, C),
            scores=self._without_noise(scores, C),
            predicted=self._predicted_ranks[predict(scores, solved.thresholds)],
            on_margin=solved.on_margin,
            in_error=solved.in_error,
            coefficients=solved.coefficients,
        )

    def partworths(self, point: PathPoint) -> pd.Series:
        """The pooled partworths, or the mean of the individual ones; a kernel's average effects."""
        values = self._without_noise(point.coefficients @ self.design.mean_effects, point.C)
        return pd.Series(values, level_names(self.ratings.study))

    def individual_partworths(self, point: PathPoint) -> Partworths:
        """Each respondent's; missing for those outside the scope."""
        design, study = self.design, self.ratings.study
        present = design.has_cases
        values = np.tile(self.partworths(point), (study.n_respondents, 1))
        if design.individual:
            places = design.point_owners, design.point_profiles
            shape = study.n_respondents, len(design.effects)
            by_profile = sparse.csr_array((point.coefficients, places), shape)
            individual = np.asarray(by_profile @ design.effects)
            values = design.blend(individual, individual[present].mean(axis=0))
            values = self._without_noise(values, point.C)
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
        lines = self._trace.lines()
        names = [f"Threshold {name}" for name in self.threshold_names]
        table = pd.DataFrame(
            self._without_noise(np.hstack([lines.thresholds, lines.partworths]), lines.Cs[:, None]),
            index=pd.Index(lines.Cs, name="C"),
            columns=[*names, *level_names(self.ratings.study)],
        )
        table.insert(0, "breakpoint", np.isin(lines.Cs, self.breakpoints).astype(int))
        return table

    def sizes(self, progress: Progress = silent) -> pd.DataFrame:
        """The sizes of the margin and error sets, at values of C evenly spaced in its logarithm."""
        index = pd.Index(self._sizes_at, name="C")
        return pd.DataFrame(self._trace.sizes(progress), index, ["on_margin", "in_error"])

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
            table["predicted when held out"] = labels[held_out]
        if not ratings.has_respondents:
            table = table.drop(columns="respondent")
        if ratings.against is None:
            return table.set_index("row").sort_index(kind="stable")
        table.insert(2, "other alternative", 1 + ratings.against - study.task_starts[ratings.tasks])
        return table[ratings.ranks == 1].drop(columns="actual").set_index(["respondent", "task"])
