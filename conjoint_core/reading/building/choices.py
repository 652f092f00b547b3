"""From a long table, with a row for each alternative shown, and its roles to a checked study."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers, starts_of
from conjoint_core.data import limits
from conjoint_core.data.study import NOT_SHOWN, Attribute, Study
from conjoint_core.errors import InputError
from conjoint_core.reading.building import holdout, respondents
from conjoint_core.reading.building.attributes import build_attributes
from conjoint_core.reading.building.dual_response import with_dual_responses
from conjoint_core.reading.building.screening import Screening
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import ALTERNATIVES, KEYS, Role, Roles
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_NUMBERED = re.compile(r"\D*\d+(?:[._-]\d+)?\D*")


def build_study(roles: Roles, options: Options) -> Study:
    """Check the table under these roles. Unanswered tasks are left out, with a note."""
    _check_roles(roles)
    screening = Screening(roles, options)
    rows, respondent = _in_order(roles, screening)
    people, ids = respondent.codes - 1, pd.Index(respondent.values, name="respondent")
    first_rows = np.flatnonzero(np.diff(screening.tasks[rows], prepend=-1))  # of each task
    task_starts = np.append(first_rows, len(rows))
    is_none = screening.is_none[rows]
    attributes, codes, notes = build_attributes(roles, rows, is_none, task_starts)
    _check_rows_per_person(people, ids)

    # A None without a row gets the place after the last, where `_with_none_rows` puts it.
    chosen = np.diff(task_starts)
    has_chosen_row = ~screening.took_none[rows[first_rows]]
    chosen[has_chosen_row] = np.flatnonzero(screening.chosen[rows]) - first_rows[has_chosen_row]

    table, task = roles.table, roles.all(Role.TASK)[0]
    left_out = pd.concat([*table.origin.left_out, *screening.left_out], ignore_index=True)
    has_places = roles.one(*ALTERNATIVES) and table.origin.alternatives
    study = Study(
        attributes=attributes,
        codes=codes,
        is_none=is_none,
        has_none=bool(is_none.any()),
        task_starts=task_starts,
        chosen=chosen,
        task_ids=np.array(task.labels, dtype=object)[task.codes[rows[first_rows]]],
        respondent_starts=starts_of(np.bincount(people[first_rows])),
        respondents=ids,
        segments=respondents.segments(roles, rows, people, ids),
        weights=respondents.weights(roles, rows, people),
        times=respondents.times(roles, rows, people),
        places=_places(roles, rows) - 1 if has_places else None,
        left_out=left_out,
        unshown=tuple(_named_but_never_shown(table, attributes)),
        notes=(*table.notes, *roles.remarks, *_left_out_notes(left_out), *notes),
    )
    if not has_chosen_row.all():
        study = _with_none_rows(study)
    study = with_dual_responses(study, screening.verdicts[screening.tasks[rows[first_rows]]])
    held_out = holdout.held_out_rows(roles, rows)
    if held_out is None:
        return study
    is_fixed = np.logical_or.reduceat(held_out, first_rows)
    pick_of_task = np.cumsum(study.picks) - 1  # a dual response goes with its pick
    return holdout.with_fixed_tasks(study, is_fixed[pick_of_task])


def _in_order(roles: Roles, screening: Screening) -> tuple[Integers, Column]:
    """The kept rows, sorted by respondent, task and alternative; and the respondent of each."""
    kept = np.flatnonzero(screening.kept)
    respondent = roles.all(Role.RESPONDENT)[0].take(kept).in_id_order()
    task = roles.all(Role.TASK)[0].take(kept)
    if all(map(_NUMBERED.fullmatch, task.values)):
        turns = task.in_id_order().codes
    else:  # ids such as “first” or dates have no natural order, so the file's is kept
        turns = screening.tasks[kept]
    order = np.lexsort([_places(roles, kept), turns, respondent.codes])
    return kept[order], replace(respondent, codes=respondent.codes[order])


def _check_rows_per_person(people: np.ndarray, ids: pd.Index) -> None:
    counts = np.bincount(people)
    subject, remedy = f"Respondent {ids[int(counts.argmax())]}", "Check the respondent column."
    limits.check(counts.max(), limits.ALTERNATIVES_PER_RESPONDENT, subject, "rows", remedy)


def _named_but_never_shown(
    table: Table, attributes: Sequence[Attribute]
) -> Iterator[tuple[str, str]]:
    """The attribute and level for each name in a labels file that no row has."""
    for attribute in attributes:
        shown = {label.casefold() for label in table.columns[attribute.name].values}
        for level in table.origin.orders.get(attribute.name, ()):
            if level.casefold() not in shown:
                yield attribute.name, level


def _left_out_notes(left_out: pd.DataFrame) -> Iterator[str]:
    for reason, listed in left_out.groupby("reason", sort=False):
        respondent, task, _, file, row = listed.iloc[0]
        what, first = "Respondents", f"respondent {respondent} (row {row} of {file})"
        if task != "":
            what, first = "Tasks", f"task {task} of {first}"
        yield f"{what} left out because {reason}: {len(listed):,}. The first is {first}."


def _places(roles: Roles, rows: Integers) -> np.ndarray:
    """What orders the alternatives of a task: their column, or else the file."""
    column = roles.one(*ALTERNATIVES)
    return roles.table.ordered(column.take(rows)).codes if column else rows


def _with_none_rows(study: Study) -> Study:
    """Give every task a last row for None."""
    ends = study.task_starts[1:]
    note = "The file has None answers but no None rows, so None was added to every task."
    return replace(
        study,
        codes=np.insert(study.codes, ends, NOT_SHOWN, axis=0),
        is_none=np.insert(study.is_none, ends, True),
        has_none=True,
        places=None if study.places is None else np.insert(study.places, ends, 0),
        task_starts=starts_of(study.task_sizes + 1),
        notes=(*study.notes, note),
    )


def _check_roles(roles: Roles) -> None:
    table = roles.table
    roles.check(list(Role), "choices")
    if roles.problem:
        raise roles.problem
    if missing := [role for role in KEYS if not roles.one(role)]:
        raise InputError(f"No column of {table.name} has the role “{missing[0]}”.")
    for column in roles.all(Role.RESPONDENT, Role.TASK, *ALTERNATIVES):
        if len(blank := np.flatnonzero(column.codes == BLANK)):
            raise InputError(
                f"“{column.name}” is empty in {table.place(blank[0])}. Rows like this: "
                f"{len(blank):,}. Fill it in on every row, or remove rows that are no alternatives."
            )
    if (flag := roles.one(Role.NONE)) and not flag.is_flag():
        row = int(flag.where(lambda label: cells.flag(label) is None).argmax())
        raise InputError(
            f"“{flag.name}” marks None rows, so it must hold 1 or 0, but {table.place(row)} has "
            f"“{flag.text(row)}”. Correct it, or give the column another role."
        )
