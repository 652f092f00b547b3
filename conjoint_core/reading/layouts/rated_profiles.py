"""Ratings with a row per person, and a second table whose row k describes what column k rates."""

from itertools import permutations

import numpy as np

from conjoint_core.data import limits
from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.layouts.person_rows import person_ids, without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import families
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_FEWEST_PROFILES = 3


def has_them(tables: list[Table]) -> bool:
    return len(tables) == 2 and any(_runs(a, b, Options()) for a, b in permutations(tables))


def to_long(tables: list[Table], options: Options) -> Table | None:
    """A table with a row for each person and profile, if the two tables are of this kind."""
    if len(tables) != 2:
        return None
    for answers, profiles in permutations(tables):
        answers = without_extra_headers(answers)
        candidates = [
            Candidate(run, 0, "|".join(c.name for c in run), f"{run[0].name} to {run[-1].name}")
            for run in _runs(answers, profiles, options)
        ]
        if candidates:
            question = f"Which columns of {answers.name} rate the rows of {profiles.name}?"
            return _joined(answers, profiles, choose(candidates, question, "answers"), options)
    return None


def _runs(answers: Table, profiles: Table, options: Options) -> list[list[Column]]:
    """The runs with a column for each profile: the analyst's, a family of names, or all columns."""
    if options.answers:
        fits = len(options.answers) == len(profiles) and all(map(answers.has, options.answers))
        return [list(map(answers.column, options.answers))] if fits else []
    ids = person_ids(answers, options)
    columns = [
        c for c in answers.columns.values() if c is not ids and len(c.values) <= limits.RANKS
    ]
    runs = [run for run in families.of(columns) if len(run) == len(profiles) >= _FEWEST_PROFILES]
    return runs or ([columns] if len(columns) == len(profiles) >= _FEWEST_PROFILES else [])


def _in_order(profiles: Table) -> tuple[Table, list[Column]]:
    """The profiles, sorted by a column that numbers them from 1, and their other columns."""
    for column in profiles.columns.values():
        if set(column.values) == set(map(str, range(1, len(profiles) + 1))):
            profiles = profiles.take(np.argsort(profiles.amounts(column)[column.codes]))
            return profiles, [c for name, c in profiles.columns.items() if name != column.name]
    return profiles, list(profiles.columns.values())


def _joined(answers: Table, profiles: Table, run: list[Column], options: Options) -> Table:
    profiles, attributes = _in_order(profiles)
    width = len(attributes) + len(answers.columns) - len(run)
    limits.check_table(len(answers) * len(run), width, answers.name)
    rows = np.repeat(np.arange(len(answers)), len(run))
    rated = np.tile(np.arange(len(run)), len(answers))
    ids = person_ids(answers, options)
    about = [column for column in answers.columns.values() if column not in (*run, ids)]
    made = {Role.RESPONDENT: ids.take(rows), Role.ANSWER: gather("Rating", run, rated, rows)}
    columns = [*(c.take(rated) for c in attributes), *(c.take(rows) for c in about)]
    origin = Origin(
        "a row of ratings for each person, and a row for each profile",
        parts=(f"{answers.name}: the ratings", f"{profiles.name}: the profiles"),
        orders=profiles.origin.orders,
        applied=frozenset({"answers"}),
    )
    note = f"{run[0].name} to {run[-1].name} rate the profiles of {profiles.name}, in order."
    return answers.to_long(rows, made, columns, origin).with_notes(*profiles.notes, note)
