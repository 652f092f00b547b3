"""From levels to the numbers that models see, and from their coefficients back to partworths.

Every level has a column, holding 1 or 0 less 1/levels. A linear attribute has one standardised
column. An attribute that is not shown is all zeros, and None is all zeros plus a column of its
own. No level is a reference, so results do not depend on level order or currency.

An interaction is coded as one more attribute, whose levels are the pairs of its two attributes'.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers, starts_of
from conjoint_core.data import limits
from conjoint_core.data.design import NOT_SHOWN, Attribute, Design
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.results.partworths import Partworths
from conjoint_core.solvers.compiled.compiling import compiled
from conjoint_core.solvers.compiled.simd import aligned
from conjoint_core.threads import parallel_map

Interactions = tuple[tuple[str, str], ...]  # pairs of attribute names

_NOISE = 1e-10
_AT_ONCE, _STRIPES = 20_000, 8


class Coding(NamedTuple):
    """Look-up tables, with the levels of all attributes numbered one after another."""

    first_levels: Integers  # (attributes + 1,)
    first_columns: Integers  # (attributes + 1,) the last is the None column
    columns: Integers  # (levels,) where each level puts its value
    values: Floats  # (levels,)
    centres: Floats  # (columns,) taken off when the column's attribute is shown
    pairs: Integers  # (interactions, 2) attributes; the tables above list these after the others

    @property
    def width(self) -> int:
        return len(self.centres)

    @property
    def has_none(self) -> bool:
        return bool(self.width > self.first_columns[-1])


class PairCoding(NamedTuple):
    """The look-up tables of one interaction. Levels a and b are cell a·(levels of b) + b."""

    columns: Integers  # (cells,)
    values: Floats  # (cells,)
    contrasts: Floats  # (columns, contrasts) orthonormal, and without the main effects


def _contrasts(count: int) -> Floats:
    """(count, count − 1): orthonormal columns that each sum to zero."""
    return np.linalg.qr(np.column_stack([np.ones(count), np.eye(count)])).Q[:, 1:]


def pair_coding(first: Attribute, second: Attribute) -> PairCoding:
    """A numeric attribute takes part by its linear trend alone, as in a price slope by brand."""

    def part(attribute: Attribute) -> PairCoding:
        count = len(attribute.levels)
        if attribute.values is None or np.ptp(attribute.values) == 0:
            return PairCoding(np.arange(count), np.ones(count), _contrasts(count))
        amounts = np.array(attribute.values)
        trend = (amounts - amounts.mean()) / amounts.std()
        return PairCoding(np.zeros(count, np.int64), trend, np.ones((1, 1)))

    one, other = part(first), part(second)
    return PairCoding(
        np.add.outer(one.columns * len(other.contrasts), other.columns).ravel(),
        np.outer(one.values, other.values).ravel(),
        np.asarray(np.kron(one.contrasts, other.contrasts), np.float64),
    )


def pair_size(first: Attribute, second: Attribute) -> tuple[int, int]:
    """The numbers of pairs of their values, and of their reported levels.

    Look at these before `pair_coding`, whose memory grows with the square of the second.
    """
    values = len(first.levels) * len(second.levels)
    return values, len(first.reported_levels) * len(second.reported_levels)


def pair_indices(design: Design, interactions: Interactions) -> Integers:
    """(interactions, 2) positions among the attributes; each pair once, in their order."""
    pairs = [tuple(sorted(map(design.attribute_index, names))) for names in interactions]
    for first, second in pairs:
        one, other = design.attributes[first], design.attributes[second]
        if first == second:
            raise InputError(f"An interaction needs two attributes, not “{one.name}” twice.")
        subject = f"“{one.name}” × “{other.name}”"
        values, levels = pair_size(one, other)
        limits.check(values, limits.PAIRS_OF_VALUES, subject, "pairs of values", "Round them.")
        limits.check(levels, limits.ALL_LEVELS, subject, "pairs of levels", "Leave it out.")
    return np.array(list(dict.fromkeys(pairs)), np.int64).reshape(-1, 2)


def coding_of(
    design: Design, *, standardise: bool = True, interactions: Interactions = ()
) -> Coding:
    """The coding of a design, with linear attributes standardised over its own rows."""
    sizes = [len(attribute.levels) for attribute in design.attributes]
    widths = [1 if attribute.linear else len(attribute.levels) for attribute in design.attributes]
    pairs = pair_indices(design, interactions)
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
    for first, second in pairs:
        pair = pair_coding(design.attributes[first], design.attributes[second])
        columns += (len(centres) + pair.columns).tolist()
        values += pair.values.tolist()
        centres += [0.0] * len(pair.contrasts)
        sizes.append(len(pair.columns))
        widths.append(len(pair.contrasts))
    return Coding(
        first_levels=starts_of(np.array(sizes)),
        first_columns=starts_of(np.array(widths)),
        columns=np.array(columns, dtype=np.int64),
        values=np.array(values),
        centres=np.array([*centres, 0.0] if design.has_none else centres),
        pairs=pairs,
    )


def contrast_blocks(design: Design, coding: Coding) -> Iterator[Floats]:
    """For each attribute, each interaction and None: what its columns can tell apart."""
    attributes = design.attributes
    for attribute in attributes:
        yield np.ones((1, 1)) if attribute.linear else _contrasts(len(attribute.levels))
    for first, second in coding.pairs:
        yield pair_coding(attributes[first], attributes[second]).contrasts
    if coding.has_none:
        yield np.ones((1, 1))


def _codes(coding: Coding, design: Design) -> NDArray[np.int32]:
    """Each row's level of each attribute, and then its cell of each interaction."""
    if len(coding.pairs) == 0:
        return design.codes
    first, second = (design.codes[:, side] for side in coding.pairs.T)
    cells = first * np.diff(coding.first_levels)[coding.pairs[:, 1]] + second
    cells[(first == NOT_SHOWN) | (second == NOT_SHOWN)] = NOT_SHOWN
    return np.ascontiguousarray(np.hstack([design.codes, cells]), np.int32)


@compiled
def _subtract(
    coding: Coding,
    codes: NDArray[np.int32],
    is_none: Flags,
    winners: Integers,
    losers: Integers,
    out: Floats,
) -> None:
    first_levels, first_columns, columns, values, centres, _ = coding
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
    _score(
        coding,
        _codes(coding, design),
        design.is_none,
        starts,
        np.ascontiguousarray(coefficients),
        out,
    )
    return out


def coded_rows(coding: Coding, design: Design, rows: Integers) -> Floats:
    """These rows' coded columns: their differences from a row that shows nothing."""
    codes = _codes(coding, design)
    codes = np.vstack([codes[rows], np.full_like(codes[:1], NOT_SHOWN)])
    is_none, out = np.append(design.is_none[rows], False), np.zeros((len(rows), coding.width))
    _subtract(coding, codes, is_none, np.arange(len(rows)), np.full(len(rows), len(rows)), out)
    return out


def level_utilities(coding: Coding, design: Design, coefficients: Floats) -> Floats:
    """Coefficients as the utility of each reported level, and then of None."""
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


def as_partworths(coding: Coding, study: Study, coefficients: Floats) -> Partworths:
    """The same, with the interactions."""
    attributes, tables = study.attributes, {}
    for index, (first, second) in enumerate(coding.pairs.tolist(), len(attributes)):
        numbers = np.arange(*coding.first_levels[index : index + 2])
        cells = numbers.reshape(len(attributes[first].levels), -1)
        cells = cells[[0, -1]] if attributes[first].linear else cells
        cells = cells[:, [0, -1]] if attributes[second].linear else cells
        tables[first, second] = coefficients[:, coding.columns[cells]] * coding.values[cells]
    return Partworths(study, level_utilities(coding, study, coefficients)).with_tables(tables)


def as_coefficients(coding: Coding, partworths: Partworths) -> Floats:
    """The reverse of `as_partworths`."""
    each_column = as_partworths(coding, partworths.study, np.eye(coding.width)).matrix
    return np.asarray(partworths.matrix @ np.linalg.pinv(each_column))


class Pairs:
    """Chosen minus each other alternative, as a matrix whose rows are made when asked for.

    In a design without answers, each task's first alternative stands in for the chosen one.
    """

    def __init__(self, design: Design, coding: Coding) -> None:
        self._design, self.coding, self._codes = design, coding, _codes(coding, design)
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
        _subtract(self.coding, self._codes, self._design.is_none, winners, losers, out)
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
