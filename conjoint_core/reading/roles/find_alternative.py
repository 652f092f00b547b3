"""Finding the column that tells a task's alternatives apart.

It may be only a position, or name something that gets partworths, as “car” and “bus” do.
"""

import re

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.reading.roles import implied, names
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column

_FEWEST_TASKS = 5  # before counting 1, 2, 3 in each is more than chance
_POSITION = re.compile(r"(alt|alternative|concept|option|choice|profile|product)?[ _]?(\d+|[a-z])")


def find_alternative(roles: Roles, tasks: Integers, answered: Column | None) -> None:
    """Give the first column that fits its role. `answered` is the one whose cells answers name."""
    named, most = names.hinted(roles.open(), Role.ALTERNATIVE), np.bincount(tasks).max()
    if answered:
        named.append(answered)
    is_shuffled = bool((np.diff(tasks) < 0).any())
    for candidate in dict.fromkeys(named + roles.open()):
        if not 2 <= len(candidate.values) <= most + 1:
            continue
        column = roles.table.ordered(candidate)
        is_numbered = all(
            _POSITION.fullmatch(cells.key(label)) or cells.says_none(label)
            for label in column.values
        )
        if not is_numbered and (candidate not in named or len(column.values) > most):
            continue
        distinct = (groups.split(tasks, column).max() + 1) / len(tasks)
        if is_numbered and names.suggests(column.name, Role.ALTERNATIVE, weak=False):
            if distinct >= 0.4:  # a few repeats are mistakes to report
                roles.of[column.name] = Role.ALTERNATIVE
                return
        elif distinct == 1:
            counts = is_numbered and _could_count(roles.table.amounts(column), most)
            in_place = is_numbered and bool((column.codes == groups.positions(tasks)).all())
            if candidate in named and not (counts and (in_place or is_shuffled)):
                _names_the_alternatives(roles, column)
                return
            if candidate in named and names.suggests(column.name, Role.ALTERNATIVE):
                roles.of[column.name] = Role.ALTERNATIVE
                return
            is_enough = tasks.max() + 1 >= _FEWEST_TASKS or candidate in named
            if is_enough and (in_place or (counts and is_shuffled)):
                _position_or_attribute(roles, column, in_place)
                return


def _could_count(amounts: Floats, most: int) -> bool:
    """Positions have no gaps, and do not go far past the size of the largest task."""
    numbers = np.unique(amounts[~np.isnan(amounts)])
    return bool((numbers <= most + 1).all() and (np.diff(numbers) == 1).all())


def _position_or_attribute(roles: Roles, column: Column, in_place: bool) -> None:
    """A column counts 1, 2, 3 in every task. So would the codes of three brands."""
    name = column.name
    if names.mentions(name, f"{names.POSITION_WORDS}|choice|row") or implied.source_of(name):
        roles.of[name] = Role.ALTERNATIVE
    elif names.mentions(name, f"{names.PRODUCT_WORDS}|{names.AMOUNT_WORDS}"):
        if in_place:
            _names_the_alternatives(roles, column)
    elif in_place and names.is_nameless(name):
        roles.of[name] = Role.ALTERNATIVE
        roles.remarks.append(f"Column “{name}” is read as the alternatives' position.")
    else:
        raise roles.question(
            f"“{name}” in {roles.table.name} numbers the alternatives of each task. Does it stand "
            "for something that people saw, such as a brand?",
            column,
            {
                Role.ALTERNATIVE: "It is only their position",
                Role.NAMED_ALTERNATIVE: "It is an attribute",
            },
        )


def _names_the_alternatives(roles: Roles, column: Column) -> None:
    roles.of[column.name] = Role.NAMED_ALTERNATIVE
    roles.remarks.append(f"Column “{column.name}” names the alternatives, and gets partworths.")
