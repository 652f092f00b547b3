"""A table of text cells, which remembers the file and row that each of its rows came from."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column

EMPTY = "Column “{}” is not used: it is empty."
_COLUMNS_NAMED = 40
_KEYS_FIRST = ("respondent", "task", "alternative", "named-alternative", "answer")


@dataclass(frozen=True, eq=False)
class Origin:
    """What a layout knows about the long table that it made."""

    title: str = "a long table, with a row for each alternative"
    parts: tuple[str, ...] = ()  # what each file was taken for
    roles: Mapping[str, str] = field(default_factory=dict)  # those that need no guessing
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of some columns' labels
    left_out: tuple[pd.DataFrame, ...] = ()  # as `Table.left_out` lists them
    blanks_are_skips: bool = False  # a task without an answer cannot mean None
    would_buy: str | None = None  # the survey tool's code for that dual response
    joined_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by respondent file
    applied: frozenset[str] = frozenset()  # the options that this layout has a use for
    # What was recognised, as `Options` would name it:
    answers: tuple[str, ...] = ()
    version_column: str | None = None
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header."""

    columns: dict[str, Column]
    files: tuple[str, ...]
    row_files: NDArray[np.int16]  # index into `files`
    row_numbers: Integers  # as a spreadsheet shows them
    decimal: str | None  # for numbers such as 1.299 that read both ways; None if unknown
    notes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)
    empty: tuple[str, ...] = ()  # the names of the columns that have no filled cell
    is_spare: bool = False  # a workbook's sheet other than its longest visible one
    is_hidden: bool = False  # a sheet that may hold a design or level names, but never the answers
    uncoded: Mapping[str, Column] = field(default_factory=dict)  # SPSS's codes behind labels
    joined: tuple[str, Integers] | None = None  # a second file, and each row's number there

    @staticmethod
    def of_file(name: str, columns: Sequence[Column], numbers: NDArray[np.integer]) -> "Table":
        named = {column.name: column for column in columns}
        return Table(
            named, (name,), np.zeros(len(numbers), np.int16), numbers.astype(np.int64), "."
        )

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def name(self) -> str:
        return ", ".join(self.files)

    def place(self, row: int) -> str:
        """Where the analyst finds a row, such as “row 7 of answers.csv”."""
        place = f"row {self.row_numbers[row]} of {self.files[self.row_files[row]]}"
        if self.joined:
            file, numbers = self.joined
            place += f" with row {numbers[row]} of {file}"
        return place

    def has(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.columns)

    def column(self, name: str) -> Column:
        """The column that the analyst names, in any letter case."""
        if name in self.columns:
            return self.columns[name]
        for title, column in self.columns.items():
            if title.casefold() == name.casefold():
                return column
        names = ", ".join(list(self.columns)[:_COLUMNS_NAMED])
        if len(self.columns) > _COLUMNS_NAMED:
            names += ", …"
        raise InputError(f"{self.name} has no column “{name}”; it has {names}.")

    def left_out(self, rows: Integers, ids: Column, tasks: object, reason: str) -> pd.DataFrame:
        """List these rows as left out. `tasks` names their tasks, or is "" for whole people."""
        return pd.DataFrame(
            {
                "respondent": np.array(ids.labels, dtype=object)[ids.codes[rows]],
                "task": tasks,
                "reason": reason,
                "file": np.array(self.files, dtype=object)[self.row_files[rows]],
                "row": self.row_numbers[rows],
            }
        )

    def with_columns(self, *columns: Column) -> "Table":
        """With these columns added, or in place of those of their names."""
        return replace(self, columns=self.columns | {column.name: column for column in columns})

    def with_notes(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def with_part(self, part: str) -> "Table":
        """With one more line on what a file was taken for."""
        return replace(self, origin=replace(self.origin, parts=(*self.origin.parts, part)))

    def to_long(
        self, rows: Integers, made: Mapping[Any, Column], columns: Sequence[Column], origin: Origin
    ) -> "Table":
        """Assemble the long table that a layout made from this one.

        `rows` has the row here that each long row comes from. `made` has the columns that the
        layout invented, by their role, and `columns` the rest. A name that is taken gets a prime.
        """
        named: dict[str, Column] = {}
        roles = dict(origin.roles)
        for role, column in [*((None, column) for column in columns), *made.items()]:
            name = column.name
            while name.casefold() in map(str.casefold, named):
                name += "′"
            named[name] = replace(column, name=name)
            if role:
                roles[name] = role
        keys = [name for role in _KEYS_FIRST for name in named if roles.get(name) == role]
        orders = {n: o for n, o in {**self.origin.orders, **origin.orders}.items() if n in named}
        if origin.alternatives:
            orders |= {name: origin.alternatives for name in keys if "alternative" in roles[name]}
        return Table(
            {name: named[name] for name in [*keys, *named]},
            self.files,
            self.row_files[rows],
            self.row_numbers[rows],
            self.decimal,
            self.notes,
            replace(origin, roles=roles, orders=orders),
        )

    def take(self, rows: Flags | Integers) -> "Table":
        return replace(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            row_files=self.row_files[rows],
            row_numbers=self.row_numbers[rows],
            uncoded={name: column.take(rows) for name, column in self.uncoded.items()},
            joined=(self.joined[0], self.joined[1][rows]) if self.joined else None,
        )

    def orders_of(self, merged: Mapping[str, Sequence[Column | None]]) -> dict[str, Sequence[str]]:
        """For columns that become one, the longest of the orders that their labels have."""
        orders = {
            name: max(
                (self.origin.orders.get(c.name, ()) for c in columns if c), key=len, default=()
            )
            for name, columns in merged.items()
        }
        return {name: order for name, order in orders.items() if order}

    def mark(self, column: Column) -> str:
        """The decimal mark for a column's numbers."""
        return column.proven_mark() or self.decimal or "."

    def amounts(self, column: Column, mark: str | None = None) -> Floats:
        """The number behind each of the column's labels, or NaN. Index it with the codes."""
        return np.array([math.nan, *cells.amounts(column.values, mark or self.mark(column))])

    def tidy(self, column: Column) -> Column:
        """Merge labels that differ only in letter case or in how a number is spelled."""
        amounts = self.amounts(column)[1:].tolist()
        return column.merged(
            [
                unicodedata.normalize("NFKC", label).casefold() if math.isnan(amount) else amount
                for label, amount in zip(column.values, amounts, strict=True)
            ]
        )

    def ordered(self, column: Column, *, by_value: bool = False) -> Column:
        """The tidied column, with its codes in the order given for it, or else in natural order."""
        column = self.tidy(column)
        values = column.values
        order = cells.natural_order(values, self.mark(column))
        if not by_value and (given := self.origin.orders.get(column.name)):
            places = {label.casefold(): place for place, label in enumerate(given)}
            order.sort(key=lambda index: places.get(values[index].casefold(), len(given)))
        return column.reordered(order)
