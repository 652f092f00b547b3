"""The simulator's tables to edit: products, costs and forbidden pairs."""

from dataclasses import replace
from itertools import count
from typing import Any

import streamlit as st

from conjoint_core.data.design import DOES_NOT_APPLY, Attribute
from conjoint_core.market import levels, scenarios
from conjoint_core.market.plan import Level, Product
from conjoint_core.results.partworths import levels_of
from pages.computing.source import Source
from pages.parts.simulator import market_form
from pages.ui.binding import Row, bound_table


def _takes_amounts(source: Source, attribute: Attribute, place: int) -> bool:
    """A price, or a linear attribute, takes any amount."""
    given = [each.levels.get(attribute.name) for each in source.plan.scenarios[place].products]
    is_price = attribute.name in source.plan.prices
    has_any = any(isinstance(level, float) for level in given)
    return levels.has_amounts(attribute) and (attribute.linear or is_price or has_any)


def _options(attribute: Attribute) -> tuple[str, ...]:
    return (*attribute.levels, DOES_NOT_APPLY) if attribute.condition else attribute.levels


def _cell(attribute: Attribute, level: Level | None, typed: bool) -> Level | None:
    if typed and isinstance(level, str):
        known = dict(zip(attribute.levels, attribute.values or (), strict=True))
        return known.get(level)
    return level if typed or level in _options(attribute) else None


def _level(attribute: Attribute, cell: Level) -> Level:
    """A tested amount is kept as its level."""
    named = dict(zip(attribute.values or (), attribute.levels, strict=False))
    return cell if isinstance(cell, str) else named.get(float(cell), float(cell))


def _column(attribute: Attribute, typed: bool) -> Any:
    if typed:
        first = (attribute.values or (0,))[0]
        return st.column_config.NumberColumn(
            attribute.name, required=not attribute.condition, default=first, format="plain"
        )
    return st.column_config.SelectboxColumn(
        attribute.name, options=_options(attribute), required=True, default=attribute.levels[0]
    )


def products(source: Source, place: int) -> None:
    attributes = {f"a{index}": each for index, each in enumerate(source.study.attributes)}
    typed = {key: _takes_amounts(source, each, place) for key, each in attributes.items()}

    def row_of(product: Product) -> Row:
        cells = {k: _cell(a, product.levels.get(a.name), typed[k]) for k, a in attributes.items()}
        return {"product": product, "name": product.name, **cells}

    def rows() -> list[Row]:
        return [row_of(each) for each in source.latest_plan().scenarios[place].products]

    def store(edited: list[Row]) -> None:
        names = [(row.get("name") or "").strip() for row in edited]
        numbered = (f"Product {number}" for number in count(len(edited)))
        free = (name for name in numbered if name not in names)
        edited_products = []
        for name, row in zip(names, edited, strict=True):
            cells = {
                a.name: _level(a, x) for k, a in attributes.items() if (x := row.get(k)) is not None
            }
            cells = {a.name: DOES_NOT_APPLY for a in attributes.values() if a.condition} | cells
            product = row.get("product", Product("", {}))
            edited_products.append(replace(product.with_levels(cells), name=name or next(free)))
        market_form.edit_scenarios(
            source,
            "the edit to the products",
            lambda now: scenarios.changed(now, place, products=tuple(edited_products)),
        )

    columns = {"name": st.column_config.TextColumn("Product", pinned=True)}
    columns |= {key: _column(each, typed[key]) for key, each in attributes.items()}
    bound_table(
        rows, store, key=source.key(f"products-{place}"), columns=columns, num_rows="dynamic"
    )


def costs(source: Source) -> None:
    listed = [
        (name, level)
        for name, level in levels_of(source.study).to_numpy()
        if name not in ("", *source.plan.prices)
    ]

    def rows() -> list[Row]:
        known = source.latest_plan().costs
        return [
            {"attribute": name, "level": level, "cost": known.get(name, {}).get(level, 0.0)}
            for name, level in listed
        ]

    def store(edited: list[Row]) -> None:
        all_costs = {name: dict(by_level) for name, by_level in source.latest_plan().costs.items()}
        for row in edited:
            all_costs.setdefault(row["attribute"], {}).pop(row["level"], None)
            if row["cost"]:
                all_costs[row["attribute"]][row["level"]] = float(row["cost"])
        in_use = {name: by_level for name, by_level in all_costs.items() if by_level}
        source.change_plan("the edit to the costs", costs=in_use)

    market_form.setting(source, st.number_input, "Cost of every unit", "fixed_cost", width=200)
    columns = {
        "attribute": st.column_config.TextColumn("Attribute", disabled=True),
        "level": st.column_config.TextColumn("Level", disabled=True),
        "cost": st.column_config.NumberColumn("Extra cost"),
    }
    bound_table(rows, store, key=source.key("costs"), columns=columns, height=240)


def forbidden(source: Source) -> None:
    known = {
        f"{each.name}: {each.levels[int(place)]}": (each.name, each.levels[int(place)])
        for each in source.study.attributes
        for place in levels.worth_trying(each)
    }

    def is_listed(pair: tuple[str, str, str, str]) -> bool:
        return pair[:2] in known.values() and pair[2:] in known.values()

    def rows() -> list[Row]:
        pairs = filter(is_listed, source.latest_plan().forbidden)
        return [{"first": ": ".join(pair[:2]), "second": ": ".join(pair[2:])} for pair in pairs]

    def store(edited: list[Row]) -> None:
        whole = (row for row in edited if row.get("first") and row.get("second"))
        pairs = [(*known[row["first"]], *known[row["second"]]) for row in whole]
        dormant = [pair for pair in source.latest_plan().forbidden if not is_listed(pair)]
        source.change_plan("the edit to the forbidden pairs", forbidden=(*pairs, *dormant))

    columns = {
        "first": st.column_config.SelectboxColumn("Never offer", options=list(known)),
        "second": st.column_config.SelectboxColumn("together with", options=list(known)),
    }
    bound_table(rows, store, key=source.key("forbidden"), columns=columns, num_rows="dynamic")
