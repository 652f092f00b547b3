"""Hierarchical Bayes against R's bayesm: hit rate, time and effective draws on real studies.

It needs `Rscript` and bayesm (on Debian, `apt-get install r-cran-bayesm`). Both sides run one
chain of the same length on one thread, and record every tenth draw of its second half.
"""

import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, header, row, timed, training
from conjoint_core import HierarchicalBayes, Study, read_study
from conjoint_core.arrays import Floats
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.splits import holdout_tasks, training_of
from conjoint_core.models.coding import coding_of, level_utilities, score
from conjoint_core.models.mixed_logit.hierarchical_bayes import diagnose


def effects_coding(study: Study) -> Floats:
    """From bayesm's weights to ours: each attribute's last level is minus the others' sum."""
    sizes = [len(each.levels) - 1 for each in study.attributes]
    blocks = [
        np.ones((1, 1)) if each.linear else np.column_stack([np.eye(size), -np.ones(size)])
        for each, size in zip(study.attributes, sizes, strict=True)
    ]
    return block_diag(*blocks, *[np.ones((1, 1))] * study.has_none)


class Reference(NamedTuple):
    """bayesm's chain on the tasks outside the default holdout."""

    seconds: float  # of processor time
    coefficients: Floats  # posterior means, in our coding
    draws: Floats  # (10 draws, respondents, columns) likewise
    population: Floats  # draws of each level's mean, and then of its standard deviation
    predictive: Floats  # each holdout task's probability of its choice, averaged over the draws


def run_bayesm(whole: Study, iterations: int, holdout: int | None = None) -> Reference:
    """With no `holdout`, it predicts the tasks that it was fitted to."""
    study, people = training_of(whole, holdout), whole.n_respondents
    coding, to_ours = coding_of(study), effects_coding(study)
    if np.ptp(whole.task_sizes):
        raise ValueError("bayesm needs the same number of alternatives in every task.")

    def write(path: Path, tasks: Study) -> None:
        columns = [score(coding, tasks, np.tile(weights, (people, 1))) for weights in to_ours]
        choices = np.zeros(len(tasks.codes))
        choices[tasks.chosen_rows] = tasks.chosen + 1
        owners = np.repeat(tasks.task_respondents, tasks.task_sizes)
        np.savetxt(path, np.column_stack([owners, choices, *columns]), "%.12g", ",")

    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), Path(__file__).with_suffix(".R")
        write(folder / "design.csv", study)
        write(
            folder / "test.csv",
            whole if holdout == 0 else whole.select(holdout_tasks(whole, holdout)),
        )
        subprocess.run(["Rscript", script, folder, str(iterations)], check=True)

        def read(name: str, *shape: int) -> Floats:
            return np.fromfile(folder / name).reshape(-1, *shape, len(to_ours))

        levels = level_utilities(coding, study, to_ours)
        spreads = np.einsum("jl,djk,kl->dl", levels, read("covariances", len(to_ours)), levels)
        return Reference(
            np.fromfile(folder / "seconds").item(),
            read("weights") @ to_ours,
            read("draws", people) @ to_ours,
            np.hstack([read("means") @ levels, np.sqrt(spreads)]),
            np.fromfile(folder / "predictive"),
        )


def hit_rate(study: Study, weights: Floats) -> float:
    test = study.select(holdout_tasks(study, None))
    utilities = score(coding_of(training(study)), test, weights)
    return 100 * Predictions(test, utilities).hit_rate().value


def effective(draws: Floats) -> Floats:
    return diagnose(draws.reshape(1, len(draws), -1))["effective_draws"].to_numpy()


def measure(iterations: int, path: Path) -> list[float]:
    """Pairs of figures, bayesm's first."""
    study = read_study(path)
    with threadpool_limits(1):
        HierarchicalBayes(iterations=200, chains=1).fit(training(study))  # loads compiled code
        model = HierarchicalBayes(iterations=iterations, chains=1)
        seconds, fit = timed(partial(model.fit, training(study)))
    their_seconds, coefficients, _, draws, _ = run_bayesm(study, iterations)
    population = effective(draws), fit.diagnostics["effective_draws"].to_numpy()
    return [
        *(hit_rate(study, each) for each in (coefficients, fit.coefficients)),
        *(their_seconds, seconds),
        *map(np.nanmin, population),
        *map(np.nanmedian, population),
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--iterations", type=int, default=20_000)
    parser.add_argument("--jobs", type=int, default=1, help="studies at a time, a core each")
    options = parser.parse_args()
    paths = sorted(options.data.glob("*.csv"), key=lambda path: -path.stat().st_size)
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        measured = list(pool.map(partial(measure, options.iterations), paths))
    rows = {path.stem: figures for path, figures in sorted(zip(paths, measured, strict=True))}
    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()

    effective_draws = ["Population draws, fewest", "Median"]
    header(["Study", "Holdout %", "Seconds", "Ratio", *effective_draws])
    for name, x in rows.items():
        draws = [f"{x[i]:.0f} / {x[i + 1]:.0f}" for i in (4, 6)]
        first = f"{x[0]:.1f} / {x[1]:.1f}", f"{x[2]:.0f} / {x[3]:.1f}", f"{x[2] / x[3]:.0f}"
        row(name, *first, *draws)


if __name__ == "__main__":
    main()
