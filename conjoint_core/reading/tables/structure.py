"""Facts about a long table that guessing roles and building the study both need."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.table import BLANK, Column

ENOUGH = 20  # tasks, people or rows, before a pattern is more than coincidence
_ZERO = re.compile(r"0+([.,]0*)?")
_NONE_WORDS = re.compile(
    r"(none|neither|opt.?out|no.?(choice|purchase|buy)|i (would ?n.?t|would not|choose none))\b"
)
UNANSWERED = "-99"  # Qualtrics' code for a question that was seen and skipped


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


def yes_and_no(answer: Column, tasks: Integers) -> tuple[Flags, Flags] | None:
    """The rows that say yes and those that say neither; None if the answers name alternatives."""
    sizes = np.bincount(tasks)
    yes, odd = answer.where(cells.flag), answer.where(lambda label: cells.flag(label) is None)
    if np.mean(np.bincount(tasks, yes) == sizes) > 0.1 and sizes.min() > 1:
        return None  # a whole task says 1: that is an alternative's number
    if odd.any() and (np.bincount(tasks, odd)[tasks] == odd * sizes[tasks]).all() and odd.sum() > 3:
        return None  # so is any other answer that fills whole tasks
    if odd.sum() <= 0.1 * yes.sum():
        return yes, odd
    if len(answer.values) == 2 and answer.codes.all():  # such as 1 = yes and 2 = no
        once = [c for c in (1, 2) if np.mean(np.bincount(tasks, answer.codes == c) == 1) > 0.9]
        if len(once) == 1:
            return answer.codes == once[0], np.zeros_like(odd)
    return None


def chosen_rows(answer: Column, tasks: Integers, alternative: Column | None) -> Flags:
    """Flag the chosen rows.

    The answer is a yes or no on every row, or else names the chosen alternative on some or all
    of a task's rows. A task that names two has both flagged.
    """
    if flags := yes_and_no(answer, tasks):
        return flags[0]
    names = [key(label) for label in answer.labels]
    if alternative is None:
        own, own_names = positions(tasks), ["", *map(str, range(1, np.bincount(tasks).max() + 1))]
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


def says_none(label: str) -> bool:
    return bool(_NONE_WORDS.match(label.casefold()))


def says_holdout(label: str) -> bool | None:
    """Whether a cell marks its row as held out; None if it says neither."""
    word = label.casefold()
    if word in ("test", "testing", "holdout", "fixed"):
        return True
    return False if word in ("train", "training", "estimation", "random") else cells.flag(word)


def is_placeholder(label: str) -> bool:
    """Whether a cell is of the kind that fills a None row."""
    return not key(label) or bool(_ZERO.fullmatch(label)) or says_none(label)


def none_rows(
    flag: Column | None, alternative: Column | None, attributes: Sequence[Column], tasks: Integers
) -> Flags:
    """The None rows: flagged, named so, or holding nothing but blanks, zeros and “None”."""
    if flag:
        return flag.where(cells.flag)
    attributes = [c for c in attributes if not alternative or c.name != alternative.name]
    nothing = np.zeros(len(tasks), dtype=np.bool_)

    def plausible(rows: Flags) -> bool:
        """A stray empty row is a slip, and rows that differ are products."""
        common = rows.sum() >= min(0.5 * (tasks.max() + 1), max(3, 0.05 * tasks.max()))
        labels = (column.take(rows).labels for column in attributes)
        return bool(common) and all(sum(not is_placeholder(x) for x in own) <= 1 for own in labels)

    if alternative and plausible(named := alternative.where(says_none)):
        return named
    if not attributes:
        return nothing
    # Mostly empty rows, whatever a constant or a position column says on them.
    gaps = np.zeros(len(tasks), dtype=np.int16)
    for column in attributes:
        gaps += column.codes == BLANK
    if plausible(rows := gaps >= max(min(2, len(attributes)), len(attributes) - 2)):
        return rows
    empty = np.logical_and.reduce([column.where(is_placeholder) for column in attributes])
    # A real product can be all zeros, so some attribute must use its placeholder on these rows
    # only, or every task must have exactly one of them.
    if len(attributes) > 1 and plausible(empty):
        own_cell = any(not np.isin(c.codes[~empty], c.codes[empty]).any() for c in attributes)
        if own_cell or (np.bincount(tasks, empty) == 1).all():
            return empty
    # An alternative that ends every task and shares no cell with a product is None by any name.
    last = np.append(np.diff(tasks) != 0, True)
    alike = (
        len(attributes) > 1
        and tasks.max() >= ENOUGH
        and all(np.ptp(c.codes[last]) == 0 for c in attributes)
    )
    if alike and not any((c.codes[~last] == c.codes[last][0]).any() for c in attributes):
        return last
    return nothing
