"""The individual path of choices at θ = 8, from C = 0 to 128: its time, growth and exactness.

Paths and LIBLINEAR have one thread and start from prepared differences. "With validation" is the
tuned default model, on all cores. Simulated studies run in a new process each; Linux only.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, header, in_new_process, peak_megabytes, row, timed
from benchmarks.liblinear import Liblinear
from conjoint_core import Study, read_study, tune
from conjoint_core.evaluation.choice_path import ChoicePath, stops_for, validate_path
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.simulation import paper_study
from conjoint_core.solvers.individual_path.path import Path, trace
from conjoint_core.solvers.individual_path.problem import Problem

THETA, LAST_C = 8.0, 128.0
GRID = [2.0**power for power in range(-7, 8)]
PASSES = 2_000  # LIBLINEAR is stopped here, short of the optimum, so its time is a lower bound
CHECKS = 50  # breakpoints, and as many values of C between them


def problem_of(study: Study) -> Problem:
    pairs = Pairs(study, coding_of(study))
    return Problem(pairs[:], pairs.respondent_starts, THETA)


def worst_gap(path: Path, checks: int) -> float:
    places = np.random.default_rng(0).integers(1, len(path.Cs), checks)
    Cs = [*path.Cs[places], *(path.Cs[places - 1] + path.Cs[places]) / 2]
    return max(path.at(C).duality_gap for C in Cs)


def page_seconds(study: Study) -> float:
    """What the page computes for the tuned default model: its path, and then its validation."""
    model = tune(study).best
    assert isinstance(model, SVMSettings)
    stops = stops_for(model)
    return timed(lambda: (ChoicePath(study, model, stops), validate_path(study, model, stops)))[0]


def liblinear_seconds(problem: Problem, path: Path) -> tuple[float, bool]:
    """For the 15 fits, each at the loosest tolerance that comes within 1e-4; and whether all do."""
    peer, total, all_reached = Liblinear(problem.rows, problem.starts), 0.0, True
    matrix = peer.matrix(THETA)
    for C in GRID:
        tolerance, reached = peer.loosest(matrix, C, path.at(C).objective, PASSES)
        total += timed(partial(peer.fit, matrix, C, tolerance, PASSES), 3, budget=0.3)[0]
        all_reached &= reached
    return total, all_reached


def real_study(study: Study, with_peer: bool) -> list[str]:
    problem = problem_of(study)
    with threadpool_limits(1):
        seconds, path = timed(partial(trace, problem, LAST_C), 3)
        one_C, _ = timed(partial(path.at, 1.0), 5)
        cells = [f"{len(problem.rows):,}", f"{len(path.breakpoints):,}", f"{seconds:.3f}"]
        cells += [f"{1e3 * one_C:.0f}", f"{worst_gap(path, CHECKS):.0e}"]
        peer = ["not run", ""]
        if with_peer:
            theirs, reached = liblinear_seconds(problem, path)
            peer = [f"{theirs:.2f}" if reached else f"over {theirs:.2f}", f"{theirs / seconds:.1f}"]
    return [*cells, f"{page_seconds(study):.2f}", *peer]


def simulated(people: int) -> tuple[float, list[str]]:
    trace(problem_of(read_study(paper_study(respondents=3).table)), 1.0)  # loads the compiled code
    problem = problem_of(read_study(paper_study(respondents=people, alternatives=4).table))
    with threadpool_limits(1):
        seconds, path = timed(partial(trace, problem, LAST_C), 3)
        one_C, _ = timed(partial(path.at, 1.0), 3)
    cells = [f"{len(path.breakpoints):,}", f"{1e3 * one_C:.0f}", f"{worst_gap(path, 5):.0e}"]
    return seconds, [*cells, f"{peak_megabytes():,.0f}"]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-peer", action="store_true", help="skip LIBLINEAR")
    options = parser.parse_args()
    trace(problem_of(read_study(paper_study(respondents=3).table)), 1.0)
    first = ["Study", "Differences", "Breakpoints", "Path, s", "One C, ms", "Worst gap"]
    header([*first, "With validation, s", "LIBLINEAR at 15 C, s", "Ratio"])
    for file in sorted(options.data.glob("*.csv")):
        row(file.stem, *real_study(read_study(file), not options.no_peer))

    first = ["People × 12 × 4, simulated", "Path, s", "Growth", "Breakpoints", "One C, ms"]
    header([*first, "Worst gap", "Peak MB"])
    before = None
    for people in (100, 1_000, 10_000):
        seconds, cells = in_new_process(simulated, people)
        row(f"{people:,}", f"{seconds:.2f}", f"{seconds / before:.1f}" if before else "", *cells)
        before = seconds


if __name__ == "__main__":
    main()
