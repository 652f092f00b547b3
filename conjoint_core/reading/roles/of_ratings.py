"""Guessing each column's role in a table with a row for each thing rated."""

import re

import numpy as np

from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import attribute_kinds, column_kinds
from conjoint_core.reading.roles.like_columns import read_alike
from conjoint_core.reading.roles.names import hinted, plain, suggests
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_RATING = re.compile(
    "(overall)?ratings?|rated|(purchaseintent|preference)rating|target|score|y|"
    "(purchase)?intent(ion)?|likelihood.*|liking|preference|satisfaction"
)
_STARS = re.compile("stars|starrating")
_NUMBERING = re.compile(
    r"(profile|card|concept|task|question|item|stimulus|partition|fold)(id|no|number)?"
)


def has_scale(table: Table) -> bool:
    """Whether a column is named like a rating, and holds more than yes and no."""
    return any(not column.is_flag() for column in rating_columns(table))


def rating_columns(table: Table) -> list[Column]:
    """The columns that are named like a rating. Beside “rating”, “stars” is an attribute."""
    names = {column: plain(column.name) for column in table.columns.values()}
    has_rating = any("rating" in name for name in names.values() if _RATING.fullmatch(name))
    return [
        column
        for column, name in names.items()
        if _RATING.fullmatch(name) or (_STARS.fullmatch(name) and not has_rating)
    ]


def guess_rating_roles(table: Table, options: Options) -> Roles:
    """Give a role to every column that the options leave open, once the rating is known."""
    roles = Roles.known(table, options.roles)
    named = [column for column in rating_columns(table) if column.name not in roles.of]
    if not roles.one(Role.ANSWER) and len(named) == 1:
        roles.of[named[0].name] = Role.ANSWER
    rating = roles.one(Role.ANSWER)
    if rating is None:
        return roles
    rating = table.tidy(rating)
    for column in hinted(roles.open(), Role.RESPONDENT):
        if len(column.values) == len(table) > 2:
            roles.ignore(column, "it looks like an id, with one rating each")
        elif not roles.one(Role.RESPONDENT):
            roles.of[column.name] = Role.RESPONDENT
    guessed = roles.open()
    for column in guessed:
        _guess_role(roles, column, rating)
    read_alike(roles, guessed)
    return roles


def _guess_role(roles: Roles, column: Column, rating: Column) -> None:
    table, respondent = roles.table, roles.one(Role.RESPONDENT)
    people = len(respondent.values) if respondent else 0
    rated_several = 1 < people <= len(table) / 2
    if _marks_a_holdout(column) and not roles.one(Role.SPLIT):
        roles.of[column.name] = Role.SPLIT
    elif len(column.values) == 1 and column.is_full:
        roles.ignore(column, "it is the same on every row")
    elif _is_numbering(column):
        roles.ignore(column, "it looks like an id")
    elif _follows_from(column, rating):
        roles.ignore(column, "it repeats or follows from the rating")
    elif respondent and rated_several and column_kinds.same_per_person(column, respondent):
        column_kinds.describe_respondents(roles, column, people)
    elif _RATING.fullmatch(plain(column.name)) or suggests(column.name, Role.ANSWER, weak=False):
        roles.ignore(column, "it looks like another answer about the same thing")
    elif column_kinds.is_timing(column) and len(column.values) > column_kinds.MOST_NUMERIC_LEVELS:
        roles.ignore(column, "it looks like the time that the answer took")
    elif column_kinds.is_identifier(table, column, allow_gaps=False):
        roles.ignore(column, "it looks like an id")
    else:
        roles.of[column.name] = attribute_kinds.attribute_role(table, column)


def _marks_a_holdout(column: Column) -> bool:
    """“train” and “test” do under any name; 1 and 0 only under a name such as “holdout”."""
    if column.is_flag() and not suggests(column.name, Role.SPLIT):
        return False
    said = [cells.says_holdout(label) for label in column.labels[:9]]
    return True in said and None not in said


def _is_numbering(column: Column) -> bool:
    """Such as “card”, or a “screen” that counts 1, 2, 3 and so is no size in inches."""
    name = plain(column.name)
    if _NUMBERING.fullmatch(name):
        return True
    counts = set(column.values) <= set(map(str, range(len(column.labels))))
    return counts and bool(suggests(column.name, Role.TASK) or name.startswith("vignette"))


def _follows_from(column: Column, rating: Column) -> bool:
    """Such as the rating's label, or a top-box flag."""
    rated = rating.codes != BLANK
    if rated.sum() < max(groups.ENOUGH, 5 * len(rating.values)):
        return False
    codes = column.codes[rated] + 1  # so that a blank counts as a value
    return bool(np.ptp(codes)) and groups.is_constant(rating.codes[rated], codes)
