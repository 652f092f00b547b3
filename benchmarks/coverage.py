"""How often the simulator's 95% intervals contain the truth, in simulated camera studies.

The truth is the same figure on the true partworths of 50,000 people. Each study has its own
respondents, tuning and random scenario of four products.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import header, row
from conjoint_core import Contest, Market, Plan, Product, Scenario, estimate, read_study, tune
from conjoint_core.coding import coding_of
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.evaluation.metrics import chance
from conjoint_core.market import uncertainty, willingness
from conjoint_core.models import MODELS
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.simulation import camera_study

PLAN = Plan(price="Price")


def true_market() -> Market:
    population = camera_study(respondents=50_000, seed=999)
    study = read_study(camera_study(respondents=2).table).drawn(np.zeros(50_000, dtype=np.int64))
    fit = AdditiveFit(study, None, None, coding_of(study), population.partworths)
    return Market(Estimate(fit, 1.0, chance(study)), PLAN)


def measures(market: Market, seed: int) -> dict[str, Callable[[Market], pd.Series]]:
    rng, attributes = np.random.default_rng(seed), market.study.attributes
    first, *rivals = (
        Product(str(k), {a.name: str(rng.choice(a.levels)) for a in attributes}) for k in range(4)
    )
    base = Scenario("Base", (first.with_levels({"Price": 350.0}), *rivals))
    cheaper = replace(base, products=(first.with_levels({"Price": 250.0}), *rivals))
    return {
        "Shares, points": lambda m: 100 * m.shares(base),
        "A price cut's gain, points": lambda m: 100 * (m.shares(cheaper) - m.shares(base))[:1],
        "Importances, points": uncertainty.importances,
        "Simple willingness to pay, $": lambda m: willingness.simple(Contest(m, base, "0")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="svm")
    parser.add_argument("--studies", type=int, default=30)
    parser.add_argument("--resamples", type=int, default=200)
    options, truth, tables = parser.parse_args(), true_market(), []
    for seed in range(100, 100 + options.studies):
        study, model = (
            read_study(camera_study(respondents=200, seed=seed).table),
            MODELS[options.model](),
        )
        model = tune(study, model).best if model.settings else model
        market = Market(estimate(study, model), PLAN)
        refits = uncertainty.resample(market.estimate, model, options.resamples)
        tables += [
            refits.intervals(market, measure).assign(truth=measure(truth), figure=name)
            for name, measure in measures(market, seed).items()
        ]
    header(["Figure", "Intervals", "Contain the truth", "Mean width", "Mean error"])
    for name, own in pd.concat(tables, ignore_index=True).groupby("figure", sort=False):
        covered = own["truth"].between(own["low"], own["high"]).mean()
        width, error = (own["high"] - own["low"]).mean(), (own["estimate"] - own["truth"]).abs()
        row(name, len(own), f"{covered:.0%}", f"{width:.1f}", f"{error.mean():.1f}")


if __name__ == "__main__":
    main()
