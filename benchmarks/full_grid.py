"""The paper's 15 × 15 grid with leave-one-question-out validation, against LIBLINEAR.

Both sides use every core and stop within 1e-4 of each optimum. LIBLINEAR runs in processes, with
the loosest tolerance that works for each cell on the first fold, and its clock runs only during
`fit`. Ours is the whole of `tune`, which goes on to a gap of 1e-6.
"""

import itertools
import time

from joblib import Parallel, delayed

from benchmarks.common import arguments, header, row, speed_studies, timed
from benchmarks.liblinear import Liblinear
from conjoint_core import LinearSVM, Study, tune
from conjoint_core.arrays import Flags
from conjoint_core.evaluation.splits import folds
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.threads import cores

VALUES = LinearSVM.settings[0].grid
Cell = tuple[float, float]


def peer_without(study: Study, tasks: Flags) -> Liblinear:
    pairs = Pairs(study.select(~tasks), coding_of(study))
    return Liblinear(pairs[:], pairs.respondent_starts)


def settings(study: Study, theta: float, passes: int) -> dict[Cell, tuple[float, bool]]:
    left_out = folds(study)[0]
    peer, rest = peer_without(study, left_out), study.select(~left_out)
    matrix = peer.matrix(theta)
    optima = {C: LinearSVM(C=C, theta=theta).fit(rest).objective or 0.0 for C in VALUES}
    return {(C, theta): peer.loosest(matrix, C, optima[C], passes) for C in VALUES}


def fold_seconds(
    study: Study, tasks: Flags, tols: dict[Cell, tuple[float, bool]], passes: int
) -> float:
    peer, seconds = peer_without(study, tasks), 0.0
    for theta in VALUES:
        matrix = peer.matrix(theta)
        start = time.perf_counter()
        for C in VALUES:
            peer.fit(matrix, C, tols[C, theta][0], passes)
        seconds += time.perf_counter() - start
    return seconds


def compare(name: str, study: Study, passes: int, most_folds: int) -> None:
    ours, _ = timed(lambda: tune(study, LinearSVM(), search="paper", holdout=0), 3, budget=20)
    with Parallel(cores()) as pool:
        found = pool(delayed(settings)(study, theta, passes) for theta in VALUES)
        tols = dict(itertools.chain(*(each.items() for each in found)))
        run = folds(study)[:most_folds]
        spent = sum(pool(delayed(fold_seconds)(study, tasks, tols, passes) for tasks in run))
    theirs = spent / cores() * len(folds(study)) / len(run)
    unfinished = sum(not reached for _, reached in tols.values())
    measured = f"{len(run)} of {len(folds(study))}"
    row(name, f"{ours:.2f}", f"{theirs:,.1f}", f"{theirs / ours:,.1f}", measured, unfinished)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--passes", type=int, default=1000, help="LIBLINEAR's most, in real studies"
    )
    parser.add_argument("--folds", type=int, default=2, help="LIBLINEAR's folds, in real studies")
    options = parser.parse_args()
    header(["Study", "Ours, s", "LIBLINEAR, s", "Ratio", "Its folds run", "Its cells cut short"])
    for name, study in speed_studies(options.data).items():
        limits = (10**6, 10) if name == "paper" else (options.passes, options.folds)
        compare(name, study, *limits)


if __name__ == "__main__":
    main()
