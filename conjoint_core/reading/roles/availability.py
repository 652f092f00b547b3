"""A column that says which rows of a long table were shown. The others are no alternatives."""

from dataclasses import replace

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.roles import names, picks
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column

_SLIPS = 0.02  # of the picks
_BEYOND_CHANCE = 12  # picks that chance would have put on rows that never got one


def find(roles: Roles, tasks: Integers, chosen: Flags) -> None:
    """Look for a yes or no, one of which is never chosen. A hated level is like that too."""
    if roles.one(Role.AVAILABLE):
        return
    for column in roles.open():
        if len(column.values) > 3 or not column.is_flag() or names.suggests(column.name, Role.NONE):
            continue
        hidden = ~_shown(column, chosen)
        stray = (hidden & chosen).sum()
        if not hidden.any() or stray > _SLIPS * chosen.sum():
            continue
        sizes, hidden_counts = np.bincount(tasks), np.bincount(tasks, hidden)
        if np.mean(sizes - hidden_counts < 2) > 0.5:
            continue  # a copy of the answer
        picked = chosen & (column.codes != BLANK) if len(column.values) > 1 else chosen
        expected = (hidden_counts / sizes)[tasks[picked]].sum()
        if names.suggests(column.name, Role.AVAILABLE) and stray <= 0.1 * expected:
            roles.of[column.name] = Role.AVAILABLE
            return
        is_always_last = (hidden == np.append(np.diff(tasks) != 0, True)).all()  # as None is
        if not stray and expected >= _BEYOND_CHANCE and not is_always_last:
            row = int(hidden.argmax())
            raise roles.question(
                f"Nobody chose any of the {hidden.sum():,} rows where “{column.name}” is "
                f"“{column.text(row)}”, such as {roles.table.place(row)}. Were they shown?",
                column,
                {
                    Role.AVAILABLE: "They were not shown",
                    Role.LEVELS: "They were; it is an attribute",
                },
            )


def _shown(column: Column, chosen: Flags) -> Flags:
    """The rows that say what most picks say, so that “sold out” works as well as “available”."""
    yes = column.where(cells.flag)
    no = ~yes
    if len(column.values) > 1:  # beside both, a blank says nothing, as on a None row
        no &= column.codes != BLANK
    return ~no if (yes & chosen).sum() >= (no & chosen).sum() else ~yes


def drop_unavailable(roles: Roles, tasks: Integers, chosen: Flags) -> bool:
    """Remove the rows that were not shown from the roles' table, and say whether there were any.

    A pick among them stays, with 0 in the column, for `building` to report.
    """
    table, column = roles.table, roles.one(Role.AVAILABLE)
    if column is None:
        return False
    if not column.is_flag():
        row = int(column.where(lambda label: cells.flag(label) is None).argmax())
        raise InputError(
            f"“{column.name}” says what was available, so it needs 1 or 0 in {table.place(row)}."
        )
    shown = _shown(column, chosen)
    kept = shown | chosen
    table = table.with_columns(Column.numbers(column.name, shown.astype(np.int8)))
    if kept.all():
        roles.table = table
        return False

    # The others keep their positions, and an answer on a dropped row moves to the rest.
    alternative = roles.one(*ALTERNATIVES)
    if alternative is None:
        alternative = Column.numbers("(position)", groups.positions(tasks))
        table, roles.of[alternative.name] = table.with_columns(alternative), Role.ALTERNATIVE
    answer = roles.all(Role.ANSWER)[0]
    if not picks.marks(answer, tasks):
        said = answer if "0" in alternative.labels else answer.without("0")
        codes = np.where(
            said.codes == BLANK, groups.first_filled(tasks, said.codes)[tasks], said.codes
        )
        table = table.with_columns(replace(said, codes=codes))
    origin = replace(table.origin, alternatives=tuple(table.ordered(alternative).values))
    note = f"Alternatives that were not available, and so are left out: {(~kept).sum():,}."
    roles.table = replace(table, origin=origin).take(kept).with_notes(note)
    return True
