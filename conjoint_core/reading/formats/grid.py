"""From a grid of cells to a table: cells as text, the header, and what is empty."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import EMPTY, Table

HEADER_WITHIN = 60  # rows
# Letters, digits and signs as East Asian keyboards type them.
_FULL_WIDTH = re.compile(r"[０-９Ａ-Ｚａ-ｚ＄％￥￡￦]+|[．，－](?=\d)")
_QUESTIONNAIRE = 40  # columns, among which survey tools do repeat a name


def of_frame(name: str, frame: pd.DataFrame) -> Table:
    columns = [replace(c, name=as_text(n)) for n, c in zip(frame, columns_of(frame), strict=True)]
    return _table(name, columns, np.arange(1, len(frame) + 1))


def as_text(value: object) -> str:
    """A cell as text, without padding or the noise that floating point adds to a number."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    text = " ".join(str(value).split())
    if text.isascii():
        return text
    text = _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text).strip("\ufeff\u200b ")


def columns_of(frame: pd.DataFrame) -> list[Column]:
    """Each column's cells, as yet without a name."""
    columns = []
    for _, cells in frame.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            codes, values = cells.array.codes, cells.cat.categories
        else:
            try:  # a float32's own text has none of the noise that it gains as a float64
                codes, values = pd.factorize(cells.astype(str) if cells.dtype == "f4" else cells)
            except TypeError:  # cells that hold lists
                codes, values = pd.factorize(cells.astype(str))
        columns.append(Column.of("", codes, [as_text(value) for value in values.tolist()]))
    return columns


def find_header(name: str, columns: list[Column]) -> int:
    """The first row that is nearly as full as any; rows above it are a title."""
    filled = np.sum([column.codes[:HEADER_WITHIN] != BLANK for column in columns], axis=0)
    if not columns or filled.max(initial=0) < 2:
        raise InputError(
            f"No table was found in {name}. It needs a header, and columns for the answer and "
            "the attributes, each in a cell of its own."
        )
    # R and pandas write row numbers in a first column without a name.
    unnamed = (
        (filled == filled.max() - 1) & (filled > 1) & (columns[0].codes[:HEADER_WITHIN] == BLANK)
    )
    return int(np.argmax((filled >= 0.75 * filled.max()) | unnamed))


def under_header(name: str, columns: list[Column], header: int, numbers: Integers) -> Table:
    """Name the columns from their header row, and keep the rows below it."""
    repeats = np.logical_and.reduce([column.codes == column.codes[header] for column in columns])
    rows = np.flatnonzero(~repeats[header:]) + header
    named = [replace(column.take(rows), name=column.text(header)) for column in columns]
    notes = []
    if any(column.codes[:header].any() for column in columns):
        notes.append(f"The text above the header, row {numbers[header]} of {name}, was left out.")
    if repeats.sum() > 1:
        notes.append(f"Repeats of the header in {name} were left out: {repeats.sum() - 1}.")
    table = _table(name, named, numbers[rows])
    return replace(table, notes=(*notes, *table.notes))


def _table(name: str, columns: list[Column], numbers: Integers) -> Table:
    """Drop empty rows and columns, and make sure that each column has a name of its own."""
    named: dict[str, Column] = {}
    for position, column in enumerate(columns, start=1):
        title = column.name or f"Column {position}"
        if not column.values:
            continue
        if title in named and len(columns) > _QUESTIONNAIRE:
            title += f" (column {position})"
        if title in named:
            raise InputError(f"{name} has two columns named “{title}”. Rename or remove one.")
        named[title] = replace(column, name=title)
    if not named:
        raise InputError(f"{name} has a header but no rows under it. Export the choices again.")
    empty = tuple(column.name for column in columns if column.name and not column.values)
    table = replace(Table.of_file(name, list(named.values()), numbers), empty=empty)
    table = table.with_notes(*map(EMPTY.format, empty))
    filled = np.logical_or.reduce([column.codes != BLANK for column in named.values()])
    return table if filled.all() else table.take(filled)
