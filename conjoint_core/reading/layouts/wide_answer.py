"""Choosing a wide table's grid and its answer together: the answers must name the alternatives."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.candidates import Candidate, UnclearError, choose
from conjoint_core.reading.layouts import answers, wide_names
from conjoint_core.reading.layouts.wide_names import Grid
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import implied, keys, names, other_methods
from conjoint_core.reading.roles.role import Role, roles_text
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

_TICKS = "chosen"  # the stem of answer columns that the analyst names, one for each alternative


class Wide(NamedTuple):
    grid: Grid
    answer: Column | str  # the column that names the pick, or the stem with a tick for each


def recognise(table: Table, options: Options) -> Wide | None:
    """The table's grid and answer, if it is wide."""
    proposed = {grid: _answers(table, grid, options) for grid in _grids(table, options)}
    proposed = {grid: fitting for grid, fitting in proposed.items() if fitting}
    if not proposed and options.attributes:
        raise UnclearError(
            f"No column of {table.name} says which of the alternatives was chosen. Name the answer "
            "column, or one for each task if a row holds several."
        )
    if not proposed:
        return None
    if not (options.layout == "wide" or options.attributes) and keys.is_long(table, options.roles):
        return None

    same_keys = len({grid.keys for grid in proposed}) < len(proposed)
    grid = choose(
        (
            Candidate(
                grid,
                grid.points + max(answer.score for answer in fitting),
                wide_names.attributes_text(grid.columns()) if same_keys else "|".join(grid.keys),
                f"They are {', '.join(grid.keys)}, with the attributes {', '.join(grid.stems)}",
            )
            for grid, fitting in proposed.items()
        ),
        f"Which part of the column names in {table.name} names the alternatives?",
        "attributes" if same_keys else "alternatives",
    )
    columns = [c.reading for c in proposed[grid] if isinstance(c.reading, Column)]
    if len(columns) == len(proposed[grid]) == 2:
        first, second = (answers.as_positions(table, column) for column in columns)
        other_methods.refuse_opposites(table, [first], [second])
    question = f"Which column of {table.name} says which alternative was chosen?"
    return Wide(grid, choose(proposed[grid], question, "roles"))


def are_ticks(table: Table, options: Options) -> bool:
    """Whether the analyst's answer columns are a yes or no for each alternative of one task."""
    given = options.answers or ()
    return len(given) > 1 and all(table.has(n) and table.column(n).is_flag() for n in given)


def _grids(table: Table, options: Options) -> list[Grid]:
    if options.attributes:
        ticks = {_TICKS: options.answers or ()} if are_ticks(table, options) else {}
        columns = wide_names.pointed(table, {**options.attributes, **ticks})
        size = len(next(iter(columns.values())))
        alternatives = tuple(options.alternatives or map(str, range(1, size + 1)))
        if len(set(alternatives)) != size:
            raise InputError(
                f"The attributes have {size} columns each, so name {size} alternatives."
            )
        stems = {
            stem: {key: c for key, c in zip(alternatives, listed, strict=True) if c}
            for stem, listed in columns.items()
        }
        return [Grid(alternatives, stems)]
    grids = wide_names.grids(list(table.columns.values()))
    if not options.alternatives:
        return grids
    wanted = [name.casefold() for name in options.alternatives]
    grids = [
        replace(grid, keys=tuple(sorted(grid.keys, key=lambda key: wanted.index(key.casefold()))))
        for grid in grids
        if sorted(map(str.casefold, grid.keys)) == sorted(wanted)
    ]
    if not grids:
        raise InputError(
            f"The columns of {table.name} do not name exactly these alternatives: "
            f"{', '.join(options.alternatives)}."
        )
    return grids


def _answers(table: Table, grid: Grid, options: Options) -> list[Candidate[Column | str]]:
    """Whatever could say which of the grid's alternatives was chosen."""

    def candidate(answer: Column | str, score: int, is_proven: bool) -> Candidate[Column | str]:
        name = answer if isinstance(answer, str) else answer.name
        text = roles_text(options.roles, {name: Role.ANSWER})
        return Candidate(answer, score, text, f"It is “{name}”", is_proven)

    given = [name for name, role in options.roles.items() if role == Role.ANSWER]
    if are_ticks(table, options):
        ticked = {table.column(name).name for name in options.answers or ()}
        given = [s for s, keyed in grid.stems.items() if {c.name for c in keyed.values()} == ticked]
    elif options.answers:
        given = list(options.answers[:1])
    always = [key for key in grid.keys if re.fullmatch(wide_names.CHOSEN, key.casefold())]
    if implied.FIRST_ALTERNATIVE in given or (always and not given):
        key = always[0] if always else grid.keys[0]
        column = Column(implied.FIRST_ALTERNATIVE, np.ones(len(table), np.int8), ["", key])
        return [candidate(column, 10, True)]

    candidates: list[Candidate[Column | str]] = []
    people = names.hinted(list(table.columns.values()), Role.RESPONDENT)[:1]
    for column in table.columns.values():
        is_given = column.name.casefold() in map(str.casefold, given)
        if column.name in grid.names or (not is_given and (given or column.name in options.roles)):
            continue
        name_points = 7 if is_given else names.answer_points(column.name)
        if name_points:
            column = _from_cells(grid, column)
        fit = _fit(table, grid, column, is_named=bool(name_points))
        if fit is None or (not name_points and _describes_people_or_tasks(column, people)):
            continue
        if not any(_is_a_copy(grid, column, other, name_points + fit) for other in candidates):
            candidates.append(candidate(column, name_points + fit, name_points + fit > 2))
    if any(each.is_proven for each in candidates) or len(grid.stems) < 2:
        return candidates
    for stem in grid.stems:
        if stem in given or (names.suggests(stem, Role.ANSWER) and not given):
            return [candidate(stem, 10, True)]
    for stem, by_key in grid.stems.items():
        if not given and len(table) >= ENOUGH and _has_one_tick_a_row(list(by_key.values())):
            candidates.append(candidate(stem, 2, False))
    return candidates


def _from_cells(grid: Grid, answer: Column) -> Column:
    """Where answers repeat a cell of their row, such as the product's code, its alternative."""
    size, said = (
        len(grid.keys),
        [label for label in answer.values if grid.place(label) != answers.SKIPPED],
    )
    if all(0 < grid.place(label) <= size + 1 or cells.says_none(label) for label in said):
        return answer
    numbers = {cells.key(label): code for code, label in enumerate(answer.values, 1)}
    answered = answer.where(lambda label: not cells.is_placeholder(label))
    for columns in grid.columns().values():
        matches = np.zeros((size, len(answer.codes)), dtype=np.bool_)
        for place, column in enumerate(columns):
            if column and len(column.values) <= limits.LEVELS:
                codes = np.array([numbers.get(cells.key(label), -1) for label in column.labels])
                matches[place] = answered & (codes[column.codes] == answer.codes)
        has_one = matches.sum(axis=0) == 1
        if matches.any(axis=0).sum() > 0.95 * answered.sum() and has_one.any():
            unmatched = [
                x if cells.is_placeholder(x) else f"{x} (no one match)" for x in answer.labels
            ]
            codes = np.where(has_one, len(unmatched) + matches.argmax(axis=0), answer.codes)
            return Column.of(answer.name, codes, [*unmatched, *grid.keys])
    return answer


def _fit(table: Table, grid: Grid, column: Column, *, is_named: bool) -> int | None:
    """Points for how well a column's cells name the alternatives; None if they do not."""
    size = len(grid.keys)
    if len(column.values) > 3 * size:
        return None
    places = np.array([grid.place(label) for label in column.labels])[column.codes]
    valid = ((places > 0) & (places <= size + 1)) | (places == answers.NONE)
    used = np.unique(places[valid])
    if valid.mean() <= 0.3 or len(used) < min(2, len(table)):
        return None
    spelled = {key.casefold() for key in grid.keys}
    if not grid.is_numbered and column.where(lambda x: x.casefold() in spelled).mean() > 0.5:
        return 8
    reaches_the_last = size in used or (is_named and size + 1 in used)
    if not is_named:
        has_all = set(range(1, size + 1)) <= set(used) and len(table) >= ENOUGH
        return 2 if has_all and len(column.values) <= size + 1 else None
    if reaches_the_last:
        return 2 if used[-1] == size else 1
    return 0 if grid.is_numbered else None


def _describes_people_or_tasks(column: Column, people: list[Column]) -> bool:
    if names.mentions(column.name, f"{names.TASK_WORDS}|{names.DESIGN_WORDS}"):
        return True
    period = len(column.values)
    if np.mean(column.codes[period:] == column.codes[:-period]) > 0.9:
        return True  # it counts 1, 2, 3, 1, 2, 3
    several = [person for person in people if 2 * len(person.values) <= len(person.codes)]
    return any(groups.is_constant(person.codes, column.codes) for person in several)


def _is_a_copy(grid: Grid, column: Column, other: Candidate[Column | str], score: int) -> bool:
    if isinstance(other.reading, str) or other.score < score - 1:
        return False
    places = (np.array(list(map(grid.place, c.labels)))[c.codes] for c in (column, other.reading))
    return np.array_equal(*places)


def _has_one_tick_a_row(columns: list[Column]) -> bool:
    if not all(column.is_flag() for column in columns):
        return False
    return bool(np.mean(sum(column.where(cells.flag).astype(int) for column in columns) == 1) > 0.9)
