"""The Gaussian kernel SVM: one fit against two peers, automatic tuning, and large studies."""

from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import (
    arguments,
    header,
    in_new_process,
    peak_megabytes,
    row,
    timed,
    training,
)
from conjoint_core import KernelSVM, Study, read_study, tune
from conjoint_core.arrays import Floats
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.simulation import paper_study

ACCURACY = 1e-4
CELLS = [(1, 1, 1), (8, 32, 2), (64, 32, 8), (128, 128, 4), (128, 1 / 8, 4)]  # C, θ, σ
LARGE_CELLS = [(32, 128, 1), (128, 128, 4), (2048, 2048, 4)]
TUNING_SEEDS = range(100, 103)


def hessian(study: Study, model: KernelSVM) -> Floats:
    """The matrix of the paper's (9), from scikit-learn's kernel on one-hot rows."""
    from sklearn.metrics.pairwise import rbf_kernel

    pairs = Pairs(study, coding_of(study))
    x = np.hstack([np.eye(4)[codes] for codes in study.codes.T])
    kernel = rbf_kernel(x, gamma=1 / (2 * model.sigma**2))
    half = kernel[pairs.winners] - kernel[pairs.losers]
    matrix = half.take(pairs.winners, axis=1) - half.take(pairs.losers, axis=1)
    matrix *= model.theta / study.n_respondents / (1 + model.theta)
    for first, last in zip(pairs.respondent_starts, pairs.respondent_starts[1:], strict=False):
        matrix[first:last, first:last] *= 1 + study.n_respondents / model.theta
    return matrix


def libsvm(matrix: Floats, C: float) -> None:
    """Every other row is negated and labelled so. libsvm adds an intercept, which (9) lacks."""
    from sklearn.svm import SVC

    labels = np.resize([1.0, -1.0], len(matrix))
    matrix *= labels
    matrix *= labels[:, None]
    SVC(C=C, kernel="precomputed").fit(matrix, labels)


def clarabel(matrix: Floats, C: float) -> float:
    import cvxpy as cp

    alpha = cp.Variable(len(matrix))
    dual = cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(matrix)) / 2
    options = {"tol_gap_rel": ACCURACY, "tol_feas": ACCURACY, "tol_ktratio": ACCURACY}
    problem = cp.Problem(cp.Maximize(dual), [alpha >= 0, alpha <= C])
    return problem.solve(cp.CLARABEL, max_threads=1, iterative_refinement_enable=False, **options)


def against_peers(study: Study, C: float, theta: float, sigma: float) -> None:
    model = KernelSVM(C=C, theta=theta, sigma=sigma, tol=ACCURACY)
    ours, fit = timed(partial(model.fit, study), 7, budget=30)
    building, matrix = timed(partial(hessian, study, model), 3, budget=3)
    exact, optimum = timed(partial(clarabel, matrix, C))
    solving = min(timed(partial(libsvm, matrix.copy(), C))[0] for _ in range(3))
    if not abs((fit.objective or 0) / optimum - 1) < 2 * ACCURACY:
        raise RuntimeError(f"We found {fit.objective}, and Clarabel {optimum}, at {model}")
    peers = [(f"{building + s:.2f}", f"{(building + s) / ours:,.0f}") for s in (solving, exact)]
    row(model.describe(), f"{1e3 * ours:.0f}", *peers[0], *peers[1])


def large(source: Path | int) -> list[str]:
    simulated = partial(paper_study, tasks=15, alternatives=4)
    study = read_study(simulated(respondents=source).table if isinstance(source, int) else source)
    KernelSVM().fit(read_study(simulated(respondents=3).table))  # loads the compiled code
    cells, gaps = [f"{len(study.codes) - study.n_tasks:,}"], []
    for C, theta, sigma in LARGE_CELLS:
        seconds, fit = timed(partial(KernelSVM(C=C, theta=theta, sigma=sigma).fit, study))
        cells.append(f"{seconds:.1f}")
        gaps.append(fit.duality_gap or 0.0)
    effects, _ = timed(lambda: (fit.by_level(), fit.details()))
    return [*cells, f"{max(gaps):.0e}", f"{effects:.1f}", f"{peak_megabytes():,.0f}"]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--respondents", type=int, nargs="*", default=[2_000, 10_000])
    options = parser.parse_args()
    header(["Settings", "Ours, ms", "rbf_kernel + libsvm, s", "Ratio", "Clarabel, s", "Ratio"])
    with threadpool_limits(1):
        for cell in CELLS:
            against_peers(training(read_study(paper_study(seed=100).table)), *cell)

    header(["Noise", "Settings tried", "Automatic tuning, s"])
    for noise, beta in (("Low", 2.0), ("High", 0.5)):
        studies = (read_study(paper_study(beta=beta, seed=seed).table) for seed in TUNING_SEEDS)
        found = [tune(study, KernelSVM()) for study in studies]
        tried, seconds = ([len(t.hit_rates) for t in found], [t.seconds for t in found])
        row(noise, f"{min(tried)} to {max(tried)}", f"{min(seconds):.1f} to {max(seconds):.1f}")

    named = [KernelSVM(C=C, theta=theta, sigma=s).describe() for C, theta, s in LARGE_CELLS]
    header(["Study", "Differences", *named, "Worst gap", "Effects, s", "Peak MB"])
    row("ngo_donors", *in_new_process(large, options.data / "ngo_donors.csv"))
    for size in options.respondents:
        row(f"Simulated, {size:,} × 15 × 4", *in_new_process(large, size))


if __name__ == "__main__":
    main()
