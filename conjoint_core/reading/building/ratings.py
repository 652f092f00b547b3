"""The ratings layout: a row per thing rated, with an ordered label."""

import re

import numpy as np
import pandas as pd

from conjoint_core.arrays import starts_of
from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.reading.building import variables
from conjoint_core.reading.building.scales import scale
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import column_kinds
from conjoint_core.reading.roles.role import Role, Roles, hinted, plain
from conjoint_core.reading.tables import cells, structure
from conjoint_core.reading.tables.table import BLANK, Column, Table, reorder

RATING_ROLES = (
    Role.ANSWER,
    Role.RESPONDENT,
    Role.LEVELS,
    Role.LINEAR,
    Role.SEGMENT,
    Role.WEIGHT,
    Role.SPLIT,
    Role.IGNORE,
)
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
    """The columns whose names say that they are the rating. “Star rating” may be an attribute."""
    names = {column: plain(column.name) for column in table.columns.values()}
    plainly = any("rating" in name for name in filter(_RATING.fullmatch, names.values()))
    return [
        column
        for column, name in names.items()
        if _RATING.fullmatch(name) or (_STARS.fullmatch(name) and not plainly)
    ]


def _is_numbering(column: Column) -> bool:
    name, counts = plain(column.name), {*column.values} <= {*map(str, range(len(column.labels)))}
    could_be = hinted([column], Role.TASK) or name.startswith("vignette")
    return bool(_NUMBERING.fullmatch(name) or (could_be and counts))


def guess_rating_roles(table: Table, options: Options) -> Roles:
    """Give a role to every column that the options leave open, once the rating is known."""
    roles = Roles.known(table, options.roles)
    named = [column for column in rating_columns(table) if column.name not in roles.of]
    if not roles.one(Role.ANSWER) and len(named) == 1:
        roles.of[named[0].name] = Role.ANSWER
    if (rating := roles.one(Role.ANSWER)) is None:
        return roles
    rating = table.tidy(rating)
    for column in hinted(roles.open(), Role.RESPONDENT):
        if len(column.values) == len(table) > 2:
            roles.ignore(column, "it looks like an id, with one rating each")
        elif not roles.one(Role.RESPONDENT):
            roles.of[column.name] = Role.RESPONDENT
    respondent = roles.one(Role.RESPONDENT)
    several = respondent and 1 < len(respondent.values) <= len(table) / 2
    for column in roles.open():
        said = [structure.says_holdout(label) for label in column.labels[:9]]
        is_named = hinted([column], Role.SPLIT) or not column.is_flag()
        if is_named and True in said and None not in said and not roles.one(Role.SPLIT):
            roles.of[column.name] = Role.SPLIT
        elif len(column.values) == 1 and column.codes.all():
            roles.ignore(column, "it is the same on every row")
        elif _is_numbering(column):
            roles.ignore(column, "it looks like an id")
        elif _follows_from(column, rating):
            roles.ignore(column, "it repeats or follows from the rating")
        elif respondent and several and column_kinds.same_per_person(column, respondent):
            column_kinds.about_respondents(roles, column, len(respondent.values))
        elif _RATING.fullmatch(plain(column.name)) or hinted([column], Role.ANSWER, weak=False):
            roles.ignore(column, "it looks like another answer about the same thing")
        elif (
            column_kinds.is_timing(column) and len(column.values) > column_kinds.MOST_NUMERIC_LEVELS
        ):
            roles.ignore(column, "it looks like the time that the answer took")
        elif column_kinds.is_identifier(table, column, counters=False):
            roles.ignore(column, "it looks like an id")
        else:
            roles.of[column.name] = column_kinds.attribute_role(table, column)
    return roles


def _follows_from(column: Column, rating: Column) -> bool:
    """Such as the rating's label, or a top-box flag."""
    rated = rating.codes != BLANK
    cells_, groups = column.codes[rated] + 1, rating.codes[rated]
    enough = rated.sum() >= max(structure.ENOUGH, 5 * len(rating.values))
    return bool(enough and np.ptp(cells_) and not structure.disagreeing(groups, cells_).any())


def build_ratings(roles: Roles, options: Options) -> Ratings:
    """Check the table under these roles. Rows without a rating are left out, with a note."""
    table, respondent = roles.table, roles.one(Role.RESPONDENT)
    _check_roles(roles)
    column = table.tidy(roles.all(Role.ANSWER)[0])
    labels, values = scale(table, column, options.order)
    places = {label: place for place, label in enumerate(labels)}
    ranks = np.array([places.get(label, -1) for label in column.labels])[column.codes]
    rows, notes = np.flatnonzero(ranks >= 0), []
    if len(np.unique(ranks[rows])) < 2:
        raise InputError(f"“{column.name}” needs at least two different ratings to learn from.")
    if len(rows) < len(table):
        first = table.place(int(np.argmax(ranks < 0)))
        notes.append(
            f"Rows without a rating were left out: {len(table) - len(rows):,}, from {first}."
        )

    people, ids = np.zeros(len(rows), dtype=np.int64), pd.Index(["everyone"], name="respondent")
    if respondent:
        own = respondent.take(rows)
        own = reorder(own, cells.id_order(own.values))
        if (own.codes == BLANK).any():
            place = table.place(rows[own.codes.argmin()])
            raise InputError(f"“{own.name}” is empty in {place}. Fill it in on every row.")
        order = np.argsort(own.codes, kind="stable")
        rows, people, ids = (
            rows[order],
            own.codes[order] - 1,
            pd.Index(own.values, name="respondent"),
        )
    nothing, starts = np.zeros(len(rows), dtype=np.bool_), np.arange(len(rows) + 1)
    attributes, codes, remarks = variables.attributes(roles, rows, nothing, starts)
    study = Study(
        attributes=attributes,
        codes=codes,
        is_none=nothing,
        has_none=False,
        task_starts=starts,
        chosen=np.zeros(len(rows), dtype=np.int64),
        task_ids=table.row_numbers[rows].astype(object),
        respondent_starts=starts_of(np.bincount(people)),
        respondents=ids,
        segments=variables.segments(roles, rows, people, ids),
        weights=variables.weights(roles, rows, people),
        notes=(*table.notes, *roles.remarks, *notes, *remarks),
    )
    described = column.name, tuple(labels), values, respondent is not None
    return Ratings(
        study, starts[:-1], None, ranks[rows], *described, variables.holdout(roles, rows)
    )


def _check_roles(roles: Roles) -> None:
    roles.check(RATING_ROLES, "ratings")
    if not roles.one(Role.ANSWER):
        named = [column.name for column in rating_columns(roles.table)]
        count, names = (
            ("More than one", named) if len(named) > 1 else ("No", [*roles.table.columns])
        )
        raise InputError(
            f"{count} column of {roles.table.name} is named like a rating. Say which one is the "
            f"target; there are {', '.join(names)}."
        )
    if (about := roles.one(Role.SEGMENT, Role.WEIGHT)) and not roles.one(Role.RESPONDENT):
        raise InputError(
            f"“{about.name}” describes respondents, so a column must say who they are."
        )
