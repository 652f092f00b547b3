"""The automatic search against the paper's full grid, on real and simulated studies."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, header, row, timed
from conjoint_core import LinearSVM, Study, assess, read_study, tune
from conjoint_core.samples import SAMPLES

SEEDS = range(100, 105)  # the search was developed on seeds 0 to 17


def groups(folder: Path) -> Iterator[tuple[str, list[Study]]]:
    for path in sorted(folder.glob("*.csv")):
        yield path.stem, [read_study(path)]
    for sample in SAMPLES:
        studies = [read_study(sample.make(seed=seed).table) for seed in SEEDS]
        yield f"{sample.title}, {len(SEEDS)} seeds", studies


def measure(study: Study) -> list[float]:
    """Settings tried, seconds, share of the grid's time, points behind it, holdout hit rate."""
    seconds, found = timed(partial(tune, study, LinearSVM()), 3, budget=5)
    full_seconds, full = timed(partial(tune, study, LinearSVM(), search="paper"), 3, budget=5)
    behind = 100 * (full.hit_rates[full.best].value - found.hit_rates[found.best].value)
    holdout = assess(study, found.best).holdout
    rate = 100 * holdout.hit_rate().value if holdout else np.nan
    return [len(found.hit_rates), seconds, seconds / full_seconds, behind, rate]


def main() -> None:
    folder = arguments(__doc__).parse_args().data
    header(["Study", "Settings", "Seconds", "Share of time", "Points behind, worst", "Holdout %"])
    for name, studies in groups(folder):
        figures = np.array([measure(study) for study in studies])
        tried, seconds, share, _, rate = figures.mean(axis=0)
        behind = figures[:, 3].max()
        row(name, f"{tried:.0f}", f"{seconds:.2f}", f"{share:.0%}", f"{behind:.2f}", f"{rate:.1f}")


if __name__ == "__main__":
    main()
