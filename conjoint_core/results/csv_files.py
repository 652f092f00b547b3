"""Results as files."""

import re

import pandas as pd

_LOOKS_LIKE_A_FORMULA = re.compile(r"[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")


def _as_text(label: object) -> str:
    """A label that a spreadsheet will show, and not run."""
    text = str(label)
    runs = _LOOKS_LIKE_A_FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def _cell(value: object) -> object:
    return _as_text(value) if isinstance(value, str) else value


def to_csv(table: pd.DataFrame) -> bytes:
    """A table with labelled rows and columns, in the UTF-8 that Excel recognises."""
    safe = table.rename(index=_cell, columns=_as_text)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, safe.iloc[:, place].map(_cell).array)
    return safe.to_csv(float_format="%.10g", lineterminator="\n").encode("utf-8-sig")
