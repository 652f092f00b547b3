"""The problem, and the certificate of a solution.

    minimise  ½‖w‖² + C Σ cᵢ·max(0, 1 − yᵢ·(f(xᵢ) − b_t(i)))   subject to  b₁ ≤ b₂ ≤ …

This is problem (1) of Gu (2018). A *sample* i puts one point on the side yᵢ = ±1 of the threshold
t(i), and an error there has the *cost* cᵢ. In the dual it has a multiplier α, each ordering
constraint has a multiplier μ, and f = Σ α·y·K(x, ·). With z = (α, μ), the dual is

    minimise  ½ zᵀHz − Σ α   subject to  A·z = 0,  0 ≤ α ≤ C·c,  μ ≥ 0

H is yᵢ·yₖ·K(xᵢ, xₖ) between samples, and zero for any μ. A has a row for each threshold j, its
*balance*: Σ α·y over its samples, plus μⱼ − μⱼ₋₁. The gradient of an α is its sample's margin
y·(f − b) less 1, and that of μⱼ is bⱼ₊₁ − bⱼ.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from conjoint_core.arrays import Floats, Integers, distinct, sums
from conjoint_core.solvers.compiled.simd import aligned, padded, with_padding

Indices = NDArray[np.uint32]  # unsigned, which spares compiled code the test for negative ones


class Kernel(NamedTuple):
    """K between points, each of which shows a profile.

    It is a shared part that depends on the two profiles, plus a part within *blocks*. A block is
    one respondent's consecutive points; a linear kernel has none.
    """

    rows: Floats  # (profiles, padded) their features if linear; otherwise their Gram matrix
    linear: bool
    profiles: Indices  # (points,)
    within_block: Floats  # (points, padded) with each point of its block, if any
    block_firsts: Indices  # (points,) the first point of the block

    def times(self, coefficients: Floats) -> Floats:
        """The values at all points of Σ coefficient·K(point, ·)."""
        summed = np.bincount(self.profiles, coefficients, len(self.rows)) @ self.rows
        values = (self.rows @ summed if self.linear else summed)[self.profiles]
        if width := self.within_block.shape[1]:
            blocks = sliding_window_view(np.append(coefficients, np.zeros(width)), width)
            values += np.einsum("ij,ij->i", self.within_block, blocks[self.block_firsts])
        return values

    def diagonal(self) -> Floats:
        rows, points = self.rows, np.arange(len(self.profiles))
        shared = np.einsum("ij,ij->i", rows, rows) if self.linear else rows.diagonal()
        if self.within_block.shape[1] == 0:
            return shared[self.profiles]
        return shared[self.profiles] + self.within_block[points, points - self.block_firsts]


def plain_kernel(rows: Floats, *, linear: bool) -> Kernel:
    """A kernel whose points are its profiles."""
    points = np.arange(len(rows), dtype=np.uint32)
    return Kernel(with_padding(rows), linear, points, np.empty((len(rows), 0)), points)


def blocked_kernel(
    gram: Floats, profiles: Integers, owners: Integers, shared: float, individual: float
) -> Kernel:
    """(shared + individual·[same owner]) times a Gram matrix, for points sorted by their owner."""
    firsts = np.searchsorted(owners, owners)
    starts, sizes = np.unique(firsts, return_counts=True)
    blocks = aligned(len(owners), padded(sizes.max()), zeroed=True)
    for start, size in zip(starts, sizes, strict=True):
        shown = profiles[start : start + size]
        blocks[start : start + size, :size] = individual * gram[np.ix_(shown, shown)]
    rows = with_padding(shared * gram)
    return Kernel(rows, False, profiles.astype(np.uint32), blocks, firsts.astype(np.uint32))


class Samples(NamedTuple):
    """In the order of their points. Equal ones are merged, by adding their costs."""

    points: Indices  # (samples,), as are the next three
    thresholds: Indices  # t
    signs: Floats  # y
    costs: Floats  # c
    n_thresholds: int


def samples_of(points: Integers, ranks: Integers, cost: float, *, implicit: bool) -> Samples:
    """From ranks 0, 1, … that all occur. A threshold sees its two ranks, or if `implicit`, all."""
    n_thresholds = int(ranks.max())
    firsts, cases = distinct(np.column_stack([points, ranks]))
    points, ranks, costs = points[firsts], ranks[firsts], cost * np.bincount(cases)
    gaps = ranks[:, None] - np.arange(n_thresholds)
    is_seen = np.ones(gaps.shape, dtype=np.bool_) if implicit else (gaps == 0) | (gaps == 1)
    case, thresholds = np.nonzero(is_seen)
    above = ranks[case] > thresholds
    firsts, merged = distinct(np.column_stack([points[case], thresholds, above]))
    return Samples(
        points[case[firsts]].astype(np.uint32),
        thresholds[firsts].astype(np.uint32),
        np.where(above[firsts], 1.0, -1.0),
        sums(merged, costs[case]),
        n_thresholds,
    )


class Solution(NamedTuple):
    """The optimum at one C, with everything recomputed from the multipliers and thresholds."""

    C: float
    alpha: Floats  # (samples,)
    mu: Floats  # (thresholds − 1,)
    thresholds: Floats
    coefficients: Floats  # (points,) Σ α·y
    scores: Floats  # (points,) f
    margins: Floats  # (samples,) y·(f − b)
    objective: float
    duality_gap: float  # as a share of the objective
    infeasibility: float  # in units of the largest α's bound, and of the margin
    kkt_error: float

    @property
    def error(self) -> float:
        """On separable data the objective is too small for its gap to be resolved."""
        return max(self.infeasibility, min(self.duality_gap, self.kkt_error))


def certify(kernel: Kernel, samples: Samples, C: float, z: Floats, thresholds: Floats) -> Solution:
    """Judge the multipliers z = (α, μ)."""
    alpha, mu = np.split(z, [len(samples.signs)])
    signed, bounds, rises = alpha * samples.signs, C * samples.costs, np.diff(thresholds)
    coefficients = sums(samples.points, signed, len(kernel.profiles))
    scores = kernel.times(coefficients)
    margins = samples.signs * (scores[samples.points] - thresholds[samples.thresholds])
    square = np.einsum("i,i", coefficients, scores)
    objective = square / 2 + np.einsum("i,i", bounds, np.maximum(1 - margins, 0.0))
    gap = abs(objective - (alpha.sum() - square / 2)) / objective

    balance = np.bincount(samples.thresholds, signed) + np.diff(mu, prepend=0.0, append=0.0)
    unit = max(alpha.max(), 1e-300)
    worst_violation = np.concatenate([np.abs(balance), -z, alpha - bounds]).max() / unit
    rounding = 1e-9 * unit
    kkt_errors = (
        (margins - 1)[alpha > rounding],
        (1 - margins)[alpha < bounds - rounding],
        rises[mu > rounding],
    )
    infeasibility, kkt_error = (
        np.max(-rises, initial=worst_violation),
        np.concatenate(kkt_errors).max(initial=0),
    )
    figures = map(float, (objective, gap, infeasibility, kkt_error))
    return Solution(C, alpha, mu, thresholds, coefficients, scores, margins, *figures)
