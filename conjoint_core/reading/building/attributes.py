"""From columns to a study's attributes and level codes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.data.study import BLANK_LABEL, Attribute
from conjoint_core.errors import InputError
from conjoint_core.reading.building import amounts
from conjoint_core.reading.roles.role import ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_TYPOS, _RARE = 3, 0.02  # a level shown at most so often, and so seldom beside the commonest


def build_attributes(
    roles: Roles, rows: Integers, is_none: Flags, task_starts: Integers
) -> tuple[tuple[Attribute, ...], NDArray[np.int32], list[str]]:
    """The attributes, the level codes (rows × attributes), and notes on how they were read.

    `rows` are the table's rows that the study keeps, in the study's order.
    """
    table, columns = roles.table, roles.all(*ATTRIBUTES)
    if not columns:
        raise InputError(
            f"No column of {table.name} describes the alternatives: an attribute must differ "
            "between those of a task. Give the role “levels” or “linear” to each attribute, such "
            "as brand and price."
        )
    attributes: list[Attribute] = []
    notes: list[str] = []
    codes = np.empty((len(rows), len(columns)), dtype=np.int32)
    for index, whole in enumerate(columns):
        raw = Column.of(whole.name, np.where(is_none, BLANK, whole.codes[rows]), whole.labels)
        linear = roles.of[raw.name] == Role.LINEAR
        if linear:
            column = table.ordered(raw, by_value=True)
        else:
            remedy = "Make it linear if it is an amount, or ignore it."
            limits.check(len(raw.values), limits.LEVELS, f"“{raw.name}”", "levels", remedy)
            column = table.ordered(raw)
            notes += _spelling_notes(table, raw, column, rows)
            column = _zero_as_not_shown(column, is_none, task_starts)
            column = _blank_as_level(column, is_none, task_starts)
        if BLANK_LABEL in column.labels:
            notes.append(f"Empty cells of “{raw.name}” are the level {BLANK_LABEL}.")
        if gaps := np.count_nonzero((column.codes == BLANK) & ~is_none):
            notes.append(f"“{raw.name}” counts as not shown in {gaps:,} empty cells.")
        attributes.append(_attribute(table, column, rows, linear))
        codes[:, index] = column.codes - 1
    total = sum(len(attribute.reported_levels) for attribute in attributes)
    limits.check(total, limits.ALL_LEVELS, table.name, "levels in all", "Ignore some columns.")
    return tuple(attributes), codes, notes


def _spelling_notes(table: Table, raw: Column, tidied: Column, rows: Integers) -> Iterator[str]:
    if merged := sorted(set(raw.values) - set(tidied.values)):
        kept = tidied.text(raw.first_row(merged[0]))
        yield f"In “{raw.name}”, spellings were merged, such as “{merged[0]}” into “{kept}”."
    counts = np.bincount(tidied.codes, minlength=len(tidied.labels))[1:]
    if len(counts) and counts.min() <= min(_TYPOS, _RARE * counts.max()):
        rarest = tidied.values[int(counts.argmin())]
        yield (
            f"The level “{rarest}” of “{raw.name}” hardly ever appears. Check "
            f"{table.place(rows[tidied.first_row(rarest)])} for a typing mistake."
        )


def _one_row_a_task(column: Column, task_starts: Integers) -> bool:
    """As in ratings, where no cell stands beside another."""
    return len(task_starts) - 1 == len(column.codes)


def _zero_as_not_shown(column: Column, is_none: Flags, task_starts: Integers) -> Column:
    """In partial profiles, the code 0 fills whole tasks and never stands beside a level."""
    if "0" not in column.labels or len(column.values) < 3 or _one_row_a_task(column, task_starts):
        return column
    zero = column.codes == column.labels.index("0")
    has_zero = np.logical_or.reduceat(zero, task_starts[:-1])
    has_level = np.logical_or.reduceat(~zero & ~is_none, task_starts[:-1])
    if (has_zero & has_level).any() or zero.sum() < 10:
        return column
    return column.without("0")


def _blank_as_level(column: Column, is_none: Flags, task_starts: Integers) -> Column:
    """Blanks beside filled cells are a level. Those of a whole task mean “not shown”.

    If over a third of the blanks stand beside filled cells, the whole tasks are chance, and all
    blanks are the level.
    """
    gaps = (column.codes == BLANK) & ~is_none
    if not gaps.any():
        return column
    has_level = np.logical_or.reduceat(column.codes != BLANK, task_starts[:-1])
    beside = gaps & np.repeat(has_level, np.diff(task_starts))
    if _one_row_a_task(column, task_starts) or 3 * beside.sum() > gaps.sum():
        return column.with_label(gaps, BLANK_LABEL)
    return column.with_label(beside, BLANK_LABEL)


def _attribute(table: Table, column: Column, rows: Integers, linear: bool) -> Attribute:
    fewest = 2 if linear else 1
    if len(column.values) < fewest:
        raise InputError(
            f"“{column.name}” has too few different values to be an attribute. Ignore the column."
        )
    if not linear and np.isnan(table.amounts(column)[1:]).any():
        return Attribute(column.name, tuple(column.values))
    values = amounts.required(table, column, rows, "a linear attribute")[1:]
    if linear:
        amounts.check_size(table, column, values)
    return Attribute(column.name, tuple(column.values), tuple(values.tolist()), linear)
