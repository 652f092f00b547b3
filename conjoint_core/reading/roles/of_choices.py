"""Guessing each column's role in a long table of choices: from its contents, then its name."""

import re

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import (
    attribute_kinds,
    availability,
    column_kinds,
    find_tasks,
    keys,
    names,
    none_rows,
    odd_answers,
    other_methods,
    picks,
    task_columns,
)
from conjoint_core.reading.roles.find_alternative import find_alternative
from conjoint_core.reading.roles.role import ALTERNATIVES, ATTRIBUTES, KEYS, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

_GLANCE = 2_000  # rows, which settle most questions about a column
_JUDGEMENT = re.compile(r"rating|rank|score|prob|utility|prefer|likel")
_FROM_THE_ANSWER = "it repeats or follows from the answer"


def guess_roles(table: Table, options: Options) -> Roles:
    """Give a role to every column that the options leave open.

    A question or a refusal stops the guessing, and becomes the roles' `problem`.
    """
    roles = keys.given_roles(table, options.roles)
    try:
        keys.find_keys(roles)
        _guess_the_rest(roles, options)
    except InputError as problem:
        roles.problem = problem.with_traceback(None)
    return roles


def _guess_the_rest(roles: Roles, options: Options) -> None:
    tasks = roles.tasks()
    if not picks.marks(roles.all(Role.ANSWER)[0], tasks):
        other_methods.refuse_in_tasks(roles.table, roles.all(Role.ANSWER), tasks)
        odd_answers.minus_one_as_no(roles, tasks)
    _find_what_answers_name(roles, tasks)
    chosen, answer = _chosen(roles, tasks), roles.all(Role.ANSWER)[0]
    other_methods.refuse_a_worst_pick(roles, answer, tasks, chosen)
    availability.find(roles, tasks, chosen)
    if availability.drop_unavailable(roles, tasks, chosen):
        tasks = roles.tasks()
        chosen = _chosen(roles, tasks)
    task_columns.find(roles, tasks, chosen)
    _set_aside(roles, tasks, chosen)
    per_task = _find_attributes(roles, tasks, chosen)
    task_columns.ask_about_flags(roles, per_task, tasks, chosen, options)
    odd_answers.settle(roles, tasks, chosen, options)


def _chosen(roles: Roles, tasks: Integers) -> Flags:
    return picks.chosen_rows(roles.all(Role.ANSWER)[0], tasks, roles.one(*ALTERNATIVES))


def _find_what_answers_name(roles: Roles, tasks: Integers) -> None:
    """Find the alternative's column. Answers that name another column become positions."""
    if roles.one(*ALTERNATIVES):
        return
    answer = roles.all(Role.ANSWER)[0]
    named = None if picks.marks(answer, tasks) else find_tasks.named_column(roles, answer, tasks)
    find_alternative(roles, tasks, named)
    if named and named.name not in roles.of:
        by_name = picks.share_with_one(picks.chosen_rows(answer, tasks, named), tasks)
        if by_name > picks.share_with_one(_chosen(roles, tasks), tasks):
            odd_answers.as_positions(roles, tasks, named)


def _set_aside(roles: Roles, tasks: Integers, chosen: Flags) -> None:
    """Settle the columns that do not describe the alternatives."""
    respondent, _, answer = (roles.all(role)[0] for role in KEYS)
    for column in roles.open():
        if not roles.one(Role.NONE) and _marks_none(column, respondent, tasks, chosen):
            roles.of[column.name] = Role.NONE
        elif _gives_away(column, answer, chosen) or _ranks_the_pick(roles, column, tasks, chosen):
            roles.ignore(column, _FROM_THE_ANSWER)
        elif len(column.values) == 1 and column.is_full:
            roles.ignore(column, "it is the same on every row")
        elif column_kinds.same_per_person(column, respondent):
            column_kinds.describe_respondents(roles, column, len(respondent.values))
        elif column_kinds.is_identifier(roles.table, column):
            roles.ignore(column, "it looks like an id")


def _marks_none(column: Column, respondent: Column, tasks: Integers, chosen: Flags) -> bool:
    """A flag named like None, unless it is a person's tick box, as in “children: none”."""
    if not (names.suggests(column.name, Role.NONE) and column.is_flag()):
        return False
    yes = column.where(cells.flag)
    is_personal = yes.any() and column_kinds.same_per_person(
        Column.of("", yes.astype(np.int8), ["no", "yes"]), respondent
    )
    return not (is_personal and (yes & chosen).any())


def _gives_away(column: Column, answer: Column, chosen: Flags) -> bool:
    """Whether the column tells the chosen rows from the others, as no attribute would."""
    is_named = names.suggests(column.name, Role.ANSWER, weak=False)
    is_flag = column.is_flag()
    if is_named and is_flag:
        return True
    first, picked = column.codes[:_GLANCE], chosen[:_GLANCE]
    has_more_values = len(column.values) > len(answer.values) + 1
    if has_more_values and not is_flag and np.isin(first[picked], first[~picked]).any():
        return False
    if column.labels == answer.labels and (column.codes == answer.codes).all():
        return True
    if not is_named and chosen.sum() < ENOUGH:
        return False
    on_picks = np.bincount(column.codes[chosen], minlength=len(column.labels)) > 0
    on_others = np.bincount(column.codes[~chosen], minlength=len(column.labels)) > 0
    if is_flag and on_others.sum() == 1 and on_picks.sum() > 1:
        return True
    if not is_named and on_picks[BLANK] and on_others.sum() > 1:
        return False  # if everyone chose None, its empty cells tell the answer in every attribute
    return bool(on_picks.sum() <= 3 and not (on_picks & on_others).any())


def _ranks_the_pick(roles: Roles, column: Column, tasks: Integers, chosen: Flags) -> bool:
    """Whether a “rating” or “rank” is nearly always highest for the pick, or always lowest."""
    if not _JUDGEMENT.search(column.name.casefold()) or chosen.sum() < ENOUGH:
        return False
    if groups.is_constant(tasks, column.codes):
        return False
    amounts = pd.Series(roles.table.amounts(column)[column.codes])
    ends = (amounts.groupby(tasks).transform(end)[chosen] for end in ("max", "min"))
    return any((amounts[chosen] == end).mean() > 0.9 for end in ends)


def _find_attributes(roles: Roles, tasks: Integers, chosen: Flags) -> list[Column]:
    """What is left is an attribute, if it differs between the products of some task.

    Returns the columns that differ only from task to task, unless the study has None rows.
    """
    table, respondent = roles.table, roles.all(Role.RESPONDENT)[0]
    everywhere = np.ones(len(tasks), dtype=np.bool_)
    varying = [column for column in roles.open() if _varies(column, tasks, everywhere)]
    products = ~none_rows.find(
        roles.one(Role.NONE), roles.one(*ALTERNATIVES), roles.all(*ATTRIBUTES) + varying, tasks
    )
    varying = [column for column in varying if _varies(column, tasks, products)]
    per_task = []
    for column in roles.open():
        shown = column.take(products)
        if column in varying:
            others = [other for other in varying if other is not column]
            if attribute_kinds.numbers_the_profiles(table, column, others):
                roles.ignore(column, "it numbers the products that the other columns describe")
                continue
            role = attribute_kinds.attribute_role(table, shown)
            if role == Role.LINEAR:
                attribute_kinds.ask_if_codes(roles, shown, chosen[products])
            roles.of[column.name] = role
        elif column_kinds.same_per_person(shown, respondent.take(products)):
            column_kinds.describe_respondents(roles, column, len(respondent.values))
        else:
            roles.ignore(column, "it never differs between the products in a task")
            per_task.append(column)
    return per_task if products.all() else []


def _varies(column: Column, tasks: Integers, rows: Flags) -> bool:
    """Whether these rows differ within a task; a value on each task's first row only does not."""
    glance = np.flatnonzero(rows[:_GLANCE])
    if not groups.is_constant(tasks[glance], column.codes[glance]):
        return True
    codes, tasks = column.codes[rows], tasks[rows]
    if not groups.is_constant(tasks, codes):
        return True
    gaps = (codes == BLANK) & (groups.first_filled(tasks, codes)[tasks] != BLANK)
    return bool(gaps.any() and (groups.positions(tasks)[codes != BLANK] > 1).any())
