"""The default model: the heterogeneity-controlled SVM, told what is known about the people."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.base import Climb, Refitter
from conjoint_core.models.coding import Interactions, Pairs, coding_of
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.mixed_logit.population import Population, population_of
from conjoint_core.models.settings import C_SETTING, THETA_SETTING, Setting
from conjoint_core.models.svm.features import Features
from conjoint_core.models.svm.linear_svm import SVMSettings, freedom_rank
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solver

_UNSEEN = 1e-9  # of the covariance's largest eigenvalue
_SHIFT = 0.5  # the length of the traits' column; short, so that people share its coefficient

COVARIANCE = Setting(
    name="covariance",
    symbol="pull",
    meaning="which tastes are pulled together",
    advice="The paper pulls all tastes towards the average alike. With the learned covariance, "
    "those in which people differ most are pulled least.",
    grid=(0, 1),
    span=(0, 1),
    words=("equal pull", "learned covariance"),
)


def covariance_root(population: Population) -> Floats:
    """(coded columns, directions in which tastes vary): R, with R·Rᵀ = Σ."""
    variances, axes = np.linalg.eigh(population.covariance)
    seen = variances > _UNSEEN * variances[-1]
    return axes[:, seen] * np.sqrt(variances[seen])


@dataclass(frozen=True, kw_only=True)
class AdaptiveSVM(SVMSettings):
    """`LinearSVM` with three additions, each of which is left out if the data do not support it.

    - Lengths are measured by xᵀΣ⁻¹x, where Σ is the covariance of tastes across respondents.
    - Each person is pulled towards those who are in the same segments.
    - Pairs of attributes may interact.

    Σ and the segments' effects come from a mixed logit; see `mixed_logit.population`.

    Parameters
    ----------
    C, theta, tol : as in `LinearSVM`.
    covariance : 1 for the learned covariance, or 0 for the paper's equal pull.
    interactions : pairs of attribute names. By default `tune` finds them.
    """

    label = "Heterogeneity-controlled SVM"
    purpose = (
        "Individual partworths that borrow from everyone. It learns which tastes vary, how "
        "segments differ, and which attributes interact."
    )
    settings: ClassVar[tuple[Setting, ...]] = (C_SETTING, THETA_SETTING, COVARIANCE)
    quick = True
    # On the logit scale, C/θ near ⅛ suits nearly every study. Trying many more settings would
    # pick up the noise of the hit rate, so the automatic search stops after these.
    climb = Climb(
        (
            *({"C": C, "theta": 1024.0, "covariance": 1} for C in (64.0, 128.0, 256.0)),
            {"C": 16.0, "theta": 128.0, "covariance": 1},
            {"C": 4.0, "theta": 128.0, "covariance": 0},
            {"C": 16.0, "theta": 128.0, "covariance": 0},
            {"C": 0.25, "theta": 8.0, "covariance": 0},
        ),
        budget=7,
    )

    C: float = 128.0
    theta: float = 1024.0
    covariance: int = 1
    interactions: Interactions | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.covariance not in (0, 1):
            raise InputError(f"The covariance must be 1 (learned) or 0; it is {self.covariance}.")
        object.__setattr__(self, "covariance", int(self.covariance))

    @property
    def rank(self) -> tuple[float, ...]:
        return -self.covariance, *freedom_rank(self.C, self.theta)

    def features(
        self, study: Study, left_out: Flags | None = None, progress: Progress = silent
    ) -> Features:
        pairs = Pairs(study, coding_of(study, interactions=self.pairs))
        population = population_of(study, self.pairs, left_out, progress)
        if population is None:
            return Features(study, pairs, None, None)
        root = covariance_root(population) if self.covariance else None
        shifts = _SHIFT * population.shifts if population.shifts.any() else None
        return Features(study, pairs, root, shifts)

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        """Fit to every task of the study; the duality gap certifies the SVM on its features."""
        features = self.features(study, None, part(progress, 0, 0.9))
        solver = Solver(features, features.pairs.respondent_starts)
        return _solved(self, features, solver, self.tol, None, part(progress, 0.9, 1))

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _WarmAdaptiveSVM(study, np.zeros(study.n_tasks, np.bool_))


def _solved(
    model: AdaptiveSVM,
    features: Features,
    solver: Solver,
    tol: float,
    threads: int | None,
    progress: Progress,
) -> AdditiveFit:
    solution = solver.solve(model.C, model.theta, tol=tol, threads=threads, progress=progress)
    proof = solution.objective, solution.duality_gap
    coefficients = features.coefficients(solution.partworths)
    return AdditiveFit(features.study, *proof, features.pairs.coding, coefficients)


class _WarmAdaptiveSVM(Refitter):
    """Each fit starts from the last, unless its features are others."""

    def __init__(self, study: Study, left_out: Flags) -> None:
        super().__init__(study)
        self._left_out = left_out
        self._problems: dict[tuple[int, Interactions], tuple[Features, Solver]] = {}  # the last

    def without(self, tasks: Flags) -> Refitter:
        return _WarmAdaptiveSVM(self.study, self._left_out | tasks)

    def fit(self, model: AdaptiveSVM, progress: Progress = silent) -> AdditiveFit:
        key = model.covariance, model.pairs
        if key not in self._problems:
            self._problems.clear()
            features = model.features(self.study, self._left_out, part(progress, 0, 0.9))
            solver = Solver(features, features.pairs.respondent_starts)
            solver.leave_out(features.pairs.of_tasks(self._left_out))
            self._problems[key] = features, solver
        features, solver = self._problems[key]
        tol = max(model.tol, CERTIFIED_GAP)
        return _solved(model, features, solver, tol, 1, part(progress, 0.9, 1))
