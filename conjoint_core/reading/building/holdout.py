"""The answers that a file itself holds out, such as Sawtooth's fixed tasks."""

from dataclasses import replace

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import cells


def held_out_rows(roles: Roles, rows: Integers) -> Flags | None:
    """Flag those of these rows that are held out. None if no column says."""
    whole = roles.one(Role.SPLIT)
    if whole is None:
        return None
    column = whole.take(rows)
    unreadable = column.where(lambda label: cells.says_holdout(label) is None)
    if unreadable.any():
        row = int(unreadable.argmax())
        raise InputError(
            f"“{column.name}” marks the holdout, so it must say 1 or 0, or train or test, but "
            f"{roles.table.place(rows[row])} has “{column.text(row)}”."
        )
    return column.where(cells.says_holdout)


def with_fixed_tasks(study: Study, fixed: Flags) -> Study:
    """Keep the flagged tasks apart, so that nothing is ever fitted to them."""
    if fixed.all():
        raise InputError("Every task is marked as a holdout, which leaves nothing to fit.")
    if not fixed.any():
        return study
    note = f"Answers to fixed tasks, which only test the model: {(fixed & study.picks).sum():,}."
    return replace(study.select(~fixed), fixed=study.select(fixed), notes=(*study.notes, note))
