"""Simulated crowds of shoppers, whose true tastes give the true shares."""

import numpy as np

from conjoint_core import Product, Scenario, read_study
from conjoint_core.simulation import simulate

ATTRIBUTES = {
    "Brand": ["A", "B", "C", "D"],
    "Price": ["$2", "$3", "$4", "$5"],
    "Pack": ["Bottle", "Can"],
}
BRAND, PRICE, PACK = slice(0, 4), slice(4, 8), slice(8, 10)
TREND = np.array([-1.5, -0.5, 0.5, 1.5])
SLOPES_BY_BRAND = {("Brand", "Price"): np.outer([0.6, 0.2, -0.2, -0.6], TREND)}


def tastes_of(people, spread=1.0, seed=0):
    """(people, levels): brands vary by `spread`, and everyone minds the price."""
    rng = np.random.default_rng(seed)
    brands = rng.normal([0.4, 0.1, -0.1, -0.4], spread, (people, 4))
    prices = np.outer(-rng.lognormal(-0.8, 0.4, people), TREND)
    packs = np.outer(rng.normal(0.2, 0.2, people), [1, -1])
    return np.hstack([brands, prices, packs])


def table_of(tastes, tasks=10, seed=1, interactions=None, **segments):
    """Their answers, with a column for each segment, which has a value for each person."""
    rng = np.random.default_rng(seed)
    made = simulate(
        ATTRIBUTES, tastes, tasks=tasks, alternatives=3, rng=rng, interactions=interactions
    )
    owners = made.table["respondent"].to_numpy() - 1
    return made.table.assign(**{name: values[owners] for name, values in segments.items()})


def study_of(tastes, **how):
    return read_study(table_of(tastes, **how))


def shelf(*products):
    """A scenario, from products such as “A $2 Can”."""
    levels = (dict(zip(ATTRIBUTES, name.split(), strict=True)) for name in products)
    return Scenario("Shelf", tuple(map(Product, products, levels)))


def true_shares(tastes, scenario):
    labels = [level for levels in ATTRIBUTES.values() for level in levels]
    columns = [[labels.index(x) for x in each.levels.values()] for each in scenario.products]
    odds = np.exp(tastes[:, columns].sum(axis=2))
    return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
