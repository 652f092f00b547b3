"""Columns that a file implies but does not have. They can be given roles like any other.

| Name | Holds |
|---|---|
| (each task) | As the respondent: every task is another person |
| (each person) | As the task: everyone has just one |
| (every 3 rows) | As the task: a number for each run of so many rows |
| (each round of alt) | As the task: a new number wherever the column “alt” starts again |
| X (first part), X (last part) | “set3” and “2” from “set3.alt2”; or 12 and 3 from 1203 |
| (first alternative) | As a wide file's answer: its first columns hold what was chosen |
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

EACH_TASK, EACH_PERSON, FIRST_ALTERNATIVE = "(each task)", "(each person)", "(first alternative)"
_EVERY = re.compile(r"\(every (\d{1,9}) rows\)")
_ROUND = re.compile(r"\(each round of (.+)\)")
_PART = re.compile(r"(.+) \((?:first|last) part\)")
_TWO_PARTS = re.compile(r"(.*\d)(?:\D+(\d{1,3})|[\W_]*(?:[^\W\d_]+[\W_])?([A-Za-z]))")


def each_person(table: Table) -> Column:
    return Column(EACH_PERSON, np.ones(len(table), dtype=np.int8), ["", "1"])


def every_name(rows: int) -> str:
    return f"(every {rows} rows)"


def every(table: Table, rows: int) -> Column:
    return Column.numbers(every_name(rows), 1 + np.arange(len(table)) // rows)


def round_name(column: Column) -> str:
    return f"(each round of {column.name})"


def round_starts(table: Table, column: Column) -> np.ndarray:
    """Flag the rows where numbers stop rising, or where the first row's name comes again."""
    numbers = table.amounts(column)[column.codes]
    if np.isnan(numbers).any():
        return column.codes == column.codes[0]
    return np.diff(numbers, prepend=np.inf) <= 0


def rounds(table: Table, column: Column) -> Column:
    return Column.numbers(round_name(column), np.cumsum(round_starts(table, column)))


def parts(column: Column) -> list[Column]:
    """The two columns that each cell joins, or none."""
    if len(column.values) < 4 or not column.is_full:
        return []
    if all(label.isdecimal() and len(label) < 18 for label in column.values):
        pairs = _split_numbers(np.array(list(map(int, column.values))))
    else:
        pairs = []
        for label in column.values:
            if not (match := _TWO_PARTS.fullmatch(label)):
                return []
            pairs.append((match[1], match[2] or match[3]))
    return [
        replace(column.relabelled(["", *labels]), name=f"{column.name} ({which} part)")
        for which, labels in zip(("first", "last"), zip(*pairs, strict=True), strict=False)
    ]


def _split_numbers(numbers: np.ndarray) -> list[tuple[str, str]]:
    """Split 101, 102, 201, 202 where the last digits count from 1 again and again."""
    rising = np.sort(numbers)
    for base in (10, 100, 1000):
        firsts, lasts = np.divmod(rising, base)
        counts_up = np.mean(lasts == groups.positions(firsts)) > 0.9
        if counts_up and 1 < lasts.max() < base - 1 and firsts[0] < firsts[-1]:
            return [(str(number // base), str(number % base)) for number in numbers.tolist()]
    return []


def source_of(name: str) -> str | None:
    """The column that this one is a part of."""
    match = _PART.fullmatch(name)
    return match[1] if match else None


def with_named(table: Table, names: Iterable[str]) -> Table:
    """The table with those implied columns added that are among the names."""
    for name in names:
        if table.has(name):
            continue
        if name == EACH_PERSON:
            table = table.with_columns(each_person(table))
        elif match := _EVERY.fullmatch(name):
            if not 2 <= int(match[1]) <= limits.ALTERNATIVES:
                raise InputError(
                    f"A task has from 2 to {limits.ALTERNATIVES} rows, not {match[1]}."
                )
            table = table.with_columns(replace(every(table, int(match[1])), name=name))
        elif match := _ROUND.fullmatch(name):
            table = table.with_columns(rounds(table, table.column(match[1])))
        elif (source := source_of(name)) and table.has(source):
            table = table.with_columns(*parts(table.column(source)))
    return table
