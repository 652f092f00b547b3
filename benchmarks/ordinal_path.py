"""The whole SVOR path over [2⁻⁷, 2⁷], against 15 refits by cvxpy with Clarabel or by libsvm.

Every side has one thread and starts from ratings that have been read. The simulated ratings have
ten standard normal attributes, and equally large ranks of a linear score plus noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, header, in_new_process, peak_megabytes, row, timed
from conjoint_core import Ratings, read_ratings
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.path import OrdinalPath

GRID = [2.0**power for power in range(-7, 8)]
ACCURACY = 1e-4  # asked of Clarabel; the path is exact
Refit = Callable[[float], float | None]  # from C to the objective


def simulated(rows: int, ranks: int = 5) -> Ratings:
    rng = np.random.default_rng(100)
    x = rng.normal(size=(rows, 10))
    scores = x @ rng.normal(size=10) / 10**0.5 + 0.5 * rng.normal(size=rows)
    rating = np.searchsorted(np.quantile(scores, np.arange(1, ranks) / ranks), scores)
    return read_ratings(pd.DataFrame(x).add_prefix("x").assign(rating=rating))


def traced(ratings: Ratings, **settings: Any) -> OrdinalPath:
    model = SVOR(scope="pooled", constraints="explicit")
    return OrdinalPath(Design(ratings, replace(model, **settings)))


def clarabel(design: Design) -> Refit:
    """The primal for a linear kernel and the dual for any other, compiled once for all C."""
    samples, _ = design.samples(np.ones(len(design.points), dtype=np.bool_))
    C, sides = cp.Parameter(nonneg=True), np.eye(samples.n_thresholds)[samples.thresholds]
    if design.is_primal:
        w, b = cp.Variable(design.features.shape[1]), cp.Variable(samples.n_thresholds)
        margins = cp.multiply(samples.signs, design.features[samples.points] @ w - sides @ b)
        objective = cp.Minimize(cp.sum_squares(w) / 2 + C * (samples.costs @ cp.pos(1 - margins)))
        problem = cp.Problem(objective, [cp.diff(b) >= 0])
    else:
        # With one coefficient a point, the dense matrix is no larger than the Gram matrix.
        points = len(design.features)
        alpha, coefficients = cp.Variable(len(sides), nonneg=True), cp.Variable(points)
        places = samples.points, np.arange(len(sides))
        spread = sparse.csr_array((samples.signs, places), (points, len(sides)))
        flows = cp.cumsum((sides.T * samples.signs) @ alpha)
        square = cp.quad_form(coefficients, cp.psd_wrap(design.kernel.rows[:, :points]))
        rules = [coefficients == spread @ alpha, alpha <= C * samples.costs, flows[:-1] <= 0]
        problem = cp.Problem(cp.Maximize(cp.sum(alpha) - square / 2), [*rules, flows[-1] == 0])
    loose = {"tol_gap_rel": ACCURACY, "tol_feas": ACCURACY, "iterative_refinement_enable": False}
    # Without these, it takes a large C for proof that the problem is infeasible.
    loose |= {"tol_infeas_abs": 1e-14, "tol_infeas_rel": 1e-14}

    def refit(value: float) -> float:
        C.value = value
        return problem.solve(cp.CLARABEL, max_threads=1, **loose)

    return refit


def libsvm(design: Design) -> Refit:
    """At its default tolerance, on a Gram matrix that is computed once."""
    x, points = design.features, design.points
    gram = x @ x.T if design.is_primal else design.kernel.rows[:, : len(x)]
    gram = np.ascontiguousarray(gram[np.ix_(points, points)])

    def refit(C: float) -> None:
        SVC(C=C, kernel="precomputed").fit(gram, design.ratings.ranks)

    return refit


def compare(
    ratings: Ratings, kernel: str, peer: Callable[[Design], Refit], grid: Sequence[float]
) -> None:
    ours, path = timed(partial(traced, ratings, kernel=kernel), 5, budget=5)

    def refits() -> list[float | None]:
        return list(map(peer(Design(ratings, path.model)), grid))

    theirs, objectives = timed(refits, 5, budget=3)
    theirs *= len(GRID) / len(grid)
    for C, objective in zip(grid, objectives, strict=True):
        if objective and abs(objective / path.at(C).objective - 1) > 10 * ACCURACY:
            raise RuntimeError(f"At C = {C}, {objective} differs from {path.at(C).objective}")
    work = f"{kernel.capitalize()}, {len(ratings.labels)} ranks", f"{len(ratings.ranks):,}"
    name = peer.__name__ + f", from {len(grid)} refits" * (grid != GRID)
    row(
        *work,
        f"{len(path.breakpoints):,}",
        f"{ours:.3f}",
        name,
        f"{theirs:.3g}",
        f"{theirs / ours:,.1f}",
    )


def alone(source: int | Path, settings: dict[str, str]) -> list[str]:
    ratings = simulated(source) if isinstance(source, int) else read_ratings(source)
    traced(simulated(30))  # loads the compiled code
    with threadpool_limits(1):
        seconds, path = timed(partial(traced, ratings, **settings))
    slider, _ = timed(partial(path.at, 0.77), 5)
    figures = f"{seconds:.2f}", f"{1e3 * slider:.0f}", f"{peak_megabytes():,.0f}"
    return [f"{len(path.breakpoints):,}", *figures]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--full", action="store_true", help="all 15 refits at 3,000 Gaussian rows")
    options = parser.parse_args()
    header(["Problem", "Rows", "Breakpoints", "Path, s", "Peer", "15 refits, s", "Ratio"])
    with threadpool_limits(1):
        traced(simulated(30))
        for rows in (1_000, 5_000, 20_000):
            compare(simulated(rows), "linear", clarabel, GRID)
        compare(simulated(1_000), "gaussian", clarabel, GRID)
        compare(simulated(3_000), "gaussian", clarabel, GRID if options.full else GRID[1::3])
        for kernel in ("linear", "gaussian"):
            for rows in (200, 500, 1_000):
                compare(simulated(rows, 2), kernel, libsvm, GRID)

    header(["Path", "Breakpoints", "Seconds", "One C, ms", "Peak MB"])
    tea = options.data / "conjoint_tea.csv"
    for constraints in ("explicit", "implicit"):
        settings = {"scope": "individual", "constraints": constraints}
        row(f"Tea, individual, {constraints}", *in_new_process(alone, tea, settings))
    row("Linear, 200,000 rows", *in_new_process(alone, 200_000, {}))
    row("Gaussian, 5,000 rows", *in_new_process(alone, 5_000, {"kernel": "gaussian"}))


if __name__ == "__main__":
    main()
