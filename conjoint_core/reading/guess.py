"""Guessing each column's role from its contents, with its name as a hint."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np
import pandas as pd

from conjoint_core import limits
from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading import cells, structure
from conjoint_core.reading.roles import ALTERNATIVES, ATTRIBUTES, ONE_COLUMN, Role, Roles, hinted
from conjoint_core.reading.table import BLANK, Column, Table

MOST_NUMERIC_LEVELS = 12
_MOST_CODES = 40  # 1, 2, 3 … without gaps are level codes, not amounts
_MOST_GROUPS = 60
_SEARCHED_COLUMNS = 10  # for ids whose names give no hint
_GLANCE = 2_000  # rows, which settle most questions about a column
_ENOUGH = 20  # tasks or people, before a pattern is more than coincidence

_KEYS = (Role.RESPONDENT, Role.TASK, Role.ANSWER)
_PERSONAL = re.compile(
    r"e.?mail|phone|address|(^|\W|_)ip(\W|_|$)|name$|latitude|longitude|city|zip|post.?code|postal|birth"
)
_CONTACT = re.compile(r"\w@\w|^\+?\d{9,15}$")  # an e-mail address or a phone number
_IDENTIFIER = re.compile(r"(^|[\W_]|concept|profile|alt|row)(id|index)$|^unnamed|^column \d+$")
_JUDGEMENT = re.compile(r"rating|rank|score|prob|utility|prefer|likel")
_POSITION = re.compile(r"(alt|alternative|concept|option|choice|profile|product)?[ _]?(\d+|[a-z])")


def guess_roles(table: Table, given: Mapping[str, str] | None = None) -> Roles:
    """Give a role to every column that `given` leaves open.

    If the respondent, task or answer cannot be found, the other columns stay without one.
    """
    roles = Roles(table)
    for name, role in (given or {}).items():
        roles.set(name, role)
    taken = [role for same in ONE_COLUMN if roles.one(*same) for role in same]
    known = table.origin.roles.items()
    roles.of |= {
        name: Role(role) for name, role in known if name not in roles.of and role not in taken
    }
    rivals = [] if roles.one(Role.RESPONDENT) else hinted(roles.open(), Role.RESPONDENT)
    if not all(map(roles.one, _KEYS)):
        _find_keys(roles)
    respondent, task, answer = map(roles.one, _KEYS)
    if respondent and task and answer:
        tasks = structure.group(respondent.codes, task)
        _finest_respondent(roles, rivals, tasks)
        respondent = roles.all(Role.RESPONDENT)[0]
        if not roles.one(*ALTERNATIVES):
            _find_alternative(roles, tasks)
        chosen = structure.chosen_rows(answer, tasks, roles.one(*ALTERNATIVES))
        _find_task_columns(roles, respondent, tasks, chosen)
        _set_aside(roles, respondent, answer, chosen)
        _find_attributes(roles, respondent, tasks)
    return roles


def is_long(table: Table, given: Mapping[str, str]) -> bool:
    """Whether some respondent, task and answer columns give most tasks exactly one choice."""
    roles = Roles(table)
    for name, role in given.items():
        if table.has(name):
            roles.set(name, role)
    return _find_keys(roles) >= 0.6


def is_timing(column: Column) -> bool:
    return bool(hinted([column], Role.TIME))


def _find_keys(roles: Roles) -> float:
    """Find the respondent, task and answer under which each task has one choice; say how often."""
    confidence = 0.0
    free = roles.open()
    named = [roles.all(role) or hinted(free, role) for role in _KEYS]
    found = [next(iter(candidates), None) for candidates in named]
    alternative = next(iter(roles.all(*ALTERNATIVES) or hinted(free, Role.ALTERNATIVE)), None)
    flags = [column for column in free if column.is_flag()]
    others = [column for column in free if column not in flags][:_SEARCHED_COLUMNS]
    for respondent, task in _id_pairs(roles, named[0], named[1], others):
        tasks = structure.group(respondent.codes, task)
        if not 2 <= np.median(np.bincount(tasks)) <= limits.ALTERNATIVES:
            continue
        trusted = respondent in named[0] and task in named[1]
        overrules = any(
            own and c not in own for c, own in ((respondent, named[0]), (task, named[1]))
        )
        if overrules and tasks.max() < _ENOUGH:
            continue
        needed = 0.5 if trusted and named[2] else 0.9
        shares = {
            answer: float(
                np.mean(np.bincount(tasks, structure.chosen_rows(answer, tasks, alternative)) == 1)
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
    for role, column, candidates in zip(_KEYS, found, named, strict=True):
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
        nested = not structure.disagreeing(task.codes, respondent.codes).any()
        crossed = structure.disagreeing(respondent.codes, task.codes).any()
        fewer = len(task.values) <= len(respondent.values) or respondent in respondents
        if crossed and (nested or fewer or task in tasks):
            yield respondent, task


def _only_an_answer(flag: Column, tasks: Integers) -> bool:
    """Whether a yes/no column with one yes a task could be nothing else.

    Between two alternatives an attribute has that pattern, and in a fixed place None has it.
    """
    places = structure.positions(tasks)
    moves = len(np.unique(places[flag.where(cells.flag)])) > 1
    return moves and places.max() > 2 and tasks.max() >= _ENOUGH and not hinted([flag], Role.NONE)


def _finest_respondent(roles: Roles, rivals: list[Column], tasks: Integers) -> None:
    """Of columns named like an id, “customer” (yes/no) is a segment of the finer “id”."""
    current = roles.all(Role.RESPONDENT)[0]
    for rival in rivals:
        finer = (
            len(current.values) < len(rival.values) <= tasks.max() and rival.name not in roles.of
        )
        if finer and not (
            structure.disagreeing(tasks, rival.codes).any()
            or structure.disagreeing(rival.codes, current.codes).any()
        ):
            roles.of[rival.name] = roles.of.pop(current.name)
            current = rival


def _find_alternative(roles: Roles, tasks: Integers) -> None:
    """Find the position column. When it could as well be a coded brand, it is both."""
    named, most = hinted(roles.open(), Role.ALTERNATIVE), np.bincount(tasks).max()
    for candidate in dict.fromkeys(named + roles.open()):
        if not 2 <= len(candidate.values) <= 3 * most:
            continue
        column = roles.table.ordered(candidate)
        numbered = all(
            _POSITION.fullmatch(structure.key(label)) or structure.says_none(label)
            for label in column.values
        )
        sure = numbered and bool(hinted([column], Role.ALTERNATIVE, weak=False))
        in_place = numbered and (column.codes == structure.positions(tasks)).all()
        if candidate in named:
            # A few repeats are mistakes to report, if the name leaves no doubt.
            distinct = (structure.group(tasks, column).max() + 1) / len(tasks)
            fits = len(column.values) <= most + numbered and distinct >= (0.4 if sure else 1)
        else:
            fits = in_place and tasks.max() >= _ENOUGH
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


def _find_task_columns(roles: Roles, respondent: Column, tasks: Integers, chosen: Flags) -> None:
    """Find the columns that say something about a whole task, or about its pick."""
    for column in roles.open():
        role, few = None, len(column.values) <= 3
        if few and column.is_flag() and not hinted([column], Role.NONE):
            yes = column.where(cells.flag)
            some_picks = (
                not (yes & ~chosen).any() and 0.02 * chosen.sum() < yes.sum() < 0.98 * chosen.sum()
            )
            role = Role.FOLLOW_UP if some_picks and chosen.sum() >= _ENOUGH else None
        named = [r for r in (Role.FOLLOW_UP, Role.SPLIT, Role.TIME) if hinted([column], r)]
        if (
            named
            and len(column.values) > 1 - (not column.codes.all())
            and not structure.disagreeing(tasks, column.codes).any()
        ):
            fits = {
                Role.FOLLOW_UP: len(column.values) <= 7,
                Role.SPLIT: all(structure.says_holdout(x) is not None for x in column.labels),
                Role.TIME: _share_of_numbers(roles.table, column) >= 0.8,
            }
            several = named[0] != Role.TIME and tasks.max() >= 2 * len(respondent.values)
            personal = several and same_per_person(column, respondent)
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
    if not structure.disagreeing(tasks, column.codes).any():
        return False
    ends = (amounts.groupby(tasks).transform(end)[chosen] for end in ("max", "min"))
    return chosen.sum() >= _ENOUGH and any((amounts[chosen] == end).mean() > 0.9 for end in ends)


def _set_aside(roles: Roles, respondent: Column, answer: Column, chosen: Flags) -> None:
    """Settle the columns that do not describe the alternatives."""
    for column in roles.open():
        if hinted([column], Role.NONE) and column.is_flag() and not roles.one(Role.NONE):
            roles.of[column.name] = Role.NONE
        elif _gives_away(column, answer, chosen):
            roles.ignore(column, "it repeats or follows from the answer")
        elif len(column.values) == 1 and column.codes.all():
            roles.ignore(column, "it is the same on every row")
        elif same_per_person(column, respondent):
            about_respondents(roles, column, len(respondent.values))
        elif is_identifier(roles.table, column):
            roles.ignore(column, "it looks like an id")


def same_per_person(column: Column, respondent: Column) -> bool:
    """Whether a column describes people. A few who differ are slips, to be reported later."""
    count = len(respondent.values)
    slips = max(count / _ENOUGH, count > 2 and len(column.codes) >= 8 * count)
    for rows in (slice(len(column.codes) // 10), slice(None)):  # a glance rules out most
        people, differing = respondent.codes[rows], np.zeros(len(respondent.labels), np.bool_)
        differing[people[structure.disagreeing(people, column.codes[rows])]] = True
        if differing.sum() > slips:
            return False
    return len(column.values) > 1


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
    telling = (only_on_chosen or separates) and (named or chosen.sum() >= _ENOUGH)
    return bool(twin or telling or (named and column.is_flag()))


def about_respondents(roles: Roles, column: Column, people: int) -> None:
    numbers = _share_of_numbers(roles.table, column) >= 0.8
    distinct = len(column.values)
    one_each = distinct >= max(_ENOUGH / 2, 0.9 * people * np.mean(column.codes != BLANK))
    if hinted([column], Role.WEIGHT) and numbers and not roles.one(Role.WEIGHT):
        roles.of[column.name] = Role.WEIGHT
        roles.remarks.append(f"Averages are weighted by column “{column.name}”.")
    elif (
        _PERSONAL.search(column.name.casefold())
        or any(map(_CONTACT.search, column.values[:_ENOUGH]))
        or (not numbers and (distinct > _MOST_GROUPS or one_each))
    ):
        roles.ignore(column, "it could identify people")
    elif is_identifier(roles.table, column) or (
        (distinct == people and hinted([column], Role.RESPONDENT))
        or re.fullmatch(r"(survey|design).?id", column.name.casefold())
    ):
        roles.ignore(column, "it looks like an id")
    else:
        roles.of[column.name] = Role.SEGMENT


def _share_of_numbers(table: Table, column: Column) -> float:
    sample = cells.amounts(column.values[:500], table.mark(column))
    return float(np.isfinite(sample).mean()) if sample else 0.0


def is_identifier(table: Table, column: Column, *, counters: bool = True) -> bool:
    """Unless any distinct whole numbers are `counters`, only those without gaps are."""
    name, distinct = column.name.casefold(), len(column.values)
    digits, many = all(map(str.isdigit, column.values)), distinct > MOST_NUMERIC_LEVELS
    counts = distinct == len(table) and digits
    if counts and (counters or np.ptp(table.amounts(column)[1:]) < distinct):
        # A row counter, unless the file is tiny.
        return distinct >= 2 * _ENOUGH or bool(_IDENTIFIER.search(name) or name == "row")
    if digits and hinted([column], Role.ALTERNATIVE):  # a profile's number, or a second position
        return many or not re.fullmatch("product|option|label", name)
    if _IDENTIFIER.search(name) and distinct > _MOST_CODES:
        return True
    return distinct > limits.LEVELS and _share_of_numbers(table, column) < 0.8


def _find_attributes(roles: Roles, respondent: Column, tasks: Integers) -> None:
    """What is left is an attribute, if it differs between the products of some task."""
    everywhere = np.ones(len(tasks), dtype=np.bool_)
    candidates = [column for column in roles.open() if _varies(column, tasks, everywhere)]
    products = ~structure.none_rows(
        roles.one(Role.NONE), roles.one(*ALTERNATIVES), roles.all(*ATTRIBUTES) + candidates, tasks
    )
    for column in roles.open():
        if column not in candidates or not _varies(column, tasks, products):
            if same_per_person(column.take(products), respondent.take(products)):
                about_respondents(roles, column, len(respondent.values))
            else:
                roles.ignore(column, "it never differs between the products in a task")
            continue
        roles.of[column.name] = attribute_role(roles.table, column.take(products))


def attribute_role(table: Table, column: Column) -> Role:
    """Linear for many amounts; otherwise levels."""
    shown = table.tidy(column)
    amounts = np.sort(table.amounts(shown))
    amounts = amounts[np.isfinite(amounts)]
    many = len(amounts) > max(MOST_NUMERIC_LEVELS, 0.8 * len(shown.values))
    codes = (
        many
        and len(amounts) <= _MOST_CODES
        and amounts[0] in (0, 1)
        and (np.diff(amounts) == 1).all()
    )
    return Role.LINEAR if many and not codes else Role.LEVELS


def _varies(column: Column, tasks: Integers, rows: Flags) -> bool:
    """Whether these rows differ within a task; a value on each task's first row only does not."""
    glance = np.flatnonzero(rows[:_GLANCE])
    if structure.disagreeing(tasks[glance], column.codes[glance]).any():
        return True
    codes, tasks = column.codes[rows], tasks[rows]
    if structure.disagreeing(tasks, codes).any():
        return True
    gaps = (codes == BLANK) & (structure.per_group(tasks, codes)[tasks] != BLANK)
    return bool(gaps.any() and (structure.positions(tasks)[codes != BLANK] > 1).any())
