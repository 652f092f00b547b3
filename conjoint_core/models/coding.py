"""From levels to the numbers that models see, and from their coefficients back to partworths.

Every level has a column, holding 1 or 0 less 1/levels. A linear attribute has one standardised
column. An attribute that is not shown is all zeros, and None is all zeros plus a column of its
own. No level is a reference, so results do not depend on level order or currency.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers, starts_of
from conjoint_core.data.design import NOT_SHOWN, Design
from conjoint_core.data.study import Study
from conjoint_core.solvers.compiled.compiling import compiled
from conjoint_core.solvers.compiled.simd import aligned
from conjoint_core.threads import parallel_map

_NOISE = 1e-10
_AT_ONCE, _STRIPES = 20_000, 8


class Coding(NamedTuple):
    """Look-up tables, with the levels of all attributes numbered one after another."""

    first_levels: Integers  # (attributes + 1,)
    first_columns: Integers  # (attributes + 1,) the last is the None column
    columns: Integers  # (levels,) where each level puts its value
    values: Floats  # (levels,)
    centres: Floats  # (columns,) taken off when the column's attribute is shown

    @property
    def width(self) -> int:
        return len(self.centres)

    @property
    def has_none(self) -> bool:
        return bool(self.width > self.first_columns[-1])


def coding_of(design: Design, *, standardise: bool = True) -> Coding:
    """The coding of a design, with linear attributes standardised over its own rows."""
    columns: list[int] = []
    values: list[float] = []
    centres: list[float] = []
    for index, attribute in enumerate(design.attributes):
        first, count = len(centres), len(attribute.levels)
        if attribute.linear:
            amounts = np.array(attribute.values)
            codes = design.codes[:, index]
            shown = amounts[codes[codes != NOT_SHOWN]]
            if not len(shown) or shown.min() == shown.max():
                shown = amounts
            columns += [first] * count
            standard = (amounts - shown.mean()) / (shown.std() or 1.0)
            values += (standard if standardise else amounts).tolist()
            centres += [0.0]
        else:
            columns += range(first, first + count)
            values += [1.0] * count
            centres += [1 / count] * count
    sizes = np.array([len(attribute.levels) for attribute in design.attributes])
    linear = np.array([attribute.linear for attribute in design.attributes])
    return Coding(
        first_levels=starts_of(sizes),
        first_columns=starts_of(np.where(linear, 1, sizes)),
        columns=np.array(columns, dtype=np.int64),
        values=np.array(values),
        centres=np.array(centres + [0.0] * design.has_none),
    )


@compiled
def _subtract(
    coding: Coding,
    codes: NDArray[np.int32],
    is_none: Flags,
    winners: Integers,
    losers: Integers,
    out: Floats,
) -> None:
    first_levels, first_columns, columns, values, centres = coding
    for pair in range(len(out)):
        winner, loser, row = winners[pair], losers[pair], out[pair]
        for attribute in range(codes.shape[1]):
            won, lost = codes[winner, attribute], codes[loser, attribute]
            # Unsigned indices spare the test for negative ones.
            if won != NOT_SHOWN:
                level = np.uint64(first_levels[attribute] + won)
                row[np.uint64(columns[level])] = values[level]
            if lost != NOT_SHOWN:
                level = np.uint64(first_levels[attribute] + lost)
                row[np.uint64(columns[level])] -= values[level]
            if (won == NOT_SHOWN) != (lost == NOT_SHOWN):  # otherwise the centres cancel
                sign = 1.0 if won == NOT_SHOWN else -1.0
                for j in range(first_columns[attribute], first_columns[attribute + 1]):
                    row[j] += sign * centres[j]
        if is_none[winner] != is_none[loser]:
            row[-1] = 1.0 if is_none[winner] else -1.0


@compiled
def _score(
    coding: Coding,
    codes: NDArray[np.int32],
    is_none: Flags,
    starts: Integers,
    coefficients: Floats,
    out: Floats,
) -> None:
    for person in range(len(coefficients)):
        for row in range(starts[person], starts[person + 1]):
            total = coefficients[person, -1] if is_none[row] else 0.0
            for attribute in range(codes.shape[1]):
                if codes[row, attribute] != NOT_SHOWN:
                    level = coding.first_levels[attribute] + codes[row, attribute]
                    total += coefficients[person, coding.columns[level]] * coding.values[level]
            out[row] = total


@compiled
def centre(coding: Coding, coefficients: Floats) -> None:
    """Make each attribute's coefficients sum to zero, in place. No utility changes."""
    for person in coefficients:
        for attribute in range(len(coding.first_columns) - 1):
            own = range(coding.first_columns[attribute], coding.first_columns[attribute + 1])
            mean = 0.0
            for j in own:
                mean += coding.centres[j] * person[j]
            for j in own:
                person[j] -= mean


def score(coding: Coding, design: Design, coefficients: Floats) -> Floats:
    """Each row's utility under its respondent's coefficients, which have been through `centre`."""
    out = np.empty(len(design.codes))
    starts = design.respondent_row_starts
    _score(coding, design.codes, design.is_none, starts, np.ascontiguousarray(coefficients), out)
    return out


def coded_rows(coding: Coding, design: Design, rows: Integers) -> Floats:
    """These rows' coded columns: their differences from a row that shows nothing."""
    codes = np.vstack([design.codes[rows], np.full_like(design.codes[:1], NOT_SHOWN)])
    is_none, out = np.append(design.is_none[rows], False), np.zeros((len(rows), coding.width))
    _subtract(coding, codes, is_none, np.arange(len(rows)), np.full(len(rows), len(rows)), out)
    return out


def level_utilities(coding: Coding, design: Design, coefficients: Floats) -> Floats:
    """Weights as the utility of each reported level, and then of None."""
    levels = np.concatenate(
        [
            [first, last - 1] if attribute.linear else np.arange(first, last)
            for attribute, first, last in zip(
                design.attributes, coding.first_levels, coding.first_levels[1:], strict=False
            )
        ]
    )
    utilities = coefficients[:, coding.columns[levels]] * coding.values[levels]
    utilities = np.hstack([utilities, coefficients[:, coding.first_columns[-1] :]])
    # Rounding noise must not be scaled up into preferences.
    utilities[np.abs(utilities) < _NOISE * np.abs(utilities).max()] = 0.0
    return utilities


class Pairs:
    """Chosen minus each other alternative, as a matrix whose rows are made when asked for.

    In a design without answers, each task's first alternative stands in for the chosen one.
    """

    def __init__(self, design: Design, coding: Coding) -> None:
        self._design, self.coding = design, coding
        self._sizes = design.task_sizes - 1
        chosen = design.chosen_rows if isinstance(design, Study) else design.task_starts[:-1]
        others = np.ones(len(design.codes), dtype=np.bool_)
        others[chosen] = False
        self.winners = np.repeat(chosen, self._sizes)
        self.losers = np.flatnonzero(others)
        self.task_starts = starts_of(self._sizes)
        self.respondent_starts = self.task_starts[design.respondent_starts]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.losers), self.coding.width

    def __getitem__(self, rows: slice | Integers, /) -> Floats:
        winners, losers = (np.ascontiguousarray(x[rows]) for x in (self.winners, self.losers))
        out = aligned(len(losers), self.coding.width, zeroed=True)
        _subtract(self.coding, self._design.codes, self._design.is_none, winners, losers, out)
        return out

    def parts(self) -> Iterator[Floats]:
        """All rows, some thousands at a time."""
        return (self[first : first + _AT_ONCE] for first in range(0, len(self.losers), _AT_ONCE))

    def gram(self) -> Floats:
        """Σ d·dᵀ"""
        firsts = range(0, len(self.losers), _AT_ONCE)

        def total(own: range) -> Floats:
            return np.asarray(sum((rows := self[i : i + _AT_ONCE]).T @ rows for i in own))

        # On our threads, since those of BLAS stall each other on a busy machine.
        stripes = [firsts[first::_STRIPES] for first in range(min(_STRIPES, len(firsts)))]
        return np.asarray(sum(parallel_map(total, stripes)))

    def of_tasks(self, tasks: Flags) -> Flags:
        """Flag the pairs that come from the flagged tasks."""
        return np.repeat(tasks, self._sizes)
