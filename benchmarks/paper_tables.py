"""Tables 1 and 2 of López, Maldonado and Montoya (2017), on freshly simulated studies.

As in the paper, 200 people answer 10 training tasks. They then answer 50 test tasks in place of
2, which leaves the expected hit rate as it is and cuts its noise. The paper's two real studies
(its Table 3) are not public, so they cannot be repeated.
"""

import argparse

import numpy as np
from scipy import stats

from benchmarks.common import header, row
from conjoint_core import assess, read_study, tune
from conjoint_core.arrays import Floats
from conjoint_core.evaluation.comparison import CONTENDERS, SIGNIFICANCE
from conjoint_core.simulation import paper_study

TRAINING, TEST = 10, 50
CONDITIONS = {
    "Low noise, low sparsity": (2.0, 2),
    "Low noise, high sparsity": (2.0, 6),
    "High noise, low sparsity": (0.5, 2),
    "High noise, high sparsity": (0.5, 6),
}
# The contender, and the published hit rates in each condition: in sample, then out of sample.
METHODS = {
    "LCA": ("hb", (87.5, 82.0, 76.4, 73.3), (56.3, 50.3, 43.5, 41.2)),
    "L-SVM": ("separate-svm", (98.3, 98.1, 98.0, 99.7), (54.0, 51.8, 47.3, 44.0)),
    "L-SVMγ": ("two-step-svm", (96.7, 96.0, 95.6, 95.6), (60.0, 58.5, 52.5, 52.8)),
    "NL-SVM": ("separate-kernel-svm", (98.4, 100, 99.1, 100), (54.0, 54.3, 49.3, 46.5)),
    "L-SVMθ": ("svm", (96.2, 97.4, 88.3, 93.9), (65.5, 59.0, 53.0, 51.8)),
    "NL-SVMθ": ("kernel-svm", (80.3, 77.0, 71.9, 73.5), (62.8, 54.3, 51.5, 51.3)),
}


def hit_rates(beta: float, ignored: int, seed: int, full: bool) -> list[list[float]]:
    """Each method's percentages, in and out of sample."""
    table = paper_study(beta=beta, ignored=ignored, tasks=TRAINING + TEST, seed=seed).table
    study, rates = read_study(table), []
    for name, *_ in METHODS.values():
        model, fixed = CONTENDERS[name].model, CONTENDERS[name].grid
        if model.settings:
            grid = {setting.name: setting.grid for setting in model.settings} | dict(fixed)
            automatic = name == "kernel-svm" and not full
            model = tune(study, model, grid=None if automatic else grid, holdout=TEST).best
        assessment = assess(study, model, TEST)
        rates.append(
            [100 * each.hit_rate().value for each in (assessment.in_sample, assessment.honest)]
        )
    return rates


def with_interval(values: Floats) -> str:
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():.1f} ± {margin:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--full", action="store_true", help="all 900 settings for NL-SVMθ")
    options = parser.parse_args()
    header(["Condition", "Method", "In", "Paper", "Out", "Paper", "Difference"])
    for place, (condition, truth) in enumerate(CONDITIONS.items()):
        seeds = range(200, 200 + options.seeds)
        inside, outside = np.transpose([hit_rates(*truth, seed, options.full) for seed in seeds])
        best = outside[outside.mean(axis=1).argmax()]
        for (method, (_, *paper)), own, out in zip(METHODS.items(), inside, outside, strict=True):
            level = (out == best).all() or stats.ttest_rel(out, best).pvalue >= SIGNIFICANCE
            then_in, then_out = (figures[place] for figures in paper)
            ours = with_interval(out) + " *" * bool(level)
            first = condition * (method == "LCA"), method, with_interval(own), f"{then_in:.1f}"
            row(*first, ours, f"{then_out:.1f}", f"{out.mean() - then_out:+.1f}")


if __name__ == "__main__":
    main()
