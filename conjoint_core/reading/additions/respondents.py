"""A separate file with a row for each respondent: segments, weights and timings."""

from dataclasses import replace

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.roles.names import hinted, mentions
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_NO_ROW = -1
_MOST_TRIED = 30  # columns, as the id


def _rows(ids: Column, others: Column) -> list[int]:
    """For each id, its row among the others: as spelled, or without the zeros that Excel drops."""
    attempts = []
    for spell in (str, lambda label: label.casefold().lstrip("0")):
        if len(set(map(spell, ids.values))) == len(ids.values):  # or two people would merge
            rows = {spell(others.text(row)): int(row) for row in np.flatnonzero(others.codes)}
            attempts.append([rows.get(spell(label), _NO_ROW) for label in ids.values])
    return min(attempts, key=lambda rows: rows.count(_NO_ROW))


def _could_be_the_id(column: Column, about: Table) -> bool:
    """Any column without repeats could. One that is first, or named so, may have a slip."""
    is_first = column is next(iter(about.columns.values()))
    return (
        len(column.values) == len(about)
        or is_first
        or mentions(column.name, "id")
        or bool(hinted([column], Role.RESPONDENT))
    )


def id_column(ids: Column, about: Table) -> Column | None:
    """The column with these ids: it must match half of the respondents, or half of its rows."""
    columns = list(about.columns.values())
    namesakes = [column for column in columns if column.name.casefold() == ids.name.casefold()]
    matches = {
        column: len(ids.values) - _rows(ids, column).count(_NO_ROW)
        for column in [*namesakes, *hinted(columns, Role.RESPONDENT), *columns[:_MOST_TRIED]]
        if 2 * len(column.values) > len(about) and _could_be_the_id(column, about)
    }
    # The column of the same name wins if it fits at all: a row counter may fit as well.
    fitting = [column for column in namesakes if 2 * matches.get(column, 0) > len(ids.values)]
    best = max(fitting or matches, key=matches.__getitem__, default=None)
    if best is None or 2 * matches[best] < min(len(ids.values), len(about)):
        return None
    return best


def join(table: Table, ids: Column, about: Table, key: Column) -> Table:
    """The table with the other's columns, by matching its `ids` to the other's `key`."""
    if (counts := np.bincount(key.codes)[1:]).max() > 1:
        row = int(np.flatnonzero(key.codes == counts.argmax() + 1)[1])
        raise InputError(
            f"Respondent {key.text(row)} has a second row, {about.place(row)}. Keep one."
        )
    limits.check_table(len(table), len(table.columns) + len(about.columns), about.name)
    rows = _rows(ids, key)
    places = np.array([_NO_ROW, *rows])[ids.codes]
    added = {}
    for column in about.columns.values():
        if column is not key:
            name = f"{column.name} ({about.name})" if table.has(column.name) else column.name
            codes = np.where(places == _NO_ROW, BLANK, column.codes[places])
            added[name] = Column.of(name, codes, column.labels)
    notes = list(about.notes)
    if missing := rows.count(_NO_ROW):
        first = ids.values[rows.index(_NO_ROW)]
        notes.append(f"Respondents without a row in {about.name}: {missing:,}, such as {first}.")
    if extra := len(about) - (len(rows) - missing):
        notes.append(f"Rows of {about.name} whose respondent has no choices: {extra:,}.")
    joined = {**table.origin.joined_columns, about.name: tuple(added)}
    orders = {n: order for n, order in about.origin.orders.items() if n in added}
    origin = replace(table.origin, joined_columns=joined, orders={**table.origin.orders, **orders})
    table = replace(table, columns=table.columns | added, origin=origin)
    return table.with_notes(*notes).with_part(f"{about.name}: about the respondents")


def unjoin(table: Table, file: str) -> Table:
    """The table without the columns of this respondent file, and without any word of it."""
    origin, gone = table.origin, table.origin.joined_columns[file]
    origin = replace(
        origin,
        parts=tuple(part for part in origin.parts if not part.startswith(f"{file}: ")),
        roles={name: role for name, role in origin.roles.items() if name not in gone},
        joined_columns={
            name: names for name, names in origin.joined_columns.items() if name != file
        },
    )
    columns = {name: column for name, column in table.columns.items() if name not in gone}
    notes = tuple(note for note in table.notes if f" {file}" not in note)
    return replace(table, columns=columns, notes=notes, origin=origin)
