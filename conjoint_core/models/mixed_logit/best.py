"""The most accurate model here."""

from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.models.base import Folds, Model, Refit
from conjoint_core.models.directions import Directions
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.mixed_logit.tastes import directions_for, learn_tastes
from conjoint_core.progress import Progress, silent

_SKEW = 0.8  # at 1, nobody could go against a crowd that agrees
_CHAINS, _ITERATIONS = 4, 1_800
_FOLD_ITERATIONS = 540  # of one chain; folds only calibrate and validate


def _fit(
    directions: Directions, left_out: Flags, chains: int, iterations: int, progress: Progress
) -> AdditiveFit:
    """A typical difference in utility is 1, so that a fold's short chain has the fit's scale."""
    coefficients, _ = learn_tastes(directions, left_out, chains, iterations, progress, _SKEW)
    rows = directions.tasks.differences[:, : directions.count]
    typical = np.sqrt(
        np.vdot(coefficients @ (rows.T @ rows), coefficients) / (len(rows) * len(coefficients))
    )
    return directions.fit(coefficients / typical, None, None)


@dataclass(frozen=True)
class Best(Model):
    """Posterior means of the mixed logit in `tastes`. It has no settings, and fixed seeds."""

    label = "Best (Bayesian mixed logit)"
    purpose = "The most accurate on real studies, with nothing to tune. It has no interactions."

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        directions = directions_for(study, self.title, _CHAINS)
        return _fit(directions, np.zeros(study.n_tasks, np.bool_), _CHAINS, _ITERATIONS, progress)

    def folds(self, study: Study, progress: Progress) -> Folds:
        directions = directions_for(study, self.title, 1)

        def without(tasks: Flags) -> Refit:
            return lambda _, report: _fit(directions, tasks, 1, _FOLD_ITERATIONS, report)

        return without
