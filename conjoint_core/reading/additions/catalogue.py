"""A product catalogue: a row for each product, whose code is all that the tasks hold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.roles import names
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_MOST_KEYS = 5  # columns of a catalogue that are tried as its code


class Match(NamedTuple):
    shown: Column  # of the long table
    key: Column  # of the catalogue
    points: int


def _spelled(label: str) -> str:
    return cells.key(label).lstrip("0")


def matches(roles: Roles, catalogue: Table) -> list[Match]:
    """For each column that differs within tasks, the catalogue's column that lists its values."""
    if len(catalogue.columns) < 2:
        return []
    tasks, fitting = roles.tasks(), []
    keys = [c for c in catalogue.columns.values() if len(c.values) > 0.9 * len(catalogue)]
    for shown in [*roles.open(), *roles.all(*ALTERNATIVES, Role.LEVELS)]:
        if len(shown.values) > 2 * len(catalogue):
            continue
        codes = {_spelled(label) for label in shown.values if not cells.is_placeholder(label)}
        for key in keys[:_MOST_KEYS]:
            listed = set(map(_spelled, key.values))
            shared = len(codes & listed)
            is_namesake = names.plain(key.name) == names.plain(shown.name)
            is_named = all(names.mentions(c.name, names.PRODUCT_WORDS) for c in (key, shown))
            is_listed = shared > 1 and shared >= 0.8 * len(codes)
            if not is_listed or (2 * shared < len(listed) and not (is_namesake or is_named)):
                continue
            if not groups.is_constant(tasks, shown.codes):
                signs = [(4, is_namesake or is_named), (2, codes == listed)]
                fitting.append(Match(shown, key, sum(points for points, holds in signs if holds)))
                break
    return fitting


def join(table: Table, catalogue: Table, match: Match) -> Table:
    """The table with the catalogue's columns, in place of the code as an attribute."""
    shown, key, _ = match
    rows: dict[str, int] = {}
    for row in np.flatnonzero(key.codes).tolist():
        if rows.setdefault(_spelled(key.text(row)), row) != row:
            raise InputError(f"Product {key.text(row)} has a second row, {catalogue.place(row)}.")
    for label in shown.values:
        if _spelled(label) not in rows and not cells.is_placeholder(label):
            raise InputError(
                f"“{shown.name}” is {label} in {table.place(shown.first_row(label))}, and "
                f"{catalogue.name} has no such product. Add a row for it."
            )
    limits.check_table(len(table), len(table.columns) + len(catalogue.columns), catalogue.name)
    places = np.array([-1, *(rows.get(_spelled(label), -1) for label in shown.values)])[shown.codes]
    added = []
    for column in catalogue.columns.values():
        if column is not key:
            name = f"{column.name} ({catalogue.name})" if table.has(column.name) else column.name
            added.append(
                Column.of(name, np.where(places < 0, BLANK, column.codes[places]), column.labels)
            )
    roles = dict(table.origin.roles)
    has_alternative = any(role in ALTERNATIVES for role in roles.values())
    if not has_alternative and names.suggests(shown.name, Role.ALTERNATIVE, weak=False):
        roles[shown.name] = Role.ALTERNATIVE
    elif roles.get(shown.name) not in ALTERNATIVES:
        roles[shown.name] = Role.IGNORE
    origin = table.origin
    origin = replace(
        origin,
        roles=roles,
        orders={**catalogue.origin.orders, **origin.orders},
        applied=origin.applied | {"catalogue"},
    )
    decimal = table.decimal if table.decimal == catalogue.decimal else None
    table = replace(table.with_columns(*added), origin=origin, decimal=decimal)
    return table.with_notes(*catalogue.notes).with_part(
        f"{catalogue.name}: the products in “{shown.name}”"
    )
