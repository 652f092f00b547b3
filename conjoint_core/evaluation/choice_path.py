"""The exact path in C of a linear SVM on choices, in an analyst's terms. See `docs/path.md`."""

import math
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.splits import training_of
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.settings import LARGEST_C, SMALLEST_C
from conjoint_core.models.svm.features import Features
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.progress import Progress, part, silent
from conjoint_core.results.partworths import level_names
from conjoint_core.solvers.individual_path.path import SIDE_NAMES, trace
from conjoint_core.solvers.individual_path.problem import ON_THE_MARGIN, Problem, Solution
from conjoint_core.solvers.individual_path.walk import Walk

SIDES = ("inside", "on", "beyond")  # the margin, from the worst explained answer to the best
_ROOM = 8  # the path goes at least this factor past the model's C, both ways
_FIRST_C = 2.0**-7
_LAST_FREEDOM = 2  # C/θ; by then, nearly every answer that can be explained is
_STEPS = (1, 1.25, 1.5, 1.75)  # within each doubling of C


def stops_for(model: SVMSettings, last_C: float | None = None) -> tuple[float, ...]:
    """The values of C at which a path is summarised and validated. The model's own is one."""
    first = max(min(_FIRST_C, model.C / _ROOM), SMALLEST_C)
    usual_last = max(_LAST_FREEDOM * max(model.theta, 64), _ROOM * model.C)
    last = min(last_C or 2.0 ** math.ceil(math.log2(usual_last)), LARGEST_C)
    powers = range(math.floor(math.log2(first)), math.ceil(math.log2(last)) + 1)
    round_values = [step * 2.0**power for power in powers for step in _STEPS]
    return tuple(sorted({model.C, last, *(C for C in round_values if first <= C <= last)}))


def _problem_of(features: Features, theta: float) -> Problem:
    """The SVM on these features. Refuses one that is too large to trace."""
    rows, columns = features.shape
    most = int(limits.CHOICE_PATH_CELLS / (columns * max(1, columns / limits.CHOICE_PATH_COLUMNS)))
    advice = "The Sensitivity to settings page shows C at any size."
    limits.check(rows, most, "With this many levels, the path", "comparisons", advice)
    return Problem(features[:], features.pairs.respondent_starts, theta)


def _fit_of(features: Features, solution: Solution) -> AdditiveFit:
    proof = solution.objective, solution.duality_gap
    coefficients = features.coefficients(solution.coefficients)
    return AdditiveFit(features.study, *proof, features.pairs.coding, coefficients)


class Summaries(NamedTuple):
    """Tables with a row for each stop."""

    partworths: pd.DataFrame  # the weighted mean of each level, on the model's own scale
    importances: pd.DataFrame
    answers: pd.DataFrame  # how many are on each of the `SIDES`


class ChoicePath:
    """Traces the model's path up to the last of the `stops`. Any C then takes only a moment."""

    def __init__(
        self,
        study: Study,
        model: SVMSettings,
        stops: tuple[float, ...],
        progress: Progress = silent,
    ) -> None:
        self.study, self.model, self.stops = study, model, stops
        self._features = model.features(study, None, part(progress, 0, 0.2))
        problem = _problem_of(self._features, model.theta)
        lines: list[tuple[Floats, Floats, list[int]]] = []
        self._individuals: list[np.ndarray] = []

        def summarise(walk: Walk, C: float) -> None:
            solution = walk.solution_at(C)
            partworths = _fit_of(self._features, solution).by_level()
            self._individuals.append(partworths.values.astype(np.float32))
            importances = self._mean(partworths.importances().to_numpy())
            lines.append((self._mean(partworths.values), importances, self._answers(solution)))

        self._path = trace(
            problem, stops[-1], stops=stops, visit=summarise, progress=part(progress, 0.2, 1)
        )
        means, importances, answers = zip(*lines, strict=True)
        self.summaries = Summaries(
            self._by_stop(means, level_names(study)),
            self._by_stop(importances, [attribute.name for attribute in study.attributes]),
            self._by_stop(answers, list(SIDES)),
        )

    def _by_stop(self, rows: object, columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame(np.array(rows), pd.Index(self.stops, name="C"), columns)

    def _mean(self, values: Floats) -> Floats:
        """Over the respondents, by their weights. Those who have no figures are skipped."""
        has_figures = ~np.isnan(values).any(axis=1)
        weights = self.study.weights_or_ones[has_figures]
        if not weights.any():
            return np.full(values.shape[1], np.nan)
        return np.asarray(np.average(values[has_figures], axis=0, weights=weights))

    def _answers(self, solution: Solution) -> list[int]:
        """An answer's margin is the lead of the chosen alternative over its closest rival."""
        margins = np.minimum.reduceat(solution.margins, self._features.pairs.task_starts[:-1])
        inside = int((margins < 1 - ON_THE_MARGIN).sum())
        beyond = int((margins > 1 + ON_THE_MARGIN).sum())
        return [inside, len(margins) - inside - beyond, beyond]

    @property
    def breakpoints(self) -> Floats:
        """The values of C at which the solution changes direction."""
        return self._path.breakpoints

    def at(self, C: float) -> AdditiveFit:
        """The fit at any C up to the last, certified afresh."""
        if not 0 < C <= self.stops[-1]:
            raise InputError(f"The path ends at C = {self.stops[-1]:g}; it does not reach {C:g}.")
        return _fit_of(self._features, self._path.at(C))

    @cached_property
    def table(self) -> pd.DataFrame:
        """All the summaries, side by side."""
        partworths, importances, answers = self.summaries
        named = importances.add_prefix("Importance of "), answers.add_suffix(" the margin")
        return pd.concat([partworths, *named], axis=1)

    def partworths_of(self, person: int) -> pd.DataFrame:
        """One respondent's at each stop, by position."""
        rows = [everyone[person] for everyone in self._individuals]
        return self._by_stop(rows, level_names(self.study))

    def moves_of(self, person: int) -> pd.DataFrame:
        """Each `C` at which one respondent's `task` goes `to` another of the `SIDES`, by task.

        At C = 0 every task starts inside the margin.
        """
        pairs, events = self._features.pairs, self._path.events
        rows = []
        for task in range(*self.study.respondent_starts[person : person + 2]):
            first, last = pairs.task_starts[task : task + 2]
            is_of_task = (first <= events.rows) & (events.rows < last)
            pair_sides = ["inside"] * (last - first)
            side_from = {0.0: "inside"}
            for C, pair, side in zip(*(column[is_of_task] for column in events), strict=True):
                pair_sides[pair - first] = SIDE_NAMES[side]
                # Of several events at one C, the last one counts.
                side_from[float(f"{C:.9g}")] = min(pair_sides, key=SIDES.index)
            name = str(self.study.task_numbers[task] + 1)
            if not self.study.picks[task]:
                name += ", would buy?"
            for side_name, Cs in groupby(side_from, side_from.get):
                rows.append((name, next(Cs), side_name))
        return pd.DataFrame(rows, columns=["task", "C", "to"])


def validate_path(
    study: Study,
    model: SVMSettings,
    stops: tuple[float, ...],
    holdout: int | None = None,
    progress: Progress = silent,
) -> Tuning:
    """The hit rate of the model at each of these values of C. Its `best` has the best C."""
    models = [model.with_settings({"C": C}) for C in stops]
    rates = Validation(training_of(study, holdout)).hit_rates(models, progress)
    return Tuning(dict(zip(models, rates, strict=True)), grid={"C": stops})
