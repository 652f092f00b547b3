"""The key columns of a long table: who answered, in which task, and what they chose."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from conjoint_core.arrays import Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.candidates import Candidate, UnclearError, choose
from conjoint_core.reading.roles import find_people, find_tasks, implied, names, other_methods
from conjoint_core.reading.roles.find_tasks import Explanation, Grouping
from conjoint_core.reading.roles.role import KEYS, Role, Roles, roles_text
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

_GLANCE = 2_000  # rows, which rule out most columns
_MEANINGS = {
    Role.RESPONDENT: "who answered",
    Role.TASK: "which task a row belongs to",
    Role.ANSWER: "which alternative was chosen (such as “chosen”, with 1 or 0 on each row)",
}


def given_roles(table: Table, given: Mapping[str, str], *, strict: bool = True) -> Roles:
    """The roles that need no guess. Unless `strict`, those of absent columns are passed over."""
    if strict:
        table = implied.with_named(table, given)
    else:
        for name in given:
            try:
                table = implied.with_named(table, [name])
            except InputError:
                continue
    present = {
        name: role
        for name, role in given.items()
        if table.has(name) or (strict and name != implied.EACH_TASK)
    }
    return replace(Roles.known(table, present), given=given)


def is_long(table: Table, given: Mapping[str, str], *, by_name: bool = False) -> bool:
    """Whether it is proven to have a row for each alternative; `by_name`, with a named answer."""
    explanations = find_tasks.explanations(given_roles(table, given, strict=False))
    if not explanations or not explanations[0].is_proven:
        return False
    if explanations[0].several > 0.4:  # as when a wide file has each task number twice
        return False
    return bool(explanations[0].name_points) or (len(explanations) == 1 and not by_name)


def find_keys(roles: Roles) -> None:
    """Give the roles respondent, task and answer. Raises a question, or `UnclearError`."""
    if not all(map(roles.one, KEYS)):
        if explanations := find_tasks.explanations(roles):
            explained = _choose(roles, explanations)
            roles.of[explained.answer.name] = Role.ANSWER
            _name_the_keys(roles, explained.grouping)
        else:
            _go_by_names(roles)
    for key in roles.all(Role.RESPONDENT, Role.TASK):
        source = implied.source_of(key.name)
        if source in roles.table.columns and source not in roles.of:
            roles.ignore(roles.table.columns[source], "its parts are read instead")


def _choose(roles: Roles, explanations: list[Explanation]) -> Explanation:
    best, table = explanations[0], roles.table
    if len(explanations) == 2 and not best.name_points:
        other_methods.refuse_a_worst_pick(roles, best.answer, best.grouping.tasks, best.chosen)
    question = f"Which column of {table.name} marks what was chosen?"
    overruled = _overruled_task(roles, best.grouping)
    if overruled:
        row = int(groups.disagreeing(best.grouping.tasks, overruled.codes).argmax())
        question = (
            f"“{overruled.name}” does not give tasks with one choice each. Alternatives that were "
            f"shown together need the same task number, but it changes in {table.place(row)}. "
            "Correct it, or say that the rows form tasks in another way."
        )
    candidates = []
    for explained in explanations:
        settled = {explained.answer.name: Role.ANSWER}
        keys = " and ".join(f"“{column.name}”" for column in explained.grouping.columns)
        meaning = f"“{explained.answer.name}” marks the choice, in tasks by {keys}"
        if overruled:
            settled[overruled.name] = Role.IGNORE
        if not explained.grouping.is_named and explained.name_points:
            settled[explained.grouping.columns[-1].name] = Role.TASK
        is_proven = (explained.is_proven or _is_confirmed(roles, explained)) and not overruled
        text = roles_text(roles.given, settled)
        candidates.append(Candidate(explained, explained.score, text, meaning, is_proven))
    return choose(candidates, question, "roles")


def _is_confirmed(roles: Roles, explained: Explanation) -> bool:
    """Whether the analyst gave the answer, and it fits too well or the task is given too."""
    enough = explained.grouping.tasks.max() >= groups.ENOUGH or roles.one(Role.TASK)
    return bool(roles.one(Role.ANSWER) and enough)


def _overruled_task(roles: Roles, grouping: Grouping) -> Column | None:
    """A column that is plainly named as the task, but differs within the tasks found."""
    if grouping.is_named or roles.one(Role.TASK):
        return None
    for column in roles.open():
        is_named = names.suggests(column.name, Role.TASK, weak=False)
        if is_named and not groups.is_constant(grouping.tasks, column.codes):
            return column
    return None


def _name_the_keys(roles: Roles, grouping: Grouping) -> None:
    """Say which columns are the respondent and the task, now that the tasks are known."""
    tasks = grouping.tasks
    if not roles.one(Role.RESPONDENT):
        _set_key(roles, _respondent(roles, grouping), Role.RESPONDENT)
    if roles.one(Role.TASK):
        return
    person = roles.all(Role.RESPONDENT)[0]
    likely = [*names.hinted(roles.open(), Role.TASK), *reversed(grouping.columns)]
    if grouping.is_named and person is grouping.columns[0] is not grouping.columns[-1]:
        _set_key(roles, grouping.columns[-1], Role.TASK)
        return
    for column in [*likely, implied.each_person(roles.table)]:
        if column.name != person.name and np.array_equal(groups.split(person.codes, column), tasks):
            _set_key(roles, column, Role.TASK)
            return
    _set_key(roles, Column.numbers("(task)", tasks + 1), Role.TASK)


def _respondent(roles: Roles, grouping: Grouping) -> Column:
    tasks = grouping.tasks
    if implied.EACH_TASK not in roles.given:
        first_rows = groups.first_of_each(tasks)
        keys = [column for column in grouping.columns if implied.source_of(column.name)]
        columns = [
            c for c in [*roles.open(), *keys] if c in grouping.columns or _is_per_task(c, tasks)
        ]
        per_task = [column.take(first_rows) for column in [*columns, *roles.all(Role.TASK)]]
        needs_id = all(len(key.values) < len(first_rows) for key in grouping.columns)
        person = find_people.respondent(per_task, roles.given, roles.table.name, needs_id=needs_id)
        if person:
            return implied.with_named(roles.table, [person.name]).columns[person.name]
    return Column.numbers(implied.EACH_TASK, tasks + 1)


def _is_per_task(column: Column, tasks: Integers) -> bool:
    glance = slice(_GLANCE)
    return groups.is_constant(tasks[glance], column.codes[glance]) and groups.is_constant(
        tasks, column.codes
    )


def _set_key(roles: Roles, column: Column, role: Role) -> None:
    is_implied = column.name not in roles.table.columns
    if is_implied:
        roles.table = implied.with_named(roles.table, [column.name]).with_columns(column)
    roles.of[column.name] = role
    if column.name == implied.EACH_TASK:
        roles.remarks.append("No column says who answered, so each task counts as one person.")
    elif column.name == implied.EACH_PERSON:
        roles.remarks.append("Each person has one task.")
    elif is_implied or not names.suggests(column.name, role):
        roles.remarks.append(f"The {role} is read from “{column.name}”.")


def _go_by_names(roles: Roles) -> None:
    """Nothing explains the table. If the names are clear, building will say where it is faulty."""
    for role in KEYS:
        if not roles.one(role) and (named := names.hinted(roles.open(), role)):
            roles.of[named[0].name] = role
    task = roles.one(Role.TASK)
    if task and implied.EACH_TASK in roles.given and not roles.one(Role.RESPONDENT):
        _set_key(roles, replace(task, name=implied.EACH_TASK), Role.RESPONDENT)
    missing = [role for role in KEYS if not roles.one(role)]
    if not missing:
        return
    table = roles.table
    if task:
        tasks = groups.split((roles.one(Role.RESPONDENT) or task).codes, task)
        other_methods.refuse_in_tasks(table, roles.open(), tasks)
    if Role.ANSWER in missing and table.has("rlh"):
        raise InputError(
            f"{table.name} has an RLH column and no answers, so it holds a model's utilities. "
            "Export the respondents' choices instead."
        )
    raise UnclearError(
        f"No column of {table.name} says {', or '.join(_MEANINGS[role] for role in missing)}. "
        f"Say which has the role {' and which '.join(f'“{role}”' for role in missing)}, or add "
        "what is missing. If a row holds several alternatives, name the columns of each attribute. "
        "If the file is one of several, give them together."
    )
