"""Which rows of a long table are the None option.

`tasks` numbers each row's task from 0.
"""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH


def find(
    flag: Column | None, alternative: Column | None, attributes: Sequence[Column], tasks: Integers
) -> Flags:
    """Flag the None rows: by their flag, by their name, or because they describe no product."""
    if flag:
        return flag.where(cells.flag)
    if alternative:
        attributes = [column for column in attributes if column.name != alternative.name]
        named = alternative.where(cells.says_none)
        if _could_be_none(named, attributes, tasks):
            return named
    if attributes:
        for rule in (_mostly_empty, _all_placeholders, _last_and_unlike_any_product):
            if (rows := rule(attributes, tasks)) is not None:
                return rows
    return np.zeros(len(tasks), dtype=np.bool_)


def _could_be_none(rows: Flags, attributes: Sequence[Column], tasks: Integers) -> bool:
    """A stray empty row is a slip, and rows that differ from each other are products."""
    if rows.sum() < min(0.5 * (tasks.max() + 1), max(3, 0.05 * tasks.max())):
        return False
    return all(
        sum(not cells.is_placeholder(label) for label in column.take(rows).labels) <= 1
        for column in attributes
    )


def _mostly_empty(attributes: Sequence[Column], tasks: Integers) -> Flags | None:
    """Up to two cells may be filled, as by a constant or a position."""
    gaps = np.zeros(len(tasks), dtype=np.int16)
    for column in attributes:
        gaps += column.codes == BLANK
    rows = gaps >= max(min(2, len(attributes)), len(attributes) - 2)
    return rows if _could_be_none(rows, attributes, tasks) else None


def _all_placeholders(attributes: Sequence[Column], tasks: Integers) -> Flags | None:
    """Rows of zeros, “NA” or “None”.

    A real product can be all zeros. So some attribute must use its placeholder on these rows only,
    or every task must have exactly one of them.
    """
    rows = np.logical_and.reduce([column.where(cells.is_placeholder) for column in attributes])
    if len(attributes) < 2 or not _could_be_none(rows, attributes, tasks):
        return None
    only_here = any(not np.isin(c.codes[~rows], c.codes[rows]).any() for c in attributes)
    return rows if only_here or (np.bincount(tasks, rows) == 1).all() else None


def _last_and_unlike_any_product(attributes: Sequence[Column], tasks: Integers) -> Flags | None:
    """A row that ends every task and shares no cell with a product is None in any language."""
    if len(attributes) < 2 or tasks.max() < ENOUGH:
        return None
    last = np.append(np.diff(tasks) != 0, True)
    for column in attributes:
        if ((column.codes == column.codes[-1]) != last).any():
            return None
    return last
