"""Finding the columns that say who answered, in which task, and what they chose."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from conjoint_core.arrays import Integers
from conjoint_core.data import limits
from conjoint_core.reading.roles import picks
from conjoint_core.reading.roles.role import ALTERNATIVES, KEYS, Role, Roles, hinted
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

_SEARCHED_COLUMNS = 10  # for ids whose names give no hint
_POSITION = re.compile(r"(alt|alternative|concept|option|choice|profile|product)?[ _]?(\d+|[a-z])")


def is_long(table: Table, given: Mapping[str, str]) -> bool:
    """Whether some respondent, task and answer columns give most tasks exactly one choice."""
    roles = Roles(table)
    for name, role in given.items():
        if table.has(name):
            roles.set(name, role)
    return find_keys(roles) >= 0.6


def find_keys(roles: Roles) -> float:
    """Find the respondent, task and answer under which each task has one choice; say how often."""
    confidence = 0.0
    free = roles.open()
    named = [roles.all(role) or hinted(free, role) for role in KEYS]
    found = [next(iter(candidates), None) for candidates in named]
    alternative = next(iter(roles.all(*ALTERNATIVES) or hinted(free, Role.ALTERNATIVE)), None)
    flags = [column for column in free if column.is_flag()]
    others = [column for column in free if column not in flags][:_SEARCHED_COLUMNS]
    for respondent, task in _id_pairs(roles, named[0], named[1], others):
        tasks = groups.split(respondent.codes, task)
        if not 2 <= np.median(np.bincount(tasks)) <= limits.ALTERNATIVES:
            continue
        trusted = respondent in named[0] and task in named[1]
        overrules = any(
            own and c not in own for c, own in ((respondent, named[0]), (task, named[1]))
        )
        if overrules and tasks.max() < ENOUGH:
            continue
        needed = 0.5 if trusted and named[2] else 0.9
        shares = {
            answer: float(
                np.mean(np.bincount(tasks, picks.chosen_rows(answer, tasks, alternative)) == 1)
            )
            for answer in named[2] or [flag for flag in flags if _only_an_answer(flag, tasks)]
            if answer not in (respondent, task)
        }
        answers = [answer for answer, share in shares.items() if share >= needed]
        if answers and (named[2] or len(answers) == 1):
            found, confidence = [respondent, task, answers[0]], shares[answers[0]]
            break
        if trusted and not named[2]:
            break
    for role, column, candidates in zip(KEYS, found, named, strict=True):
        if column:
            roles.of[column.name] = role
            if column not in candidates:
                roles.remarks.append(f"Column “{column.name}” looks like the {role}; check that.")
    return confidence


def _id_pairs(
    roles: Roles, respondents: list[Column], tasks: list[Column], others: list[Column]
) -> Iterator[tuple[Column, Column]]:
    """Candidates for the respondent and task columns, the likeliest first."""
    yield from ((respondent, task) for respondent in respondents for task in tasks)
    for respondent, task in permutations(dict.fromkeys([*respondents, *tasks, *others]), 2):
        given = roles.one(Role.RESPONDENT) or respondent, roles.one(Role.TASK) or task
        if given != (respondent, task) or respondent in tasks:
            continue
        # Either the tasks are numbered across the file, or there are fewer of them than people.
        nested = groups.is_constant(task.codes, respondent.codes)
        crossed = groups.disagreeing(respondent.codes, task.codes).any()
        fewer = len(task.values) <= len(respondent.values) or respondent in respondents
        if crossed and (nested or fewer or task in tasks):
            yield respondent, task


def _only_an_answer(flag: Column, tasks: Integers) -> bool:
    """Whether a yes/no column with one yes a task could be nothing else.

    Between two alternatives an attribute has that pattern, and in a fixed place None has it.
    """
    places = groups.positions(tasks)
    moves = len(np.unique(places[flag.where(cells.flag)])) > 1
    return moves and places.max() > 2 and tasks.max() >= ENOUGH and not hinted([flag], Role.NONE)


def finest_respondent(roles: Roles, rivals: list[Column], tasks: Integers) -> None:
    """Of columns named like an id, “customer” (yes/no) is a segment of the finer “id”."""
    current = roles.all(Role.RESPONDENT)[0]
    for rival in rivals:
        finer = (
            len(current.values) < len(rival.values) <= tasks.max() and rival.name not in roles.of
        )
        if finer and not (
            groups.disagreeing(tasks, rival.codes).any()
            or groups.disagreeing(rival.codes, current.codes).any()
        ):
            roles.of[rival.name] = roles.of.pop(current.name)
            current = rival


def find_alternative(roles: Roles, tasks: Integers) -> None:
    """Find the position column. When it could as well be a coded brand, it is both."""
    named, most = hinted(roles.open(), Role.ALTERNATIVE), np.bincount(tasks).max()
    for candidate in dict.fromkeys(named + roles.open()):
        if not 2 <= len(candidate.values) <= 3 * most:
            continue
        column = roles.table.ordered(candidate)
        numbered = all(
            _POSITION.fullmatch(cells.key(label)) or cells.says_none(label)
            for label in column.values
        )
        sure = numbered and bool(hinted([column], Role.ALTERNATIVE, weak=False))
        in_place = numbered and (column.codes == groups.positions(tasks)).all()
        if candidate in named:
            # A few repeats are mistakes to report, if the name leaves no doubt.
            distinct = (groups.split(tasks, column).max() + 1) / len(tasks)
            fits = len(column.values) <= most + numbered and distinct >= (0.4 if sure else 1)
        else:
            fits = in_place and tasks.max() >= ENOUGH
        if not fits:
            continue
        shuffled = bool((np.diff(tasks) < 0).any())
        counts = numbered and not (roles.table.amounts(column) > most + 1).any()
        counter = in_place and re.search(r"(id|no|number|index)$", column.name.casefold())
        if (
            sure
            or (counter and re.match("choice|card|row", column.name.casefold()))
            or (candidate in named and counts and (in_place or shuffled))
        ):
            roles.of[column.name] = Role.ALTERNATIVE
        else:
            roles.of[column.name] = Role.NAMED_ALTERNATIVE
            roles.remarks.append(
                f"Column “{column.name}” names the alternatives, and gets partworths. If it is "
                "only their position, give it the role “alternative”."
            )
        return
