"""The solver of the kernel heterogeneity-controlled SVM.

This is the problem of `linear_svm`, whose words it uses, with each difference taken in a kernel's
feature space: d = φ(winner) − φ(loser). López, Maldonado and Montoya (2017) give its dual as (9)
and (10), and `docs/methods.md` derives the method:

1. `Problem` factors each respondent's small Gram matrix, which gives ordinary rows with the same
   inner products as their differences.
2. For a fixed centre m, `blocks` solves each respondent exactly on those rows. The centre enters
   only through the margin that it leaves each row to reach.
3. m is a function, so L-BFGS takes the place of Newton's method.
4. The primal and dual objectives are evaluated afresh. Their gap proves the result optimal.

A *function* is a (2, distinct profiles) array: its coefficients c in Σ c·K(profile, ·), and its
values at the profiles. Inner products and line searches then need no kernel, and each step costs
one product with `KernelSums`.
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dpstrf

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.compiled.simd import padded
from conjoint_core.solvers.svm.batches import (
    KEPT_BYTES,
    Batch,
    Totals,
    mean_totals,
    solve_batch,
    split,
)
from conjoint_core.solvers.svm.blocks import hinge_loss, set_bounds
from conjoint_core.solvers.svm.kernel_sums import KernelSums, Tables, difference_gram
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, certified
from conjoint_core.threads import parallel_map

DEFAULT_GAP = 1e-9
_MEMORY = 30  # steps that L-BFGS remembers
_PATIENCE = 300  # steps, after which a certified gap will do
_MOST_STEPS = 10_000
_MOST_TRIALS = 40  # in one line search
_FLAT_ENOUGH = 0.3  # of the slope at the start of a line search
_NO_CURVATURE = -1.0  # as the most free rows for which `blocks` computes it
_COEFFICIENTS, _VALUES = 0, 1  # the rows of a function


def bytes_needed(starts: Integers, profiles: int, attributes: int) -> float:
    """About the peak memory of one fit: factors, tableaus, L-BFGS's history and the plan."""
    sizes = padded(np.diff(starts))
    factors, tableaus = 2 * int(starts[-1]) * sizes.max(), min(8 * sizes @ sizes, KEPT_BYTES) / 8
    return 8.0 * (factors + tableaus + profiles * (4 * _MEMORY + 20 + 5 * attributes))


class Problem:
    """Comparisons between distinct profiles, with all that depends on the kernel alone.

    Comparison r prefers profile `winners[r]` to `losers[r]`, and respondent i owns the
    comparisons `starts[i]:starts[i + 1]`.
    """

    def __init__(
        self,
        kernel: Tables,
        profiles: Integers,
        winners: Integers,
        losers: Integers,
        starts: Integers,
        progress: Progress = silent,
    ) -> None:
        self.kernel, self.profiles = kernel, profiles
        self.winners, self.losers, self.starts = winners, losers, starts
        self.sums = KernelSums(kernel, profiles, profiles)
        # Rows with the same inner products as each respondent's differences in feature space.
        factors = np.zeros((len(winners), padded(max(np.diff(starts).max(), 1))))
        widest = 1
        for first, last in pairwise(starts.tolist()):
            progress(first / max(len(winners), 1))
            if last > first:
                gram = np.zeros((last - first, last - first))
                span = slice(first, last)
                difference_gram(kernel, profiles[winners[span]], profiles[losers[span]], gram)
                upper, order, rank, _ = dpstrf(gram.T, overwrite_a=True)
                factors[first + order - 1, :rank] = upper[:rank].T
                widest = max(widest, rank)
        self.factors = np.ascontiguousarray(factors[:, : padded(widest)])


@dataclass(frozen=True)
class KernelSolution:
    """Respondent i's utility is Σ centre·K(profile, ·) + Σ own·(K(winner, ·) − K(loser, ·))."""

    centre: Floats  # (profiles,)
    own: Floats  # (comparisons,) α/(1+θ)
    objective: float
    duality_gap: float
    steps: int


def _inner(first: Floats, second: Floats) -> float:
    """The inner product of two functions in the kernel's feature space."""
    return float(np.einsum("i,i", first[_COEFFICIENTS], second[_VALUES]))


def _quasi_newton(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """The L-BFGS direction, from past steps, the gradient's changes, and their products."""
    direction, shares = -gradient, []
    for step, change, product in reversed(history):
        shares.append(_inner(step, direction) / product)
        direction -= shares[-1] * change
    if history:
        _, change, product = history[-1]
        direction *= product / _inner(change, change)
    for (step, change, product), share in zip(history, reversed(shares), strict=True):
        direction += (share - _inner(change, direction) / product) * step
    return direction


class KernelSolver:
    """Solves for any C and θ on the `used` comparisons, each time from the last solution."""

    def __init__(self, problem: Problem, used: Flags | None = None, threads: int | None = None):
        self.problem, self._threads = problem, threads
        self._used = np.ones(len(problem.winners), dtype=np.bool_) if used is None else used
        self._batches = split(problem.factors, problem.starts)
        self._people = len(problem.starts) - 1
        self._origin = np.zeros(problem.factors.shape[1])
        self._mean = np.zeros((2, len(problem.profiles)))  # w₀
        # The means of Σa and ‖uᵢ‖² at the last centre:
        self._multiplier_sum = self._squared_deviation = 0.0

    def solve(
        self, C: float, theta: float, *, tol: float = DEFAULT_GAP, progress: Progress = silent
    ) -> KernelSolution:
        """Solve to a relative duality gap of `tol`, or as near as rounding allows.

        Raises ConvergenceError unless the gap is within `tol` or `CERTIFIED_GAP`.
        """
        for batch in self._batches:
            set_bounds(batch.blocks(), C / (1 + theta), self._used[batch.rows])

        def attempt() -> KernelSolution:
            centre, steps = self._descend(theta, tol, progress)
            return self._certify(C, theta, centre, steps, part(progress, 1, 1))

        return certified(attempt, self._batches, C, theta, tol)

    def _function(self, coefficients: Floats, progress: Progress) -> Floats:
        return np.stack([coefficients, self.problem.sums(coefficients, self._threads, progress)])

    def _set_targets(self, batch: Batch, values: Floats) -> None:
        """Leave to a batch's uᵢ what the centre, with these values, lacks of each margin."""
        winners, losers = self.problem.winners[batch.rows], self.problem.losers[batch.rows]
        batch.state.targets[:] = 1 - values[winners] + values[losers]

    def _multipliers(self) -> Floats:
        return np.concatenate([batch.state.multipliers for batch in self._batches])

    def _drift(self, values: Floats, progress: Progress) -> Floats:
        """Solve every respondent for a centre with these values; give mean(uᵢ)'s coefficients."""

        def visit(batch: Batch) -> Totals:
            progress(0.0)
            self._set_targets(batch, values)
            return solve_batch(batch.blocks(), self._origin, _NO_CURVATURE)

        means = mean_totals(parallel_map(visit, self._batches, self._threads), self._people)
        self._multiplier_sum, self._squared_deviation = (
            means.multiplier_sum,
            means.squared_deviation,
        )
        multipliers = self._multipliers() / self._people
        won = np.bincount(self.problem.winners, multipliers, len(values))
        lost = np.bincount(self.problem.losers, multipliers, len(values))
        return np.asarray(won - lost)

    def _line_search(
        self,
        theta: float,
        centre: Floats,
        direction: Floats,
        slope: float,
        length: float,
        progress: Progress,
    ) -> tuple[float, Floats]:
        """A length near the minimum along the direction, and the `_drift` there."""
        along, square = _inner(centre, direction), _inner(direction, direction)
        # The minimum lies between a length that is too short and, once known, one too long.
        short, short_slope = 0.0, slope
        long, long_slope = None, 0.0
        for _ in range(_MOST_TRIALS):
            tried = length
            drift = self._drift(centre[_VALUES] + tried * direction[_VALUES], progress)
            new_slope = along + tried * square - theta * np.einsum("i,i", drift, direction[_VALUES])
            if abs(new_slope) <= _FLAT_ENOUGH * -slope:
                break
            if new_slope < 0:
                short, short_slope = tried, new_slope
            else:
                long, long_slope = tried, new_slope
            if long is None:
                length *= min(slope / min(slope - new_slope, 1e-9 * slope), 10.0)
            else:
                share = min(max(short_slope / (short_slope - long_slope), 0.1), 0.9)
                length = short + share * (long - short)
        return tried, drift

    def _descend(self, theta: float, tol: float, progress: Progress) -> tuple[Floats, int]:
        """Minimise over the centre, at which the respondents are left solved."""
        report = part(progress, 0, 0)
        centre = self._mean * (theta / (1 + theta))
        drift = self._drift(centre[_VALUES], report)
        if theta == 0:  # nothing couples the respondents
            return centre, 0
        history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
        step, gradient = None, centre
        for number in range(_MOST_STEPS):
            previous, gradient = gradient, centre - theta * self._function(drift, report)
            # The value is the primal and half the squared gradient the gap, each times
            # θ / (N·(1+θ)).
            individual = (
                self._multiplier_sum
                - np.einsum("i,i", drift, centre[_VALUES])
                - self._squared_deviation / 2
            )
            value = _inner(centre, centre) / 2 + theta * individual
            gap = _inner(gradient, gradient) / 2 / value if value > 0 else 0.0
            enough = tol if number < _PATIENCE else max(tol, CERTIFIED_GAP)
            if gap <= 0.9 * enough:
                return centre, number
            done = float(np.log(np.clip(gap, 1e-16, 1)) / np.log(max(tol, 1e-16)))
            report = part(progress, done, done)
            if step is not None and (product := _inner(step, gradient - previous)) > 0:
                history.append((step, gradient - previous, product))
            direction = _quasi_newton(gradient, history)
            if not (slope := _inner(gradient, direction)) < 0:
                return centre, number
            first_length = 1.0 if history else 1 / (1 + theta / 4)
            length, drift = self._line_search(theta, centre, direction, slope, first_length, report)
            step = length * direction
            centre = centre + step
        return centre, _MOST_STEPS

    def _certify(
        self, C: float, theta: float, centre: Floats, steps: int, progress: Progress
    ) -> KernelSolution:
        """Evaluate the primal at m + uᵢ and the dual at α = (1+θ)·a, from fresh kernel sums."""
        drift = np.zeros_like(centre)
        if theta > 0:  # at 0, the centre is zero and the mean cancels out
            centre = self._function(centre[_COEFFICIENTS], progress)
            drift = self._function(self._drift(centre[_VALUES], progress), progress)
        loss = sum(hinge_loss(batch.blocks(), self._origin, 1.0) for batch in self._batches)
        self._mean = centre + drift
        squared_drift, alpha_per_a = _inner(drift, drift), 1 + theta
        penalty = _inner(self._mean, self._mean) + alpha_per_a * (
            self._squared_deviation - squared_drift
        )
        primal = self._people * penalty / 2 + C * loss
        dual = (
            self._people
            * alpha_per_a
            * (self._multiplier_sum - (theta * squared_drift + self._squared_deviation) / 2)
        )
        gap = abs(primal - dual) / primal if primal else 0.0
        return KernelSolution(centre[_COEFFICIENTS], self._multipliers(), primal, gap, steps)
