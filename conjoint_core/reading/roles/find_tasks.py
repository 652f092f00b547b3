"""Finding the tasks and the answer of a long table. Each proves the other: a task has one pick.

Rows may form tasks by one column, by two, or as runs. Every such `Grouping` is tried with every
column that could be the answer. Those with fitting names go first, because a name would break the
tie anyway; a large file is then spared the search.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.reading.roles import implied, names, picks
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH

_NEARLY_ALL, _SLIPS = 0.9, 0.02  # shares of the tasks
_FEWEST_TASKS = 6  # for any reading that the names do not give
_SAMPLE = 3_000  # rows on which a grouping is tried first
_MOST_OUTER, _MOST_INNER, _MOST_ANSWERS = 25, 80, 120  # columns that are searched


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows with the same cells in these columns are a task."""

    columns: tuple[Column, ...]
    is_named: bool = False  # by the analyst, or by the columns' names

    @cached_property
    def tasks(self) -> Integers:
        """Each row's task, from 0."""
        return groups.split(self.columns[0].codes, self.columns[-1])


@dataclass(frozen=True, eq=False)
class Explanation:
    """An answer column that gives the tasks of a grouping one pick each."""

    grouping: Grouping
    answer: Column
    chosen: Flags
    answered: float  # the share of tasks with one pick, or with None
    several: float  # the share with more than one
    on_one_row: bool  # as a tick is; a number on all of a task's rows could be anything
    name_points: int

    @property
    def score(self) -> int:
        return self.name_points + sum([self.on_one_row, self.answered >= _NEARLY_ALL])

    @property
    def is_proven(self) -> bool:
        """Whether neither chance nor an attribute would give this pattern."""
        if self.name_points and self.grouping.is_named:
            return True
        sizes = np.bincount(self.grouping.tasks)
        if self.answered < _NEARLY_ALL or len(sizes) < ENOUGH:
            return False
        if self.name_points:
            return True
        # An attribute may be on just one of two alternatives, or apply only to the first of any.
        is_a_tick = picks.marks(self.answer, self.grouping.tasks) is not None
        is_nameless = self.on_one_row and names.is_nameless(self.answer.name)
        return bool(sizes.max() > 2 and (is_a_tick or is_nameless))


def explanations(roles: Roles) -> list[Explanation]:
    """The readings that differ in their picks, the likeliest first."""
    answers = roles.all(Role.ANSWER) or sorted(
        filter(_could_be_an_answer, roles.open()), key=lambda column: -_name_points(roles, column)
    )
    named = [answer for answer in answers if _name_points(roles, answer)]
    if by_name := _best_of_each(roles, dict.fromkeys(named_groupings(roles), named)):
        return by_name
    if not answers:
        return []
    search = _Search(roles, answers[:_MOST_ANSWERS])
    proposals = search.by_columns()
    by_columns = _best_of_each(roles, proposals)
    if roles.one(Role.TASK) or any(e.on_one_row and e.answered > 1 - _SLIPS for e in by_columns):
        return by_columns
    return _best_of_each(roles, proposals | search.by_implied_columns())


def named_groupings(roles: Roles) -> list[Grouping]:
    """The groupings that given roles, or else names, suggest."""
    people, tasks = (
        roles.all(role) or names.hinted(roles.open(), role) for role in (Role.RESPONDENT, Role.TASK)
    )
    pairs = [Grouping((person, task), True) for person in people for task in tasks]
    alone = []
    if not roles.one(Role.RESPONDENT):
        alone += tasks
    if not roles.one(Role.TASK):
        alone += people
    return pairs + [Grouping((column,), True) for column in alone]


def _could_be_an_answer(column: Column) -> bool:
    if names.suggests(column.name, Role.ANSWER):
        return True
    is_none = names.suggests(column.name, Role.NONE)
    return len(column.values) <= limits.ALTERNATIVES + 1 and not is_none


def _name_points(roles: Roles, answer: Column) -> int:
    """A given answer counts as much as the best of names."""
    return names.answer_points("chosen" if answer.name in roles.of else answer.name)


def _best_of_each(
    roles: Roles, proposals: Mapping[Grouping, Sequence[Column]]
) -> list[Explanation]:
    """Each answer under the grouping that it fits best, without copies of a likelier answer."""
    best: dict[Column, Explanation] = {}
    for grouping, answers in proposals.items():
        settled = [answer for answer, each in best.items() if each.answered > 1 - _SLIPS]
        if any(best[answer].name_points for answer in settled):
            break
        answers = [answer for answer in answers if answer not in settled]
        if not answers or not _is_task_sized(grouping.tasks):
            continue
        for answer in answers:
            explained = _explain(roles, grouping, answer)
            to_beat = best[answer].answered + _SLIPS if answer in best else 0
            if explained and explained.answered > to_beat:
                best[answer] = explained
    distinct: list[Explanation] = []
    for explained in sorted(best.values(), key=lambda each: (-each.score, -each.answered)):
        if not any(_agree(explained, likelier) for likelier in distinct):
            distinct.append(explained)
    return distinct


def _agree(first: Explanation, second: Explanation) -> bool:
    """Whether one picks nothing that the other does not, as a copy or a dual response would."""
    return (first.chosen & second.chosen).sum() == min(first.chosen.sum(), second.chosen.sum())


def _is_task_sized(tasks: Integers) -> bool:
    sizes = np.bincount(tasks)
    alone = np.count_nonzero(sizes == 1)
    return bool(2 <= np.median(sizes) <= limits.ALTERNATIVES and alone <= max(1, 0.2 * len(sizes)))


def _explain(roles: Roles, grouping: Grouping, answer: Column) -> Explanation | None:
    tasks, points = grouping.tasks, _name_points(roles, answer)
    sizes = np.bincount(tasks)
    if any(column.name in (answer.name, implied.round_name(answer)) for column in grouping.columns):
        return None
    if len(sizes) < _FEWEST_TASKS and not (points and grouping.is_named):
        return None
    marks = picks.marks(answer, tasks)
    if marks:
        chosen = marks.yes
        counts = np.bincount(tasks, chosen)
    else:
        chosen = picks.chosen_rows(answer, tasks, named_column(roles, answer, tasks))
        says_none = roles.table.amounts(answer)[answer.codes] == sizes[tasks] + 1
        says_none |= answer.where(cells.says_none)
        counts = np.maximum(np.bincount(tasks, chosen), np.bincount(tasks, says_none) > 0)
        counts[tasks[groups.disagreeing(tasks, _said(answer))]] = 2
    answered, several = float(np.mean(counts == 1)), float(np.mean(counts > 1))
    if points and grouping.is_named and len(grouping.columns) == 2:
        fits = answered >= 0.4  # `building` reports the faults, or finds a dual response in them
    else:
        has_skips = answered >= 0.4 and several <= _SLIPS
        fits = answered >= _NEARLY_ALL or (
            has_skips and (grouping.is_named or len(sizes) >= ENOUGH)
        )
    if not fits:
        return None
    on_one_row = bool(marks or np.count_nonzero(_said(answer)) <= len(sizes))
    if not (points and grouping.is_named):
        places = np.unique(groups.positions(tasks)[chosen])
        if not marks and len(places) < 0.75 * np.median(sizes):
            return None  # too few different numbers for tasks of this size
        if not points and len(places) == 1 and places[0] > 1:
            return None  # None, or a constant for one alternative
    return Explanation(grouping, answer, chosen, answered, several, on_one_row, points)


def named_column(roles: Roles, answer: Column, tasks: Integers) -> Column | None:
    """The column whose cells an answer such as “bus” or “2” names; None if it counts rows."""
    if given := roles.one(*ALTERNATIVES):
        return given
    wanted = set(map(cells.key, answer.values)) - {""}
    most = np.bincount(tasks).max()
    counts = sum(key.isdecimal() and int(key) <= most + 1 for key in wanted) > len(wanted) / 2
    others = [column for column in roles.open() if column is not answer]
    for column in [*names.hinted(others, Role.ALTERNATIVE), *([] if counts else others)]:
        if len(column.values) > limits.LEVELS or (counts and len(column.values) > most + 1):
            continue
        shared = wanted & set(map(cells.key, column.values))
        if 2 * len(shared) >= len(wanted) and not groups.is_constant(tasks, column.codes):
            return column
    return None


def _said(answer: Column) -> np.ndarray:
    """The answer's codes, with a blank for each no or 0."""
    return np.where(answer.where(lambda label: cells.flag(label) is False), BLANK, answer.codes)


class _Search:
    """Proposes groupings, each with the columns that may be its answer on a sample of the rows."""

    def __init__(self, roles: Roles, answers: Sequence[Column]) -> None:
        self._roles, self._table, self._answers = roles, roles.table, answers
        self._given = roles.all(Role.RESPONDENT, Role.TASK)
        self._keys = [column for column in roles.open() if self._could_be_a_key(column)]
        self._samples: dict[Column, Integers] = {}
        self._said = np.array([_said(answer) for answer in answers])  # answers × rows
        self._value_counts = np.array([len(answer.values) for answer in answers])
        self._is_named = np.array([_name_points(roles, answer) > 0 for answer in answers])

    def by_columns(self) -> dict[Grouping, list[Column]]:
        """Those that names suggest first."""
        groupings = named_groupings(self._roles)
        if len(self._given) < 2:
            groupings += self._pairs(self._keys, self._keys)
        return {grouping: self._possible_answers(grouping) for grouping in groupings}

    def by_implied_columns(self) -> dict[Grouping, list[Column]]:
        """By parts of cells, and then by runs of rows."""
        parts = [part for column in self._keys for part in implied.parts(column)]
        groupings = [*self._pairs([*parts, *self._keys], parts), *self._runs(self._keys)]
        return {grouping: self._possible_answers(grouping) for grouping in groupings}

    def _could_be_a_key(self, column: Column) -> bool:
        rows = len(self._table)
        is_filled = bool(np.count_nonzero(column.codes) > 0.98 * rows)
        return is_filled and 1 < len(column.values) <= 0.6 * rows

    def _pairs(self, columns: list[Column], wanted: list[Column]) -> Iterator[Grouping]:
        """Single columns and pairs, with at least one of those wanted."""
        finest_first = sorted(columns, key=lambda column: -len(column.values))
        for place, outer in enumerate(self._given or finest_first[:_MOST_OUTER]):
            inners = finest_first if self._given else finest_first[place + 1 :]
            if outer in wanted or self._given:
                yield Grouping((outer,))
            for inner in inners[:_MOST_INNER]:
                most_tasks = len(outer.values) * len(inner.values)
                has_enough = most_tasks * limits.ALTERNATIVES >= len(self._table)
                if has_enough and (outer in wanted or inner in wanted):
                    yield Grouping((outer, inner))

    def _runs(self, columns: list[Column]) -> Iterator[Grouping]:
        """Runs are tried on the first rows before their column is made."""
        table, rows = self._table, np.arange(min(len(self._table), _SAMPLE))
        start = table.take(rows)
        for column in columns[:_MOST_INNER]:
            if len(column.values) <= limits.ALTERNATIVES:
                sample = start.columns[column.name]
                tasks = np.cumsum(implied.round_starts(start, sample)) - 1
                is_distinct = groups.split(tasks, sample).max() == rows[-1]
                if is_distinct and self._fitting(rows, tasks, []):
                    yield Grouping((*self._given, implied.rounds(table, column)))
        for size in range(2, limits.ALTERNATIVES + 1):
            if len(table) % size == 0 and self._fitting(rows, rows // size, []):
                yield Grouping((*self._given, implied.every(table, size)))

    def _possible_answers(self, grouping: Grouping) -> list[Column]:
        outer, inner = grouping.columns[0], grouping.columns[-1]
        if outer not in self._samples:  # all the rows of some of its values, and so whole tasks
            last_code = max(2, len(outer.values) * _SAMPLE // len(self._table))
            self._samples[outer] = np.flatnonzero(outer.codes <= last_code)
        rows = self._samples[outer]
        pairs = outer.codes[rows].astype(np.int64) * len(inner.labels) + inner.codes[rows]
        is_real = all(column.name in self._table.columns for column in grouping.columns)
        return self._fitting(rows, pd.factorize(pairs)[0], grouping.columns if is_real else [])

    def _fitting(self, rows: Integers, tasks: Integers, keys: Sequence[Column]) -> list[Column]:
        """A quick test of all answers at once: about one tick a task, or one number a task.

        An unnamed number on all of a task's rows is weak evidence. It needs `keys`, the file's own
        columns for the tasks, and must not merely describe one, as an age group does a person.
        """
        if not _is_task_sized(tasks):
            return []
        count = tasks.max() + 1
        size = len(rows) / count
        said = self._said[:, rows[np.argsort(tasks, kind="stable")]]
        together = np.diff(np.sort(tasks)) == 0  # whether a row is in the task of the next
        upper, lower = said[:, :-1][:, together], said[:, 1:][:, together]
        both = (upper != BLANK) & (lower != BLANK)

        ticks = np.count_nonzero(said, axis=1)
        ticked = (both.sum(axis=1) <= 0.1 * count) & (ticks >= 0.4 * count) & (ticks <= 1.1 * count)
        rarer = np.minimum((said == 1).sum(axis=1), (said == 2).sum(axis=1))
        coded = (self._value_counts == 2) & (abs(rarer - count) <= _SLIPS * count)  # 1 yes, 2 no
        repeated = (both & (upper != lower)).sum(axis=1) <= _SLIPS * count
        coded &= ~repeated
        repeated &= (both.mean(axis=1) > 0.4) & (said.min(axis=1) < said.max(axis=1))
        is_tidy = bool(keys) and np.mean(np.bincount(tasks) == 1) <= _SLIPS
        for index in np.flatnonzero(repeated & ~self._is_named).tolist():
            codes = self._answers[index].codes[rows]
            repeated[index] = (
                is_tidy
                and 0.75 * size <= self._value_counts[index] <= 1.5 * size + 1
                and not any(
                    len(np.unique(key.codes[rows])) < count
                    and groups.is_constant(key.codes[rows], codes)
                    for key in keys
                )
            )
        return list(compress(self._answers, ticked | coded | repeated))
