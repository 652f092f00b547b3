"""A row per person, with a column for each attribute of each alternative of each task.

A name such as brand_b2 or t3_price_1 has two counters. Taking out the task's must leave the names
of a wide table, and there must be an answer column for each task.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.errors import InputError
from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.layouts import answer_columns, wide_answer, wide_names
from conjoint_core.reading.layouts.answers import Shown
from conjoint_core.reading.layouts.person_rows import People, without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import families
from conjoint_core.reading.tables.column import BLANK, Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_TASK_WORD = re.compile(r"(?:^|(?<=[\W_]))(?:task|set|scenario|question|cs|t|q)[\W_]?$", re.I)


@dataclass(frozen=True)
class _Tasks:
    count: int
    size: int
    columns: dict[str, list[Column | None]]  # each attribute's, by task and then by alternative

    @property
    def names(self) -> set[str]:
        return {column.name for listed in self.columns.values() for column in listed if column}


def to_long(table: Table, options: Options) -> Table | None:
    if Role.ANSWER in options.roles.values() or wide_answer.are_ticks(table, options):
        return None
    if not options.attributes and not any(_by_names(table)):
        return None
    table = without_extra_headers(table)
    proposed = _pointed(table, options) if options.attributes else _by_names(table)
    candidates = [each for each in proposed if _has_answers(table, each.reading, options)]
    if not candidates:
        return None
    question = f"Which number in the column names of {table.name} is the task's?"
    tasks = choose(candidates, question, "answers" if options.attributes else "attributes")

    people, cells_a_row = People(table, options), tasks.count * tasks.size
    people.check_size(len(table) * cells_a_row, len(tasks.columns))
    rows = np.repeat(np.arange(len(table)), cells_a_row)
    which = np.tile(np.arange(cells_a_row), len(table))
    attributes = [gather(stem, listed, which, rows) for stem, listed in tasks.columns.items()]
    shown = Shown(rows, which // tasks.size, which % tasks.size + 1, attributes)
    shown = shown.take(people.kept[rows] & np.any([c.codes != BLANK for c in attributes], axis=0))
    others = [c for c in _others(table, tasks) if c is not people.ids]
    picks = answer_columns.find(table, others, shown, tasks.count, options)
    origin = Origin(
        "a table with a row for each person, and all their tasks",
        parts=(f"{table.name}: the choices",),
        orders=table.orders_of(tasks.columns),
        applied=frozenset({"attributes"}),
    )
    titles = [str(task + 1) for task in range(tasks.count)]
    return people.long(origin, shown, titles, picks, tasks.names)


def _others(table: Table, tasks: _Tasks) -> list[Column]:
    used = tasks.names
    return [column for name, column in table.columns.items() if name not in used]


def _has_answers(table: Table, tasks: _Tasks, options: Options) -> bool:
    if options.answers:
        return len(options.answers) == tasks.count
    return bool(answer_columns.runs(table, _others(table, tasks), tasks.count, tasks.size))


def _pointed(table: Table, options: Options) -> Iterator[Candidate[_Tasks]]:
    """The analyst's columns, in any number of tasks that divides them."""
    columns = wide_names.pointed(table, options.attributes)
    total, given = len(next(iter(columns.values()))), len(options.answers or ())
    if given > 1 and (total % given or total == given):
        raise InputError(
            f"There are {given} answer columns, so each attribute needs two or more columns for "
            f"each of {given} tasks, but it has {total}."
        )
    if not given and names.hinted(list(table.columns.values()), Role.ANSWER):
        return
    for count in range(2, total // 2 + 1):
        if total % count == 0:
            tasks = _Tasks(count, total // count, columns)
            runs = answer_columns.runs(table, _others(table, tasks), count, tasks.size)
            text = "|".join(column.name for run in runs[:1] for column in run)
            yield Candidate(tasks, 0, text, f"{count} tasks of {tasks.size} alternatives")


def _by_names(table: Table) -> Iterator[Candidate[_Tasks]]:
    # Families have the same counter if its values are the same, and as many numbers follow it.
    by_counter: dict[tuple[object, ...], dict[families.Pattern, list[Column]]] = {}
    for pattern, family in families.by_pattern(list(table.columns.values())):
        following = len(re.findall(r"\d+", pattern[1]))
        by_counter.setdefault((following, *family), {})[pattern] = list(family.values())
    for _, same_counter in sorted(by_counter.items(), key=lambda item: -int(str(item[0][0]))):
        by_rest = {
            _rest(pattern, family[0].name): family for pattern, family in same_counter.items()
        }
        stand_ins = [replace(family[0], name=rest) for rest, family in by_rest.items()]
        grids = [g for g in wide_names.grids(stand_ins) if g.is_numbered and len(g.stems) > 1]
        if not grids:
            continue
        grid = max(grids, key=lambda grid: grid.points)
        count = len(next(iter(by_rest.values())))
        columns = {
            stem: _by_task(listed, by_rest, count) for stem, listed in grid.columns().items()
        }
        is_named = any(
            _TASK_WORD.search(before) and _rest((before, after), family[0].name) in grid.names
            for (before, after), family in same_counter.items()
        )
        first = [column.name for column in next(iter(columns.values()))[: len(grid.keys)] if column]
        yield Candidate(
            _Tasks(count, len(grid.keys), columns),
            2 if is_named else 0,
            wide_names.attributes_text(columns),
            f"The first task has {', '.join(first)}",
        )


def _rest(pattern: families.Pattern, name: str) -> str:
    """The name without the task: “Price_2” from “Price_t3_2”."""
    before, after = name[: len(pattern[0])], name[len(name) - len(pattern[1]) :]
    parts = _TASK_WORD.sub("", before).strip(" ._-"), after.strip(" ._-")
    return "_".join(filter(None, parts))


def _by_task(
    stand_ins: Sequence[Column | None], by_rest: dict[str, list[Column]], count: int
) -> list[Column | None]:
    return [by_rest[c.name][task] if c else None for task in range(count) for c in stand_ins]
