"""From columns to a study's attributes and level codes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.data.study import BLANK_LABEL, Attribute
from conjoint_core.errors import InputError
from conjoint_core.reading.building import amounts
from conjoint_core.reading.building.conditions import POSITION, Dependence, Products
from conjoint_core.reading.roles.role import ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_TYPOS, _RARE = 3, 0.02  # a level shown at most so often, and so seldom beside the commonest


def build_attributes(
    roles: Roles,
    rows: Integers,
    is_none: Flags,
    task_starts: Integers,
    applies: Mapping[str, str] | None = None,
) -> tuple[tuple[Attribute, ...], NDArray[np.int32], list[str]]:
    """The attributes, the level codes (rows × attributes), and notes on how they were read.

    `rows` are the table's rows that the study keeps, in the study's order. `applies` is the
    option of that name; with None, every attribute applies to every row.
    """
    table, columns = roles.table, roles.all(*ATTRIBUTES)
    if not columns:
        raise InputError(
            f"No column of {table.name} describes the alternatives: an attribute must differ "
            "between those of a task. Give the role “levels” or “linear” to each attribute, such "
            "as brand and price."
        )
    notes: list[str] = []
    tidied = []
    for whole in columns:
        raw = Column.of(whole.name, np.where(is_none, BLANK, whole.codes[rows]), whole.labels)
        if roles.of[raw.name] == Role.LINEAR:
            tidied.append(table.ordered(raw, by_value=True))
        else:
            remedy = "Make it linear if it is an amount, or ignore it."
            limits.check(len(raw.values), limits.LEVELS, f"“{raw.name}”", "levels", remedy)
            tidied.append(table.ordered(raw))
            notes += _spelling_notes(table, raw, tidied[-1], rows)
    dependences: dict[str, Dependence] = {}
    if applies is not None:
        dependences = Products(roles, tidied, rows, is_none, task_starts).dependences(applies)
        notes += _without_effect(roles, applies)
    parents = {dependence.parent.name: dependence.parent for dependence in dependences.values()}
    if POSITION in parents and POSITION not in roles.of:
        tidied.append(parents[POSITION])
        notes.append(f"Some attributes belong to one alternative, so “{POSITION}” is one too.")

    attributes: list[Attribute] = []
    codes = np.empty((len(rows), len(tidied)), dtype=np.int32)
    for index, column in enumerate(tidied):
        linear, dependence = roles.of.get(column.name) == Role.LINEAR, dependences.get(column.name)
        has_it = ~is_none
        if dependence:
            has_it &= dependence.rows
            column = Column.of(column.name, np.where(has_it, column.codes, BLANK), column.labels)
            if not linear:
                column = column.with_label(has_it & (column.codes == BLANK), BLANK_LABEL)
        elif not linear:
            column = _zero_as_not_shown(column, is_none, task_starts)
            column = _blank_as_level(column, is_none, task_starts)
        if BLANK_LABEL in column.labels:
            notes.append(f"Empty cells of “{column.name}” are the level {BLANK_LABEL}.")
        if gaps := np.count_nonzero((column.codes == BLANK) & has_it):
            notes.append(f"“{column.name}” counts as not shown in {gaps:,} empty cells.")
        attribute = _attribute(table, column, rows, linear)
        if dependence:
            attribute = replace(attribute, condition=dependence.condition)
        attributes.append(attribute)
        codes[:, index] = column.codes - 1
    _check_conditions(attributes)
    total = sum(len(attribute.reported_levels) for attribute in attributes)
    limits.check(total, limits.ALL_LEVELS, table.name, "levels in all", "Ignore some columns.")
    return tuple(attributes), codes, notes


def _without_effect(roles: Roles, applies: Mapping[str, str]) -> Iterator[str]:
    """A correction lies dormant while one of its two columns has another role."""
    for name, parent in applies.items():
        for column in (name, parent):
            if roles.of.get(column) not in (None, Role.ALTERNATIVE, *ATTRIBUTES):
                yield f"“{column}” is no attribute, so “{name}” was read as if nothing was said."


def _check_conditions(attributes: list[Attribute]) -> None:
    levels = {attribute.name: attribute.levels for attribute in attributes}
    for attribute in attributes:
        condition = attribute.condition
        if condition and not set(condition.levels).issubset(levels[condition.parent]):
            raise InputError(
                f"“{attribute.name}” cannot depend on “{condition.parent}”: some products have it "
                "and lack that. Name another attribute, or “always”."
            )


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
