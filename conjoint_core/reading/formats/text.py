"""Text files: cells between separators, or Sawtooth's .cho and .att."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import att, cho, grid
from conjoint_core.reading.options import SEPARATORS
from conjoint_core.reading.roles import other_methods
from conjoint_core.reading.tables.table import Table

_SAMPLE_CHARACTERS = 200_000
_SNIFFED_CHARACTERS = 8_000
_SNIFFED_ROWS = 200
_ANY_BYTES = "latin-1"
_BOX = re.compile(r"[1-9][0-9]?")


def read(name: str, content: bytes, encoding: str | None, separator: str | None) -> Table:
    if name.casefold().endswith(".chs"):
        raise other_methods.refusal(name, other_methods.CONSTANT_SUM, "it is a .chs file")
    rows = max(content.count(b"\n"), content.count(b"\r"))
    if rows > limits.ROWS + grid.HEADER_WITHIN:
        limits.check_rows(rows, name)
    encoding, sample = _decode(name, content, encoding)
    if att.is_att(name):
        return att.read(name, sample)
    if cho.is_cho(name, sample[:_SNIFFED_CHARACTERS]):
        return cho.to_long(name, sample)
    sample = sample[:_SAMPLE_CHARACTERS]
    separator = SEPARATORS[separator] if separator else _separator(sample)
    try:
        lines = csv.reader(
            io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = [len(line) for line in islice(lines, grid.HEADER_WITHIN)]
        width = max(widths, default=0)
        limits.check_columns(width, name)
        limits.check(rows * width, limits.CELLS, name, "cells", limits.FEWER_COLUMNS)
        frame = pd.read_csv(
            io.BytesIO(content),
            encoding=encoding,
            sep=separator,
            header=None,
            names=range(width + 1),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise _malformed(name, str(error), separator) from error

    columns = grid.columns_of(frame)
    header = grid.find_header(name, columns)
    for column in columns[widths[header] :]:
        if len(overflowing := np.flatnonzero(column.codes[header:])):
            raise _malformed(name, f"in line {header + overflowing[0] + 1}", separator)
    table = grid.under_header(name, columns, header, np.arange(1, len(frame) + 1))
    return replace(table, decimal=_decimal_mark(table, separator))


def _separator(sample: str) -> str:
    """The separator under which most rows have the same number of cells, and more than one."""

    def evenness(separator: str) -> float:
        lines = csv.reader(
            io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths: list[int] = []
        with suppress(csv.Error):
            widths.extend(len(line) for line in islice(lines, _SNIFFED_ROWS) if line)
        for width, count in Counter(width for width in widths if width > 1).most_common(1):
            # Decimal commas split the rows evenly too, but not the header.
            header_bonus = 0.3 if widths[0] == width else 0
            return (count / len(widths) + header_bonus) * (1 - 1 / width)
        return 0.0

    return max(",;\t|", key=evenness)


def _may_be_ticks(label: str) -> bool:
    """Whether it could list the ticked boxes of a question, as “1,3” does."""
    boxes = label.split(",")
    return all(map(_BOX.fullmatch, boxes)) and all(a < b for a, b in pairwise(map(int, boxes)))


def _decimal_mark(table: Table, separator: str) -> str | None:
    """The file's decimal mark, from the columns that prove one or else from its separator."""
    proofs = {column: mark for column in table.columns.values() if (mark := column.proven_mark())}
    sure = {
        mark
        for column, mark in proofs.items()
        if mark == "." or not all(_may_be_ticks(x) for x in column.values if "," in x)
    }
    if sure:
        return sure.pop() if len(sure) == 1 else "."
    return "." if separator == "," and not proofs else None


def _decode(name: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    """The file's encoding and text."""
    if encoding:
        try:
            return encoding, content.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"{name} is not in the encoding {encoding}. Pick another.") from error
    # A byte-order mark, or else the first that fits. Detectors take UTF-8's “€” for “â‚¬”.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", _ANY_BYTES])
    encoding, text = decoded.original_encoding or "utf-8", decoded.unicode_markup or ""
    if encoding == _ANY_BYTES or "\0" in text:
        raise InputError(
            f"{name} is neither a workbook nor text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as “CSV UTF-8” or as an Excel workbook, or pick its encoding."
        )
    return encoding, text


def _malformed(name: str, problem: str, separator: str) -> InputError:
    if line := re.search(r"in line (\d+)", problem):
        return InputError(
            f"Row {line[1]} of {name} has more cells than the header. Put quotation marks around "
            f"any text that contains “{separator}”, or save the file again from a spreadsheet."
        )
    row = re.search(r"at row (\d+)", problem)
    place = f"row {int(row[1]) + 1} of {name}" if row else name
    return InputError(f"A quotation mark in {place} is never closed. Close it or remove it.")
