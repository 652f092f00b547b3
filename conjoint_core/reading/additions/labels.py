"""Names for level codes: from a labels file, or from the analyst."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from conjoint_core.data import limits
from conjoint_core.data.study import BLANK_LABEL
from conjoint_core.errors import InputError
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.names import plain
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
        if same := _already_named(table, column, labels, names[title]):  # then it gives their order
            table = _relabelled(table, column, same, column.name)
        else:
            table = _decoded(table, column, names[title], title, labels.name)
    if unused := [title for title in names if title not in columns]:
        table = table.with_notes(
            f"{labels.name} names levels of no attribute under: {', '.join(unused)}."
        )
    return table.with_part(f"{labels.name}: the names of the levels")


def apply_list(table: Table, listed: Table) -> Table:
    """Name the levels of “Attribute 1”, “Attribute 2” and so on from one list of all their names.

    Each attribute's own name may come before those of its levels, and None's after them all.
    """
    columns = [column for name, column in table.columns.items() if _NAMELESS.fullmatch(name)]
    counts = [int(np.nan_to_num(table.amounts(column)).max()) for column in columns]
    lines = [listed.column("Name").text(row) for row in range(len(listed))]
    fitting = (sum(counts), sum(counts) + len(columns))
    if lines and cells.says_none(lines[-1]) and len(lines) not in fitting:
        lines.pop()
    if not columns or len(lines) not in fitting:
        return table.with_notes(
            f"{listed.name} was not used: it has {len(lines)} names, for {sum(counts)} level codes."
        )
    has_titles, remaining = len(lines) > sum(counts), iter(lines)
    for column, count in zip(columns, counts, strict=True):
        title = next(remaining) if has_titles else column.name
        names = {str(code): next(remaining) for code in range(1, count + 1)}
        if len(set(names.values())) == count:
            table = _decoded(
                table, column, names, column.name if table.has(title) else title, listed.name
            )
    return table.with_part(f"{listed.name}: the names of the levels")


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


def _already_named(table: Table, column: Column, labels: Table, names: Names) -> Names:
    """The name for each cell, if the column holds names or real amounts. Empty for codes."""
    keys = set(map(cells.key, column.values)) - {""}
    if not any(map(str.isdigit, keys)) and np.isnan(table.amounts(column)).all():
        return {name: name for name in names.values()}
    if keys - {"0"} <= names.keys():
        return {}
    listed = list(names.values())
    amounts = cells.amounts(listed, cells.decimal_mark(listed) or labels.decimal or ".")
    by_amount = dict(zip(table.amounts(column).tolist(), column.labels, strict=True))
    spelled = {label.casefold(): label for label in column.values}
    same = {
        spelled.get(name.casefold()) or by_amount.get(amount) or name: name
        for name, amount in zip(listed, amounts, strict=True)
    }
    is_named = all(label in same or cells.is_placeholder(label) for label in column.values)
    return same if is_named or not any(map(str.isdigit, keys)) else {}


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
