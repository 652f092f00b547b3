"""The plan that a study starts with, or goes on with after it was read differently."""

import re
from dataclasses import replace

import numpy as np

from conjoint_core.market.levels import has_amounts
from conjoint_core.market.plan import Level, Plan, Product, base_case
from conjoint_core.study import NOT_SHOWN, Study

_PRICE = re.compile(r"price|(?<![a-z])fee\b|(?<!wel)fare|preis|prix|precio|^cost$", re.IGNORECASE)


def possible_prices(study: Study) -> list[str]:
    return [each.name for each in study.attributes if has_amounts(each)]


def opening_plan(study: Study, plan: Plan) -> Plan:
    """Give an empty plan a base case and a price; drop what another says of vanished attributes."""
    amounts = possible_prices(study)
    if not plan.scenarios:
        price = next(filter(_PRICE.search, amounts), None)
        return replace(plan, scenarios=(base_case(study),), price=price)
    known = {each.name for each in study.attributes}
    return replace(
        plan,
        price=plan.price if plan.price in amounts else None,
        ordered={name: sign for name, sign in plan.ordered.items() if name in known},
    )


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
        pairs = np.unique(np.column_stack([codes, own]), axis=0)
        if len(pairs) == len(np.unique(codes)):  # or else the rows are in another order
            for before, after in pairs[(pairs != NOT_SHOWN).all(axis=1)]:
                names[attribute.name, attribute.levels[before]] = levels[after]
    return names


def carried_over(plan: Plan, old: Study, new: Study) -> Plan:
    """The plan for the same answers after another reading, which may have renamed levels."""
    names = _new_names(old, new)

    def label(attribute: str, level: str) -> str:
        return names.get((attribute, level), level)

    def renamed(product: Product) -> Product:
        return product.with_levels({a: names.get((a, x), x) for a, x in product.levels.items()})

    plan = replace(
        plan,
        scenarios=tuple(
            replace(each, products=tuple(map(renamed, each.products))) for each in plan.scenarios
        ),
        costs={a: {label(a, x): own[x] for x in own} for a, own in plan.costs.items()},
        forbidden=tuple((a, label(a, x), b, label(b, y)) for a, x, b, y in plan.forbidden),
    )
    return opening_plan(new, plan)
