"""An attribute that only the first alternative has, such as a car's parking fee.

It looks like a fact about the task that was written on the task's first row only.
"""

import re

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import BLANK, Column

_MOST_LEVELS = 12
_BEYOND_CHANCE = 0.001  # a p-value
_CHARGE = re.compile(r"price|cost|(?<![a-z])(fee|fare|toll)", re.IGNORECASE)


def find(roles: Roles, tasks: Integers, chosen: Flags) -> None:
    """Such a column is an attribute if it sways the choice of that row, or is named as a charge."""
    sparse = [c for c in roles.open() if 2 * np.count_nonzero(c.codes) <= len(tasks)]
    if not sparse:
        return
    is_first = groups.positions(tasks) == 1
    for column in sparse:
        filled = column.codes != BLANK
        if len(column.values) < 2 or filled.sum() < groups.ENOUGH or (filled & ~is_first).any():
            continue
        amounts = roles.table.amounts(column)[column.codes[filled]]
        if len(column.values) <= _MOST_LEVELS:
            role, classes = Role.LEVELS, column.codes[filled] - 1
        elif np.isfinite(amounts).all():
            role, classes = Role.LINEAR, (amounts > np.median(amounts)).astype(np.int64)
        else:
            continue
        if _is_a_charge(column) or _sways(classes, chosen[filled]):
            roles.of[column.name] = role


def _is_a_charge(column: Column) -> bool:
    return bool(_CHARGE.search(column.name)) and not re.search("feel|feed", column.name.casefold())


def _sways(classes: np.ndarray, chosen: Flags) -> bool:
    """Pearson's test that the share chosen differs by class. One that decides it is an answer."""
    from scipy.special import chdtrc

    shown, picked, mean = np.bincount(classes), np.bincount(classes, chosen), chosen.mean()
    is_decisive = ((picked == 0) | (picked == shown)).any()
    if len(shown) < 2 or is_decisive:
        return False
    chi_squared = ((picked - mean * shown) ** 2 / (shown * mean * (1 - mean))).sum()
    return bool(chdtrc(len(shown) - 1, chi_squared) < _BEYOND_CHANCE)
