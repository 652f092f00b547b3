"""What the analyst asks of the simulator. Its field names are part of the project file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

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


def base_case(study: Study) -> Scenario:
    """Something to start from: three products that step through the levels, or middle amounts."""
    steps = {}
    for attribute in study.attributes:
        tenths = (4, 5, 6) if attribute.linear else (0, 5, 10)
        last = len(attribute.levels) - 1
        steps[attribute.name] = [attribute.levels[last * tenth // 10] for tenth in tenths]
    products = tuple(
        Product(f"Product {k + 1}", {name: own[k] for name, own in steps.items()}, ours=k == 0)
        for k in range(3)
    )
    return Scenario(BASE_CASE, products, study.has_none)


def is_example(scenario: Scenario, study: Study) -> bool:
    """Whether its products are still those that `base_case` made up."""
    found = [(product.name, product.levels) for product in scenario.products]
    return found == [(product.name, product.levels) for product in base_case(study).products]
