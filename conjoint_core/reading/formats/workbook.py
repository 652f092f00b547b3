"""Workbooks: xlsx, xls and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import archives, grid
from conjoint_core.reading.table import Table

STARTS = (archives.START, b"\xd0\xcf\x11\xe0")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')  # of a cell with something in it
_FAR_ROW = re.compile(rb' r="[A-Z]+(\d{4,12})"[^>/]*>')
_SHARED = re.compile(rb' t="s"[^>/]*><v>(\d{1,9})<')
_AS_CSV = "Save the sheet with the choices as CSV."


def sheet_names(name: str, content: bytes) -> list[str]:
    with _open(name, content) as book:
        return book.sheet_names


def read(name: str, content: bytes, sheet: str | None) -> list[Table]:
    """The sheet that is named, or else all: the longest first, and the others as spares."""
    with _open(name, content) as book:
        if content.startswith(archives.START):
            _measure_sheets(name, content)
        titles = book.sheet_names
        sheets = {
            name + f" (sheet “{title}”)" * (len(titles) > 1): _cells(book.get_sheet_by_name(title))
            for title in titles
            if title == sheet or sheet not in titles
        }
    tables: list[Table] = []
    for title, cells in sorted(sheets.items(), key=lambda item: -len(item[1])):
        limits.check_columns(cells.shape[1], title)
        columns, numbers = grid.columns_of(cells), cells.index.to_numpy()
        try:
            table = grid.under_header(title, columns, grid.find_header(title, columns), numbers)
        except InputError:
            if not tables:
                raise
            tables[0] = tables[0].noting(*[f"{title} was not used."] * bool(len(cells)))
        else:
            tables.append(replace(table, is_spare=bool(tables)))
    if not tables:
        raise InputError(f"{name} has no sheets. Export the survey's choices again.")
    return tables


def _cells(sheet: CalamineSheet) -> pd.DataFrame:
    """The rows that hold something, by their numbers."""
    rows = enumerate(sheet.iter_rows() if sheet.height else [], start=1)
    filled = {number: row for number, row in rows if row.count("") < len(row)}
    return pd.DataFrame(list(filled.values()), list(filled), dtype=object)


@contextmanager
def _open(name: str, content: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if content.startswith(archives.START):
            items = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.check_unpacked(sum(item.file_size for item in items), name, _AS_CSV)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            yield book
    except InputError:
        raise
    except (CalamineError, *archives.UNREADABLE) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged, too large, has a password or "
            "is another kind of file. Save it again as .xlsx or CSV."
        ) from error


def _measure_sheets(name: str, content: bytes) -> None:
    """A sheet is read as one rectangle, and a shared text is copied into each cell that has it."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    texts = b"".join(archive.read(part) for part in archive.namelist() if "sharedStrings" in part)
    lengths, cells, text = dict(enumerate(map(len, texts.split(b"<si>")[1:]))), 0, 0
    for part in (part for part in archive.namelist() if "worksheets/" in part):
        sheet = archive.read(part)
        width = max(map(_column_number, {m[1] for m in _FAR_COLUMN.finditer(sheet)}), default=26)
        cells += width * max((int(m[1]) for m in _FAR_ROW.finditer(sheet)), default=999)
        remedy = "Delete the cells far from the table, or save it as CSV."
        limits.check(cells, limits.SHEET_CELLS, name, "cells", remedy)
        text += sum(lengths.get(int(m[1]), 0) for m in _SHARED.finditer(sheet))
        limits.check_unpacked(text, name, _AS_CSV)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
