"""Guessing each column's role from its contents, with its name as a hint."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.roles import (
    column_kinds,
    first_alternative,
    key_columns,
    none_rows,
    picks,
)
from conjoint_core.reading.roles.role import ALTERNATIVES, ATTRIBUTES, KEYS, Role, Roles, hinted
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

_GLANCE = 2_000  # rows, which settle most questions about a column
_JUDGEMENT = re.compile(r"rating|rank|score|prob|utility|prefer|likel")


def guess_roles(table: Table, given: Mapping[str, str] | None = None) -> Roles:
    """Give a role to every column that `given` leaves open.

    If the respondent, task or answer cannot be found, the other columns stay without one.
    """
    roles = Roles.known(table, given or {})
    rivals = [] if roles.one(Role.RESPONDENT) else hinted(roles.open(), Role.RESPONDENT)
    if not all(map(roles.one, KEYS)):
        key_columns.find_keys(roles)
    respondent, task, answer = map(roles.one, KEYS)
    if respondent and task and answer:
        tasks = groups.split(respondent.codes, task)
        key_columns.finest_respondent(roles, rivals, tasks)
        respondent = roles.all(Role.RESPONDENT)[0]
        if not roles.one(*ALTERNATIVES):
            key_columns.find_alternative(roles, tasks)
        chosen = picks.chosen_rows(answer, tasks, roles.one(*ALTERNATIVES))
        _find_task_columns(roles, respondent, tasks, chosen)
        _set_aside(roles, respondent, answer, chosen)
        first_alternative.find(roles, tasks, chosen)
        _find_attributes(roles, respondent, tasks)
    return roles


def _find_task_columns(roles: Roles, respondent: Column, tasks: Integers, chosen: Flags) -> None:
    """Find the columns that say something about a whole task, or about its pick."""
    for column in roles.open():
        role, few = None, len(column.values) <= 3
        if few and column.is_flag() and not hinted([column], Role.NONE):
            yes = column.where(cells.flag)
            some_picks = (
                not (yes & ~chosen).any() and 0.02 * chosen.sum() < yes.sum() < 0.98 * chosen.sum()
            )
            role = Role.DUAL_RESPONSE if some_picks and chosen.sum() >= ENOUGH else None
        named = [r for r in (Role.DUAL_RESPONSE, Role.SPLIT, Role.TIME) if hinted([column], r)]
        if (
            named
            and (len(column.values) > 1 or not column.is_full)
            and groups.is_constant(tasks, column.codes)
        ):
            fits = {
                Role.DUAL_RESPONSE: len(column.values) <= 7,
                Role.SPLIT: all(cells.says_holdout(x) is not None for x in column.labels),
                Role.TIME: column_kinds.share_of_numbers(roles.table, column) >= 0.8,
            }
            several = named[0] != Role.TIME and tasks.max() >= 2 * len(respondent.values)
            personal = several and column_kinds.same_per_person(column, respondent)
            role = named[0] if fits[named[0]] and not personal else role
        if role and not roles.one(role):
            roles.of[column.name] = role
        elif _JUDGEMENT.search(column.name.casefold()) and _ranks_the_pick(
            roles.table, column, tasks, chosen
        ):
            roles.ignore(column, "it repeats or follows from the answer")


def _ranks_the_pick(table: Table, column: Column, tasks: Integers, chosen: Flags) -> bool:
    """Whether the pick nearly always has its task's highest number, or nearly always the lowest."""
    amounts = pd.Series(table.amounts(column)[column.codes])
    if groups.is_constant(tasks, column.codes):
        return False
    ends = (amounts.groupby(tasks).transform(end)[chosen] for end in ("max", "min"))
    return chosen.sum() >= ENOUGH and any((amounts[chosen] == end).mean() > 0.9 for end in ends)


def _set_aside(roles: Roles, respondent: Column, answer: Column, chosen: Flags) -> None:
    """Settle the columns that do not describe the alternatives."""
    for column in roles.open():
        if hinted([column], Role.NONE) and column.is_flag() and not roles.one(Role.NONE):
            roles.of[column.name] = Role.NONE
        elif _gives_away(column, answer, chosen):
            roles.ignore(column, "it repeats or follows from the answer")
        elif len(column.values) == 1 and column.is_full:
            roles.ignore(column, "it is the same on every row")
        elif column_kinds.same_per_person(column, respondent):
            column_kinds.describe_respondents(roles, column, len(respondent.values))
        elif column_kinds.is_identifier(roles.table, column):
            roles.ignore(column, "it looks like an id")


def _gives_away(column: Column, answer: Column, chosen: Flags) -> bool:
    named = bool(hinted([column], Role.ANSWER, weak=False))
    first, picked = column.codes[:_GLANCE], chosen[:_GLANCE]
    if (
        len(column.values) > len(answer.values) + 1
        and not column.is_flag()
        and np.isin(first[picked], first[~picked]).any()
    ):
        return False
    on_chosen = np.bincount(column.codes[chosen], minlength=len(column.labels)) > 0
    on_others = np.bincount(column.codes[~chosen], minlength=len(column.labels)) > 0
    only_on_chosen = on_others.sum() == 1 and on_chosen.sum() > 1 and column.is_flag()
    separates = on_chosen.sum() <= 3 and not (on_chosen & on_others).any()
    twin = column.labels == answer.labels and (column.codes == answer.codes).all()
    # If everyone chose None, its empty cells tell the answer in every attribute.
    separates = separates and (named or not (on_chosen[BLANK] and on_others.sum() > 1))
    telling = (only_on_chosen or separates) and (named or chosen.sum() >= ENOUGH)
    return bool(twin or telling or (named and column.is_flag()))


def _find_attributes(roles: Roles, respondent: Column, tasks: Integers) -> None:
    """What is left is an attribute, if it differs between the products of some task."""
    everywhere = np.ones(len(tasks), dtype=np.bool_)
    candidates = [column for column in roles.open() if _varies(column, tasks, everywhere)]
    products = ~none_rows.find(
        roles.one(Role.NONE), roles.one(*ALTERNATIVES), roles.all(*ATTRIBUTES) + candidates, tasks
    )
    for column in roles.open():
        if column not in candidates or not _varies(column, tasks, products):
            if column_kinds.same_per_person(column.take(products), respondent.take(products)):
                column_kinds.describe_respondents(roles, column, len(respondent.values))
            else:
                roles.ignore(column, "it never differs between the products in a task")
            continue
        roles.of[column.name] = column_kinds.attribute_role(roles.table, column.take(products))


def _varies(column: Column, tasks: Integers, rows: Flags) -> bool:
    """Whether these rows differ within a task; a value on each task's first row only does not."""
    glance = np.flatnonzero(rows[:_GLANCE])
    if groups.disagreeing(tasks[glance], column.codes[glance]).any():
        return True
    codes, tasks = column.codes[rows], tasks[rows]
    if groups.disagreeing(tasks, codes).any():
        return True
    gaps = (codes == BLANK) & (groups.first_filled(tasks, codes)[tasks] != BLANK)
    return bool(gaps.any() and (groups.positions(tasks)[codes != BLANK] > 1).any())
