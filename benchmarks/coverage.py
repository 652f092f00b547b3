"""How often the simulator's 95% intervals contain the truth, in simulated studies.

The truth is the same figure on the true partworths of 20,000 people. Each study has its own
respondents, tuning and five random scenarios of four products.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import header, row
from conjoint_core import Contest, Market, Plan, Product, Scenario, estimate, read_study, tune
from conjoint_core.arrays import Floats
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.evaluation.metrics import chance
from conjoint_core.market import uncertainty, willingness
from conjoint_core.market.levels import offers_of
from conjoint_core.models import MODELS
from conjoint_core.models.coding import coding_of
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.simulation import (
    Simulated,
    camera_study,
    menu_study,
    paper_study,
    streaming_study,
)

Design = Callable[..., Simulated]
DESIGNS: dict[str, tuple[Design, str | None]] = {  # each with its price
    "cameras": (camera_study, "Price"),
    "streaming": (streaming_study, "Monthly price"),
    "menus": (menu_study, None),
    "paper": (partial(paper_study, beta=0.5), None),
}


def market_of(estimated: Estimate, table: pd.DataFrame, plan: Plan, group: str) -> Market:
    """Of everyone, or of one kind of household."""
    people = (table.groupby("respondent")["Household"].first() == group) if group else None
    return Market(estimated, plan, None if people is None else people.to_numpy())


def true_market(design: Design, price: str | None, group: str) -> Market:
    population = design(respondents=20_000, seed=999)
    study = read_study(population.table)
    fit = AdditiveFit(study, None, None, coding_of(study), population.partworths)
    tables = {
        (study.attribute_index(first), study.attribute_index(second)): table[None]
        for (first, second), table in population.interactions.items()
    }
    plan = Plan(price=price, rule="preference")
    market = market_of(Estimate(fit, 1.0, chance(study)), population.table, plan, group)
    everyones = {pair: np.repeat(table, study.n_respondents, 0) for pair, table in tables.items()}
    return market.of_others(fit.by_level().with_tables(everyones), market.weights)


def measures(market: Market, seed: int) -> dict[str, uncertainty.Measure]:
    """The change is of the first attribute, from its third level to its second: a price cut."""
    rng, attributes = np.random.default_rng(seed), market.study.attributes
    products = [
        Product(str(k), {a.name: str(rng.choice(a.levels)) for a in attributes}) for k in range(20)
    ]
    bases, changed = (offers_of(market.study, products) for _ in range(2))
    bases[::4, 0], changed[::4, 0] = 2, 1
    first = Scenario("Base", tuple(products[:4]))

    def shares(market: Market, offers: Floats = bases) -> pd.Series:
        scenarios = np.hsplit(market.values(offers), 5)
        return pd.Series(100 * np.concatenate([market.split(each) for each in scenarios]))

    found: dict[str, uncertainty.Measure] = {
        "Shares, points": shares,
        "One change's gain, points": lambda m: (shares(m, changed) - shares(m))[::4],
        "Importances, points": uncertainty.importances,
    }
    if market.plan.price:
        found["Simple willingness to pay, $"] = lambda m: willingness.simple(Contest(m, first, "0"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="adaptive-svm")
    parser.add_argument("--design", choices=DESIGNS, default="cameras")
    parser.add_argument("--household", default="", help="one kind, in the streaming design")
    parser.add_argument("--respondents", type=int, default=200)
    parser.add_argument("--studies", type=int, default=30)
    parser.add_argument("--resamples", type=int, default=200)
    options, tables = parser.parse_args(), []
    design, price = DESIGNS[options.design]
    truth = true_market(design, price, options.household)
    for seed in range(100, 100 + options.studies):
        table = design(respondents=options.respondents, seed=seed).table
        study, model = read_study(table), MODELS[options.model]()
        model = tune(study, model).best if model.settings else model
        market = market_of(estimate(study, model), table, Plan(price=price), options.household)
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
