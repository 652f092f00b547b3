"""From a table with a row for each thing rated, and its roles, to checked ratings."""

import numpy as np
import pandas as pd

from conjoint_core.arrays import starts_of
from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.reading.building import holdout, respondents
from conjoint_core.reading.building.attributes import build_attributes
from conjoint_core.reading.building.scales import scale
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.of_ratings import rating_columns
from conjoint_core.reading.roles.role import Role, Roles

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
        raters = respondent.take(rows).in_id_order()
        if not raters.is_full:
            place = table.place(rows[raters.first_row("")])
            raise InputError(f"“{raters.name}” is empty in {place}. Fill it in on every row.")
        order = np.argsort(raters.codes, kind="stable")
        rows, people = rows[order], raters.codes[order] - 1
        ids = pd.Index(raters.values, name="respondent")
    # What was rated is held as a study in which each task has one row, and no None.
    nothing, starts = np.zeros(len(rows), dtype=np.bool_), np.arange(len(rows) + 1)
    attributes, codes, remarks = build_attributes(roles, rows, nothing, starts)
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
        segments=respondents.segments(roles, rows, people, ids),
        weights=respondents.weights(roles, rows, people),
        notes=(*table.notes, *roles.remarks, *notes, *remarks),
    )
    described = column.name, tuple(labels), values, respondent is not None
    return Ratings(
        study, starts[:-1], None, ranks[rows], *described, holdout.held_out_rows(roles, rows)
    )


def _check_roles(roles: Roles) -> None:
    roles.check(RATING_ROLES, "ratings")
    if not roles.one(Role.ANSWER):
        named = [column.name for column in rating_columns(roles.table)]
        if len(named) > 1:
            count, names = "More than one", named
        else:
            count, names = "No", list(roles.table.columns)
        raise InputError(
            f"{count} column of {roles.table.name} is named like a rating. Say which one is the "
            f"target; there are {', '.join(names)}."
        )
    if (about := roles.one(Role.SEGMENT, Role.WEIGHT)) and not roles.one(Role.RESPONDENT):
        raise InputError(
            f"“{about.name}” describes respondents, so a column must say who they are."
        )
