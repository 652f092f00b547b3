"""The plan that a study starts with, or goes on with after it was read differently."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from conjoint_core.data.design import DOES_NOT_APPLY
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.market.levels import has_amounts
from conjoint_core.market.plan import Level, Plan, Scenario, base_case, is_example

Value = TypeVar("Value")

_PRICE = re.compile(r"price|(?<![a-z])fee\b|(?<!wel)fare|preis|prix|precio|^cost$", re.IGNORECASE)
_OTHER_PRICE = re.compile(f"{_PRICE.pattern}|cost", re.IGNORECASE)
_ON_TOP = re.compile(
    r"deliver|shipping|install|set.?up|booking|joining|cancel|\blate|extra|fuel|guarantee|match",
    re.IGNORECASE,
)


def possible_prices(study: Study) -> list[str]:
    return [each.name for each in study.attributes if has_amounts(each)]


def _doubts(name: str) -> tuple[bool, ...]:
    """Sorts the likeliest name of the main price first."""
    return bool(_ON_TOP.search(name)), "fee" in name.casefold(), not _PRICE.fullmatch(name)


def likeliest_price(study: Study) -> str | None:
    return min(filter(_PRICE.search, possible_prices(study)), key=_doubts, default=None)


def first_plan(study: Study) -> Plan:
    """Example products, and the attribute that seems to be the price."""
    price = likeliest_price(study)
    return Plan((base_case(study),), price=price, other_prices=_other_prices(study, price))


def _other_prices(study: Study, price: str | None) -> tuple[str, ...]:
    """If only some products have this price: those of the others, as far as names tell."""
    conditions = {attribute.name: attribute.condition for attribute in study.attributes}
    if price is None or (first := conditions[price]) is None:
        return ()
    others, priced = [], set(first.levels)
    for name in sorted(filter(_OTHER_PRICE.search, possible_prices(study)), key=_doubts):
        condition = conditions[name]
        if condition and condition.parent == first.parent and priced.isdisjoint(condition.levels):
            others.append(name)
            priced.update(condition.levels)
    return tuple(others)


def limited_to(plan: Plan, attributes: Collection[str]) -> Plan:
    """The plan without any word of other attributes."""

    def kept(by_attribute: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in by_attribute.items() if name in attributes}

    return replace(
        _with_levels(plan, kept),
        price=plan.price if plan.price in attributes else None,
        other_prices=tuple(name for name in plan.other_prices if name in attributes),
        costs=kept(plan.costs),
        forbidden=tuple(p for p in plan.forbidden if p[0] in attributes and p[2] in attributes),
    )


def in_use(plan: Plan, study: Study) -> Plan:
    """What the plan says about the attributes that the study has now."""
    plan = limited_to(plan, {each.name for each in study.attributes})
    possible = possible_prices(study)
    plan = replace(plan, other_prices=tuple(name for name in plan.other_prices if name in possible))
    return plan if plan.price in possible else replace(plan, price=None)


def _with_levels(plan: Plan, change: Callable[[Mapping[str, Level]], Mapping[str, Level]]) -> Plan:
    scenarios = (
        replace(each, products=tuple(replace(p, levels=change(p.levels)) for p in each.products))
        for each in plan.scenarios
    )
    return replace(plan, scenarios=tuple(scenarios))


def _completed(scenario: Scenario, study: Study) -> Scenario:
    """Example products, with example levels of the attributes that they lack or now have."""
    pairs = zip(scenario.products, base_case(study).products, strict=True)
    products = []
    for product, example in pairs:
        levels = {**example.levels, **product.levels}
        for name, level in example.levels.items():
            if DOES_NOT_APPLY in (level, levels[name]):
                levels[name] = level
        products.append(replace(product, levels=levels))
    return replace(scenario, products=tuple(products))


def _new_names(old: Study, new: Study) -> dict[tuple[str, Level], str]:
    """What each attribute's levels are called now, going by the rows that show them."""
    if len(old.codes) != len(new.codes):
        return {}
    now = {
        each.name: (each.levels, own) for each, own in zip(new.attributes, new.codes.T, strict=True)
    }
    names: dict[tuple[str, Level], str] = {}
    for attribute, codes in zip(old.attributes, old.codes.T, strict=True):
        levels, own = now.get(attribute.name, (attribute.levels, codes))
        pairs = pd.DataFrame({"before": codes, "after": own}).drop_duplicates().to_numpy()
        if len(pairs) == len(set(pairs[:, 0])):  # or else the rows are in another order
            for before, after in pairs[(pairs != NOT_SHOWN).all(axis=1)]:
                names[attribute.name, attribute.levels[before]] = levels[after]
    return names


def carried_orders(orders: Mapping[str, int], old: Study, new: Study) -> dict[str, int]:
    """The orders with the same meaning, although an attribute's levels may now run backwards."""
    names = _new_names(old, new)
    before, after = ({a.name: a.levels for a in study.attributes} for study in (old, new))
    carried = {}
    for attribute, order in orders.items():
        now = after.get(attribute, ())
        labels = (names.get((attribute, level), level) for level in before.get(attribute, ()))
        places = [now.index(label) for label in labels if label in now]
        trend = sum((2 * k + 1 - len(places)) * place for k, place in enumerate(places))
        carried[attribute] = -order if trend < 0 else order
    return carried


def carried_over(plan: Plan, old: Study, new: Study) -> Plan:
    """The plan for the same answers after another reading, which may rename or reorder levels."""
    if plan == first_plan(old):
        return first_plan(new)
    examples = [is_example(each, old) for each in in_use(plan, old).scenarios]
    names = _new_names(old, new)

    def label(attribute: str, level: str) -> str:
        return names.get((attribute, level), level)

    plan = replace(
        _with_levels(plan, lambda own: {a: names.get((a, x), x) for a, x in own.items()}),
        costs={a: {label(a, x): own[x] for x in own} for a, own in plan.costs.items()},
        forbidden=tuple((a, label(a, x), b, label(b, y)) for a, x, b, y in plan.forbidden),
    )
    scenarios = tuple(
        _completed(scenario, new) if was_example else scenario
        for scenario, was_example in zip(plan.scenarios, examples, strict=True)
    )
    if plan.price is None and likeliest_price(old) is None:
        plan = replace(plan, price=likeliest_price(new))
    return replace(plan, scenarios=scenarios)
