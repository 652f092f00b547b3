"""The long layout, a row per alternative shown, checked and turned into a study."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers, starts_of
from conjoint_core.data import limits
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.errors import InputError
from conjoint_core.reading.building import variables
from conjoint_core.reading.building.dual_response import with_dual_responses
from conjoint_core.reading.building.screening import Screening
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.table import BLANK, Column, reorder

_NUMBERED = re.compile(r"\D*\d+(?:[._-]\d+)?\D*")
_NEEDED = {
    Role.RESPONDENT: "who answered",
    Role.TASK: "which task a row belongs to",
    Role.ANSWER: "which alternative was chosen (such as “chosen”, with 1 or 0 on each row)",
}


def build_study(roles: Roles, options: Options) -> Study:
    """Check the table under these roles. Unanswered tasks are left out, with a note."""
    _check_roles(roles)
    screening = Screening(roles, options)
    kept = np.flatnonzero(screening.kept)
    respondent, task = (roles.all(role)[0].take(kept) for role in (Role.RESPONDENT, Role.TASK))
    respondent = _by_id(respondent)
    # Task ids such as “first” or dates have no natural order, so the file's is kept.
    numbered = all(map(_NUMBERED.fullmatch, task.values))
    turns = _by_id(task).codes if numbered else screening.tasks[kept]
    order = np.lexsort([_places(roles, kept), turns, respondent.codes])
    rows, people = kept[order], respondent.codes[order] - 1

    task_firsts = np.flatnonzero(np.diff(screening.tasks[rows], prepend=-1))
    task_starts = np.append(task_firsts, len(rows))
    is_none = screening.is_none[rows]
    attributes, codes, notes = variables.attributes(roles, rows, is_none, task_starts)
    chosen = np.diff(task_starts)  # past the last row, for a None without one
    answered = ~screening.took_none[rows[task_firsts]]
    chosen[answered] = np.flatnonzero(screening.chosen[rows]) - task_firsts[answered]

    ids = pd.Index(respondent.values, name="respondent")
    alternatives = np.bincount(people)
    subject, remedy = (
        f"Respondent {ids[int(alternatives.argmax())]}",
        "Check the respondent column.",
    )
    limits.check(alternatives.max(), limits.ALTERNATIVES_PER_RESPONDENT, subject, "rows", remedy)
    left_out = pd.concat([*roles.table.origin.left_out, *screening.left_out], ignore_index=True)
    alternative, orders = roles.one(*ALTERNATIVES), roles.table.origin.orders
    study = Study(
        attributes=attributes,
        codes=codes,
        is_none=is_none,
        has_none=bool(is_none.any()),
        task_starts=task_starts,
        chosen=chosen,
        task_ids=np.array(task.labels, dtype=object)[task.codes[order[task_firsts]]],
        respondent_starts=starts_of(np.bincount(people[task_firsts])),
        respondents=ids,
        segments=variables.segments(roles, rows, people, ids),
        weights=variables.weights(roles, rows, people),
        times=variables.times(roles, rows, people),
        places=_places(roles, rows) - 1
        if alternative and roles.table.origin.alternatives
        else None,
        left_out=left_out,
        unshown=tuple(
            (each.name, level)
            for each in attributes
            for level in orders.get(each.name, ())
            if level.casefold() not in map(str.casefold, each.levels)
        ),
        notes=(*roles.table.notes, *roles.remarks, *_counted(left_out), *notes),
    )
    study = study if answered.all() else _add_none(study)
    asked = with_dual_responses(study, screening.verdicts[screening.tasks[rows[task_firsts]]])
    if (held := variables.holdout(roles, rows)) is None:
        return asked
    return _set_aside(asked, np.logical_or.reduceat(held, task_firsts)[np.cumsum(asked.picks) - 1])


def _counted(left_out: pd.DataFrame) -> Iterator[str]:
    for reason, own in left_out.groupby("reason", sort=False):
        respondent, task, _, file, row = own.iloc[0]
        what, which = ("Tasks", f"task {task} of ") if task != "" else ("Respondents", "")
        first = f"{which}respondent {respondent} (row {row} of {file})"
        yield f"{what} left out because {reason}: {len(own):,}. The first is {first}."


def _set_aside(study: Study, fixed: Flags) -> Study:
    """Keep the fixed tasks apart, so that nothing is ever fitted to them."""
    if fixed.all():
        raise InputError("Every task is marked as a holdout, which leaves nothing to fit.")
    if not fixed.any():
        return study
    note = f"Answers to fixed tasks, which only test the model: {(fixed & study.picks).sum():,}."
    return replace(study.select(~fixed), fixed=study.select(fixed), notes=(*study.notes, note))


def _by_id(column: Column) -> Column:
    """The column with its ids in natural order, so that the file's row order does not matter."""
    return reorder(column, cells.id_order(column.values))


def _places(roles: Roles, rows: Integers) -> np.ndarray:
    """What orders the alternatives of a task: their column, or else the file."""
    column = roles.one(*ALTERNATIVES)
    return roles.table.ordered(column.take(rows)).codes if column else rows


def _add_none(study: Study) -> Study:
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
    if not roles.one(Role.ANSWER) and any(name.casefold() == "rlh" for name in table.columns):
        raise InputError(
            f"{table.name} has an RLH column and no answers, so it holds a model's utilities. "
            "Export the respondents' choices instead."
        )
    for role, meaning in _NEEDED.items():
        if not roles.one(role):
            raise InputError(
                f"No column of {table.name} says {meaning}. Give the role “{role}” to the column "
                "that does, or add one. If the file is one of several, give them together."
            )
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
