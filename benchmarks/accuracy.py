"""Every model on a folder of real studies, beside R's bayesm.

Each respondent's last fifth of tasks is held out, and all tuning and calibration use the rest.
Our models are timed first, alone and on every core; the time covers tuning, fitting and
calibrating. bayesm runs one chain, on one core.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks.bayesm import Reference, run_bayesm
from benchmarks.common import arguments, header, row, training
from conjoint_core import Study, read_study
from conjoint_core.arrays import Floats
from conjoint_core.evaluation.comparison import CONTENDERS, Trial
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.models import MODELS
from conjoint_core.models.coding import coding_of, score
from conjoint_core.simulation import camera_study

DETAILED = ("svm", "adaptive-svm", "hb", "best")


def figures(study: Study, trial: Trial, reference: Reference) -> list[float]:
    """Hit rate, RLH and seconds for both sides; then our lead and its standard error."""
    ours = trial.assessment.honest
    theirs = Predictions(
        ours.study, score(coding_of(training(study)), ours.study, reference.coefficients)
    )
    rates, lead = (100 * each.hit_rate().value for each in (ours, theirs)), ours.lead_over(theirs)
    rlh = ours.rlh(), float(np.exp(np.log(reference.predictive).mean()))
    return [*rates, *rlh, trial.seconds, reference.seconds, 100 * lead.value, 100 * lead.error]


def mean_row(own: Floats) -> Floats:
    """The studies are independent, so their errors add in quadrature."""
    return np.append(own[:, :-1].mean(axis=0), np.linalg.norm(own[:, -1]) / len(own))


def lead(x: Floats) -> str:
    return f"{x[6]:+.1f} ± {1.96 * x[7]:.1f}"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", choices=CONTENDERS, default=list(MODELS))
    parser.add_argument("--iterations", type=int, default=20_000, help="bayesm's")
    parser.add_argument("--jobs", type=int, default=1, help="bayesm's chains at a time")
    options = parser.parse_args()
    paths = sorted(options.data.glob("*.csv"), key=lambda path: -path.stat().st_size)
    studies, trials = [read_study(path) for path in paths], {}
    for name in options.models:
        CONTENDERS[name].try_out(read_study(camera_study(respondents=3).table))  # loads its code
        trials[name] = [CONTENDERS[name].try_out(study) for study in studies]
    print("Our models are done; bayesm is running.", flush=True)
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        references = list(pool.map(partial(run_bayesm, iterations=options.iterations), studies))
    results = {
        name: np.array(list(map(figures, studies, own, references))) for name, own in trials.items()
    }

    header(
        ["Model", "Holdout %", "Against bayesm", "Studies lost", "RLH", "Studies lost", "Seconds"]
    )
    for name, own in sorted(results.items(), key=lambda item: -item[1][:, 0].mean()):
        x, lost = mean_row(own), (own[:, [0, 2]] < own[:, [1, 3]]).sum(axis=0)
        row(name, f"{x[0]:.2f}", lead(x), lost[0], f"{x[2]:.3f}", lost[1], f"{x[4]:.2f}")
    row("bayesm", f"{x[1]:.2f}", "", "", f"{x[3]:.3f}", "", f"{x[5]:.0f}")

    shown = [name for name in DETAILED if name in results] or [name]
    header(["Study", "bayesm %", *shown, f"RLH: bayesm, {shown[-1]}", "Seconds", "Ratio"])
    for place in np.argsort([path.stem for path in paths]):
        x, leads = results[shown[-1]][place], (lead(results[name][place]) for name in shown)
        last = f"{x[3]:.3f}, {x[2]:.3f}", f"{x[5]:.0f}, {x[4]:.2f}", f"{x[5] / x[4]:.0f}"
        row(paths[place].stem, f"{x[1]:.1f}", *leads, *last)


if __name__ == "__main__":
    main()
