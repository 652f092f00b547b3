"""The heterogeneity-controlled SVM in a learned metric."""

from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.models.base import Climb, Refitter
from conjoint_core.models.directions import DenseRefitter, Directions
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.mixed_logit.priors import taste_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, directions_for
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.mcmc.chain import FOR_MEANS
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solver

_CHAINS, _ITERATIONS = 2, 1_800
_FOLD_ITERATIONS = 540  # of one chain


def covariance_root(directions: Directions, left_out: Flags, progress: Progress) -> Floats:
    """A root of the tastes' covariance, scaled so that the mean difference keeps its length."""
    chains, iterations = (1, _FOLD_ITERATIONS) if left_out.any() else (_CHAINS, _ITERATIONS)
    logit = MixedLogit(directions, taste_prior, range(chains), FOR_MEANS, left_out)
    covariance = logit.run_to(iterations, progress).covariance
    variances, axes = np.linalg.eigh(directions.basis.T @ covariance @ directions.basis)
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

    The tastes that vary most are then shrunk least. Σ comes from the mixed logit,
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

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _WarmCovarianceSVM(directions_for(study, self.title, 1))


class _WarmCovarianceSVM(DenseRefitter):
    """Learns the covariance at its first fit, and starts each later one from the last."""

    _problem: _Problem | None = None

    def fit(self, model: CovarianceSVM, progress: Progress = silent) -> AdditiveFit:
        if self._problem is None:
            self._problem = _Problem(self.directions, self.left_out, part(progress, 0, 0.9))
        return self._problem.fit(model, max(model.tol, CERTIFIED_GAP), 1, part(progress, 0.9, 1))
