"""Names for level codes: from a labels file, or from the analyst."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from conjoint_core.data import limits
from conjoint_core.data.study import BLANK_LABEL
from conjoint_core.errors import InputError
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import plain
from conjoint_core.reading.tables import structure
from conjoint_core.reading.tables.table import Column, Table

_NAMELESS = re.compile(r"(att|attr|attribute|a|x|v)[\s_.]*\d+", re.IGNORECASE)


def _names(labels: Table) -> dict[str, dict[str, str]] | None:
    """For each attribute, code to name. Either row k names level k, or each row is one level."""
    columns = list(labels.columns.values())
    if len(labels) > limits.ALL_LEVELS:
        return None
    if (
        len(columns) == 3
        and len(columns[0].values) < len(labels)
        and all(map(str.isdigit, columns[1].values))
    ):
        found: dict[str, dict[str, str]] = {}
        for row in range(len(labels)):
            attribute, code, name = (column.text(row) for column in columns)
            found.setdefault(attribute, {})[code] = name
        return found
    if any(np.count_nonzero(column.codes) != len(column.values) for column in columns):
        return None
    return {c.name: {str(row + 1): c.text(row) for row in np.flatnonzero(c.codes)} for c in columns}


def _relabelled(table: Table, column: Column, names: Mapping[str, str], title: str) -> Table:
    new = replace(column.renamed([names.get(label, label) for label in column.labels]), name=title)
    columns = dict(
        (title, new) if name == column.name else (name, own) for name, own in table.columns.items()
    )
    origin = table.origin
    roles = {title if name == column.name else name: role for name, role in origin.roles.items()}
    orders = {**origin.orders, title: tuple(dict.fromkeys(filter(None, names.values())))}
    return replace(table, columns=columns, origin=replace(origin, roles=roles, orders=orders))


def _counted_from_zero(
    columns: Mapping[str, Column], names: Mapping[str, Mapping[str, str]], file: str
) -> dict[str, Column]:
    """The columns whose codes run from 0 to one short of their names; blank on a None row."""
    found = {
        title: column
        for title, column in columns.items()
        if {*map(structure.key, column.values)} == {*map(str, range(len(names[title])))}
        and "0" not in names[title]
    }
    if len(found) in (0, len(columns)):
        return found
    zeros = {
        t: c.where(lambda label: structure.key(label) in ("", "0")) for t, c in columns.items()
    }
    shown = ~np.all(list(zeros.values()), axis=0)
    found = {title: column for title, column in found.items() if zeros[title][shown].any()}
    if found and any(zeros[title][shown].any() for title in columns.keys() - found.keys()):
        raise InputError(
            f"In “{next(iter(found))}”, 0 could be the first name in {file}, or mean “not shown” "
            "as it does elsewhere. Add 1 to its codes, or remove its last name if that is unused."
        )
    return {t: Column.of(c.name, c.codes * shown, c.labels) for t, c in found.items()}


def apply(table: Table, labels: Table) -> Table | None:
    """The table with its codes named; None if `labels` does not name its attributes."""
    if not (names := _names(labels)):
        return None
    columns = {plain(name): column for name, column in table.columns.items()}
    matched = {title: columns[plain(title)] for title in names if plain(title) in columns}
    nameless = [column for name, column in table.columns.items() if _NAMELESS.fullmatch(name)]
    if not matched and len(nameless) == len(names):
        matched = dict(zip(names, nameless, strict=True))
    if 2 * len(matched) <= len(names):
        return None
    if shifted := _counted_from_zero(matched, names, labels.name):
        names |= {t: {str(k): x for k, x in enumerate(names[t].values())} for t in shifted}
        matched |= shifted
        table = table.noting(
            f"These codes count from 0, so 0 is their first name in {labels.name}: "
            f"{', '.join(shifted)}."
        )
    if labels.decimal != table.decimal:  # a comma is always proved; a point may be the default
        table = replace(table, decimal=None if "." in (labels.decimal, table.decimal) else ",")
    for title, column in matched.items():
        own, spelled = names[title], {name.casefold() for name in names[title].values()}
        keys = {label: structure.key(label) for label in column.values}
        if not any(key.isdigit() for key in keys.values()) or {
            k for k in keys.values() if k
        } <= spelled - own.keys() | spelled & {"0"}:
            table = _relabelled(table, column, {name: name for name in own.values()}, column.name)
            continue
        if unknown := [
            x
            for x, key in keys.items()
            if key not in (*own, "", "0") and not structure.says_none(x)
        ]:
            place = table.place(int(column.where(unknown[0].__eq__).argmax()))
            raise InputError(
                f"“{column.name}” is {unknown[0]} in {place}, but {labels.name} names only "
                f"{len(own)} levels of “{title}”. Add the missing name, or use the right labels."
            )
        spelling = {key: label for label, key in keys.items()}
        mapping = {spelling.get(code, f"\0{code}"): name for code, name in {"0": "", **own}.items()}
        table = _relabelled(table, column, mapping, title if column in nameless else column.name)
    if unused := [title for title in names if title not in matched]:
        table = table.noting(
            f"{labels.name} names levels of no attribute under: {', '.join(unused)}."
        )
    return table.telling(f"{labels.name}: the names of the levels")


def rename(table: Table, options: Options) -> Table:
    """Apply the analyst's own names, prices and order."""
    for name, given in options.levels.items():
        column = table.tidy(table.column(name))
        spelled = {label.casefold(): label for label in column.values}
        mapping = {}
        for old, new in given.items():
            if str(old).casefold() not in spelled and old != BLANK_LABEL:
                raise InputError(
                    f"“{column.name}” has no level “{old}”; it has {', '.join(column.values[:30])}."
                )
            if old != BLANK_LABEL:
                mapping[spelled[str(old).casefold()]] = " ".join(str(new).split()) or str(old)
        table = _relabelled(table, column, mapping, column.name)
    return table
