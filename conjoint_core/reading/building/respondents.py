"""From columns to what a study knows of each respondent: segments, survey weight and time.

`rows` are the table's rows that the study keeps, in the study's order, and `people` numbers the
respondent of each from 0.
"""

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.building import amounts
from conjoint_core.reading.roles.column_kinds import MOST_NUMERIC_LEVELS
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table


def segments(roles: Roles, rows: Integers, people: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    """A row per respondent. Columns are categorical, or numbers where there are many."""
    table, series = roles.table, {}
    for whole in roles.all(Role.SEGMENT):
        column = table.ordered(_per_respondent(table, whole, rows, people))
        numbers = table.amounts(column)
        is_missing = [not cells.key(label) for label in column.labels]
        if (np.isfinite(numbers) | is_missing).all() and len(column.values) > MOST_NUMERIC_LEVELS:
            series[column.name] = pd.Series(numbers[column.codes], index=ids)
        else:
            categories = pd.Categorical.from_codes(column.codes - 1, pd.Index(column.values))
            series[column.name] = pd.Series(categories, index=ids)
    return pd.DataFrame(series, index=ids)


def weights(roles: Roles, rows: Integers, people: np.ndarray) -> Floats | None:
    table, whole = roles.table, roles.one(Role.WEIGHT)
    if whole is None:
        return None
    column = _per_respondent(table, whole, rows, people)
    first_rows = rows[np.flatnonzero(np.diff(people, prepend=-1))]
    values = amounts.required(table, column, first_rows, "the weight", any_scale=True)[column.codes]
    valid = values >= 0
    if not valid.all() or not values.any():
        raise InputError(
            f"The weight “{column.name}” is empty, negative or zero for everyone, starting with "
            f"the respondent in {table.place(first_rows[valid.argmin()])}. Correct it, or ignore "
            "the column."
        )
    amounts.check_size(table, column, values)
    return values


def times(roles: Roles, rows: Integers, people: np.ndarray) -> Floats | None:
    """Each respondent's time, in the file's unit: the whole interview's, or their mean task's."""
    column = roles.one(Role.TIME)
    if column is None:
        return None
    taken = pd.Series(roles.table.amounts(column)[column.codes[rows]])
    return taken.where(taken > 0).groupby(people).mean().to_numpy()


def _per_respondent(table: Table, whole: Column, rows: Integers, people: np.ndarray) -> Column:
    """The column with one cell for each respondent."""
    column = table.tidy(whole.take(rows))
    firsts = groups.first_filled(people, column.codes)
    differing = groups.disagreeing(people, column.codes)
    if differing.any():
        row = int(differing.argmax())
        raise InputError(
            f"“{column.name}” must be the same on all of a respondent's rows, but "
            f"“{column.labels[firsts[people[row]]]}” changes to “{column.text(row)}” in "
            f"{table.place(rows[row])}. Correct it, or give the column another role."
        )
    return Column(column.name, firsts, column.labels)
