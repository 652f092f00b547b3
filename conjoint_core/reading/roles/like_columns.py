"""Numeric attributes on one scale, which are read alike whichever numbers each happens to skip."""

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.reading.roles.column_kinds import MOST_NUMERIC_LEVELS
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables.column import Column

_SAME_RANGE = 0.2  # ends that differ by at most this share of the range


def _whole_numbers(roles: Roles, column: Column) -> Floats | None:
    """The column's different values, if all are whole numbers."""
    amounts = roles.table.amounts(roles.table.tidy(column))[1:]
    return amounts if len(amounts) and np.all(amounts == np.round(amounts)) else None


def _share_a_scale(amounts: Floats, others: Floats | None) -> bool:
    if others is None:
        return False
    apart = max(abs(amounts.min() - others.min()), abs(amounts.max() - others.max()))
    return bool(apart <= _SAME_RANGE * np.ptp(amounts))


def read_alike(roles: Roles, guessed: list[Column]) -> None:
    """Make would-be codes linear beside a linear column on their scale, or else remark on them.

    Whole numbers without gaps are taken for codes, but a gap in a like column shows that they are
    amounts.
    """
    linear = [column for column in guessed if roles.of[column.name] == Role.LINEAR]
    for column in guessed:
        if roles.of[column.name] != Role.LEVELS:
            continue
        amounts = _whole_numbers(roles, column)
        if amounts is None or len(amounts) <= MOST_NUMERIC_LEVELS:
            continue
        if any(_share_a_scale(amounts, _whole_numbers(roles, other)) for other in linear):
            roles.of[column.name] = Role.LINEAR
        else:
            roles.remarks.append(
                f"The {len(amounts)} numbers in “{column.name}” look like codes, so each is a "
                "level. If they are amounts, give the column the role “linear”."
            )
