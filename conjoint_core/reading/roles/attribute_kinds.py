"""Whether a column that differs between products has levels, is an amount, or only numbers them."""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import limits
from conjoint_core.reading.roles import names
from conjoint_core.reading.roles.column_kinds import MOST_NUMERIC_LEVELS
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

_MOST_PLAIN_CODES = 40  # so many whole numbers from 0 or 1, without gaps, are codes under any name
_BARCODE_DIGITS = 8
_JUMPY = 4  # standard deviations


def attribute_role(table: Table, column: Column) -> Role:
    """Linear for many amounts; otherwise levels."""
    column = table.tidy(column)
    amounts = _amounts(table, column)
    if len(amounts) <= max(MOST_NUMERIC_LEVELS, 0.8 * len(column.values)):
        return Role.LEVELS
    if len(amounts) <= _MOST_PLAIN_CODES and amounts[0] in (0, 1) and _has_no_gaps(amounts):
        return Role.LEVELS
    if not _could_be_codes(column):
        return Role.LINEAR
    lengths = set(map(len, column.values))
    is_barcode = min(lengths) >= _BARCODE_DIGITS and np.mean(amounts % 10 == 0) < 0.5
    is_padded = len(lengths) == 1 and any(label.startswith("0") for label in column.values)
    is_named = names.mentions(column.name, f"{names.PRODUCT_WORDS}|id")
    return Role.LEVELS if is_barcode or is_padded or is_named else Role.LINEAR


def ask_if_codes(roles: Roles, column: Column, chosen: Flags) -> None:
    """Ask about would-be amounts that count from 1, or whose appeal jumps from one to the next."""
    if not _could_be_codes(column) or len(column.values) > limits.LEVELS:
        return
    amounts = _amounts(roles.table, column)
    counts = np.bincount(column.codes)[1:]
    is_balanced = counts.std() < 0.75 * counts.mean()  # as a design shows its products
    jumps = is_balanced and _jumpiness(roles.table, column, chosen) > _JUMPY
    if not jumps and not (amounts[0] in (0, 1) and _has_no_gaps(amounts)):
        return
    offers = {
        Role.LEVELS: "They are codes, each with its own partworth",
        Role.LINEAR: "They are amounts, with one slope",
    }
    raise roles.question(
        f"“{column.name}” in {roles.table.name} has {len(amounts):,} whole numbers from "
        f"{amounts[0]:.0f} to {amounts[-1]:.0f}. Are they codes, as of products, or amounts?",
        column,
        offers if jumps else dict(reversed(offers.items())),
    )


def numbers_the_profiles(table: Table, column: Column, others: Sequence[Column]) -> bool:
    """Whether the column is a code for each combination of the other attributes."""
    if len(column.values) <= MOST_NUMERIC_LEVELS or len(others) < 2 or not _could_be_codes(column):
        return False
    if attribute_role(table, column) == Role.LINEAR and not _has_no_gaps(_amounts(table, column)):
        return False
    return all(groups.is_constant(column.codes, other.codes) for other in others)


def _amounts(table: Table, column: Column) -> Floats:
    amounts = table.amounts(column)
    return np.sort(amounts[np.isfinite(amounts)])


def _has_no_gaps(amounts: Floats) -> bool:
    return bool((np.diff(amounts) == 1).all())


def _could_be_codes(column: Column) -> bool:
    """Bare whole numbers that recur, under a name that is not an amount's."""
    return (
        len(column.codes) >= 3 * len(column.values)
        and all(map(str.isdecimal, column.values))
        and not names.mentions(column.name, names.AMOUNT_WORDS)
    )


def _jumpiness(table: Table, column: Column, chosen: Flags) -> float:
    """How much more the shares chosen of neighbouring numbers differ than chance allows.

    It is a chi-squared sum over disjoint pairs of neighbours, in standard deviations above its
    mean. An amount's appeal changes smoothly, which gives about 0.
    """
    column = table.ordered(column, by_value=True)
    shown = np.bincount(column.codes)[1:]
    shares = np.bincount(column.codes, chosen)[1:] / shown
    pairs, mean = len(shown) // 2, chosen.mean()
    lower, upper = slice(0, 2 * pairs, 2), slice(1, 2 * pairs, 2)
    variances = mean * (1 - mean) * (1 / shown[lower] + 1 / shown[upper])
    if not variances.all():
        return 0.0
    # Taking out the usual step keeps a steep slope in a large study from counting.
    steps = shares[upper] - shares[lower]
    chi_squared = ((steps - np.median(steps)) ** 2 / variances).sum()
    return float((chi_squared - pairs) / np.sqrt(2 * pairs))
