"""A table of text cells, stored as each column's distinct labels and a code per row."""

import math
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.reading import cells

BLANK = 0
_LABELS_FOR_MARK = 200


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

    @property
    def values(self) -> Sequence[str]:
        """The distinct labels, without the blank."""
        return self.labels[1:]

    def text(self, row: int) -> str:
        return self.labels[self.codes[row]]

    def take(self, rows: Flags | Integers) -> "Column":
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


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header, each remembering where it came from."""

    columns: dict[str, Column]
    files: tuple[str, ...]
    row_files: NDArray[np.int16]  # index into `files`
    row_numbers: Integers  # as a spreadsheet shows them
    decimal: str | None  # for numbers such as 1.299 that read both ways; None if unknown
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def name(self) -> str:
        return ", ".join(self.files)

    def place(self, row: int) -> str:
        return f"row {self.row_numbers[row]} of {self.files[self.row_files[row]]}"

    def take(self, rows: Flags | Integers) -> "Table":
        return replace(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            row_files=self.row_files[rows],
            row_numbers=self.row_numbers[rows],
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

    def ordered(self, column: Column) -> Column:
        """The tidied column, with its codes in natural order."""
        column = self.tidy(column)
        return reorder(column, cells.natural_order(column.values, self.mark(column)))


def reorder(column: Column, order: Sequence[int]) -> Column:
    """Renumber a column so that its values come in the given order."""
    new_codes = np.zeros(len(column.labels), dtype=np.int32)
    new_codes[np.array(order, dtype=np.int64) + 1] = np.arange(1, len(order) + 1)
    labels = ["", *(column.labels[index + 1] for index in order)]
    return Column(column.name, new_codes[column.codes], labels)
