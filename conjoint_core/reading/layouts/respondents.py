"""A separate file with a row for each respondent: segments, weights and timings."""

from dataclasses import replace

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.layouts.people import without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.of_choices import guess_roles
from conjoint_core.reading.roles.role import Role, hinted
from conjoint_core.reading.tables.table import Column, Table, gather


def _rows(ids: Column, others: Column) -> list[int]:
    """For each id, its row among the others, or −1. Spreadsheets drop leading zeros."""
    found = []
    for spell in (str, lambda label: label.casefold().lstrip("0")):
        rows = {spell(others.text(row)): int(row) for row in np.flatnonzero(others.codes)}
        distinct = len(set(map(spell, ids.values))) == len(ids.values)
        found.append([rows.get(spell(label), -1) if distinct else -1 for label in ids.values])
    return min(found, key=lambda own: own.count(-1))


def join(table: Table, about: Table, options: Options) -> Table | None:
    """The table with the other's columns; None if that has no column of the same ids."""
    given = {name: role for name, role in options.roles.items() if table.has(name)}
    if (ids := guess_roles(table, given).one(Role.RESPONDENT)) is None:
        return None
    about = without_extra_headers(about)
    columns = list(about.columns.values())
    same = [column for column in columns if column.name.casefold() == ids.name.casefold()]
    candidates = [*same, *hinted(columns, Role.RESPONDENT), *columns[:1]]
    candidates = [column for column in candidates if 2 * len(column.values) > len(about)]
    # The column of the same name wins if it fits at all: a row counter may fit as well.
    missed = {column: _rows(ids, column).count(-1) for column in candidates}
    fitting = [c for c in same if 2 * missed.get(c, len(ids.values)) < len(ids.values)]
    key = min(fitting or candidates, key=missed.__getitem__, default=None)
    if key is None or 2 * (rows := _rows(ids, key)).count(-1) > max(
        len(rows), 2 * len(rows) - len(about)
    ):
        return None
    if (counts := np.bincount(key.codes)[1:]).max() > 1:
        row = int(np.flatnonzero(key.codes == counts.argmax() + 1)[1])
        raise InputError(
            f"Respondent {key.text(row)} has a second row, {about.place(row)}. Keep one."
        )
    limits.check_table(len(table), len(table.columns) + len(columns), about.name)
    places, added = np.array([-1, *rows])[ids.codes], {}
    for column in (each for each in columns if each is not key):
        name = f"{column.name} ({about.name})" if table.has(column.name) else column.name
        added[name] = gather(name, [column, None], (places < 0).astype(np.int64), places)
    notes = list(about.notes)
    if missing := rows.count(-1):
        first = ids.values[rows.index(-1)]
        notes.append(f"Respondents without a row in {about.name}: {missing:,}, such as {first}.")
    if extra := len(about) - (len(rows) - missing):
        notes.append(f"Rows of {about.name} whose respondent has no choices: {extra:,}.")
    joined = {**table.origin.joined_columns, about.name: tuple(added)}
    origin = replace(table.origin, joined_columns=joined)
    table = replace(table, columns=table.columns | added, origin=origin)
    return table.noting(*notes).telling(f"{about.name}: about the respondents")


def unjoin(table: Table, file: str) -> Table:
    """The table without the columns of this respondent file, and without any word of it."""
    origin, gone = table.origin, table.origin.joined_columns[file]
    origin = replace(
        origin,
        parts=tuple(part for part in origin.parts if not part.startswith(f"{file}: ")),
        roles={name: role for name, role in origin.roles.items() if name not in gone},
        joined_columns={name: own for name, own in origin.joined_columns.items() if name != file},
    )
    columns = {name: column for name, column in table.columns.items() if name not in gone}
    notes = tuple(note for note in table.notes if f" {file}" not in note)
    return replace(table, columns=columns, notes=notes, origin=origin)
