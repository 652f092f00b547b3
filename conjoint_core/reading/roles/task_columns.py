"""Columns that say something about a whole task: a dual response, a holdout, or its time."""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options
from conjoint_core.reading.roles import column_kinds, names, picks
from conjoint_core.reading.roles.role import ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.groups import ENOUGH

_MOST_REPLIES = 7


def find(roles: Roles, tasks: Integers, chosen: Flags) -> None:
    """Give these roles where a name and the contents agree, or where the contents prove one."""
    for column in roles.open():
        role = _role_by_name(roles, column, tasks)
        if role is None and _ticks_some_picks(column, chosen):
            role = Role.DUAL_RESPONSE
        if role and not roles.one(role):
            roles.of[column.name] = role


def _ticks_some_picks(column: Column, chosen: Flags) -> bool:
    if len(column.values) > 3 or not column.is_flag() or names.suggests(column.name, Role.NONE):
        return False
    yes, count = column.where(cells.flag), chosen.sum()
    return count >= ENOUGH and not (yes & ~chosen).any() and 0.02 < yes.sum() / count < 0.98


def _role_by_name(roles: Roles, column: Column, tasks: Integers) -> Role | None:
    possible = (Role.DUAL_RESPONSE, Role.SPLIT, Role.TIME)
    role = next((role for role in possible if names.suggests(column.name, role)), None)
    is_uniform = len(column.values) <= 1 and column.is_full
    if role is None or is_uniform or not groups.is_constant(tasks, column.codes):
        return None
    if role == Role.TIME:
        return role if column_kinds.share_of_numbers(roles.table, column) >= 0.8 else None
    respondent = roles.all(Role.RESPONDENT)[0]
    has_several_tasks = tasks.max() >= 2 * len(respondent.values)
    if has_several_tasks and column_kinds.same_per_person(column, respondent):
        return None
    if role == Role.DUAL_RESPONSE:
        return role if len(column.values) <= _MOST_REPLIES else None
    return role if all(cells.says_holdout(x) is not None for x in column.labels) else None


def ask_about_flags(
    roles: Roles, columns: Sequence[Column], tasks: Integers, chosen: Flags, options: Options
) -> None:
    """Ask about a yes or no for each task, if it is the only one and no name explains it."""
    flags = [
        c for c in columns if len(c.values) == 2 and (c.is_flag() or {*c.values} == {"1", "2"})
    ]
    if len(flags) != 1 or tasks.max() < ENOUGH:
        return
    flag, task = flags[0], roles.all(Role.TASK)[0]
    unused = {Role.IGNORE: "It is something else"}
    if len(task.values) <= tasks.max() and groups.is_constant(task.codes, flag.codes):
        if not roles.one(Role.SPLIT) and flag.is_flag() and _marks_fixed_tasks(roles, flag, tasks):
            raise roles.question(
                f"“{flag.name}” in {roles.table.name} marks tasks that were the same for everyone.",
                flag,
                {Role.SPLIT: "They are holdouts, only for testing the model", **unused},
            )
        return
    is_forced = picks.share_with_one(chosen, tasks) > 0.95 and not roles.one(Role.NONE)
    if is_forced and not roles.one(Role.DUAL_RESPONSE) and options.would_buy != (NO_DUAL_RESPONSE,):
        if options.would_buy:
            roles.use(flag, Role.DUAL_RESPONSE)
            return
        raise roles.question(
            f"“{flag.name}” in {roles.table.name} has a yes or no for each task. Does it say "
            "whether they would really buy their pick?",
            flag,
            {**unused, Role.DUAL_RESPONSE: "It does: it is a dual-response None"},
        )


def _marks_fixed_tasks(roles: Roles, flag: Column, tasks: Integers) -> bool:
    """Whether everyone saw the same in the flagged tasks, and only in those."""
    places = groups.split(groups.positions(tasks), roles.all(Role.TASK)[0])

    def is_fixed(rows: Flags) -> bool:
        return all(groups.is_constant(places[rows], c.codes[rows]) for c in roles.all(*ATTRIBUTES))

    flagged = flag.where(cells.flag)
    return bool(np.any(flagged)) and is_fixed(flagged) and not is_fixed(~flagged)
