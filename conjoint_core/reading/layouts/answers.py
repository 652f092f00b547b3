"""Cells that name the chosen alternative, in files with a row for each task or person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.errors import QuestionError
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

SKIPPED, NONE, UNKNOWN = 0, -1, -2
_PLACE = re.compile(r"(?:\D*?[\s#_.-]?(\d{1,3})|(?:.*[\s_])?([a-l]))\W*")
_WORDS = {"left": 1, "right": 2, "first": 1, "second": 2, "third": 3, "fourth": 4}


@dataclass(frozen=True, eq=False)
class Shown:
    """The alternatives that people saw. Each field has an entry for each row of the long table."""

    people: Integers  # the person's row in their file
    tasks: Integers  # from 0, in the order of the answer columns
    positions: Integers  # from 1
    attributes: list[Column]

    def take(self, rows: Flags) -> "Shown":
        attributes = [column.take(rows) for column in self.attributes]
        return Shown(self.people[rows], self.tasks[rows], self.positions[rows], attributes)


def position(label: str) -> int:
    """The place, from 1, that a cell such as “2”, “choice2” or “Car B” names.

    Otherwise `SKIPPED`, `NONE` or `UNKNOWN`.
    """
    key = cells.key(label)
    if key in ("", "0", cells.UNANSWERED):
        return SKIPPED
    if re.fullmatch(r"[-−]\d+", key):
        return UNKNOWN
    if cells.says_none(key):
        return NONE
    if match := _PLACE.fullmatch(key):
        return int(match[1]) if match[1] else ord(match[2]) - ord("a") + 1
    return next((place for word, place in _WORDS.items() if word in key.split()), UNKNOWN)


def as_positions(table: Table, column: Column, zero: str = "") -> Column:
    """The column with “1”, “2”, “None” or blanks. Other cells stay, to be reported.

    Where value labels name no position, the codes behind them are used.
    """
    places = list(map(position, column.values))
    names_positions = UNKNOWN not in places or sum(place > 0 for place in places) > 1
    if not names_positions:
        column = table.uncoded.get(column.name, column)

    def spelled(label: str) -> str:
        if cells.key(label) == "0":
            return zero
        place = position(label)
        return {SKIPPED: "", NONE: "None", UNKNOWN: label}.get(place, str(place))

    return column.relabelled(list(map(spelled, column.labels)))


def zero_means(table: Table, columns: Sequence[Column], options: Options) -> str:
    """What to write for an answer of 0. A few are skips; many could be None, or the first."""
    if options.none == "0":
        return "0"
    if options.unanswered:
        return "None" if options.unanswered == "none" else ""
    zeros = np.array([column.where(lambda label: cells.key(label) == "0") for column in columns])
    answered = sum(np.count_nonzero(column.codes) for column in columns)
    if zeros.sum() <= max(ENOUGH, answered / 10):
        return ""
    task, row = np.argwhere(zeros)[0]
    raise QuestionError(
        f"{zeros.sum():,} of {answered:,} answers are 0, such as “{columns[task].name}” in "
        f"{table.place(row)}. If 0 is the first alternative, add 1 to every answer in the file. "
        "Otherwise say what it means.",
        option="unanswered",
        answers={"none": "They chose None", "skip": "They skipped these tasks"},
    )
