"""The pooled multinomial logit: one set of partworths for everyone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.models.base import Model, Refitter
from conjoint_core.models.coding import Coding, Pairs, centre, coding_of, level_utilities
from conjoint_core.models.fits import AdditiveFit, Detail
from conjoint_core.progress import Progress, silent
from conjoint_core.results.partworths import levels_of
from conjoint_core.solvers.logit.multinomial import RIDGE, LogitSolution, solve_logit

_FROM_THE_RIDGE = 0.01  # a larger share of a level's precision means that the data lack it


@dataclass(frozen=True, eq=False)
class LogitFit(AdditiveFit):
    has_logit_scale = True

    solution: LogitSolution

    @property
    def draws(self) -> Floats:
        """In this model people do not differ, so neither do its buyers."""
        return self.coefficients[None]

    @property
    def standard_errors(self) -> pd.DataFrame:
        """Each level's `estimate`, its `standard_error`, and one `clustered` by respondent.

        Both are missing for a level that is confounded with others, or always wins or loses.
        """
        identity, people = np.eye(self.coding.width), np.count_nonzero(self.study.task_counts)
        centre(self.coding, identity)
        levels = level_utilities(self.coding, self.study, identity)
        solved = np.linalg.solve(self.solution.hessian, levels)
        classical = np.einsum("jk,jk->k", levels, solved)
        robust = np.einsum("jk,jk->k", self.solution.scatter @ solved, solved)
        robust *= people / (people - 1) if people > 1 else np.nan
        known = RIDGE * np.einsum("jk,jk->k", solved, solved) <= _FROM_THE_RIDGE * classical
        errors = np.where(known, np.sqrt(np.abs([classical, robust])), np.nan)
        return pd.DataFrame(
            {
                "estimate": self.coefficients[0] @ levels,
                "standard_error": errors[0],
                "clustered": errors[1],
            },
            index=pd.MultiIndex.from_frame(levels_of(self.study)),
        )

    def details(self, scale: float = 1.0) -> tuple[Detail, ...]:
        explanation = (
            "The maximum-likelihood estimates, unweighted and before calibration. The clustered "
            "standard error allows for each person answering several tasks, so quote that one. "
            "An empty one means that the answers cannot pin the level down."
        )
        return (Detail("standard_errors", "Standard errors", explanation, self.standard_errors),)


def _fit(study: Study, coding: Coding, start: Floats | None, progress: Progress) -> LogitFit:
    pairs = Pairs(study, coding)
    found = solve_logit(pairs, pairs.task_starts, study.respondent_starts, start, progress)
    coefficients = np.tile(found.coefficients, (study.n_respondents, 1))
    return LogitFit(study, found.objective, None, coding, coefficients, found)


@dataclass(frozen=True)
class PooledLogit(Model):
    """Maximum likelihood with P(choice) ∝ exp(w·x): the baseline for individual models."""

    label = "Pooled logit"
    purpose = "One set of partworths for everyone, with standard errors: the baseline to beat."

    def fit(self, study: Study, *, progress: Progress = silent) -> LogitFit:
        return _fit(study, coding_of(study), None, progress)

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _WarmLogit(study, self.fit(study, progress=progress))


class _WarmLogit(Refitter):
    """Each fit starts from the whole study's."""

    def __init__(self, study: Study, whole: LogitFit) -> None:
        super().__init__(study)
        self._whole = whole

    def without(self, tasks: Flags) -> Refitter:
        return _WarmLogit(self.study.select(~tasks), self._whole)

    def fit(self, model: PooledLogit, progress: Progress = silent) -> LogitFit:
        return _fit(self.study, self._whole.coding, self._whole.coefficients[0], progress)
