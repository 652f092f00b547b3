"""What kind of thing one column holds, in choices and ratings alike."""

import re

import numpy as np

from conjoint_core.reading.roles import names
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

MOST_NUMERIC_LEVELS = 12
_MOST_CODES = 40  # in a column named like an id
_MOST_NAMES = 200  # that hardly recur
_MOST_GROUPS = 60
_PERSONAL = re.compile(
    r"e.?mail|(?<!smart)(?<!head)phone|address|(^|\W|_)ip(\W|_|$)|name$|latitude|longitude|"
    r"(?<![aio])city|zip|post.?code|postal|birth"
)
_CONTACT = re.compile(r"\w@\w|^\+?\d{9,15}$")  # an e-mail address or a phone number
_IDENTIFIER = re.compile(r"(^|[\W_]|concept|profile|alt|row)(id|index)$|^unnamed|^column \d+$")


def is_timing(column: Column) -> bool:
    return names.suggests(column.name, Role.TIME)


def share_of_numbers(table: Table, column: Column) -> float:
    sample = cells.amounts(column.values[:500], table.mark(column))
    return float(np.isfinite(sample).mean()) if sample else 0.0


def same_per_person(column: Column, respondent: Column) -> bool:
    """Whether a column describes people. A few who differ are slips, to be reported later."""
    count = len(respondent.values)
    slips = count / ENOUGH
    if count > 2 and len(column.codes) >= 8 * count:
        slips = max(slips, 1)
    for rows in (slice(len(column.codes) // 10), slice(None)):  # a glance rules out most
        people, differing = respondent.codes[rows], np.zeros(len(respondent.labels), np.bool_)
        differing[people[groups.disagreeing(people, column.codes[rows])]] = True
        if differing.sum() > slips:
            return False
    return len(column.values) > 1


def describe_respondents(roles: Roles, column: Column, people: int) -> None:
    """Make a column about the person the weight or a segment, unless it is personal or an id."""
    numbers = share_of_numbers(roles.table, column) >= 0.8
    distinct = len(column.values)
    one_each = distinct >= max(ENOUGH / 2, 0.9 * people * np.mean(column.codes != BLANK))
    if names.suggests(column.name, Role.WEIGHT) and numbers and not roles.one(Role.WEIGHT):
        roles.of[column.name] = Role.WEIGHT
        roles.remarks.append(f"Averages are weighted by column “{column.name}”.")
    elif (
        _PERSONAL.search(column.name.casefold())
        or any(map(_CONTACT.search, column.values[:ENOUGH]))
        or (not numbers and (distinct > _MOST_GROUPS or one_each))
    ):
        roles.ignore(column, "it could identify people")
    elif is_identifier(roles.table, column) or (
        (distinct == people and names.suggests(column.name, Role.RESPONDENT))
        or re.fullmatch(r"(survey|design).?id", column.name.casefold())
    ):
        roles.ignore(column, "it looks like an id")
    else:
        roles.of[column.name] = Role.SEGMENT


def is_identifier(table: Table, column: Column, *, allow_gaps: bool = True) -> bool:
    """Whether a column only numbers rows or profiles. Row numbers may skip, if `allow_gaps`.

    A product's code or name, which recurs, is an attribute however many there are.
    """
    name, distinct = column.name.casefold(), len(column.values)
    is_digits, is_named = all(map(str.isdigit, column.values)), bool(_IDENTIFIER.search(name))
    is_counter = is_digits and distinct == len(table)
    if is_counter and (allow_gaps or np.ptp(table.amounts(column)[1:]) < distinct):
        return distinct >= 2 * ENOUGH or is_named or name == "row"  # unless the file is tiny
    recurs = len(table) >= 3 * distinct
    if (
        recurs
        and distinct > MOST_NUMERIC_LEVELS
        and names.mentions(column.name, names.PRODUCT_WORDS)
    ):
        return False
    if is_digits and names.suggests(name, Role.ALTERNATIVE):  # a profile, or a second position
        return distinct > MOST_NUMERIC_LEVELS or name not in ("product", "option", "label")
    if is_named and distinct > _MOST_CODES:
        return True
    return not recurs and distinct > _MOST_NAMES and share_of_numbers(table, column) < 0.8
