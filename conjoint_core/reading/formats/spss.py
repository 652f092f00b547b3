"""SPSS files. Cells show their value labels, and the table keeps the codes beside them."""

import math
from dataclasses import replace

import pandas as pd

from conjoint_core.data import limits
from conjoint_core.reading.formats import grid, isolated, native
from conjoint_core.reading.tables.table import Table

_DEFLATED = b"$FL3"
STARTS = (b"$FL2", _DEFLATED)


def read(name: str, content: bytes) -> Table:
    # Other SPSS files cannot swell, and may well have many wide and empty text respondents.
    most_bytes = limits.UNPACKED_MEGABYTES * 1e6 if content.startswith(_DEFLATED) else math.inf
    failure = f"{name} cannot be opened as an SPSS file. Save it again."
    rows, columns, size, parsed = isolated.call(
        native.spss, content, limits.SHEET_CELLS, most_bytes, failure=failure
    )
    limits.check_columns(columns, name)
    limits.check(rows * columns, limits.SHEET_CELLS, name, "cells", limits.FEWER_COLUMNS)
    if size > most_bytes:
        limits.check_unpacked(size, name, limits.FEWER_COLUMNS)
    cells, labelled = parsed
    table = grid.of_frame(name, pd.DataFrame(cells))
    uncoded = {title: table.columns[title] for title in labelled if title in table.columns}
    for title, column in uncoded.items():
        words = {grid.as_text(code): grid.as_text(word) for code, word in labelled[title].items()}
        table.columns[title] = column.relabelled([words.get(code, code) for code in column.labels])
    return replace(table, uncoded=uncoded)
