"""A column's labels as numbers, checked before anything is computed with them."""

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

_HUGE = 1e30


def required(
    table: Table, column: Column, rows: Integers, purpose: str, *, any_scale: bool = False
) -> Floats:
    """The number behind each label, where every label but the blank must be one.

    `rows` has the table's row behind each of the column's cells. With `any_scale`, a factor of
    1,000 on all numbers changes no result, which is so for survey weights but not for prices.
    """
    amounts = table.amounts(column)
    is_text = np.isnan(amounts)[column.codes] & (column.codes != BLANK)
    if is_text.any():
        row = int(is_text.argmax())
        raise InputError(
            f"“{column.name}” is {purpose}, so it needs numbers in one unit, but "
            f"{table.place(rows[row])} has “{column.text(row)}”. Correct the cell, or give the "
            "column another role."
        )
    if table.decimal or column.proven_mark():
        return amounts
    ambiguous = np.isfinite(amounts) & (table.amounts(column, ",") != amounts)
    if not ambiguous.any() or (any_scale and ambiguous[1:].all()):
        return amounts
    row = int(ambiguous[column.codes].argmax())
    raise QuestionError(
        f"“{column.text(row)}” in column “{column.name}”, {table.place(rows[row])}, could have a "
        "decimal mark or a thousands separator.",
        option="decimal",
        answers={".": "The decimal mark is a point", ",": "The decimal mark is a comma"},
    )


def check_size(table: Table, column: Column, amounts: Floats) -> None:
    """Refuse numbers whose squares would overflow or vanish."""
    largest = np.abs(amounts).max()
    if not 1 / _HUGE < largest < _HUGE:
        raise InputError(
            f"The largest number in “{column.name}” of {table.name} is {largest:g}, too extreme to "
            "compute with. Correct it, or use another unit."
        )
