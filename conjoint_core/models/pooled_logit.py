"""The pooled multinomial logit: one set of partworths for everyone."""

from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.coding import Coding, Pairs, coding_of
from conjoint_core.errors import Progress, silent
from conjoint_core.models.base import Fit, Folds, Model, Refit
from conjoint_core.solvers.logit import solve_logit
from conjoint_core.study import Study


def _fit(study: Study, coding: Coding, start: Floats | None, progress: Progress) -> Fit:
    pairs = Pairs(study, coding)
    found = solve_logit(pairs, pairs.task_starts, start, progress)
    weights = np.tile(found.weights, (study.n_respondents, 1))
    return Fit(study, coding, weights, found.objective, None)


@dataclass(frozen=True)
class PooledLogit(Model):
    """Maximum likelihood with P(choice) ∝ exp(w·x): the baseline for individual models."""

    title = "Pooled logit"

    def fit(self, study: Study, *, progress: Progress = silent) -> Fit:
        return _fit(study, coding_of(study), None, progress)

    def folds(self, study: Study, progress: Progress) -> Folds:
        whole = self.fit(study, progress=progress)

        def without(tasks: Flags) -> Refit:
            return lambda _, report: _fit(
                study.select(~tasks), whole.coding, whole.weights[0], report
            )

        return without
