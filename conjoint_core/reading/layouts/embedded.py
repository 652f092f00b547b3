"""Qualtrics files that hold what was shown beside each person's answers.

The Conjoint Survey Design Tool writes F-task-row for an attribute's name, and F-task-profile-row
for its level. Qualtrics' own conjoint writes feature.task.profile_CBCONJOINT, with the name in
feature.DISPLAY_NAME. In both, which attribute a column holds may differ from person to person.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags
from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.layouts import answer_columns
from conjoint_core.reading.layouts.answers import Shown
from conjoint_core.reading.layouts.person_rows import People, without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.column import BLANK, Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_DESIGN_TOOL = re.compile(r"([a-z])[-._](\d{1,3})[-._](\d{1,3})(?:[-._](\d{1,3}))?")
_QUALTRICS = re.compile(r"(.+)\.(\d{1,3})\.(\d{1,3})_cbconjoint")
_MOST_ATTRIBUTES = 200
_ENOUGH = 5  # people, before equal tasks are more than coincidence


class _Cell(NamedTuple):
    """One cell of the table that people saw in a task."""

    task: int
    profile: int
    levels: Column  # by person
    attributes: Column  # the attribute's name, by person


def to_long(table: Table, options: Options) -> Table | None:
    if options.attributes or len({cell.profile for cell in _cells(table)}) < 2:
        return None
    table = without_extra_headers(table)
    people, cells = People(table, options), _cells(table)
    profiles = sorted({(cell.task, cell.profile) for cell in cells})
    people.check_size(len(table) * len(profiles), len(cells) // len(profiles))
    numbers, tasks = np.unique([task for task, _ in profiles], return_inverse=True)
    shown = Shown(
        np.repeat(np.arange(len(table)), len(profiles)),
        np.tile(tasks, len(table)),
        np.tile([position for _, position in profiles], len(table)),
        _attributes(table, cells, profiles),
    )
    is_saved = np.any([column.codes != BLANK for column in shown.attributes], axis=0)
    shown = shown.take(people.kept[shown.people] & is_saved)
    shown = shown.take(~_repeated(people, shown, numbers.tolist()))

    used = {
        name
        for name in table.columns
        if _DESIGN_TOOL.fullmatch(name.casefold())
        or name.casefold().endswith((".display_name", "_cbconjoint"))
    }
    others = [c for c in table.columns.values() if c.name not in used and c is not people.ids]
    picks = answer_columns.find(table, others, shown, len(numbers), options)
    origin = Origin(
        "a Qualtrics export with the levels shown", parts=(f"{table.name}: the choices",)
    )
    used -= set(options.roles)
    return people.long(origin, shown, list(map(str, numbers)), picks, used)


def _cells(table: Table) -> list[_Cell]:
    columns = {name.casefold(): column for name, column in table.columns.items()}
    return _qualtrics_cells(columns) or _design_tool_cells(columns)


def _qualtrics_cells(columns: dict[str, Column]) -> list[_Cell]:
    cells = []
    for name, column in columns.items():
        if match := _QUALTRICS.fullmatch(name):
            titles = columns.get(f"{match[1]}.display_name")
            if titles is None or len(titles.values) <= 1:  # the same for everyone
                given = titles.values if titles else []
                title = given[0] if given else column.name[: len(match[1])]
                titles = Column(title, np.ones(len(column.codes), dtype=np.int8), ["", title])
            cells.append(_Cell(int(match[2]), int(match[3]), column, titles))
    return cells


def _design_tool_cells(columns: dict[str, Column]) -> list[_Cell]:
    matches = filter(None, map(_DESIGN_TOOL.fullmatch, columns))
    by_parts = {match.groups(): columns[match.string] for match in matches}
    letters = Counter(letter for letter, _, _, row in by_parts if row)
    return [
        _Cell(int(task), int(profile), column, titles)
        for (letter, task, profile, row), column in by_parts.items()
        if row and letter == letters.most_common(1)[0][0]
        if (titles := by_parts.get((letter, task, row, None)))
    ]


def _attributes(table: Table, cells: list[_Cell], profiles: list[tuple[int, int]]) -> list[Column]:
    """Each attribute's levels, by person and then by profile."""
    people, places = len(table), {profile: place for place, profile in enumerate(profiles)}
    spellings: dict[str, str] = {}
    sources: dict[str, np.ndarray] = {}  # people × profiles: the cell that has the attribute
    nowhere = len(cells)
    for index, cell in enumerate(cells):
        titles = table.tidy(cell.attributes)
        for code, title in enumerate(titles.values, 1):
            key = title.casefold()
            if key not in sources:
                if len(sources) >= _MOST_ATTRIBUTES:
                    raise InputError(
                        f"“{titles.name}” in {table.name} does not hold attribute names."
                    )
                limits.check_table(people * len(profiles), len(sources) + 1, table.name)
                spellings[key] = title
                sources[key] = np.full(
                    (people, len(profiles)), nowhere, np.min_scalar_type(nowhere)
                )
            sources[key][titles.codes == code, places[cell.task, cell.profile]] = index
    columns = [*(cell.levels for cell in cells), None]
    rows = np.repeat(np.arange(people), len(profiles))
    has_one_order = all(cell.attributes.name == cell.attributes.labels[-1] for cell in cells)
    keys = list(sources) if has_one_order else sorted(sources)
    return [gather(spellings[key], columns, sources[key].ravel(), rows) for key in keys]


def _repeated(people: People, shown: Shown, numbers: list[int]) -> Flags:
    """Flag the tasks that nobody saw anything new in: repeats, shown to test consistency.

    They are listed as left out, and so are the tasks whose levels were not saved.
    """
    profiles = pd.DataFrame(dict(enumerate(column.codes for column in shown.attributes)))
    hashes = pd.util.hash_pandas_object(profiles, index=False).to_numpy()
    contents = np.zeros((len(people.kept), len(numbers)), dtype=np.uint64)
    np.add.at(contents, (shown.people, shown.tasks), hashes)  # the same in any order of profiles
    seen = np.zeros(contents.shape, dtype=np.bool_)
    seen[shown.people, shown.tasks] = True
    repeats = []
    for task, number in enumerate(numbers):
        unseen = np.flatnonzero(people.kept & ~seen[:, task])
        people.list_as_left_out(unseen, number, "its levels were not saved")
        as_earlier = (contents[:, :task] == contents[:, [task]])[seen[:, task]]
        if len(as_earlier) >= _ENOUGH and as_earlier.all(axis=0).any():
            saw_it = np.flatnonzero(seen[:, task])
            people.list_as_left_out(saw_it, number, "it repeats an earlier task")
            repeats.append(task)
    return np.isin(shown.tasks, repeats)
