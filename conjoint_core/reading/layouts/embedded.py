"""Qualtrics files that hold what was shown beside each person's answers.

The Conjoint Survey Design Tool writes F-task-row for an attribute's name, whose row differs by
person, and F-task-profile-row for its level. Qualtrics' own conjoint writes
feature.task.profile_CBCONJOINT, with the name in feature.DISPLAY_NAME.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.layouts import answers
from conjoint_core.reading.layouts.person_rows import People, without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_TOOL = re.compile(r"([a-z])[-._](\d{1,3})[-._](\d{1,3})(?:[-._](\d{1,3}))?")
_OWN = re.compile(r"(.+)\.(\d{1,3})\.(\d{1,3})_cbconjoint")
_MOST_ATTRIBUTES = 200
_ENOUGH = 5  # people, before equal tasks are more than coincidence


class _Cell(NamedTuple):
    task: int
    profile: int
    levels: Column
    names: Column | str  # of the attribute, by person or for everyone


def _cells(table: Table) -> list[_Cell]:
    columns = {name.casefold(): column for name, column in table.columns.items()}
    found = []
    for name, column in columns.items():
        if match := _OWN.fullmatch(name):
            shown = columns.get(f"{match[1]}.display_name")
            title = shown.text(int(np.argmax(shown.codes > 0))) if shown and shown.values else ""
            found.append(
                _Cell(int(match[2]), int(match[3]), column, title or column.name[: len(match[1])])
            )
    tool = {match.groups(): columns[name] for name in columns if (match := _TOOL.fullmatch(name))}
    for letter, _ in Counter(key[0] for key in tool if key[3]).most_common(not found):
        found = [
            _Cell(int(task), int(profile), column, names)
            for (own, task, profile, row), column in tool.items()
            if own == letter and row and (names := tool.get((own, task, row, None)))
        ]
    return found


def _attributes(
    table: Table, cells: list[_Cell], slots: dict[tuple[int, int], int]
) -> list[Column]:
    """Each attribute's levels, by person and then by slot."""
    people = len(table)
    sources: dict[str, tuple[str, np.ndarray]] = {}
    for index, cell in enumerate(cells):
        names = (
            table.tidy(cell.names)
            if isinstance(cell.names, Column)
            else Column(cell.names, np.ones(people, dtype=np.int8), ["", cell.names])
        )
        for code, name in enumerate(names.values, 1):
            if name.casefold() not in sources:
                if len(sources) >= _MOST_ATTRIBUTES:
                    raise InputError(
                        f"“{names.name}” in {table.name} does not hold attribute names."
                    )
                limits.check_table(people * len(slots), len(sources) + 1, table.name)
                unseen = np.full((people, len(slots)), len(cells), np.min_scalar_type(len(cells)))
                sources[name.casefold()] = name, unseen
            sources[name.casefold()][1][names.codes == code, slots[cell.task, cell.profile]] = index
    columns, rows = (
        [*(cell.levels for cell in cells), None],
        np.repeat(np.arange(people), len(slots)),
    )
    keys = sorted(sources) if isinstance(cells[0].names, Column) else list(sources)
    return [gather(sources[key][0], columns, sources[key][1].ravel(), rows) for key in keys]


def _without_repeats(
    people: People,
    attributes: list[Column],
    places: tuple[Integers, Integers],
    numbers: Integers,
    kept: Flags,
) -> Flags:
    """A task that nobody saw anything new in is a repeat, shown to test consistency."""
    rows, slots = places
    profiles = pd.DataFrame(dict(enumerate(column.codes for column in attributes)))
    hashes = pd.util.hash_pandas_object(profiles, index=False).to_numpy()
    contents = np.zeros((len(people.kept), len(numbers)), dtype=np.uint64)
    np.add.at(contents, places, hashes * kept)  # the same in any order of the profiles
    seen = np.zeros(contents.shape, dtype=np.bool_)
    seen[rows[kept], slots[kept]] = True
    for slot, number in enumerate(numbers):
        unseen = np.flatnonzero(people.kept & ~seen[:, slot])
        people.note(unseen, number, "its levels were not saved")
        same = (contents[:, :slot] == contents[:, [slot]])[seen[:, slot]]
        if len(same) >= _ENOUGH and same.all(axis=0).any():
            people.note(np.flatnonzero(seen[:, slot]), number, "it repeats an earlier task")
            kept = kept & (slots != slot)
    return kept


def to_long(table: Table, options: Options) -> Table | None:
    if len({cell.profile for cell in _cells(table)}) < 2:
        return None
    table = without_extra_headers(table)
    people, cells = People(table, options), _cells(table)
    pairs = sorted({(cell.task, cell.profile) for cell in cells})
    people.check_size(len(table) * len(pairs), len(cells) // len(pairs))
    attributes = _attributes(table, cells, {pair: slot for slot, pair in enumerate(pairs)})
    numbers, slots = np.unique([task for task, _ in pairs], return_inverse=True)
    rows = np.repeat(np.arange(len(table)), len(pairs))
    slots, positions = np.tile(slots, len(table)), np.tile([p for _, p in pairs], len(table))
    kept = people.kept[rows] & np.any([column.codes > 0 for column in attributes], axis=0)
    kept = _without_repeats(people, attributes, (rows, slots), numbers, kept)

    used = {
        n
        for n in table.columns
        if _TOOL.fullmatch(n.casefold()) or n.casefold().endswith(".display_name")
    }
    others = [
        c
        for c in table.columns.values()
        if c.name not in used
        and c is not people.ids
        and not c.name.casefold().endswith("_cbconjoint")
    ]
    picks = answers.find(table, others, len(numbers), int(positions.max()), options)
    asked = answers.dual_responses(table, others, picks, options)
    origin = Origin(
        "a Qualtrics export with the levels shown", parts=(f"{table.name}: the choices",)
    )
    places, shown = (rows[kept], slots[kept], positions[kept]), [c.take(kept) for c in attributes]
    long = people.long(origin, places, list(map(str, numbers)), shown, picks, asked, used)
    return long.with_notes(answers.proposal(picks))
