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


def to_csv(numbers: pd.DataFrame) -> bytes:
    """A table of numbers with labelled rows and columns, in the UTF-8 that Excel recognises."""
    labelled = numbers.rename(index=_as_text, columns=_as_text)
    return labelled.to_csv(float_format="%.10g", lineterminator="\n").encode("utf-8-sig")
