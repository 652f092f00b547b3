"""Rows in groups, such as tasks or people: numbering them, and comparing the cells in each.

`groups` has a whole number for each row, and `codes` a column's code for each row.
"""

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.tables.column import BLANK, Column

ENOUGH = 20  # tasks, people or rows, before a pattern is more than coincidence


def split(groups: np.ndarray, column: Column) -> Integers:
    """Split groups by a column's cells, and number the parts from 0 in order of appearance.

    Splitting people by their task column gives the tasks.
    """
    return pd.factorize(groups.astype(np.int64) * len(column.labels) + column.codes)[0]


def first_filled(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each group, its first code that is not blank; blank if it has none."""
    filled = np.flatnonzero(codes != BLANK)[::-1]  # backwards, so that the first is written last
    firsts = np.zeros(groups.max(initial=-1) + 1, dtype=codes.dtype)
    firsts[groups[filled]] = codes[filled]
    return firsts


def first_of_each(groups: Integers) -> Integers:
    """The first row of each group, for groups that are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def first_rows(groups: np.ndarray, flagged: Flags) -> Integers:
    """The first flagged row of each group that has one."""
    return np.flatnonzero(flagged)[np.unique(groups[flagged], return_index=True)[1]]


def disagreeing(groups: np.ndarray, codes: np.ndarray) -> Flags:
    """Flag the filled cells that differ from the first filled one of their group."""
    return (codes != BLANK) & (codes != first_filled(groups, codes)[groups])


def is_constant(groups: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the filled cells of every group agree."""
    return not disagreeing(groups, codes).any()


def positions(groups: np.ndarray) -> Integers:
    """Each row's place in its group, from 1, in file order."""
    if len(groups) and (groups[1:] >= groups[:-1]).all():  # as most files are, and much sooner
        rows = np.arange(len(groups))
        starts = np.where(np.diff(groups, prepend=-1) != 0, rows, 0)
        return rows - np.maximum.accumulate(starts) + 1
    return np.asarray(pd.Series(groups).groupby(groups).cumcount() + 1)
