"""A table of text cells, stored as each column's distinct labels and a code per row."""

import math
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.tables import cells

BLANK = 0
EMPTY = "Column “{}” is not used: it is empty."
_LABELS_FOR_MARK = 200
_COLUMNS_NAMED = 40
_KEYS_FIRST = ("respondent", "task", "alternative", "named-alternative", "answer")


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as codes into `labels`, whose first is always the empty one."""

    name: str
    codes: NDArray[np.signedinteger]
    labels: Sequence[str]

    @staticmethod
    def of(name: str, codes: NDArray[np.integer], labels: Sequence[str]) -> "Column":
        """Make a column from labels that may repeat or go unused. Code −1 is a blank."""
        used = np.zeros(len(labels) + 1, dtype=np.bool_)
        used[codes] = True
        text = np.array([*labels, ""], dtype=object)
        text[~used] = ""
        new_codes, distinct = pd.factorize(np.concatenate((text[-1:], text)))
        narrowest = np.min_scalar_type(-len(distinct) - 1)
        return Column(name, new_codes[1:].astype(narrowest)[codes], distinct.tolist())

    @staticmethod
    def numbers(name: str, numbers: NDArray[np.integer]) -> "Column":
        codes, distinct = pd.factorize(numbers)
        return Column.of(name, codes, list(map(str, distinct.tolist())))

    def renamed(self, labels: Sequence[str]) -> "Column":
        """With a new label in place of each; equal ones merge."""
        return Column.of(self.name, self.codes, labels)

    def without(self, label: str) -> "Column":
        """With blanks in place of this label."""
        return self.renamed([own * (own != label) for own in self.labels])

    @property
    def values(self) -> Sequence[str]:
        """The distinct labels, without the blank."""
        return self.labels[1:]

    def text(self, row: int | np.integer) -> str:
        return self.labels[self.codes[row]]

    def take(self, rows: Flags | Integers) -> "Column":
        if rows.dtype == np.bool_ and rows.all():
            return self
        return Column.of(self.name, self.codes[rows], self.labels)

    def where(self, test: Callable[[str], object]) -> Flags:
        """Flag the rows whose label passes the test."""
        return np.array([bool(test(label)) for label in self.labels])[self.codes]

    def merged(self, keys: Sequence[Hashable]) -> "Column":
        """Give values with equal keys their commonest spelling."""
        if len(set(keys)) == len(keys):
            return self
        counts = np.bincount(self.codes, minlength=len(self.labels))[1:]
        ranked = sorted(zip(counts, self.values, range(len(keys)), strict=True))
        spelling = {keys[index]: label for _, label, index in ranked}
        return Column.of(self.name, self.codes, ["", *(spelling[key] for key in keys)])

    def is_flag(self) -> bool:
        """Whether every cell says yes, no or nothing."""
        return all(cells.flag(label) is not None for label in self.labels)

    def own_mark(self) -> str | None:
        """The decimal mark that this column's own cells prove."""
        return cells.decimal_mark(self.labels[:_LABELS_FOR_MARK])


def gather(name: str, columns: Sequence[Column | None], which: Integers, rows: Integers) -> Column:
    """The cells in these rows of these columns; blank where there is no column."""
    offsets = np.cumsum([1, *(len(column.labels) if column else 0 for column in columns)])
    codes, order = np.zeros(len(rows), dtype=np.int64), np.argsort(which, kind="stable")
    parts = np.split(order, np.searchsorted(which[order], np.arange(1, len(columns))))
    for column, offset, own in zip(columns, offsets, parts, strict=False):
        if column:
            codes[own] = offset + column.codes[rows[own]].astype(np.int64)
    return Column.of(name, codes, ["", *(x for column in columns if column for x in column.labels)])


@dataclass(frozen=True, eq=False)
class Origin:
    """What a layout's adapter knows about the long table that it made."""

    title: str = "a long table, with a row for each alternative"
    parts: tuple[str, ...] = ()  # what each file was taken for
    roles: Mapping[str, str] = field(default_factory=dict)
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of some columns' labels
    left_out: tuple[pd.DataFrame, ...] = ()
    blanks_are_skips: bool = False
    would_buy: str | None = None  # the tool's code for it
    answers: tuple[str, ...] = ()  # these three as `Options` would name them
    version_column: str | None = None
    alternatives: tuple[str, ...] = ()
    joined_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by respondent file


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header, each remembering where it came from."""

    columns: dict[str, Column]
    files: tuple[str, ...]
    row_files: NDArray[np.int16]  # index into `files`
    row_numbers: Integers  # as a spreadsheet shows them
    decimal: str | None  # for numbers such as 1.299 that read both ways; None if unknown
    notes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)
    empty: tuple[str, ...] = ()  # the names of the columns that have no filled cell
    is_spare: bool = False  # a workbook's sheet other than its longest
    uncoded: Mapping[str, Column] = field(default_factory=dict)  # SPSS's codes behind labels
    joined: tuple[str, Integers] | None = None  # a second file, and each row's number there

    @staticmethod
    def of_file(name: str, columns: Sequence[Column], numbers: NDArray[np.integer]) -> "Table":
        named, files = {column.name: column for column in columns}, np.zeros(len(numbers), np.int16)
        return Table(named, (name,), files, numbers.astype(np.int64), ".")

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def name(self) -> str:
        return ", ".join(self.files)

    def place(self, row: int) -> str:
        place = f"row {self.row_numbers[row]} of {self.files[self.row_files[row]]}"
        return (
            f"{place} with row {self.joined[1][row]} of {self.joined[0]}" if self.joined else place
        )

    def has(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.columns)

    def column(self, name: str) -> Column:
        """The column that the analyst names, in any letter case."""
        alike = (c for own, c in self.columns.items() if own.casefold() == name.casefold())
        if not (found := self.columns.get(name) or next(alike, None)):
            names = ", ".join(list(self.columns)[:_COLUMNS_NAMED]) + ", …" * (
                len(self.columns) > _COLUMNS_NAMED
            )
            raise InputError(f"{self.name} has no column “{name}”; it has {names}.")
        return found

    def listing(self, rows: Integers, ids: Column, tasks: object, reason: str) -> pd.DataFrame:
        """What is left out, a row for each of these. Without a task, it is the whole person."""
        return pd.DataFrame(
            {
                "respondent": np.array(ids.labels, dtype=object)[ids.codes[rows]],
                "task": tasks,
                "reason": reason,
                "file": np.array(self.files, dtype=object)[self.row_files[rows]],
                "row": self.row_numbers[rows],
            }
        )

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def telling(self, part: str) -> "Table":
        """With one more line on what a file was taken for."""
        return replace(self, origin=replace(self.origin, parts=(*self.origin.parts, part)))

    def spread(
        self, rows: Integers, made: Mapping[Any, Column], columns: Sequence[Column], origin: Origin
    ) -> "Table":
        """A long table whose rows come from these. `made` has the adapter's own columns by role."""
        named: dict[str, Column] = {}
        roles = dict(origin.roles)
        for role, column in [*((None, column) for column in columns), *made.items()]:
            name = column.name
            while name.casefold() in map(str.casefold, named):
                name += "′"
            named[name] = replace(column, name=name)
            roles |= {name: role} if role else {}
        keys = [name for role in _KEYS_FIRST for name in named if roles.get(name) == role]
        orders = {
            name: origin.alternatives
            for name in keys
            if "alternative" in roles[name] and origin.alternatives
        }
        origin = replace(origin, roles=roles, orders=orders)
        places = self.row_files[rows], self.row_numbers[rows]
        return Table(
            {name: named[name] for name in [*keys, *named]},
            self.files,
            *places,
            self.decimal,
            self.notes,
            origin,
        )

    def take(self, rows: Flags | Integers) -> "Table":
        return replace(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            row_files=self.row_files[rows],
            row_numbers=self.row_numbers[rows],
            uncoded={name: column.take(rows) for name, column in self.uncoded.items()},
        )

    def mark(self, column: Column) -> str:
        return column.own_mark() or self.decimal or "."

    def amounts(self, column: Column, mark: str | None = None) -> Floats:
        """The number behind each of the column's labels, or NaN."""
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
        order = cells.natural_order(column.values, self.mark(column))
        given = () if by_value else self.origin.orders.get(column.name, ())
        places = {label.casefold(): place for place, label in enumerate(given)}
        return reorder(
            column,
            sorted(order, key=lambda i: places.get(column.values[i].casefold(), len(places)))
            if places
            else order,
        )


def reorder(column: Column, order: Sequence[int]) -> Column:
    """Renumber a column so that its values come in the given order."""
    new_codes = np.zeros(len(column.labels), dtype=np.int32)
    new_codes[np.array(order, dtype=np.int64) + 1] = np.arange(1, len(order) + 1)
    labels = ["", *(column.labels[index + 1] for index in order)]
    return Column(column.name, new_codes[column.codes], labels)
