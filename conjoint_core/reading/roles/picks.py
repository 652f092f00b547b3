"""Which rows of a long table an answer column picks.

`tasks` numbers each row's task from 0.
"""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column


class Marks(NamedTuple):
    yes: Flags
    unreadable: Flags  # neither yes nor no


def marks(answer: Column, tasks: Integers) -> Marks | None:
    """Read an answer as a yes or no on each row. None if it names alternatives instead."""
    sizes = np.bincount(tasks)
    yes = answer.where(cells.flag)
    unreadable = answer.where(lambda label: cells.flag(label) is None)
    # An answer that fills a whole task, such as 1, 1, 1 or 2, 2, 2, is an alternative's number.
    if sizes.min() > 1 and np.mean(np.bincount(tasks, yes) == sizes) > 0.1:
        return None
    if unreadable.sum() > 3:
        per_task = np.bincount(tasks, unreadable)
        if ((per_task == 0) | (per_task == sizes)).all():
            return None
    if unreadable.sum() <= 0.1 * yes.sum():
        return Marks(yes, unreadable)
    if len(answer.values) == 2 and answer.is_full:  # such as 1 = yes and 2 = no
        once_a_task = [code for code in (1, 2) if share_with_one(answer.codes == code, tasks) > 0.9]
        if len(once_a_task) == 1:
            return Marks(answer.codes == once_a_task[0], np.zeros_like(unreadable))
    return None


def share_with_one(flagged: Flags, tasks: Integers) -> float:
    """The share of tasks with exactly one flagged row."""
    return float(np.mean(np.bincount(tasks, flagged) == 1))


def chosen_rows(answer: Column, tasks: Integers, alternative: Column | None) -> Flags:
    """Flag the chosen rows.

    The answer is a yes or no on every row, or else names the chosen alternative on some or all
    of a task's rows. A task that names two has both flagged.
    """
    if marked := marks(answer, tasks):
        return marked.yes
    if alternative is None:
        alternative = Column.numbers("", groups.positions(tasks))
    keys = [cells.key(label) for label in alternative.labels]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    shown = np.array([numbers[key] for key in keys])[alternative.codes]
    named = np.array([numbers.get(cells.key(x), BLANK) for x in answer.labels])[answer.codes]
    offsets = tasks * len(numbers)  # so that one number stands for a task and an alternative
    return np.isin(offsets + shown, (offsets + named)[named != BLANK])
