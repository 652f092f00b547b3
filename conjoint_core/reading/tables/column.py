"""A column of text cells, stored as its distinct labels and a code for each row."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.tables import cells

BLANK = 0  # the code of an empty cell
_LABELS_FOR_MARK = 200


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as codes into `labels`, whose first is always the empty one.

    The cells “b”, “”, “a”, “b” have the labels ["", "b", "a"] and the codes [1, 0, 2, 1]. Text is
    thus parsed once for each label, however many rows there are.
    """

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
        new_codes, distinct = pd.factorize(np.concatenate((text[-1:], text)))  # the blank first
        narrowest = np.min_scalar_type(-len(distinct) - 1)
        return Column(name, new_codes[1:].astype(narrowest)[codes], distinct.tolist())

    @staticmethod
    def numbers(name: str, numbers: NDArray[np.integer]) -> "Column":
        """Make a column from a whole number for each row."""
        codes, distinct = pd.factorize(numbers)
        return Column.of(name, codes, list(map(str, distinct.tolist())))

    @property
    def values(self) -> Sequence[str]:
        """The distinct labels, without the blank."""
        return self.labels[1:]

    @property
    def is_full(self) -> bool:
        """Whether no cell is empty."""
        return bool(self.codes.all())

    def text(self, row: int | np.integer) -> str:
        return self.labels[self.codes[row]]

    def where(self, test: Callable[[str], object]) -> Flags:
        """Flag the rows whose label passes the test."""
        return np.array([bool(test(label)) for label in self.labels])[self.codes]

    def first_row(self, label: str) -> int:
        return int(np.argmax(self.codes == self.labels.index(label)))

    def is_flag(self) -> bool:
        """Whether every cell says yes, no or nothing."""
        return all(cells.flag(label) is not None for label in self.labels)

    def proven_mark(self) -> str | None:
        """The decimal mark that this column's own cells prove."""
        return cells.decimal_mark(self.labels[:_LABELS_FOR_MARK])

    def take(self, rows: Flags | Integers) -> "Column":
        if rows.dtype == np.bool_ and rows.all():
            return self
        return Column.of(self.name, self.codes[rows], self.labels)

    def relabelled(self, labels: Sequence[str]) -> "Column":
        """With a new label in place of each, the blank included. Equal ones merge."""
        return Column.of(self.name, self.codes, labels)

    def without(self, unwanted: str) -> "Column":
        """With blanks in place of this label."""
        return self.relabelled(["" if label == unwanted else label for label in self.labels])

    def with_label(self, rows: Flags, label: str) -> "Column":
        """With this label in the flagged rows."""
        codes = np.where(rows, len(self.labels), self.codes.astype(np.int32))
        return Column.of(self.name, codes, [*self.labels, label])

    def merged(self, keys: Sequence[Hashable]) -> "Column":
        """Give values with equal keys their commonest spelling. There is a key for each value."""
        if len(set(keys)) == len(keys):
            return self
        counts = np.bincount(self.codes, minlength=len(self.labels))[1:]
        rarest_first = sorted(zip(counts, self.values, range(len(keys)), strict=True))
        spelling = {keys[index]: label for _, label, index in rarest_first}
        return self.relabelled(["", *(spelling[key] for key in keys)])

    def reordered(self, order: Sequence[int]) -> "Column":
        """The same cells, renumbered so that `values[order[0]]` has code 1, and so on."""
        new_codes = np.zeros(len(self.labels), dtype=np.int32)
        new_codes[np.array(order, dtype=np.int64) + 1] = np.arange(1, len(order) + 1)
        labels = ["", *(self.labels[index + 1] for index in order)]
        return Column(self.name, new_codes[self.codes], labels)

    def in_id_order(self) -> "Column":
        """Renumbered so that ids come in natural order, whatever the order of the file's rows."""
        return self.reordered(cells.id_order(self.values))


def gather(name: str, columns: Sequence[Column | None], which: Integers, rows: Integers) -> Column:
    """A column whose cell i is row `rows[i]` of `columns[which[i]]`, or blank if that is None."""
    codes, labels = np.zeros(len(rows), dtype=np.int64), [""]
    order = np.argsort(which, kind="stable")
    parts = np.split(order, np.searchsorted(which[order], np.arange(1, len(columns))))
    for column, part in zip(columns, parts, strict=True):
        if column:
            codes[part] = len(labels) + column.codes[rows[part]].astype(np.int64)
            labels += column.labels
    return Column.of(name, codes, labels)
