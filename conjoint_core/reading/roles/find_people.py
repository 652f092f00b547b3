"""Finding the column that says who answered, in long and wide tables alike.

Every column here has one cell for each task. A person's id shows in the structure: another column
numbers the tasks within it, its tasks stand together, people have equally many, and further
columns describe it. An income or a region has none of that, however it is named.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.roles import implied, names
from conjoint_core.reading.roles.role import Role, roles_text
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.groups import ENOUGH

_STRONG_NAME, _WEAK_NAME = 5, 3  # points
_ONE_TASK_EACH = 2  # the points of a reading that explains nothing, and that nothing contradicts
_MOST_TASKS = 100  # a person, unless the column's name insists
_FEWEST_PEOPLE = 5


def respondent(
    columns: Sequence[Column], given: Mapping[str, str], file: str, *, needs_id: bool = False
) -> Column | None:
    """The respondent's column, or None if each task is another person and no column names them.

    With `needs_id`, the tasks are only told apart by two columns, so one of those is the person.
    """
    columns = [c for c in columns if np.count_nonzero(c.codes) >= 0.9 * len(c.codes)]
    taken = {name.casefold() for name in given}
    named = [c for c in columns if _name_points(c) and c.name.casefold() not in taken]
    if any(map(_is_plainly_an_id, named)):
        columns = named
        if len(named) == 1:
            return named[0]
    elif not any(len(column.values) < len(column.codes) for column in named):
        unique = [column for column in columns if len(column.values) == len(column.codes)]
        columns += [part for column in unique for part in implied.parts(column)]

    free = [column for column in columns if column.name.casefold() not in taken]
    scores = {c: score for c in free if (score := _score(c, columns)) is not None}
    scores = {c: score for c, score in scores.items() if not _is_outdone(c, scores)}
    candidates: list[Candidate[Column | None]] = [
        Candidate(
            column,
            score,
            roles_text(given, {column.name: Role.RESPONDENT}),
            f"“{column.name}” does: {len(column.values):,} people",
        )
        for column, score in scores.items()
    ]
    has_unique = any(len(column.values) == len(column.codes) for column in scores)
    if not candidates or not (needs_id or has_unique):
        text = roles_text(given, {implied.EACH_TASK: Role.RESPONDENT})
        candidates.append(Candidate(None, _ONE_TASK_EACH, text, "Each task is another person"))
    return choose(candidates, f"Which column of {file} says who answered?", "roles")


def _name_points(column: Column) -> int:
    name = column.name
    if names.suggests(name, Role.RESPONDENT, weak=False):
        return _STRONG_NAME
    if names.suggests(name, Role.RESPONDENT):
        return _WEAK_NAME
    return _WEAK_NAME if names.mentions(name, "id") and not _names_something_else(name) else 0


def _names_something_else(name: str) -> bool:
    if implied.source_of(name):
        return False
    roles = (Role.TASK, Role.WEIGHT, Role.TIME)
    words = f"{names.TASK_WORDS}|{names.DESIGN_WORDS}|{names.PRODUCT_WORDS}|row|region|country"
    return any(names.suggests(name, role) for role in roles) or names.mentions(name, words)


def _tasks_each(column: Column) -> np.ndarray:
    return np.bincount(column.codes, minlength=len(column.labels))[1:]


def _is_plainly_an_id(column: Column) -> bool:
    """“customer” may instead say yes or no."""
    return (
        _name_points(column) == _STRONG_NAME
        and len(column.values) >= _FEWEST_PEOPLE
        and np.median(_tasks_each(column)) <= _MOST_TASKS
    )


def _score(column: Column, columns: Sequence[Column]) -> int | None:
    """Points for the column as the person's id; None if it cannot be that."""
    named, people, counts = _name_points(column), len(column.values), _tasks_each(column)
    if people == len(column.codes):  # one task each; a mere “id” may only number the rows
        if named == _STRONG_NAME:
            return _ONE_TASK_EACH + named
        return _ONE_TASK_EACH + 1 if named else None
    usual = np.median(counts)
    if not named and (
        people < 2 or not 1 < usual <= _MOST_TASKS or _names_something_else(column.name)
    ):
        return None
    others = [other for other in columns if other is not column]
    has_numbered_tasks = any(_numbers_the_tasks(other, column) for other in others)
    stands_together = np.count_nonzero(np.diff(column.codes)) < 1.1 * people
    is_even = usual > 1 and np.mean(counts == usual) > 0.6
    could_be_people = people >= max(_FEWEST_PEOPLE, usual / 2) and (stands_together or is_even)
    if not (named or has_numbered_tasks or could_be_people):
        return None
    is_described = any(
        1 < len(other.values) < people and groups.is_constant(column.codes, other.codes)
        for other in others
    )
    is_a_sample = people >= max(ENOUGH, usual + 1)
    signs = [stands_together, is_even, is_described, is_a_sample]
    return named + (2 if has_numbered_tasks else 0) + sum(map(bool, signs))


def _numbers_the_tasks(task: Column, person: Column) -> bool:
    """Whether no person has a value twice, and there are too few values for that to be chance."""
    count = len(person.codes)
    filled = count / (len(task.values) * len(person.values))  # of all pairs of the two
    if filled > 1 or len(task.values) == count or (filled < 0.5 and count * filled < 10):
        return False
    return groups.split(person.codes, task).max() + 1 == count


def _is_outdone(column: Column, scores: Mapping[Column, int]) -> bool:
    """Whether it only describes the people of a finer column, or is a second id of the same."""
    order = list(scores)

    def rank(each: Column) -> tuple[int, bool, int]:
        return scores[each], _counts_up(each), -order.index(each)

    for other in order:
        if other is column or len(other.values) < len(column.values):
            continue
        if not groups.is_constant(other.codes, column.codes):
            continue
        if len(other.values) == len(column.values):
            wins = rank(other) > rank(column)
        elif len(other.values) == len(other.codes):
            wins = False  # what is different in every task is finer than anything
        elif _name_points(column):
            wins = _name_points(other) > 0
        else:
            wins = scores[other] >= scores[column]
        if wins:
            return True
    return False


def _counts_up(column: Column) -> bool:
    """Whether its values are numbered closely, as 1, 2, 3 or R101, R102 are and incomes are not."""
    endings = [re.search(r"\d{1,18}$", label) for label in column.values]
    numbers = [int(ending[0]) for ending in endings if ending]
    return len(numbers) == len(endings) and max(numbers) - min(numbers) < 3 * len(numbers)
