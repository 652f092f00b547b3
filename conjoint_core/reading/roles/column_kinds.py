"""What kind of thing one column holds, in choices and ratings alike."""

import re

import numpy as np

from conjoint_core.data import limits
from conjoint_core.reading.roles.role import Role, Roles, hinted
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

MOST_NUMERIC_LEVELS = 12
_MOST_CODES = 40  # 1, 2, 3 … without gaps are level codes, not amounts
_MOST_GROUPS = 60
_PERSONAL = re.compile(
    r"e.?mail|(?<!smart)(?<!head)phone|address|(^|\W|_)ip(\W|_|$)|name$|latitude|longitude|"
    r"(?<![aio])city|zip|post.?code|postal|birth"
)
_CONTACT = re.compile(r"\w@\w|^\+?\d{9,15}$")  # an e-mail address or a phone number
_IDENTIFIER = re.compile(r"(^|[\W_]|concept|profile|alt|row)(id|index)$|^unnamed|^column \d+$")


def is_timing(column: Column) -> bool:
    return bool(hinted([column], Role.TIME))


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
    numbers = share_of_numbers(roles.table, column) >= 0.8
    distinct = len(column.values)
    one_each = distinct >= max(ENOUGH / 2, 0.9 * people * np.mean(column.codes != BLANK))
    if hinted([column], Role.WEIGHT) and numbers and not roles.one(Role.WEIGHT):
        roles.of[column.name] = Role.WEIGHT
        roles.remarks.append(f"Averages are weighted by column “{column.name}”.")
    elif (
        _PERSONAL.search(column.name.casefold())
        or any(map(_CONTACT.search, column.values[:ENOUGH]))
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


def is_identifier(table: Table, column: Column, *, allow_gaps: bool = True) -> bool:
    """Whether a column only numbers rows or profiles. Row numbers may skip, if `allow_gaps`."""
    name, distinct = column.name.casefold(), len(column.values)
    digits, many = all(map(str.isdigit, column.values)), distinct > MOST_NUMERIC_LEVELS
    counts = distinct == len(table) and digits
    if counts and (allow_gaps or np.ptp(table.amounts(column)[1:]) < distinct):
        # A row counter, unless the file is tiny.
        return distinct >= 2 * ENOUGH or bool(_IDENTIFIER.search(name) or name == "row")
    if digits and hinted([column], Role.ALTERNATIVE):  # a profile's number, or a second position
        return many or not re.fullmatch("product|option|label", name)
    if _IDENTIFIER.search(name) and distinct > _MOST_CODES:
        return True
    return distinct > limits.LEVELS and share_of_numbers(table, column) < 0.8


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
