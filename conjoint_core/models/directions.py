"""Differences in the directions that a design identifies, for models that need dense matrices."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from conjoint_core.arrays import Flags, Floats, starts_of
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.base import Model, Refitter
from conjoint_core.models.coding import Coding, Pairs, coding_of
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.compiled.simd import with_padding
from conjoint_core.solvers.logit.multinomial import Tasks
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solution

_FINAL_GAP = 1e-10
_UNSEEN = 1e-11  # of the design's largest eigenvalue


def span_of(study: Study, coding: Coding) -> Floats:
    """(coded columns, directions): an orthonormal basis of the span of all differences."""
    squares, axes = np.linalg.eigh(Pairs(study, coding).gram())
    return axes[:, squares > _UNSEEN * squares[-1]]


class Directions:
    """A study's differences, in the basis of their span.

    It drops what no choice can reveal: each attribute's sum, and confounded contrasts. Lengths
    and angles stay, so a penalty or prior that treats all directions alike is unchanged. The
    span depends on the design alone, so folds may share it.
    """

    def __init__(
        self, study: Study, title: str, coding: Coding | None = None, basis: Floats | None = None
    ) -> None:
        """`title` names the model in a refusal. The coding and basis are by default the study's."""
        self.study, self.coding = study, coding or coding_of(study)
        self._pairs = pairs = Pairs(study, self.coding)
        rows, width = pairs.shape
        limits.check_memory(3 * 8 * rows * width, title)
        self.basis = span_of(study, self.coding) if basis is None else basis
        self.count = self.basis.shape[1]
        if not self.count:
            raise InputError(f"{title} needs tasks whose alternatives differ; none here do.")
        differences = np.concatenate([with_padding(d @ self.basis) for d in pairs.parts()])
        self.tasks = Tasks(differences, pairs.task_starts, study.respondent_starts)

    def without(self, tasks: Flags) -> Tasks:
        """The tasks that are not flagged."""
        rows, starts, respondent_starts = self.tasks
        kept = rows[self._pairs.of_tasks(~tasks)], starts_of(np.diff(starts)[~tasks])
        return Tasks(*kept, starts_of(~tasks)[respondent_starts])

    def zeros(self) -> Floats:
        return np.zeros((self.study.n_respondents, self.count))

    def fit(self, coefficients: Floats, objective: float | None, gap: float | None) -> AdditiveFit:
        return AdditiveFit(self.study, objective, gap, self.coding, coefficients @ self.basis.T)


class DenseRefitter(Refitter):
    """All folds share the study's directions. Each knows which tasks it leaves out."""

    def __init__(self, directions: Directions, left_out: Flags | None = None) -> None:
        super().__init__(directions.study)
        self.directions = directions
        self.left_out = np.zeros(self.study.n_tasks, np.bool_) if left_out is None else left_out

    def without(self, tasks: Flags) -> Self:
        return type(self)(self.directions, self.left_out | tasks)


@dataclass(frozen=True)
class DenseModel(Model):
    """A model whose solver improves a matrix of coefficients in those directions."""

    @abstractmethod
    def solve(self, tasks: Tasks, start: Floats, tol: float, progress: Progress) -> Solution:
        """Solve from the coefficients `start` to a relative duality gap of `tol`."""

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        """Fit to every task of the study, certified by the duality gap."""
        directions = Directions(study, self.title)
        found = self.solve(directions.tasks, directions.zeros(), _FINAL_GAP, progress)
        return directions.fit(found.partworths, found.objective, found.duality_gap)

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _WarmDenseModel(Directions(study, self.title))


class _WarmDenseModel(DenseRefitter):
    """Each fit starts from the coefficients of the one before."""

    _last: Floats | None = None

    @cached_property
    def _tasks(self) -> Tasks:
        return self.directions.without(self.left_out)

    def fit(self, model: DenseModel, progress: Progress = silent) -> AdditiveFit:
        start = self.directions.zeros() if self._last is None else self._last
        solution = model.solve(self._tasks, start, CERTIFIED_GAP, progress)
        self._last = solution.partworths
        return self.directions.fit(self._last, solution.objective, solution.duality_gap)
