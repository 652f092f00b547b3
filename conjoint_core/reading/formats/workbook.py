"""Workbooks: xlsx, xls and ods."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import archives, grid, isolated, native, units
from conjoint_core.reading.tables.table import Table

STARTS = (archives.START, b"\xd0\xcf\x11\xe0")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')  # of a cell with something in it
_FAR_ROW = re.compile(rb' r="[A-Z]+(\d{4,12})"[^>/]*>')
_SHARED = re.compile(rb' t="s"[^>/]*><v>(\d{1,9})<')
_AS_CSV = "Save the sheet with the choices as CSV."


def sheet_names(name: str, content: bytes) -> list[str]:
    return isolated.call(native.sheet_names, content, failure=_unreadable(name))


def read(name: str, content: bytes, sheet: str | None) -> list[Table]:
    """The sheet that is named, or else all: the longest visible first, and the others as spares."""
    if content.startswith(archives.START):
        _measure(name, content)
    is_hidden, sheets = isolated.call(native.sheets, content, sheet, failure=_unreadable(name))
    units.restore(content, sheets)
    tables: list[Table] = []
    for title in sorted(sheets, key=lambda title: (is_hidden[title], -len(sheets[title][1]))):
        kind = "hidden sheet" if is_hidden[title] else "sheet"
        label = f"{name} ({kind} “{title}”)" if len(is_hidden) > 1 else name
        rows = sheets[title][1]
        cells, numbers = pd.DataFrame(list(rows.values()), dtype=object), np.array(list(rows))
        limits.check_columns(cells.shape[1], label)
        columns = grid.columns_of(cells)
        try:
            table = grid.under_header(label, columns, grid.find_header(label, columns), numbers)
        except InputError as error:
            if not tables and len(sheets) > 1:
                raise InputError(f"{error} Or pick a sheet: {', '.join(sheets)}.") from error
            if not tables:
                raise
            if len(cells):
                tables[0] = tables[0].with_notes(f"{label} was not used.")
            continue
        tables.append(
            replace(table, is_spare=True, is_hidden=is_hidden[title]) if tables else table
        )
    if not tables:
        raise InputError(f"{name} has no sheets. Export the survey's choices again.")
    return tables


def _unreadable(name: str) -> str:
    return (
        f"{name} cannot be opened as a workbook: it is damaged, too large, has a password or is "
        "another kind of file. Save it again as .xlsx or CSV."
    )


def _measure(name: str, content: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(sum(item.file_size for item in archive.infolist()), name, _AS_CSV)
            _measure_sheets(name, archive)
    except InputError:
        raise
    except archives.UNREADABLE as error:
        raise InputError(_unreadable(name)) from error


def _measure_sheets(name: str, archive: zipfile.ZipFile) -> None:
    """A sheet is read as one rectangle, and a shared text is copied into each cell that has it."""
    texts = b"".join(archive.read(part) for part in archive.namelist() if "sharedStrings" in part)
    lengths, cells, text = dict(enumerate(map(len, texts.split(b"<si>")[1:]))), 0, 0
    for part in (part for part in archive.namelist() if "worksheets/" in part):
        sheet = archive.read(part)
        width = max(
            map(units.column_number, {m[1] for m in _FAR_COLUMN.finditer(sheet)}), default=26
        )
        cells += width * max((int(m[1]) for m in _FAR_ROW.finditer(sheet)), default=999)
        remedy = "Delete the cells far from the table, or save it as CSV."
        limits.check(cells, limits.SHEET_CELLS, name, "cells", remedy)
        text += sum(lengths.get(int(m[1]), 0) for m in _SHARED.finditer(sheet))
        limits.check_unpacked(text, name, _AS_CSV)
