"""A questionnaire before it is answered: who is shown which alternatives, in which tasks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Integers, starts_of
from conjoint_core.errors import InputError
from conjoint_core.wording import alternatives

NOT_SHOWN = -1  # in place of a level's code
BLANK_LABEL = "(blank)"
DOES_NOT_APPLY = "(does not apply)"  # in place of a product's level


@dataclass(frozen=True)
class Condition:
    """An attribute applies only to the products that have one of these levels of its parent."""

    parent: str
    levels: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.parent} is {alternatives(self.levels)}"


@dataclass(frozen=True)
class Restriction:
    """A level of an `attribute` was tested with only some levels of an `other`. All by position."""

    attribute: int
    level: int
    other: int
    tested: tuple[int, ...]  # rising


@dataclass(frozen=True)
class Attribute:
    """A product feature, with its levels in natural order.

    `values` holds each level's amount when all are numbers. A linear attribute gets one slope
    on that amount in place of one partworth a level. Under the `order` 1, nobody likes a later
    level less than an earlier one; under −1, nobody likes it more. With a `condition` it is
    alternative-specific, and `NOT_SHOWN` in the products that it does not apply to.
    """

    name: str
    levels: tuple[str, ...]
    values: tuple[float, ...] | None = None
    linear: bool = False
    order: int = 0
    condition: Condition | None = None

    @property
    def reported_levels(self) -> tuple[str, ...]:
        """The levels that results name: for a linear attribute, the two ends of its line."""
        return (self.levels[0], self.levels[-1]) if self.linear else self.levels


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """One row per alternative shown, sorted by respondent, task and position.

    Before fieldwork, each "respondent" is a version of the questionnaire.
    """

    attributes: tuple[Attribute, ...]
    codes: NDArray[np.int32]  # (rows, attributes) index into the levels, or NOT_SHOWN
    is_none: Flags  # (rows,) the None option, which shows no level
    has_none: bool  # whether the survey offers None, in these tasks or others
    task_starts: Integers  # (tasks + 1,) each task's first row, and then the number of rows
    respondent_starts: Integers  # (respondents + 1,) each respondent's first task, likewise
    places: NDArray[np.signedinteger] | None = None  # (rows,) from 0, where some can be absent
    unshown: tuple[tuple[str, str], ...] = ()  # attributes and levels that only a labels file has
    restrictions: tuple[Restriction, ...] = ()  # as `find_restrictions` gives them

    @property
    def n_respondents(self) -> int:
        return len(self.respondent_starts) - 1

    @property
    def n_tasks(self) -> int:
        return len(self.task_starts) - 1

    @property
    def task_sizes(self) -> Integers:
        """The number of alternatives in each task, None included."""
        return np.diff(self.task_starts)

    @property
    def task_counts(self) -> Integers:
        """The number of each respondent's tasks, dual responses included."""
        return np.diff(self.respondent_starts)

    @property
    def task_respondents(self) -> Integers:
        """Each task's respondent, by position."""
        return np.repeat(np.arange(self.n_respondents), self.task_counts)

    @property
    def respondent_row_starts(self) -> Integers:
        """Each respondent's first row, and then the number of rows."""
        return self.task_starts[self.respondent_starts]

    def attribute_index(self, name: str) -> int:
        names = [attribute.name for attribute in self.attributes]
        if name not in names:
            raise InputError(f"There is no attribute “{name}”; there are {', '.join(names)}.")
        return names.index(name)

    def rows_of(self, tasks: Flags) -> Flags:
        """Flag the rows that belong to the flagged tasks."""
        return np.repeat(tasks, self.task_sizes)

    @property
    def positions(self) -> Integers:
        """Each product's position in its task, from 0; −1 for None."""
        products_before = starts_of(~self.is_none)
        before_the_task = np.repeat(products_before[self.task_starts[:-1]], self.task_sizes)
        counted = products_before[:-1] - before_the_task
        return np.where(self.is_none, -1, counted if self.places is None else self.places)

    def task_table(self, task: int) -> pd.DataFrame:
        """One task as a respondent sees it: a row per attribute, a column per alternative."""
        rows = slice(self.task_starts[task], self.task_starts[task + 1])
        numbers = np.cumsum(~self.is_none[rows]) if self.places is None else self.places[rows] + 1
        return pd.DataFrame(
            [
                [attribute.levels[code] if code != NOT_SHOWN else "" for code in codes]
                for attribute, codes in zip(self.attributes, self.codes[rows].T, strict=True)
            ],
            index=[attribute.name for attribute in self.attributes],
            columns=[
                "None" if is_none else f"Option {number}"
                for is_none, number in zip(self.is_none[rows], numbers, strict=True)
            ],
        )
