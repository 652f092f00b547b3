"""The heterogeneity-controlled SVM in a learned metric."""

from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.models.base import Climb, Folds, Refit
from conjoint_core.models.directions import Directions
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.mixed_logit.tastes import directions_for, learn_tastes
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solver

_CHAINS, _ITERATIONS = 2, 1_800
_FOLD_ITERATIONS = 540  # of one chain


def covariance_root(directions: Directions, left_out: Flags, progress: Progress) -> Floats:
    """A root of the tastes' covariance, scaled so that the mean difference keeps its length."""
    chains, iterations = (1, _FOLD_ITERATIONS) if left_out.any() else (_CHAINS, _ITERATIONS)
    variances, axes = np.linalg.eigh(
        learn_tastes(directions, left_out, chains, iterations, progress)[1]
    )
    rows, root = directions.tasks.differences[:, : directions.count], axes * np.sqrt(variances)
    return root * (np.linalg.norm(rows) / np.linalg.norm(rows @ root))


class _Problem:
    """The paper's problem on differences times that root, which is the same as a new metric."""

    def __init__(self, directions: Directions, left_out: Flags, progress: Progress) -> None:
        self._directions, self._root = directions, covariance_root(directions, left_out, progress)
        rows, starts, respondent_starts = directions.without(left_out)
        self._solver = Solver(rows[:, : directions.count] @ self._root, starts[respondent_starts])

    def fit(
        self, model: SVMSettings, tol: float, threads: int | None, progress: Progress
    ) -> AdditiveFit:
        found = self._solver.solve(
            model.C, model.theta, tol=tol, threads=threads, progress=progress
        )
        return self._directions.fit(
            found.partworths @ self._root.T, found.objective, found.duality_gap
        )


@dataclass(frozen=True, kw_only=True)
class CovarianceSVM(SVMSettings):
    """`LinearSVM` with ‖x‖² = xᵀΣ⁻¹x, where Σ is the covariance of tastes across respondents.

    The tastes that vary most are then shrunk least. Σ comes from the mixed logit in `tastes`,
    without skew, and every validation fold learns its own.
    """

    label = "Covariance SVM"
    purpose = "The paper's SVM, after learning which tastes vary between people. More accurate."
    climb = Climb(
        tuple(
            {"C": 2.0**c, "theta": 2.0**theta}
            for theta, cs in ((7, (2, 3, 4, 5, 6)), (4, (0, 2)))
            for c in cs
        ),
        ({"C": 1, "theta": 1},),
        budget=15,
    )

    C: float = 16.0
    theta: float = 128.0

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        """Fit to every task of the study; the duality gap certifies the SVM, given Σ."""
        directions = directions_for(study, self.title, _CHAINS)
        problem = _Problem(directions, np.zeros(study.n_tasks, np.bool_), part(progress, 0, 0.9))
        return problem.fit(self, self.tol, None, part(progress, 0.9, 1))

    def folds(self, study: Study, progress: Progress) -> Folds:
        directions = directions_for(study, self.title, 1)

        def without(tasks: Flags) -> Refit:
            problems: list[_Problem] = []

            def refit(model: CovarianceSVM, progress: Progress) -> AdditiveFit:
                problems[:] = problems or [_Problem(directions, tasks, part(progress, 0, 0.9))]
                return problems[0].fit(
                    model, max(model.tol, CERTIFIED_GAP), 1, part(progress, 0.9, 1)
                )

            return refit

        return without
