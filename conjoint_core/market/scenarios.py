"""Edits to a plan's scenarios. The base case has place 0."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count
from typing import Any

from conjoint_core.errors import InputError
from conjoint_core.market.plan import Scenario

Scenarios = tuple[Scenario, ...]


def free_name(wanted: str, taken: Collection[str]) -> str:
    if wanted not in taken:
        return wanted
    return next(name for number in count(2) if (name := f"{wanted} {number}") not in taken)


def added(scenarios: Scenarios, scenario: Scenario, name: str) -> Scenarios:
    name = free_name(name, [each.name for each in scenarios])
    return (*scenarios, replace(scenario, name=name))


def removed(scenarios: Scenarios, name: str) -> Scenarios:
    """The base case always stays."""
    return (scenarios[0], *(each for each in scenarios[1:] if each.name != name))


def changed(scenarios: Scenarios, place: int, **changes: Any) -> Scenarios:
    return tuple(
        replace(each, **changes) if index == place else each for index, each in enumerate(scenarios)
    )


def renamed(scenarios: Scenarios, place: int, name: str) -> Scenarios:
    name = name.strip()
    if not name or name in [each.name for index, each in enumerate(scenarios) if index != place]:
        raise InputError("Each scenario needs a name of its own.")
    return changed(scenarios, place, name=name)


def with_ours(scenarios: Scenarios, place: int, name: str | None) -> Scenarios:
    """Make this product ours; also in the other scenarios that have it and had the same before."""
    before = scenarios[place].our_product

    def marked(index: int, scenario: Scenario) -> Scenario:
        has_it = name in [product.name for product in scenario.products]
        follows = before is not None and scenario.our_product == before
        if not (has_it and (index == place or follows)):
            return scenario
        products = (replace(each, ours=each.name == name) for each in scenario.products)
        return replace(scenario, products=tuple(products))

    return tuple(marked(index, scenario) for index, scenario in enumerate(scenarios))
