"""Recognising a design: a table with a row for each version, task and concept, and no answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.layouts import answers
from conjoint_core.reading.roles.names import hinted
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

VERSION = re.compile(r"vers|block|question.?set")
_PREFIX = re.compile(r"att\w* ?\d+ ?[-:–] ?(?=.)", re.IGNORECASE)  # Sawtooth's “Att 1 - Brand”
_SLIPS = 0.05  # a fault in more of its rows means that a table is no design

_Keys = tuple[Column | None, Column, Column]  # version, task and concept


@dataclass(frozen=True)
class Design:
    table: Table
    versions: Column | None  # None if there is just one
    tasks: Integers  # each row's task number
    positions: Integers  # each row's, from 1
    attributes: list[Column]


def recognise(table: Table) -> Design | None:
    """The table as a design, if a version, a task and a concept tell its rows apart."""
    for version, task, concept in _proposed_keys(table):
        numbers, places = _numbers(task), _numbers(concept)
        if numbers is None or places is None or (version and not version.is_full):
            continue
        tasks = groups.split((version or task).codes, task)
        sizes = np.bincount(tasks)
        if np.median(sizes) < 2 or groups.split(tasks, concept).max() + 1 < len(table):
            continue
        if places.max() > sizes.max() + 1:  # they run on from task to task
            places = pd.Series(places).groupby(tasks).rank().to_numpy(dtype=np.int64)
        if places.min() == 0:
            places = places + 1
        rest = [c for c in table.columns.values() if c not in (version, task, concept)]
        if rest:
            return Design(table, version, numbers, places, list(map(_attribute, rest)))
    return None


def _proposed_keys(table: Table) -> Iterator[_Keys]:
    """By their names; by the order of the rows; or else the first columns."""
    columns = list(table.columns.values())
    version = next((c for c in columns if VERSION.match(c.name.casefold())), None)
    rest = [column for column in columns if column is not version]
    tasks = hinted(rest, Role.TASK)
    concepts = hinted(rest, Role.ALTERNATIVE) + hinted(rest, Role.ANSWER)  # Qualtrics says “choice”
    if tasks and concepts:
        if version and not hinted(rest, Role.RESPONDENT):
            _check_keys(table, version, tasks[0], concepts[0])
        yield version, tasks[0], concepts[0]
    yield from _keys_by_order(columns)
    if len(columns) > 3:
        yield columns[0], columns[1], columns[2]
        yield None, columns[0], columns[1]


def _keys_by_order(columns: list[Column]) -> Iterator[_Keys]:
    """The concept counts up within each task, the task changes when it starts again, and the
    version when the tasks do."""
    changes = {column: np.diff(column.codes) != 0 for column in columns}
    for concept in columns:
        places = _numbers(concept) if len(concept.values) < len(concept.codes) else None
        if places is None or np.diff(places).max() != 1:
            continue
        restarts = np.diff(places) <= 0
        tasks = [column for column in columns if (changes[column] == restarts).all()]
        for task in sorted(tasks, key=lambda column: len(column.values)):
            slower = [c for c in columns if c not in tasks and not (changes[c] & ~restarts).any()]
            for version in sorted(slower, key=lambda column: changes[column].sum()):
                if len(version.values) > 1:
                    yield version, task, concept
            yield None, task, concept


def _numbers(column: Column) -> Integers | None:
    """The column as small whole numbers, where letters count from 1; or None."""
    keys = [cells.key(label) for label in column.labels]
    numbers = [int(k) if k.isdecimal() and len(k) < 9 else answers.position(k) for k in keys]
    return np.array(numbers)[column.codes] if column.is_full and min(numbers) >= 0 else None


def _attribute(column: Column) -> Column:
    """In Sawtooth's designs, the code 0 means “not shown”."""
    prefix = _PREFIX.match(column.name)
    return replace(column.without("0"), name=column.name[prefix.end() :]) if prefix else column


def _check_keys(table: Table, version: Column, task: Column, concept: Column) -> None:
    """Name a slip in what is otherwise a design; it would hide the design, or change a task."""
    tasks = groups.split(version.codes, task)
    places = groups.split(tasks, concept)
    gaps = [column.where(lambda x: not cells.key(x)) for column in (version, task, concept)]
    keys = f"“{version.name}”, “{task.name}” and “{concept.name}”"
    faults = {
        f"lacks one of {keys}": np.any(gaps, axis=0),
        f"repeats the {keys} of an earlier row": groups.positions(places) > 1,
        f"is the only concept of its “{version.name}” and “{task.name}”": (
            np.bincount(tasks)[tasks] == 1
        ),
    }
    for fault, rows in faults.items():
        if 0 < rows.mean() < _SLIPS:
            place = table.place(int(rows.argmax()))
            raise InputError(f"In the design, {place} {fault}. Correct the row or remove it.")
