"""From columns to a study's attributes, segments and weights.

Each function takes `rows`: the table's rows that the study keeps, in the study's order.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data import limits
from conjoint_core.data.study import BLANK_LABEL, Attribute
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.roles.column_kinds import MOST_NUMERIC_LEVELS
from conjoint_core.reading.roles.role import ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables import structure
from conjoint_core.reading.tables.table import BLANK, Column, Table

_TYPOS, _RARE = 3, 0.02  # a level shown at most so often, and so seldom beside the commonest
_HUGE = 1e30
_WEIGHT = "the weight"


def attributes(
    roles: Roles, rows: Integers, is_none: Flags, task_starts: Integers
) -> tuple[tuple[Attribute, ...], NDArray[np.int32], list[str]]:
    """The attributes, each row's level codes, and notes on how they were read."""
    table, columns = roles.table, roles.all(*ATTRIBUTES)
    if not columns:
        raise InputError(
            f"No column of {table.name} describes the alternatives: an attribute must differ "
            "between those of a task. Give the role “levels” or “linear” to each attribute, such "
            "as brand and price."
        )
    found: list[Attribute] = []
    notes: list[str] = []
    codes = np.empty((len(rows), len(columns)), dtype=np.int32)
    for index, whole in enumerate(columns):
        raw = Column.of(whole.name, np.where(is_none, BLANK, whole.codes[rows]), whole.labels)
        linear = roles.of[raw.name] == Role.LINEAR
        if not linear:
            remedy = "Make it linear if it is an amount, or ignore it."
            limits.check(len(raw.values), limits.LEVELS, f"“{raw.name}”", "levels", remedy)
        column = table.ordered(raw, by_value=linear)
        if not linear:
            notes += _spelling_notes(table, raw, column, rows)
            column = _zero_as_absent(column, is_none, task_starts)
            column = _blank_as_level(column, is_none, task_starts)
        if BLANK_LABEL in column.labels:
            notes.append(f"Empty cells of “{raw.name}” are the level {BLANK_LABEL}.")
        if gaps := np.count_nonzero((column.codes == BLANK) & ~is_none):
            notes.append(f"“{raw.name}” counts as not shown in {gaps:,} empty cells.")
        found.append(_attribute(table, column, rows, linear))
        codes[:, index] = column.codes - 1
    total = sum(len(attribute.reported_levels) for attribute in found)
    limits.check(total, limits.ALL_LEVELS, table.name, "levels in all", "Ignore some columns.")
    return tuple(found), codes, notes


def _spelling_notes(table: Table, raw: Column, tidied: Column, rows: Integers) -> Iterator[str]:
    if merged := sorted(set(raw.values) - set(tidied.values)):
        kept = tidied.text(int(raw.where(merged[0].__eq__).argmax()))
        yield f"In “{raw.name}”, spellings were merged, such as “{merged[0]}” into “{kept}”."
    counts = np.bincount(tidied.codes, minlength=len(tidied.labels))[1:]
    if len(counts) and counts.min() <= min(_TYPOS, _RARE * counts.max()):
        row = int(np.argmax(tidied.codes == counts.argmin() + 1))
        yield (
            f"The level “{tidied.text(row)}” of “{raw.name}” hardly ever appears. Check "
            f"{table.place(rows[row])} for a typing mistake."
        )


def _zero_as_absent(column: Column, is_none: Flags, task_starts: Integers) -> Column:
    """In partial profiles, the code 0 fills whole tasks and never stands beside a level."""
    if "0" not in column.labels or len(column.values) < 3 or len(task_starts) > len(column.codes):
        return column
    zero = column.codes == column.labels.index("0")
    mixed = np.logical_or.reduceat(zero, task_starts[:-1]) & np.logical_or.reduceat(
        ~zero & ~is_none, task_starts[:-1]
    )
    if mixed.any() or zero.sum() < 10:
        return column
    return column.without("0")


def _blank_as_level(column: Column, is_none: Flags, task_starts: Integers) -> Column:
    """Blanks that mostly stand beside filled cells are a level; else they mean “not shown”."""
    gaps = (column.codes == BLANK) & ~is_none
    if not gaps.any():
        return column
    fullest = np.repeat(np.maximum.reduceat(column.codes, task_starts[:-1]), np.diff(task_starts))
    beside = gaps & (fullest != BLANK)
    rated = len(task_starts) > len(column.codes)  # one by one, so nothing stands beside anything
    level = gaps if rated or 3 * beside.sum() > gaps.sum() else beside
    codes = np.where(level, len(column.labels), column.codes)
    return Column.of(column.name, codes, [*column.labels, BLANK_LABEL])


def _attribute(table: Table, column: Column, rows: Integers, linear: bool) -> Attribute:
    if len(column.values) < 1 + linear:
        raise InputError(
            f"“{column.name}” has too few different values to be an attribute. Ignore the column."
        )
    if not linear and np.isnan(table.amounts(column)[1:]).any():
        return Attribute(column.name, tuple(column.values))
    amounts = _numbers(table, column, rows, "a linear attribute")[1:]
    if linear:
        _check_size(table, column, amounts)
    return Attribute(column.name, tuple(column.values), tuple(amounts.tolist()), linear)


def _numbers(table: Table, column: Column, rows: Integers, role: str) -> Floats:
    """The number behind each label, where every label but the blank must be one."""
    amounts = table.amounts(column)
    if (text := np.isnan(amounts)[column.codes] & (column.codes != BLANK)).any():
        row = int(text.argmax())
        raise InputError(
            f"“{column.name}” is {role}, so it needs numbers in one unit, but "
            f"{table.place(rows[row])} has “{column.text(row)}”. Correct the cell, or give the "
            "column another role."
        )
    if table.decimal is None and column.own_mark() is None:
        # A factor of 1,000 on every weight changes no result; on every price, it changes profits.
        other = table.amounts(column, ",")
        if (differs := np.isfinite(amounts) & (other != amounts)).any() and not (
            role == _WEIGHT and differs[1:].all()
        ):
            row = int(differs[column.codes].argmax())
            raise QuestionError(
                f"“{column.text(row)}” in column “{column.name}”, {table.place(rows[row])}, could "
                "have a decimal mark or a thousands separator.",
                option="decimal",
                answers={".": "The decimal mark is a point", ",": "The decimal mark is a comma"},
            )
    return amounts


def _check_size(table: Table, column: Column, amounts: Floats) -> None:
    """Refuse numbers whose squares would overflow or vanish."""
    if not 1 / _HUGE < (largest := np.abs(amounts).max()) < _HUGE:
        raise InputError(
            f"The largest number in “{column.name}” of {table.name} is {largest:g}, too extreme to "
            "compute with. Correct it, or use another unit."
        )


def _per_respondent(
    table: Table, column: Column, rows: Integers, people: np.ndarray
) -> tuple[Column, Integers]:
    """A column with one cell a respondent, and the table row behind each."""
    own = table.tidy(column.take(rows))
    if (odd := structure.disagreeing(people, own.codes)).any():
        row = int(odd.argmax())
        before = own.labels[structure.per_group(people, own.codes)[people[row]]]
        raise InputError(
            f"“{column.name}” must be the same on all of a respondent's rows, but “{before}” "
            f"changes to “{own.text(row)}” in {table.place(rows[row])}. Correct it, or give the "
            "column another role."
        )
    firsts = rows[np.flatnonzero(np.diff(people, prepend=-1))]
    return Column(own.name, structure.per_group(people, own.codes), own.labels), firsts


def segments(roles: Roles, rows: Integers, people: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    """A row per respondent. Columns are categorical, or numbers where there are many."""
    table, found = roles.table, {}
    for whole in roles.all(Role.SEGMENT):
        column = table.ordered(_per_respondent(table, whole, rows, people)[0])
        amounts = table.amounts(column)
        numbers = np.isfinite(amounts) | [not structure.key(label) for label in column.labels]
        if numbers.all() and len(column.values) > MOST_NUMERIC_LEVELS:
            found[column.name] = pd.Series(amounts[column.codes], index=ids)
        else:
            groups = pd.Categorical.from_codes(column.codes - 1, pd.Index(column.values))
            found[column.name] = pd.Series(groups, index=ids)
    return pd.DataFrame(found, index=ids)


def weights(roles: Roles, rows: Integers, people: np.ndarray) -> Floats | None:
    whole = roles.one(Role.WEIGHT)
    if whole is None:
        return None
    column, firsts = _per_respondent(roles.table, whole, rows, people)
    found = _numbers(roles.table, column, firsts, _WEIGHT)[column.codes]
    if not (valid := (found >= 0) & found.any()).all():
        raise InputError(
            f"The weight “{column.name}” is empty, negative or zero for everyone, starting with "
            f"the respondent in {roles.table.place(firsts[valid.argmin()])}. Correct it, or "
            "ignore the column."
        )
    _check_size(roles.table, column, found)
    return found


def holdout(roles: Roles, rows: Integers) -> Flags | None:
    """The rows that the file itself holds out."""
    if (whole := roles.one(Role.SPLIT)) is None:
        return None
    column = whole.take(rows)
    if (odd := column.where(lambda label: structure.says_holdout(label) is None)).any():
        raise InputError(
            f"“{column.name}” marks the holdout, so it must say 1 or 0, or train or test, but "
            f"{roles.table.place(rows[odd.argmax()])} has “{column.text(int(odd.argmax()))}”."
        )
    return column.where(structure.says_holdout)


def times(roles: Roles, rows: Integers, people: np.ndarray) -> Floats | None:
    """Each respondent's time, in the file's unit: the whole interview's, or their mean task's."""
    if (column := roles.one(Role.TIME)) is None:
        return None
    amounts = pd.Series(roles.table.amounts(column)[column.codes[rows]])
    return amounts.where(amounts > 0).groupby(people).mean().to_numpy()
