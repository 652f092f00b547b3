"""The linear heterogeneity-controlled SVM."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.base import Climb, Model, Refitter
from conjoint_core.models.coding import Pairs, centre, coding_of
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.settings import (
    C_SETTING,
    LARGEST_C,
    SMALLEST_C,
    THETA_SETTING,
    Setting,
    check_range,
)
from conjoint_core.models.svm.features import Features
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, DEFAULT_GAP, Solution, Solver
from conjoint_core.solvers.svm.reference import solve_with_cvxpy

MOST_REFERENCE_PAIRS = 150_000
_ROUGH_GAP = 1e-4  # enough for a starting point


def freedom_rank(C: float, theta: float) -> tuple[float, ...]:
    """Sorts by a person's freedom, and along each ridge back the way that the last one came."""
    freedom = round(math.log2(C / max(theta, 1.0)))
    return freedom, theta * (-1) ** freedom, C


def _fit(study: Study, pairs: Pairs, solution: Solution) -> AdditiveFit:
    coefficients = np.ascontiguousarray(solution.partworths)
    centre(pairs.coding, coefficients)  # the optimum is centred, but a point near it need not be
    return AdditiveFit(study, solution.objective, solution.duality_gap, pairs.coding, coefficients)


class _WarmSVM(Refitter):
    """Each fit starts from the solver's last solution, and a fold from the whole study's."""

    def __init__(self, study: Study, pairs: Pairs, solver: Solver) -> None:
        super().__init__(study)
        self._pairs, self._solver = pairs, solver

    def without(self, tasks: Flags) -> Refitter:
        return _WarmSVM(self.study, self._pairs, self._solver.without(self._pairs.of_tasks(tasks)))

    def fit(self, model: "LinearSVM", progress: Progress = silent) -> AdditiveFit:
        tol = max(model.tol, CERTIFIED_GAP)
        solution = self._solver.solve(model.C, model.theta, tol=tol, threads=1, progress=progress)
        return _fit(self.study, self._pairs, solution)


@dataclass(frozen=True, kw_only=True)
class SVMSettings(Model):
    """What the models on the linear solver share."""

    settings: ClassVar[tuple[Setting, ...]] = (C_SETTING, THETA_SETTING)
    pooling = "theta"

    C: float = 1.0
    theta: float = 1.0
    tol: float = DEFAULT_GAP

    def __post_init__(self) -> None:
        check_range("C", self.C, SMALLEST_C, LARGEST_C)
        if not 0 <= self.theta < math.inf:
            raise InputError(f"θ (theta) must be a number of 0 or more; it is {self.theta:g}.")

    @property
    def rank(self) -> tuple[float, ...]:
        return freedom_rank(self.C, self.theta)

    def features(
        self, study: Study, left_out: Flags | None = None, progress: Progress = silent
    ) -> Features:
        """They do not depend on C and θ, or on the answers to the tasks that are `left_out`."""
        return Features(study, Pairs(study, coding_of(study)), None, None)


@dataclass(frozen=True, kw_only=True)
class LinearSVM(SVMSettings):
    """Problem (6) of López, Maldonado and Montoya (2017), with d = chosen − other:

        minimise ½ Σᵢ (‖wᵢ‖² + θ‖wᵢ − w₀‖²) + C Σ max(0, 1 − wᵢ·d)

    Parameters
    ----------
    C : the price of explaining a choice badly, from 1e-9 to 2²⁰.
    theta : the pull towards the population. At 0, every respondent has a separate SVM.
    tol : the relative duality gap to aim for; validation folds stop at 1e-6.
    """

    label = "The paper's exact SVM"
    purpose = "Exactly the paper's model, which pulls every taste and every person alike."
    quick = True
    # A person's freedom is C/(1+θ). The seeds cut across that ridge at three values of θ.
    climb = Climb(
        tuple(
            {"C": 2.0**c, "theta": 2.0**theta}
            for theta, cs in ((7, (0, 2, 4, 6)), (3, (-3, -1)), (2, (-7,)), (0, (-5, -2)))
            for c in cs
        ),
        ({"C": 1, "theta": 1},),
    )

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        """Fit to every task of the study, certified by the duality gap."""
        pairs = Pairs(study, coding_of(study))
        solver = Solver(pairs, pairs.respondent_starts)
        return _fit(study, pairs, solver.solve(self.C, self.theta, tol=self.tol, progress=progress))

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        pairs = Pairs(study, coding_of(study))
        solver = Solver(pairs, pairs.respondent_starts)
        solver.solve(self.C, self.theta, tol=_ROUGH_GAP, progress=progress)
        return _WarmSVM(study, pairs, solver)

    def reference_fit(self, study: Study) -> AdditiveFit:
        """The same fit by cvxpy and Clarabel: an independent check, hundreds of times slower."""
        coding = coding_of(study)
        pairs = Pairs(study, coding)
        if pairs.shape[0] > MOST_REFERENCE_PAIRS:
            raise InputError(
                f"The reference solver takes up to {MOST_REFERENCE_PAIRS:,} comparisons, and this "
                f"study has {pairs.shape[0]:,}. The duality gap certifies the fit at any size."
            )
        coefficients, objective = solve_with_cvxpy(
            pairs[:], pairs.respondent_starts, self.C, self.theta
        )
        return AdditiveFit(study, objective, None, coding, coefficients)
