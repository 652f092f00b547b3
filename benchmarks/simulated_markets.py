"""Simulated markets whose truth is known: each kind of crowd, its study and its true shares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats, Integers
from conjoint_core.simulation import simulate

PRICES = np.array([2.0, 3.0, 4.0, 5.0, 6.0])
ATTRIBUTES = {
    "Brand": list("ABCD"),
    "Price": [f"${price:.0f}" for price in PRICES],
    "Origin": ["France", "Italy", "Spain"],
    "Flavour": ["Berry", "Lemon", "Mint", "Plain"],
    "Pack": ["Bottle", "Can"],
}
_FIRSTS = np.cumsum([0, *map(len, ATTRIBUTES.values())])
_MEANS = ([0.6, 0.2, -0.2, -0.6], None, [0.3, 0.2, -0.5], [0.3, 0.1, -0.5, 0.1], [0.2, -0.2])
_TREND = PRICES - PRICES.mean()


@dataclass(frozen=True, eq=False)
class Crowd:
    partworths: Floats  # (people, levels and None)
    in_group: np.ndarray  # a known trait, which may or may not matter
    slopes_by_brand: Floats  # what each brand adds to everyone's price slope

    def utilities(self, offers: Floats) -> Floats:
        """(people, offers), where an offer's price may lie between two tested ones."""
        codes, lower = offers.astype(int), np.minimum(offers[:, 1].astype(int), len(PRICES) - 2)
        others = sum(self.partworths[:, _FIRSTS[k] + codes[:, k]] for k in (0, 2, 3, 4))
        below, above = (self.partworths[:, _FIRSTS[1] + lower + step] for step in (0, 1))
        price = below + (offers[:, 1] - lower) * (above - below)
        by_brand = self.slopes_by_brand[codes[:, 0]] * (offers[:, 1] + _TREND[0])
        return np.asarray(others + price + by_brand)

    def table(self, rng: np.random.Generator, tasks: int = 12) -> pd.DataFrame:
        """Answers to tasks of three products and None, with the trait and one of noise."""
        pairs = {("Brand", "Price"): np.outer(self.slopes_by_brand, _TREND)}
        table = simulate(
            ATTRIBUTES,
            self.partworths,
            tasks=tasks,
            alternatives=3,
            rng=rng,
            none=True,
            interactions=pairs,
        ).table
        owners = table["respondent"].to_numpy() - 1
        noise = rng.choice(["East", "North", "South", "West"], len(self.partworths))
        return table.assign(
            Group=np.where(self.in_group, "In", "Out")[owners], Region=noise[owners]
        )


def _crowd(people: int, rng: np.random.Generator, spread: float, slopes: Floats) -> Crowd:
    blocks = [
        np.outer(slopes, _TREND) if mean is None else rng.normal(mean, spread, (people, len(mean)))
        for mean in _MEANS
    ]
    blocks[0] = blocks[0] + rng.normal(0, spread, blocks[0].shape)
    partworths = np.hstack([*blocks, rng.normal(0.3, 1.5, (people, 1))])
    return Crowd(partworths, rng.random(people) < 0.5, np.zeros(4))


def _slopes(people: int, rng: np.random.Generator) -> Floats:
    return -rng.lognormal(-0.6, 0.6, people)


def wide(people: int, rng: np.random.Generator) -> Crowd:
    """Normal tastes, widely spread, and a lognormal price slope."""
    return _crowd(people, rng, 0.9, _slopes(people, rng))


def narrow(people: int, rng: np.random.Generator) -> Crowd:
    """People much alike."""
    return _crowd(people, rng, 0.35, rng.normal(-0.6, 0.15, people))


def camps(people: int, rng: np.random.Generator) -> Crowd:
    """Three camps that no column names: loyal to a brand, thrifty, and fond of a flavour."""
    camp = rng.integers(3, size=people)
    crowd = _crowd(people, rng, 0.4, np.array([-0.35, -1.2, -0.5])[camp])
    crowd.partworths[camp == 0, :4] += (2.2, -0.4, -0.8, -1.0)
    crowd.partworths[camp == 2, 12:16] += (-1.0, -0.8, 2.6, -0.8)
    return crowd


def groups(people: int, rng: np.random.Generator) -> Crowd:
    """The known group likes other brands, and minds the price more."""
    crowd = _crowd(people, rng, 0.7, _slopes(people, rng))
    crowd.partworths[crowd.in_group, :4] += (-0.8, -0.2, 0.3, 0.7)
    crowd.partworths[crowd.in_group, 4:9] -= 0.3 * _TREND
    return crowd


def slopes(people: int, rng: np.random.Generator) -> Crowd:
    """Brands differ in how much their price matters."""
    crowd = _crowd(people, rng, 0.7, _slopes(people, rng))
    return Crowd(crowd.partworths, crowd.in_group, np.array([0.4, 0.1, -0.15, -0.35]))


KINDS: dict[str, Callable[[int, np.random.Generator], Crowd]] = {
    kind.__name__: kind for kind in (wide, narrow, camps, groups, slopes)
}


def random_markets(count: int, rng: np.random.Generator) -> Integers:
    """(markets, 5 products, attributes). The first two differ only in their pack."""
    sizes = np.diff(_FIRSTS)
    markets = rng.integers(sizes, size=(count, 5, len(sizes)))
    markets[:, 1] = markets[:, 0]
    markets[:, 1, 4] = 1 - markets[:, 0, 4]
    return markets
