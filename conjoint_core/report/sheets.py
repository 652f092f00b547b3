"""Writing cells, so that text stays text whatever it looks like."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

_TEXT = "@"  # or else a spreadsheet would read “=1+1” or “10” afresh when it is picked from a list
_INPUT = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D0D0", "align": "center"}
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True},
    "header": {"bold": True, "bottom": 1, "text_wrap": True},
    "right header": {"bold": True, "bottom": 1, "text_wrap": True, "align": "right"},
    "label": {"text_wrap": True},
    "paragraph": {"text_wrap": True, "valign": "top"},
    "figure": {"num_format": "#,##0.00"},
    "count": {"num_format": "#,##0"},
    "base": {"num_format": "#,##0", "align": "center"},
    "share": {"num_format": "0.0%", "bold": True, "align": "center", "bg_color": "#E8F0FA"},
    "centred": {"align": "center", "text_wrap": True},
    "choice": {**_INPUT, "num_format": _TEXT, "text_wrap": True},
    "amount": _INPUT,
    "warning": {"font_color": "#C00000", "bold": True},
}


class Book:
    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}


class Sheet:
    """A worksheet; rows and columns count from 0."""

    def __init__(self, book: Book, name: str, first_width: int = 28, width: int = 16) -> None:
        self.name, self.styles = name, book.styles
        self.cells = book.workbook.add_worksheet(name)
        self.cells.set_column(0, 0, first_width)
        self.cells.set_column(1, 1_200, width)
        self.cells.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.free = 0  # the row at which `line` and `table` go on

    def put(self, row: int, column: int, value: Any, style: str = "plain") -> None:
        """Write text or a number; a missing number leaves the cell empty."""
        look = self.styles[style]
        if not isinstance(value, str):
            if math.isfinite(value):
                self.cells.write_number(row, column, value, look)
        elif value.startswith("<r>"):  # XlsxWriter would take it for its own markup
            self.cells.write_rich_string(row, column, "<", "r", value[2:], look)
        elif value:
            self.cells.write_string(row, column, value, look)

    def across(self, row: int, column: int, values: Iterable[Any], style: str = "plain") -> None:
        for place, value in enumerate(values, column):
            self.put(row, place, value, style)

    def formula(self, row: int, column: int, text: str, value: Any, style: str = "plain") -> None:
        """Write a formula with its result, for viewers that do not calculate."""
        result = value if isinstance(value, str) else float(value)
        self.cells.write_formula(row, column, text, self.styles[style], result)

    def at(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """The absolute address of a cell, or of a block that starts there."""
        first = xl_rowcol_to_cell(row, column, True, True)
        last = xl_rowcol_to_cell(row + rows - 1, column + columns - 1, True, True)
        if last == first:
            return f"{self.name}!{first}"
        return f"{self.name}!{first}:{last}"

    def line(self, text: str, style: str = "plain") -> None:
        self.put(self.free, 0, text, style)
        self.free += 1

    def table(self, table: pd.DataFrame, title: str = "", first: int = 0) -> None:
        """Write a table below what the sheet has: its index on the left, then its columns.

        The columns start no further left than `first`, so that several tables can line up.
        """
        if title:
            self.line(title, "heading")
        depth = table.index.nlevels
        first = max(first, depth)
        styles = [{"i": "count", "O": "label"}.get(kind.kind, "figure") for kind in table.dtypes]
        self.across(self.free, 0, (str(name or "") for name in table.index.names), "header")
        for column, (name, style) in enumerate(zip(table.columns, styles, strict=True), first):
            self.put(self.free, column, str(name), "header" if style == "label" else "right header")
        for row, (labels, *values) in enumerate(table.itertuples(name=None), self.free + 1):
            self.across(row, 0, map(str, labels if depth > 1 else [labels]), "label")
            for column, (value, style) in enumerate(zip(values, styles, strict=True), first):
                self.put(row, column, value, style)
        self.free += len(table) + 2
