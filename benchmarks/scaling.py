"""Time and peak memory as respondents grow: 12 tasks of 4 alternatives, the paper's attributes.

Each size runs in a new process, from a simulated CSV file. Linux only.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common import header, in_new_process, peak_megabytes, row, timed
from conjoint_core import LinearSVM, estimate, read_study, tune
from conjoint_core.simulation import paper_study

MODEL = LinearSVM(C=2, theta=32)  # near where tuning ends


def measure(path: Path, with_tuning: bool) -> list[str]:
    estimate(read_study(paper_study(respondents=5).table), MODEL)  # loads the compiled code
    reading, study = timed(lambda: read_study(path))
    fitting, _ = timed(lambda: MODEL.fit(study), 3, budget=10)
    cells = [f"{reading:.2f}", f"{fitting:.3f}", f"{1e6 * fitting / study.n_respondents:.0f}"]
    cells.append(f"{peak_megabytes():,.0f}")
    cells.append(f"{timed(lambda: estimate(study, MODEL))[0]:.2f}")
    cells.append(f"{timed(lambda: tune(study, MODEL))[0]:.1f}" if with_tuning else "not run")
    return [*cells, f"{peak_megabytes():,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[1_000, 10_000, 30_000, 100_000])
    parser.add_argument("--tune-up-to", type=int, default=100_000, metavar="RESPONDENTS")
    options = parser.parse_args()
    first = ["Respondents", "Read, s", "Fit, s", "Fit, µs a person", "Peak MB"]
    header([*first, "Calibrate, s", "Tune, s", "Peak MB with those"])
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "study.csv"
            paper_study(respondents=size, alternatives=4).table.to_csv(path, index=False)
            row(f"{size:,}", *in_new_process(measure, path, size <= options.tune_up_to))


if __name__ == "__main__":
    main()
