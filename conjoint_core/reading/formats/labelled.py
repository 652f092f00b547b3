"""SPSS and Stata files. Cells show their value labels, and the table keeps the codes too."""

import math
from dataclasses import replace

import pandas as pd

from conjoint_core.data import limits
from conjoint_core.reading.formats import grid, isolated, native
from conjoint_core.reading.tables.table import Origin, Table

_DEFLATED = b"$FL3"
_ICONV_NAMES = {"mac-roman": "macintosh"}


def is_spss(content: bytes) -> bool:
    return content.startswith((b"$FL2", _DEFLATED))


def is_stata(content: bytes) -> bool:
    """Up to Stata 12, a file starts with its version, its byte order and a 1."""
    is_old = content[1:4] in (b"\1\1\0", b"\2\1\0") and 104 <= content[0] <= 115
    return is_old or content.startswith(b"<stata_dta>")


def read(name: str, content: bytes, encoding: str | None) -> Table:
    # Only deflated files can swell. Others may well have many wide and empty text variables.
    most_bytes = limits.UNPACKED_MEGABYTES * 1e6 if content.startswith(_DEFLATED) else math.inf
    kind = "an SPSS" if is_spss(content) else "a Stata"
    failure = f"{name} cannot be opened as {kind} file. Save it again, or pick its encoding."
    arguments = is_spss(content), _ICONV_NAMES.get(encoding or "", encoding)
    rows, columns, size, parsed = isolated.call(
        native.labelled, content, *arguments, limits.SHEET_CELLS, most_bytes, failure=failure
    )
    limits.check_columns(columns, name)
    limits.check(rows * columns, limits.SHEET_CELLS, name, "cells", limits.FEWER_COLUMNS)
    if size > most_bytes:
        limits.check_unpacked(size, name, limits.FEWER_COLUMNS)
    cells, value_labels = parsed
    table = grid.of_frame(name, pd.DataFrame(cells))
    uncoded = {title: table.columns[title] for title in value_labels if title in table.columns}
    orders = {}
    for title, column in uncoded.items():
        words = {
            grid.as_text(code): grid.as_text(word) for code, word in value_labels[title].items()
        }
        table.columns[title] = column.relabelled([words.get(code, code) for code in column.labels])
        codes = table.ordered(column).values
        orders[title] = tuple(dict.fromkeys(words.get(code, code) for code in codes))
    return replace(table, uncoded=uncoded, origin=Origin(orders=orders))
