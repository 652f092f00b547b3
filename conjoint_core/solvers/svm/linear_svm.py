"""The solver of the linear heterogeneity-controlled SVM.

This is problem (6) of López, Maldonado and Montoya (2017), "Simultaneous preference estimation
and heterogeneity control for choice-based conjoint via support vector machines":

    minimise  ½ Σᵢ (‖wᵢ‖² + θ·‖wᵢ − w₀‖²) + C Σᵢ Σ_d max(0, 1 − d·wᵢ)

Each of N respondents has partworths wᵢ and some *differences* d: a chosen alternative's coded row
minus another's. The best w₀ is the mean of the wᵢ. Respondents are coupled only through the
*centre* m = θ·w₀/(1+θ), so the method, which `docs/methods.md` derives, is:

1. For a fixed m, `blocks` solves each respondent exactly. That gives wᵢ = m + uᵢ, with the
   *deviation* uᵢ = Σ a·d and multipliers 0 ≤ a ≤ C/(1+θ). The paper's α is (1+θ)·a.
2. What is left is a smooth convex function of m, with gradient m − θ·mean(uᵢ). `newton` minimises
   it in a handful of *passes* over the respondents. The mean of the uᵢ is called the *drift*.
3. The primal and dual objectives are evaluated afresh. Their gap proves the result optimal.

Differences are (rows, columns), and partworths (respondents, columns). Inside, every vector over
the columns is padded with zeros for `simd`.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers, ranges, starts_of
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.compiled.simd import padded
from conjoint_core.solvers.svm.batches import (
    Batch,
    Differences,
    Totals,
    mean_totals,
    solve_batch,
    split,
)
from conjoint_core.solvers.svm.blocks import UNBUILT, hinge_loss, set_bounds
from conjoint_core.solvers.svm.newton import Point, minimise
from conjoint_core.threads import parallel_map

CERTIFIED_GAP = 1e-6  # the largest relative duality gap that counts as a proof
DEFAULT_GAP = 1e-12  # partworths are good to about its square root
_PATIENCE = 40  # passes, after which a certified gap will do
_SMALLEST_BOUND = 1e-9  # below it, uᵢ drowns in the rounding of m
_PILOT_STRIDE = 8  # a pilot fit takes every eighth respondent
_SMALLEST_PILOT = 100  # respondents
_WEAK_PULL = 0.5  # below this θ, the start matters too little for a pilot
_ATTEMPTS = 8


@dataclass(frozen=True)
class Solution:
    """Partworths, one row a respondent, and the proof that they are optimal."""

    partworths: Floats
    objective: float
    duality_gap: float  # (primal − dual) / primal
    passes: int


class _HasGap(Protocol):
    @property
    def duality_gap(self) -> float: ...


Result = TypeVar("Result", bound=_HasGap)


def certified(
    attempt: Callable[[], Result], batches: Sequence[Batch], C: float, theta: float, tol: float
) -> Result:
    """The first attempt within `tol` or `CERTIFIED_GAP`; later ones have fresh tableaus."""
    for _ in range(_ATTEMPTS):
        result = attempt()
        if result.duality_gap <= max(tol, CERTIFIED_GAP):
            return result
        for batch in batches:
            batch.state.pivots[:] = UNBUILT
    raise ConvergenceError(
        f"The fit at C = {C:g} and θ = {theta:g} could not be proved optimal (duality gap "
        f"{result.duality_gap:.1e}). Try less extreme settings."
    )


class _Pass(NamedTuple):
    """Means over respondents, after all were solved for one centre."""

    number: int
    mean: Floats  # of wᵢ
    drift: Floats  # of uᵢ
    multiplier_sum: float  # of Σa
    squared_deviation: float  # of ‖uᵢ‖²


class Solver:
    """Solves for any C and θ on one set of differences, each time from the last solution.

    Respondent i owns the rows `starts[i]:starts[i + 1]` of `differences`.
    """

    def __init__(self, differences: Differences, starts: Integers) -> None:
        self._differences, self._starts = differences, starts
        self._batches = split(differences, starts)
        rows, self._columns = differences.shape
        sample = differences[:: rows // 500 + 1]
        # Each column's mean square, kept above zero for a level that the sample misses.
        self._mean_squares = np.zeros(padded(self._columns))
        self._mean_squares[: self._columns] = np.einsum("ij,ij->j", sample, sample) + 0.1
        self._mean_squares /= len(sample) + 1
        self._used = np.ones(rows, dtype=np.bool_)
        self._mean: Floats | None = None  # w₀ of the last solution

    def without(self, rows: Flags) -> Self:
        """A solver that leaves these rows out, and starts from this one's solution."""
        twin = copy.copy(self)
        twin._batches = [batch.copy() for batch in self._batches]
        twin._used = self._used & ~rows
        return twin

    def leave_out(self, rows: Flags) -> None:
        """Leave these rows out from now on."""
        self._used = self._used & ~rows

    def multipliers(self) -> Floats:
        """The last solution's α as shares of C, from which anyone can recompute the gap."""
        states = [batch.state for batch in self._batches]
        multipliers = np.concatenate([state.multipliers for state in states])
        bounds = np.concatenate([state.bounds for state in states])
        return multipliers / np.where(bounds > 0, bounds, 1)

    def solve(
        self,
        C: float,
        theta: float,
        *,
        tol: float = DEFAULT_GAP,
        threads: int | None = None,
        progress: Progress = silent,
    ) -> Solution:
        """Solve to a relative duality gap of `tol`, or as near as rounding allows.

        Raises ConvergenceError unless the gap is within `tol` or `CERTIFIED_GAP`.
        """
        C, theta = float(C), float(theta)  # an int would compile the kernels again
        # Past this θ the multipliers no longer change; the certificate uses the true one.
        capped_theta = min(theta, C / _SMALLEST_BOUND)

        def attempt() -> Solution:
            last = self._descend(C, capped_theta, tol, threads, progress)
            return self._certify(C, theta, capped_theta, last, threads)

        return certified(attempt, self._batches, C, theta, tol)

    def _pilot(self, C: float, theta: float, threads: int | None, progress: Progress) -> Floats:
        """A first w₀. In a large study it comes from a sample of respondents."""
        people = np.arange(0, len(self._starts) - 1, _PILOT_STRIDE)
        if len(people) < _SMALLEST_PILOT or theta < _WEAK_PULL:
            # w₀ if every multiplier were C, shortened so that a typical margin stays under 1.
            first = self._batches[0].blocks()
            mean = C * np.einsum("ij->j", first.differences) / len(first.deviations)
            return mean / (1 + (self._mean_squares * mean).dot(mean) ** 0.5)
        sizes = np.diff(self._starts)[people]
        pilot = Solver(self._differences[ranges(self._starts[people], sizes)], starts_of(sizes))
        return pilot._descend(C, theta, 0.01 / len(people), threads, part(progress, 0, 0.05)).mean

    def _descend(
        self, C: float, theta: float, tol: float, threads: int | None, progress: Progress
    ) -> _Pass:
        """Minimise over the centre, and return the last pass over the respondents."""
        mean = self._pilot(C, theta, threads, progress) if self._mean is None else self._mean
        people, width = len(self._starts) - 1, len(mean)
        variance_shares = self._mean_squares / self._mean_squares.sum()
        passes: list[_Pass] = []

        def most_free() -> float:
            """With more free rows, a respondent's part of the Hessian is estimated in this pass.

            A rough Hessian is as good for a cold start's long steps, and under a weak pull.
            """
            rough_passes = 2 if self._mean is None else 0
            if len(passes) < rough_passes:
                return 0.0
            return min(theta / 8, 3.0) * 2.0 ** min(len(passes) - rough_passes, 20)

        def visit(centre: Floats, batch: Batch) -> Totals:
            progress(1 - 0.6 ** (len(passes) + batch.rows.start / max(len(self._used), 1)))
            blocks = batch.blocks()
            if not passes:
                set_bounds(blocks, C / (1 + theta), self._used[batch.rows])
            return solve_batch(blocks, centre, most_free())

        def evaluate(centre: Floats) -> Point:
            totals = parallel_map(partial(visit, centre), self._batches, threads)
            curvature, drift, multiplier_sum, square, skipped = mean_totals(totals, people)
            passes.append(_Pass(len(passes) + 1, centre + drift, drift, multiplier_sum, square))
            # The value is the primal and half the squared gradient the gap, each times
            # θ / (N·(1+θ)).
            individual = multiplier_sum - centre.dot(drift) - square / 2
            value = centre.dot(centre) / 2 + theta * individual
            gradient, hessian = centre - theta * drift, theta * curvature
            # A projector on k random rows has trace k, shared out as the columns' variances are.
            diagonal = hessian.ravel()[:: width + 1]
            diagonal += 1 + theta * np.minimum(1.2 * skipped * variance_shares, 1)
            enough = tol if len(passes) < _PATIENCE else max(tol, CERTIFIED_GAP)
            done = gradient.dot(gradient) / 2 <= 0.9 * enough * value
            return Point(centre, value, gradient, hessian, done)

        minimise(evaluate, mean * (theta / (1 + theta)), self._mean_squares)
        self._mean = passes[-1].mean
        return passes[-1]

    def _certify(
        self, C: float, theta: float, capped_theta: float, last: _Pass, threads: int | None
    ) -> Solution:
        """Evaluate the primal at the partworths and the dual at α = (1 + capped_theta)·a."""
        people, alpha_per_a = len(self._starts) - 1, 1 + capped_theta
        shrink = alpha_per_a / (1 + theta)
        centre = last.mean - shrink * last.drift
        losses = parallel_map(
            lambda batch: hinge_loss(batch.blocks(), centre, shrink), self._batches, threads
        )
        squared_drift = last.drift.dot(last.drift)
        scatter = (
            alpha_per_a * shrink * (last.squared_deviation - squared_drift)
        )  # (1+θ)·mean‖wᵢ − w₀‖²
        primal = float(people * (last.mean.dot(last.mean) + scatter) / 2 + C * sum(losses))
        dual = float(
            people
            * (alpha_per_a * last.multiplier_sum - (alpha_per_a**2 * squared_drift + scatter) / 2)
        )
        partworths = np.concatenate([batch.state.deviations for batch in self._batches])
        partworths *= shrink
        partworths += centre
        gap = abs(primal - dual) / primal if primal else 0.0
        return Solution(partworths[:, : self._columns], primal, gap, last.number)
