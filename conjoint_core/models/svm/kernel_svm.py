"""The kernel heterogeneity-controlled SVM."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.arrays import Flags, distinct, sums
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.base import Climb, Model, Refitter
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.models.settings import (
    C_SETTING,
    LARGEST_C,
    SMALLEST_C,
    THETA_SETTING,
    Option,
    Setting,
    check_range,
    powers_of_two,
)
from conjoint_core.models.svm import kernels
from conjoint_core.models.svm.kernel_fit import KernelFit
from conjoint_core.models.svm.linear_svm import LinearSVM, freedom_rank
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.svm.kernel_sums import tables_of
from conjoint_core.solvers.svm.kernel_svm import DEFAULT_GAP, KernelSolver, Problem, bytes_needed
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP

_KEPT_KERNELS = 3  # problems that the folds share
_SIGMA = Setting(
    name="sigma",
    symbol="σ",
    meaning="smoothness",
    advice="Low σ lets combinations of levels have effects of their own. High σ comes close to "
    "the linear model, and needs a higher C.",
    grid=powers_of_two(0, 3),
    span=powers_of_two(-1, 4),
)
_DEGREE = Setting(
    name="degree",
    symbol="Degree",
    meaning="levels that interact",
    advice="Degree 2 lets pairs of levels interact, and 3 triples. Degree 1 is the linear model.",
    grid=(2, 3),
    span=(2, 3),
    extremes=(1, 4),
)
_SETTINGS = {
    "gaussian": (replace(C_SETTING, span=powers_of_two(-7, 15)), THETA_SETTING, _SIGMA),
    "polynomial": (
        replace(C_SETTING, grid=powers_of_two(-12, 2), span=powers_of_two(-14, 7)),
        THETA_SETTING,
        _DEGREE,
    ),
    "linear": (C_SETTING, THETA_SETTING),
}
_CLIMBS = {
    "gaussian": Climb(
        tuple(
            {"C": 2.0**c, "theta": 2.0**theta, "sigma": sigma}
            for sigma, theta, cs in (
                (2, 7, (4, 6)),
                (2, 3, (0, 2)),
                (4, 7, (5, 7)),
                (4, 4, (2, 4)),
                (4, 1, (-2, 2)),
                (1, 5, (4,)),
            )
            for c in cs
        ),
        ({"C": 1, "theta": 1}, {"C": 1, "sigma": 1}),
        budget=32,
    ),
    "polynomial": Climb(
        tuple(
            {"C": 2.0**c, "theta": 2.0**theta, "degree": 2}
            for theta, cs in ((7, (-3, -1, 1, 3)), (3, (-6, -4)), (0, (-9, -6)))
            for c in cs
        ),
        ({"C": 1, "theta": 1}, {"C": -3, "degree": 1}),
    ),
    "linear": LinearSVM.climb,
}


class _Comparisons:
    """A study as comparisons between its distinct profiles."""

    def __init__(self, study: Study, title: str) -> None:
        self.study, self.coding = study, coding_of(study)
        self.pairs, rows = Pairs(study, self.coding), kernels.profiles_of(study)
        firsts, self._shown = distinct(rows)
        self._profiles = rows[firsts]
        limits.check_memory(
            bytes_needed(self.pairs.respondent_starts, *self._profiles.shape), title
        )
        for each in study.attributes:
            remedy = "Round its amounts, or use the heterogeneity-controlled SVM (svm)."
            subject = f"For a kernel model, “{each.name}”"
            limits.check(len(each.levels), limits.KERNEL_AMOUNTS, subject, "values", remedy)

    def problem(self, model: "KernelSVM", progress: Progress = silent) -> Problem:
        degree = {"gaussian": 0, "linear": 1, "polynomial": model.degree}[model.kernel]
        coding = self.coding
        tables = kernels.polynomial(coding) if degree else kernels.gaussian(coding, model.sigma)
        kernel = tables_of(list(tables), degree)
        winners, losers = self._shown[self.pairs.winners], self._shown[self.pairs.losers]
        return Problem(
            kernel, self._profiles, winners, losers, self.pairs.respondent_starts, progress
        )

    def fit(
        self, solver: KernelSolver, model: "KernelSVM", tol: float, progress: Progress
    ) -> KernelFit:
        solution = solver.solve(float(model.C), float(model.theta), tol=tol, progress=progress)
        own = sums(self.pairs.winners, solution.own, len(self._shown))
        own[self.pairs.losers] = -solution.own
        return KernelFit(
            study=self.study,
            objective=solution.objective,
            duality_gap=solution.duality_gap,
            kernel=solver.problem.kernel,
            profiles=self._profiles,
            shown=self._shown,
            shared=solution.centre,
            own=own,
        )


@dataclass(frozen=True, kw_only=True)
class KernelSVM(Model):
    """Problem (9) of López, Maldonado and Montoya (2017): `LinearSVM` in a kernel's features.

    Parameters
    ----------
    kernel : "gaussian", exp(−‖x − y‖²/2σ²); "polynomial", (x·y + 1) to the degree; or "linear".
    C : the price of explaining a choice badly, from 1e-9 to 2²⁰.
    theta : the pull towards the population, up to 2¹⁶. At 0, the respondents are separate SVMs.
    sigma : the Gaussian's width, from 0.01 to 1,000. Two levels of one attribute are √2 apart.
    degree : the polynomial's, from 1 to 5.
    tol : the relative duality gap to aim for; validation folds stop at 1e-6.
    """

    label = "Kernel SVM"
    purpose = "The same SVM with interactions: for when some levels only work together."
    options = (
        Option(
            "kernel",
            "Kernel",
            "Gaussian allows interactions of any order, polynomial up to its degree, and linear "
            "none.",
            parse=str.lower,
            choices=tuple(_SETTINGS),
        ),
    )
    pooling = "theta"

    kernel: str = "gaussian"
    C: float = 1.0
    theta: float = 1.0
    sigma: float = 2.0
    degree: int = 2
    tol: float = DEFAULT_GAP

    def __post_init__(self) -> None:
        if self.kernel not in _SETTINGS:
            raise InputError(f"The kernel must be {' or '.join(_SETTINGS)}, not “{self.kernel}”.")
        check_range("C", self.C, SMALLEST_C, LARGEST_C)
        check_range("θ (theta) of a kernel model", self.theta, 0, 2.0**16)
        check_range("σ (sigma)", self.sigma, 0.01, 1000)
        check_range("The degree", self.degree, 1, 5, whole=True)
        object.__setattr__(self, "degree", int(self.degree))

    @property
    def title(self) -> str:
        return f"{self.kernel.capitalize()} kernel SVM"

    @property
    def settings(self) -> tuple[Setting, ...]:
        return _SETTINGS[self.kernel]

    @property
    def climb(self) -> Climb:
        return _CLIMBS[self.kernel]

    @property
    def rank(self) -> tuple[float, ...]:
        return self.degree, -self.sigma, *freedom_rank(self.C, self.theta)

    def fit(self, study: Study, *, progress: Progress = silent) -> KernelFit:
        """Fit to every task of the study, certified by the duality gap."""
        comparisons = _Comparisons(study, self.title)
        solver = KernelSolver(comparisons.problem(self, part(progress, 0, 0.1)))
        return comparisons.fit(solver, self, self.tol, part(progress, 0.1, 1))

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        comparisons = _Comparisons(study, self.title)
        problem_of = functools.lru_cache(_KEPT_KERNELS)(comparisons.problem)
        return _WarmKernelSVM(comparisons, problem_of, np.zeros(study.n_tasks, np.bool_))


class _WarmKernelSVM(Refitter):
    """All folds share the problems of the last few kernels. Each keeps one kernel's solver."""

    def __init__(
        self,
        comparisons: _Comparisons,
        problem_of: Callable[[KernelSVM], Problem],
        left_out: Flags,
    ) -> None:
        super().__init__(comparisons.study)
        self._comparisons, self._problem_of, self._left_out = comparisons, problem_of, left_out
        self._solvers: dict[KernelSVM, KernelSolver] = {}

    def without(self, tasks: Flags) -> Refitter:
        return _WarmKernelSVM(self._comparisons, self._problem_of, self._left_out | tasks)

    def fit(self, model: KernelSVM, progress: Progress = silent) -> KernelFit:
        kernel = replace(model, C=1.0, theta=1.0)
        if kernel not in self._solvers:
            self._solvers.clear()
            used = ~self._comparisons.pairs.of_tasks(self._left_out)
            self._solvers[kernel] = KernelSolver(self._problem_of(kernel), used, threads=1)
        tol = max(model.tol, CERTIFIED_GAP)
        return self._comparisons.fit(self._solvers[kernel], model, tol, progress)
