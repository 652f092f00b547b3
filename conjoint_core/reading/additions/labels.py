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
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

_NAMELESS = re.compile(r"(att|attr|attribute|a|x|v)[\s_.]*\d+", re.IGNORECASE)

Names = dict[str, str]  # of one attribute's levels, by their code


def apply(table: Table, labels: Table) -> Table | None:
    """The table with its codes named; None if `labels` does not name its attributes."""
    names = _names_by_attribute(labels)
    columns = _columns_named(table, list(names))
    if 2 * len(columns) <= len(names):
        return None
    if from_zero := _counted_from_zero(columns, names, labels.name):
        columns |= from_zero
        for title in from_zero:
            names[title] = {str(code): name for code, name in enumerate(names[title].values())}
        table = table.with_notes(
            f"These codes count from 0, so 0 is their first name in {labels.name}: "
            f"{', '.join(from_zero)}."
        )
    if labels.decimal != table.decimal:  # a comma is always proved; a point may be the default
        table = replace(table, decimal=None if "." in (labels.decimal, table.decimal) else ",")
    for title, column in columns.items():
        if _holds_names(column, names[title]):  # then the file only gives their order
            same = {name: name for name in names[title].values()}
            table = _relabelled(table, column, same, column.name)
        else:
            table = _decoded(table, column, names[title], title, labels.name)
    if unused := [title for title in names if title not in columns]:
        table = table.with_notes(
            f"{labels.name} names levels of no attribute under: {', '.join(unused)}."
        )
    return table.with_part(f"{labels.name}: the names of the levels")


def rename(table: Table, options: Options) -> Table:
    """Apply the analyst's own names, prices and order."""
    for name, given in options.levels.items():
        column = table.tidy(table.column(name))
        spelled = {label.casefold(): label for label in column.values}
        new_labels = {}
        for old, new in given.items():
            if old == BLANK_LABEL:
                continue
            if str(old).casefold() not in spelled:
                raise InputError(
                    f"“{column.name}” has no level “{old}”; it has {', '.join(column.values[:30])}."
                )
            new_labels[spelled[str(old).casefold()]] = " ".join(str(new).split()) or str(old)
        table = _relabelled(table, column, new_labels, column.name)
    return table


def _names_by_attribute(labels: Table) -> dict[str, Names]:
    """Read rows of attribute, code and name; or a column an attribute, with level k in row k."""
    columns = list(labels.columns.values())
    names: dict[str, Names] = {}
    if len(labels) > limits.ALL_LEVELS:
        return names
    if (
        len(columns) == 3
        and len(columns[0].values) < len(labels)
        and all(map(str.isdigit, columns[1].values))
    ):
        for row in range(len(labels)):
            attribute, code, name = (column.text(row) for column in columns)
            names.setdefault(attribute, {})[code] = name
    elif all(np.count_nonzero(column.codes) == len(column.values) for column in columns):
        for column in columns:
            filled = np.flatnonzero(column.codes)
            names[column.name] = {str(row + 1): column.text(row) for row in filled}
    return names


def _columns_named(table: Table, titles: list[str]) -> dict[str, Column]:
    """The column for each attribute: by its name, or in order if they are Att1, Att2 and so on."""
    by_name = {plain(name): column for name, column in table.columns.items()}
    columns = {title: by_name[plain(title)] for title in titles if plain(title) in by_name}
    nameless = [column for name, column in table.columns.items() if _NAMELESS.fullmatch(name)]
    if not columns and len(nameless) == len(titles):
        return dict(zip(titles, nameless, strict=True))
    return columns


def _counted_from_zero(
    columns: Mapping[str, Column], names: Mapping[str, Names], file: str
) -> dict[str, Column]:
    """The columns whose first name has the code 0, as when 0, 1 and 2 meet three names.

    Where other columns count from 1, a row of only zeros is None, and its cells are emptied.
    """
    from_zero = {
        title: column
        for title, column in columns.items()
        if set(map(cells.key, column.values)) == set(map(str, range(len(names[title]))))
        and "0" not in names[title]
    }
    if len(from_zero) in (0, len(columns)):
        return from_zero
    zeros = {
        title: column.where(lambda label: cells.key(label) in ("", "0"))
        for title, column in columns.items()
    }
    is_none = np.all(list(zeros.values()), axis=0)
    on_products = {title for title in columns if zeros[title][~is_none].any()}
    from_zero = {title: column for title, column in from_zero.items() if title in on_products}
    if from_zero and on_products - from_zero.keys():
        raise InputError(
            f"In “{next(iter(from_zero))}”, 0 could be the first name in {file}, or mean “not "
            "shown” as it does elsewhere. Add 1 to its codes, or remove its last name if that is "
            "unused."
        )
    return {title: column.with_label(is_none, "") for title, column in from_zero.items()}


def _holds_names(column: Column, names: Names) -> bool:
    """Whether the column has the names themselves, and no codes."""
    keys = set(map(cells.key, column.values)) - {""}
    if not any(map(str.isdigit, keys)):
        return True
    spelled = {name.casefold() for name in names.values()}
    return keys <= spelled and not (keys - {"0"}) & names.keys()


def _decoded(table: Table, column: Column, names: Names, title: str, file: str) -> Table:
    """Put names in place of a column's codes. A 0 without a name means “not shown”."""
    spelling = {cells.key(label): label for label in column.values}
    for code, label in spelling.items():
        if code not in (*names, "", "0") and not cells.says_none(label):
            raise InputError(
                f"“{column.name}” is {label} in {table.place(column.first_row(label))}, but {file} "
                f"names only {len(names)} levels of “{title}”. Add the missing name, or use the "
                "right labels."
            )
    column = column.relabelled(
        [cells.key(x) if cells.key(x).isdigit() else x for x in column.labels]
    )
    new_title = title if _NAMELESS.fullmatch(column.name) else column.name
    return _relabelled(table, column, {"0": "", **names}, new_title)


def _relabelled(table: Table, column: Column, new_labels: Mapping[str, str], title: str) -> Table:
    """The table with this column under a new title, and its new labels in the order given."""

    def titled(name: str) -> str:
        return title if name == column.name else name

    labels = [new_labels.get(label, label) for label in column.labels]
    columns = {titled(name): other for name, other in table.columns.items()}
    columns[title] = replace(column.relabelled(labels), name=title)
    origin = replace(
        table.origin,
        roles={titled(name): role for name, role in table.origin.roles.items()},
        orders={
            **table.origin.orders,
            title: tuple(dict.fromkeys(filter(None, new_labels.values()))),
        },
    )
    return replace(table, columns=columns, origin=origin)
