"""The problem, and the certificate of a solution.

    minimise  ½ Σ ‖wᵢ‖² + ½·θ·Σ ‖wᵢ − w₀‖² + C·Σ countᵣ·max(0, targetᵣ − marginᵣ)

Row r belongs to a person i, and its margin is rowᵣ·wᵢ. With ratings it is rowᵣ·wᵢ − yᵣ·b: the row
is yᵣ = ±1 times a profile's features, and b is one of the thresholds that everyone shares.

As in the linear solver, wᵢ = m + uᵢ with the centre m = θ·w₀/(1+θ). Each row has a multiplier
0 ≤ a ≤ c·count, where c = C/(1+θ), and uᵢ = Σ a·row.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from conjoint_core.arrays import Floats, Integers, sums
from conjoint_core.errors import ConvergenceError

CERTIFIED_GAP = 1e-6
ON_THE_MARGIN = 1e-7


class Thresholds(NamedTuple):
    """Which threshold each row is compared with. Every threshold needs rows on both its sides."""

    indices: Integers  # (rows,)
    signs: Floats  # (rows,) y: 1 if the score should be above the threshold, −1 if below
    size: int
    must_rise: bool  # whether b₁ ≤ b₂ ≤ … has to be enforced


@dataclass(frozen=True, eq=False)
class Problem:
    """Person i owns `rows[starts[i]:starts[i + 1]]`, which may be none."""

    rows: Floats  # (rows, columns)
    starts: Integers  # (people + 1,)
    theta: float
    targets: Floats | None = None  # (rows,) any real numbers; by default 1
    counts: Floats | None = None  # (rows,) how often each row counts, above 0; by default 1
    thresholds: Thresholds | None = None

    @property
    def n_people(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def owners(self) -> Integers:
        return np.repeat(np.arange(self.n_people), np.diff(self.starts))

    @cached_property
    def targets_or_ones(self) -> Floats:
        return np.ones(len(self.rows)) if self.targets is None else self.targets

    @cached_property
    def counts_or_ones(self) -> Floats:
        return np.ones(len(self.rows)) if self.counts is None else self.counts

    def combine(self, multipliers: Floats) -> Floats:
        """(people, columns): each person's Σ multiplier·row."""
        size = len(self.rows)
        by_person = sparse.csr_array(
            (multipliers, np.arange(size), self.starts), shape=(self.n_people, size)
        )
        return np.asarray(by_person @ self.rows)

    def scores(self, coefficients: Floats) -> Floats:
        """(rows,): each row times its owner's coefficients."""
        return np.einsum("ij,ij->i", self.rows, coefficients[self.owners])


class Counts(NamedTuple):
    """How many rows have a margin at their target, short of it, and past it."""

    on: float
    inside: float  # which includes rows on the wrong side
    beyond: float


def count_sides(problem: Problem, shortfalls: Floats) -> Counts:
    """From each row's target less its margin."""
    counts = problem.counts_or_ones
    return Counts(
        on=float(counts[np.abs(shortfalls) <= ON_THE_MARGIN].sum()),
        inside=float(counts[shortfalls > ON_THE_MARGIN].sum()),
        beyond=float(counts[shortfalls < -ON_THE_MARGIN].sum()),
    )


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimum at one C, and the proof of it."""

    C: float
    coefficients: Floats  # (people, columns) wᵢ
    thresholds: Floats
    multipliers: Floats  # (rows,) α = (1+θ)·a, from 0 to C·count
    margins: Floats  # (rows,)
    counts: Counts
    objective: float
    duality_gap: float  # (primal − dual) / primal


def certify(problem: Problem, C: float, multipliers: Floats, centre: Floats, b: Floats) -> Solution:
    """Evaluate the primal and the dual afresh, from the multipliers a, m and the thresholds.

    Raises ConvergenceError if they are further apart than `CERTIFIED_GAP`.
    """
    theta, counts, targets = problem.theta, problem.counts_or_ones, problem.targets_or_ones
    coefficients = centre + problem.combine(multipliers)
    margins = problem.scores(coefficients)
    alpha = np.clip((1 + theta) * multipliers, 0.0, C * counts)
    imbalance = 0.0
    if problem.thresholds is not None:
        b = np.maximum.accumulate(b)
        margins -= problem.thresholds.signs * b[problem.thresholds.indices]
        imbalance = _imbalance(problem.thresholds, alpha)

    shortfalls = targets - margins
    scatter = np.square(coefficients - coefficients.mean(axis=0)).sum()
    loss = (counts * np.maximum(shortfalls, 0.0)).sum()
    primal = float((np.square(coefficients).sum() + theta * scatter) / 2 + C * loss)
    pulls = problem.combine(alpha)
    square = np.square(pulls).sum() + theta * problem.n_people * np.square(pulls.mean(axis=0)).sum()
    dual = float((alpha * targets).sum() - square / (2 * (1 + theta)))
    gap = (abs(primal - dual) + imbalance) / primal if primal else 0.0
    if not gap <= CERTIFIED_GAP:
        raise ConvergenceError(
            f"The path could not be proved exact at C = {C:.3g} (duality gap {gap:.1e}). End it "
            "at a smaller C, and keep numbers standardised."
        )
    tally = count_sides(problem, shortfalls)
    return Solution(C, coefficients, b, alpha, margins, tally, primal, gap)


def _imbalance(thresholds: Thresholds, alpha: Floats) -> float:
    """How far α is from the dual's equalities, which balance Σ α·y at each threshold."""
    balances = sums(thresholds.indices, alpha * thresholds.signs, thresholds.size)
    if not thresholds.must_rise:
        return float(np.abs(balances).sum())
    # The multipliers of b₁ ≤ b₂ ≤ … make up the difference, and may not be negative.
    orderings = -np.cumsum(balances)
    return float(abs(orderings[-1]) + np.maximum(-orderings[:-1], 0.0).sum())
