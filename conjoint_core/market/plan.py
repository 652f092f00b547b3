"""What the analyst asks of the simulator. Its field names are part of the project file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data import conditions, restrictions
from conjoint_core.data.design import DOES_NOT_APPLY, NOT_SHOWN
from conjoint_core.data.study import Study

LEAST_EXPONENT, MOST_EXPONENT = 0.01, 100
BASE_CASE = "Base case"
RULES = {
    "buyers": "Plausible buyers",
    "preference": "Share of preference",
    "first": "First choice",
    "randomised": "Randomised first choice",
}

Level = str | float  # a level's label, or an amount within a numeric attribute's tested range


@dataclass(frozen=True)
class Product:
    name: str
    levels: Mapping[str, Level]  # by attribute
    ours: bool = False

    def with_levels(self, levels: Mapping[str, Level]) -> "Product":
        return replace(self, levels={**self.levels, **levels})


@dataclass(frozen=True)
class Scenario:
    name: str
    products: tuple[Product, ...]
    none: bool = False  # whether people may choose nothing

    @property
    def our_product(self) -> str | None:
        return next((product.name for product in self.products if product.ours), None)


@dataclass(frozen=True)
class Plan:
    """Scenarios, of which the first is the base case, and what they share."""

    scenarios: tuple[Scenario, ...] = ()
    rule: str = "buyers"  # one of `RULES`
    exponent: float = 1.0
    weighted: bool = True
    price: str | None = None  # the attribute
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by attribute, level
    fixed_cost: float = 0.0  # of every unit, whatever its levels
    forbidden: tuple[tuple[str, str, str, str], ...] = ()  # attribute, level, attribute, level
    other_prices: tuple[str, ...] = ()  # attributes, for the products that `price` is not of

    @property
    def prices(self) -> tuple[str, ...]:
        """A product's price is the first of these attributes that applies to it."""
        return () if self.price is None else (self.price, *self.other_prices)


def base_case(study: Study) -> Scenario:
    """Something to start from: three products that step through the levels, or middle amounts."""
    products = []
    for step in range(3):
        places = zip(study.attributes, _example(study, step).astype(int), strict=True)
        levels = {
            attribute.name: DOES_NOT_APPLY if place == NOT_SHOWN else attribute.levels[place]
            for attribute, place in places
        }
        products.append(Product(f"Product {step + 1}", levels, ours=step == 0))
    return Scenario(BASE_CASE, tuple(products), study.has_none)


def _example(study: Study, step: int) -> Floats:
    """Each attribute in turn gets a level that was tested with those before; amounts come last."""
    attributes = study.attributes
    turns = sorted(
        range(len(attributes)),
        key=lambda index: (conditions.depth(study, index), bool(attributes[index].values)),
    )
    offer = np.full(len(attributes), float(NOT_SHOWN))
    for index in turns:
        if not conditions.applies(study, offer[None], index)[0]:
            continue
        places = restrictions.tested_places(study, offer, index)
        if not len(places):
            return _shown_example(study, step)
        tenth = (4, 5, 6)[step] if attributes[index].linear else (0, 5, 10)[step]
        offer[index] = places[(len(places) - 1) * tenth // 10]
    return offer


def _shown_example(study: Study, step: int) -> Floats:
    """One of the first products shown, with first levels for what a partial profile left out."""
    shown = study.codes[~study.is_none]
    offer = np.maximum(shown[step % len(shown)], 0).astype(np.float64)
    return conditions.where_applicable(study, offer[None])[0]


def is_example(scenario: Scenario, study: Study) -> bool:
    """Whether its products are still those that `base_case` made up."""
    found = [(product.name, product.levels) for product in scenario.products]
    return found == [(product.name, product.levels) for product in base_case(study).products]
