"""Facts about a long table that guessing roles and building the study both need."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading import cells
from conjoint_core.reading.table import BLANK, Column

_PLACEHOLDERS = cells.MISSING | {
    "0",
    "0.0",
    "0,0",
    "0.00",
    "0,00",
    "no choice",
    "opt out",
    "neither",
}


def group(groups: np.ndarray, column: Column) -> Integers:
    """Split groups by a column's cells; number the parts from 0, in order of appearance."""
    return pd.factorize(groups.astype(np.int64) * len(column.labels) + column.codes)[0]


def per_group(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each group, its first code that is not blank, or blank."""
    filled = np.flatnonzero(codes != BLANK)[::-1]
    found = np.zeros(groups.max(initial=-1) + 1, dtype=codes.dtype)
    found[groups[filled]] = codes[filled]
    return found


def disagreeing(groups: np.ndarray, codes: np.ndarray) -> Flags:
    """Flag the filled cells that differ from the first filled one of their group."""
    return (codes != BLANK) & (codes != per_group(groups, codes)[groups])


def positions(tasks: Integers) -> Integers:
    """Each row's place in its task, from 1, in file order."""
    return np.asarray(pd.Series(tasks).groupby(tasks).cumcount() + 1)


def says_yes_or_no(answer: Column) -> bool:
    """Whether an answer column holds yes and no, apart from slips, or names alternatives."""
    others = np.count_nonzero(answer.where(lambda label: cells.flag(label) is None))
    return bool(others <= 0.1 * np.count_nonzero(answer.where(cells.flag)))


def chosen_rows(answer: Column, tasks: Integers, alternative: Column | None) -> Flags:
    """Flag the chosen rows.

    The answer is a yes or no on every row, or else names the chosen alternative on some or all
    of a task's rows. A task that names two has both flagged.
    """
    if says_yes_or_no(answer):
        return answer.where(cells.flag)
    names = [key(label) for label in answer.labels]
    if alternative is None:
        own, own_names = positions(tasks), [str(n) for n in range(np.bincount(tasks).max() + 1)]
    else:
        own = alternative.codes.astype(np.int64)
        own_names = [key(label) for label in alternative.labels]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(["", *own_names]))}
    named = np.array([numbers.get(name, BLANK) for name in names])[answer.codes]
    shown = np.array([numbers[name] for name in own_names])[own]
    pairs = tasks * len(numbers)
    return np.isin(pairs + shown, (pairs + named)[named != BLANK])


def key(label: str) -> str:
    """A label as answers and alternatives are matched: “2.0” is “2”, and “NA” is blank."""
    word = label.casefold().removesuffix(".0").removesuffix(",0")
    return "" if word in cells.MISSING else word


def _is_placeholder(label: str) -> bool:
    word = label.casefold()
    return word in _PLACEHOLDERS or word == "none" or word.startswith(("none ", "none:"))


def none_rows(flag: Column | None, attributes: Sequence[Column], tasks: Integers) -> Flags:
    """The None rows: those flagged, or else those that hold nothing but blanks, zeros or “None”.

    A real product can look like that too, so some attribute must use such a cell on these rows
    only, or every task must have exactly one of them.
    """
    if flag:
        return flag.where(cells.flag)
    empty = [column.where(_is_placeholder) for column in attributes]
    rows = np.logical_and.reduce([np.ones(len(tasks), dtype=np.bool_), *empty])
    counts = np.bincount(tasks, rows)
    if not attributes or not (counts.mean() >= 0.5 or rows.sum() >= max(3, 0.05 * len(counts))):
        return np.zeros_like(rows)  # a stray empty row is a slip
    own_cell = any(
        not np.isin(column.codes[~rows], column.codes[rows]).any() for column in attributes
    )
    blank = all((column.codes[rows] == BLANK).all() for column in attributes)
    likely = blank or (len(attributes) > 1 and (own_cell or (counts == 1).all()))
    return rows & bool(likely)
