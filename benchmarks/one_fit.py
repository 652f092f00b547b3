"""One fit on one thread, against LIBLINEAR and against cvxpy with Clarabel.

Each side starts from prepared differences and must come within 1e-4 of the optimum. The peers
get the loosest tolerance that does so, found beforehand for every cell; ours has to prove it.
"""

import itertools
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, geometric_mean, header, row, speed_studies, timed
from benchmarks.liblinear import ACCURACY, Liblinear
from conjoint_core.arrays import Floats, Integers
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.models.settings import spell
from conjoint_core.solvers.svm.linear_svm import Solver
from conjoint_core.solvers.svm.reference import solve_with_cvxpy

VALUES = [2.0**power for power in (-7, -3, 0, 3, 7)]
PASSES = 2_000  # LIBLINEAR is stopped here, short of the optimum, so its time is a lower bound


def objective(d: Floats, starts: Integers, C: float, theta: float, w: Floats) -> float:
    margins = np.einsum("ij,ij->i", d, np.repeat(w, np.diff(starts), axis=0))
    penalty = (w**2).sum() + theta * ((w - w.mean(axis=0)) ** 2).sum()
    return float(penalty / 2 + C * np.maximum(0, 1 - margins).sum())


def clarabel_seconds(d: Floats, starts: Integers, C: float, theta: float, optimum: float) -> float:
    for tol in (1e-3, 1e-4, 1e-5, 1e-6, 1e-8):
        options = {"tol_gap_rel": tol, "tol_feas": tol, "tol_ktratio": tol, "max_threads": 1}
        options["iterative_refinement_enable"] = False  # a tenth faster, and accurate enough
        seconds, (w, _) = timed(partial(solve_with_cvxpy, d, starts, C, theta, **options))
        if objective(d, starts, C, theta, w) <= optimum * (1 + ACCURACY):
            return seconds
    raise RuntimeError(f"Clarabel missed the optimum at C={C}, θ={theta}")


def cell(d: Floats, starts: Integers, peer: Liblinear, C: float, theta: float) -> list[float]:
    """Seconds for us, LIBLINEAR and Clarabel, and whether LIBLINEAR got there."""
    optimum = Solver(d, starts).solve(C, theta).objective
    ours, found = timed(lambda: Solver(d, starts).solve(C, theta, tol=ACCURACY, threads=1), 15)
    if objective(d, starts, C, theta, found.partworths) > optimum * (1 + ACCURACY):
        raise RuntimeError(f"Our solver missed the optimum at C={C}, θ={theta}")
    matrix = peer.matrix(theta)
    tol, reached = peer.loosest(matrix, C, optimum, PASSES)
    theirs, _ = timed(lambda: peer.fit(matrix, C, tol, PASSES), 15)
    return [ours, theirs, clarabel_seconds(d, starts, C, theta, optimum), reached]


def main() -> None:
    studies = speed_studies(arguments(__doc__).parse_args().data)
    results: dict[str, list[list[float]]] = {name: [] for name in studies}
    header(["Study", "C", "θ", "Ours, ms", "LIBLINEAR, ms", "Ratio", "Clarabel, ms", "Ratio"])
    for name, study in studies.items():
        pairs = Pairs(study, coding_of(study))
        d, starts = pairs[:], pairs.respondent_starts
        peer = Liblinear(d, starts)
        for C, theta in itertools.product(VALUES, VALUES):
            results[name].append(found := cell(d, starts, peer, C, theta))
            ours, theirs, clarabel, reached = found
            liblinear = f"{'' if reached else 'over '}{1e3 * theirs:,.1f}", f"{theirs / ours:,.1f}"
            cvxpy = f"{1e3 * clarabel:,.0f}", f"{clarabel / ours:,.0f}"
            row(name, spell(C), spell(theta), f"{1e3 * ours:.2f}", *liblinear, *cvxpy)

    header(["Study", "Ours, ms", "× LIBLINEAR", "Worst cell", "× Clarabel", "Worst cell"])
    for name, cells in {**results, "all": list(itertools.chain(*results.values()))}.items():
        times = np.array(cells)
        ratios = (times[:, 1:3] / times[:, :1]).T
        figures = [f"{f(r):,.1f}" for r in ratios for f in (geometric_mean, min)]
        row(name, f"{1e3 * times[:, 0].min():.1f} to {1e3 * times[:, 0].max():.1f}", *figures)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
