"""Scenarios as a table to read and write: `scenario`, `product`, and a column for each attribute.

A product named None offers None in its scenario.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from conjoint_core.data.design import BLANK_LABEL, Attribute, Design
from conjoint_core.errors import InputError
from conjoint_core.market.levels import position
from conjoint_core.market.plan import Level, Product, Scenario
from conjoint_core.reading.files import Source, read_tables
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.table import Table
from conjoint_core.results.partworths import NONE

_SCENARIO, _PRODUCT = "scenario", "product"


def products_table(design: Design, scenarios: Sequence[Scenario]) -> pd.DataFrame:
    names = [attribute.name for attribute in design.attributes]
    rows, labels = [], []
    for scenario in scenarios:
        for product in scenario.products:
            labels.append((scenario.name, product.name))
            rows.append([product.levels.get(name, "") for name in names])
        if scenario.none:
            labels.append((scenario.name, NONE))
            rows.append([""] * len(names))
    index = pd.MultiIndex.from_tuples(labels, names=[_SCENARIO, _PRODUCT])
    return pd.DataFrame(rows, index, names, dtype=object)


def read_products(source: Source, design: Design, ours: str | None = None) -> tuple[Scenario, ...]:
    """The product named `ours` is ours; without it, the table's first and its namesakes."""
    table = read_tables([source], Options())[0]
    key_scenario, key_product, *columns = _columns(table, design)
    scenarios: dict[str, Scenario] = {}
    name = ""
    for row in range(len(table)):
        name = _unescaped(table.columns[key_scenario].text(row)) or name  # as under a merged cell
        product = _unescaped(table.columns[key_product].text(row))
        try:
            if not (name and product):
                raise InputError(f"Its “{_PRODUCT if name else _SCENARIO}” is empty.")
            scenario = scenarios.get(name.casefold(), Scenario(name, ()))
            scenarios[name.casefold()] = _with_row(scenario, product, table, columns, row, design)
        except InputError as error:
            raise InputError(f"In {table.place(row)}: {error}") from error
    if empty := [each.name for each in scenarios.values() if not each.products]:
        raise InputError(f"The scenario “{empty[0]}” of {table.name} has no product. Add one.")
    names = [product.name for each in scenarios.values() for product in each.products]
    ours = ours if ours in names else names[0]
    return tuple(
        replace(each, products=tuple(replace(p, ours=p.name == ours) for p in each.products))
        for each in scenarios.values()
    )


def _unescaped(text: str) -> str:
    """Our CSV files put an apostrophe before a label that a spreadsheet would run."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def _columns(table: Table, design: Design) -> list[str]:
    """The table's names for the scenario, the product and each attribute.

    An attribute may itself be called “product”. Its column is then the second of that name.
    """
    wanted = [_SCENARIO, _PRODUCT, *(attribute.name for attribute in design.attributes)]
    free, found = list(table.columns), []
    for name in wanted:
        spellings = (name.casefold(), f"{name} (2)".casefold())
        match = next((own for own in free if _unescaped(own).casefold() in spellings), None)
        if match is None:
            raise InputError(
                f"The header row of {table.name} has no column “{name}” with anything in it. It "
                f"needs {', '.join(wanted)}; it has {', '.join(table.columns)}."
            )
        free.remove(match)
        found.append(match)
    if free:
        raise InputError(
            f"The column “{free[0]}” in the header row of {table.name} is no attribute of the "
            f"study, which has {', '.join(wanted[2:])}. Rename it or remove it."
        )
    return found


def _with_row(
    scenario: Scenario, name: str, table: Table, columns: list[str], row: int, design: Design
) -> Scenario:
    if name.casefold() == NONE.casefold():
        if not design.has_none:
            raise InputError("The survey offered no None, so it cannot be simulated.")
        return replace(scenario, none=True)
    if name in [product.name for product in scenario.products]:
        raise InputError(f"“{scenario.name}” has a second product named “{name}”. Rename one.")
    levels = {
        attribute.name: _level(
            attribute, table.columns[key].text(row), table.mark(table.columns[key])
        )
        for attribute, key in zip(design.attributes, columns, strict=True)
    }
    return replace(scenario, products=(*scenario.products, Product(name, levels)))


def _level(attribute: Attribute, text: str, mark: str) -> Level:
    """A level in any letter case; or an amount, however it is spelled."""
    text = _unescaped(text)
    if text in attribute.levels:
        return text
    by_spelling = {level.casefold(): level for level in attribute.levels}
    if level := by_spelling.get(text.casefold() or BLANK_LABEL):
        return level
    if not text:
        raise InputError(f"“{attribute.name}” is empty. Give it a level.")
    mark = cells.decimal_mark([text]) or mark
    amount = cells.amounts([text], mark)[0] if attribute.values else math.nan
    if attribute.values and amount in attribute.values:
        return attribute.levels[attribute.values.index(amount)]
    wanted: Level = text if math.isnan(amount) else amount
    position(attribute, wanted)  # says why, if it is neither a level nor within the tested range
    return wanted
