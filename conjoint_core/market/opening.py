"""The plan that a study starts with, or goes on with after it was read differently."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from conjoint_core.market.levels import has_amounts
from conjoint_core.market.plan import Level, Plan, Product, base_case
from conjoint_core.study import NOT_SHOWN, Study

Value = TypeVar("Value")

_PRICE = re.compile(r"price|(?<![a-z])fee\b|(?<!wel)fare|preis|prix|precio|^cost$", re.IGNORECASE)
_ON_TOP = re.compile(
    r"deliver|shipping|install|set.?up|booking|joining|cancel|\blate|extra|fuel|guarantee|match",
    re.IGNORECASE,
)


def possible_prices(study: Study) -> list[str]:
    return [each.name for each in study.attributes if has_amounts(each)]


def _doubts(name: str) -> tuple[bool, ...]:
    """Sorts the likeliest name of the main price first."""
    return bool(_ON_TOP.search(name)), "fee" in name.casefold(), not _PRICE.fullmatch(name)


def opening_plan(study: Study, plan: Plan) -> Plan:
    """Give an empty plan a base case and a price, or rid another of vanished attributes.

    Their costs and forbidden pairs do no harm, and stay in case the attributes come back.
    """
    amounts = possible_prices(study)
    if not plan.scenarios:
        price = min(filter(_PRICE.search, amounts), key=_doubts, default=None)
        return replace(plan, scenarios=(base_case(study),), price=price)
    known = {each.name for each in study.attributes}

    def kept(by_attribute: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in by_attribute.items() if name in known}

    return replace(
        _with_levels(plan, kept),
        price=plan.price if plan.price in amounts else None,
        ordered=kept(plan.ordered),
    )


def _with_levels(plan: Plan, change: Callable[[Mapping[str, Level]], Mapping[str, Level]]) -> Plan:
    scenarios = (
        replace(each, products=tuple(Product(p.name, change(p.levels)) for p in each.products))
        for each in plan.scenarios
    )
    return replace(plan, scenarios=tuple(scenarios))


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


def carried_over(plan: Plan, old: Study, new: Study) -> Plan:
    """The plan for the same answers after another reading, which may rename or reorder levels."""
    names = _new_names(old, new)
    before, after = ({a.name: a.levels for a in study.attributes} for study in (old, new))

    def label(attribute: str, level: str) -> str:
        return names.get((attribute, level), level)

    def turn(attribute: str) -> int:
        """−1 if most of its levels now run the other way."""
        now = after.get(attribute, ())
        labels = (label(attribute, x) for x in before.get(attribute, ()))
        places = [now.index(each) for each in labels if each in now]
        return -1 if sum((2 * k + 1 - len(places)) * x for k, x in enumerate(places)) < 0 else 1

    plan = replace(
        _with_levels(plan, lambda own: {a: names.get((a, x), x) for a, x in own.items()}),
        ordered={a: sign * turn(a) for a, sign in plan.ordered.items()},
        costs={a: {label(a, x): own[x] for x in own} for a, own in plan.costs.items()},
        forbidden=tuple((a, label(a, x), b, label(b, y)) for a, x, b, y in plan.forbidden),
    )
    return opening_plan(new, plan)
