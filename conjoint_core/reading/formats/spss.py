"""SPSS files. Cells show their value labels, and the table keeps the codes beside them."""

import io
from dataclasses import replace
from typing import Any

import pandas as pd

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import grid
from conjoint_core.reading.table import Table

_DEFLATED = b"$FL3"
STARTS = (b"$FL2", _DEFLATED)


def read(name: str, content: bytes) -> Table:
    _measure(name, content)
    frame, about = _parse(name, content)
    table, labelled = grid.of_frame(name, frame), about.variable_value_labels
    uncoded = {title: table.columns[title] for title in labelled if title in table.columns}
    for title, column in uncoded.items():
        words = {grid.as_text(code): grid.as_text(word) for code, word in labelled[title].items()}
        table.columns[title] = column.renamed([words.get(code, code) for code in column.labels])
    return replace(table, uncoded=uncoded)


def _parse(name: str, content: bytes, **part: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    try:
        return pyreadstat.read_sav(io.BytesIO(content), disable_datetime_conversion=True, **part)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{name} cannot be opened as an SPSS file. Save it again.") from error


def _measure(name: str, content: bytes) -> None:
    _, about = _parse(name, content, metadataonly=True)
    rows, columns = about.number_rows, max(about.number_columns, 1)
    limits.check_columns(columns, name)
    if not rows:  # the header need not say
        most = min(limits.SHEET_CELLS // columns, limits.ROWS) + 1
        rows = len(_parse(name, content, usecols=about.column_names[:1], row_limit=most)[0])
    limits.check(rows * columns, limits.SHEET_CELLS, name, "cells", limits.FEWER_COLUMNS)
    limits.check_rows(rows, name)
    if content.startswith(_DEFLATED):
        limits.check_unpacked(
            rows * sum(about.variable_storage_width.values()), name, limits.FEWER_COLUMNS
        )
