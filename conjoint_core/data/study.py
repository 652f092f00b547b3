"""A validated choice study: who saw which alternatives, and what they chose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers, ranges, starts_of
from conjoint_core.errors import InputError

NOT_SHOWN = -1
BLANK_LABEL = "(blank)"
CLUSTERS = "Preference segment (found here)"


@dataclass(frozen=True)
class Attribute:
    """A product feature, with its levels in natural order.

    `values` holds each level's amount when all are numbers. A linear attribute gets one slope
    on that amount in place of one partworth a level.
    """

    name: str
    levels: tuple[str, ...]
    values: tuple[float, ...] | None = None
    linear: bool = False

    @property
    def reported_levels(self) -> tuple[str, ...]:
        """The levels that results name: for a linear attribute, the two ends of its line."""
        return (self.levels[0], self.levels[-1]) if self.linear else self.levels


@dataclass(frozen=True, eq=False)
class Study:
    """One row per alternative shown, sorted by respondent, task and position.

    Make one with `read_study`. Every task has at least two alternatives and one answer.
    """

    attributes: tuple[Attribute, ...]
    codes: NDArray[np.int32]  # (rows, attributes) index into the levels, or NOT_SHOWN
    is_none: Flags  # (rows,) the None option, which shows no level
    has_none: bool  # whether the survey offered None, in these tasks or others
    task_starts: Integers  # (tasks + 1,) each task's first row
    chosen: Integers  # (tasks,) counted from the task's first row
    task_ids: NDArray[np.object_]  # (tasks,) as the file names them
    respondent_starts: Integers  # (respondents + 1,) each respondent's first task
    respondents: pd.Index  # ids, as text
    segments: pd.DataFrame  # a row per respondent, a categorical or numeric column per segment
    weights: Floats | None = None  # (respondents,)
    notes: tuple[str, ...] = ()  # what reading left out or decided
    dual_responses: Flags | None = None  # (tasks,) a dual response: the last task's pick, or None
    places: NDArray[np.signedinteger] | None = None  # (rows,) from 0, where some can be absent
    times: Floats | None = None  # (respondents,) in any one unit
    fixed: "Study | None" = None  # tasks that only ever test a model
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)  # respondent, task, reason, place
    unshown: tuple[tuple[str, str], ...] = ()  # attributes and levels that only a labels file has

    @property
    def n_respondents(self) -> int:
        return len(self.respondents)

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(self.n_respondents) if self.weights is None else self.weights

    @property
    def n_tasks(self) -> int:
        return len(self.chosen)

    @property
    def task_sizes(self) -> Integers:
        """The number of alternatives in each task, None included."""
        return np.diff(self.task_starts)

    @property
    def task_counts(self) -> Integers:
        """The number of each respondent's tasks, dual responses included."""
        return np.diff(self.respondent_starts)

    @property
    def picks(self) -> Flags:
        """Flag the tasks that are no dual response. Counts and hit rates are of these."""
        return (
            np.ones(self.n_tasks, np.bool_) if self.dual_responses is None else ~self.dual_responses
        )

    @property
    def product_picks(self) -> Flags:
        """Flag the picks that went to a product, and not to None."""
        return self.picks & ~self.is_none[self.chosen_rows]

    @property
    def pick_counts(self) -> Integers:
        return np.diff(starts_of(self.picks)[self.respondent_starts])

    @property
    def task_respondents(self) -> Integers:
        """Each task's respondent, by position."""
        return np.repeat(np.arange(self.n_respondents), self.task_counts)

    @property
    def task_numbers(self) -> Integers:
        """Each task's place among its respondent's, from 0. A dual response has its pick's."""
        before = starts_of(self.picks)
        return before[1:] - 1 - np.repeat(before[self.respondent_starts[:-1]], self.task_counts)

    @property
    def chosen_rows(self) -> Integers:
        return self.task_starts[:-1] + self.chosen

    def rows_of(self, tasks: Flags) -> Flags:
        """Flag the rows that belong to the flagged tasks."""
        return np.repeat(tasks, self.task_sizes)

    def select(self, tasks: Flags) -> "Study":
        """Keep the flagged tasks. Every respondent and level stays, even if left without any."""
        return self._taken(tasks, self.rows_of(tasks), starts_of(tasks)[self.respondent_starts])

    def _taken(self, tasks: Flags | Integers, rows: Flags | Integers, starts: Integers) -> "Study":
        return replace(
            self,
            codes=self.codes[rows],
            is_none=self.is_none[rows],
            task_starts=starts_of(self.task_sizes[tasks]),
            chosen=self.chosen[tasks],
            task_ids=self.task_ids[tasks],
            respondent_starts=starts,
            dual_responses=None if self.dual_responses is None else self.dual_responses[tasks],
            places=None if self.places is None else self.places[rows],
        )

    def without(self, ids: Iterable[str]) -> "Study":
        """The study without these respondents."""
        ids = pd.Index(map(str, ids), dtype=str)
        if len(unknown := ids.difference(self.respondents)):
            raise InputError(f"There is no respondent “{unknown[0]}” to exclude.")
        kept = ~self.respondents.isin(ids)
        if not self.task_counts[kept].any() or not (
            self.weights is None or self.weights[kept].any()
        ):
            raise InputError("That would exclude everyone who counts.")
        return self._of(kept)

    def with_clusters(self, clusters: Mapping[str, str]) -> "Study":
        """The study with the segment `CLUSTERS`, from respondent ids; without it if none."""
        segments = self.segments.drop(columns=CLUSTERS, errors="ignore")
        if clusters:
            labels = [clusters.get(name) for name in self.respondents]
            segments[CLUSTERS] = pd.Categorical(labels)
        return replace(self, segments=segments)

    def drawn(self, people: Integers) -> "Study":
        """These respondents, by position and without their ids; a repeat is one more person."""
        tasks = ranges(self.respondent_starts[people], self.task_counts[people])
        return replace(
            self._taken(tasks, self.rows_of_people(people), starts_of(self.task_counts[people])),
            respondents=pd.RangeIndex(len(people)),
            weights=None if self.weights is None else self.weights[people],
        )

    def rows_of_people(self, people: Integers) -> Integers:
        starts = self.task_starts[self.respondent_starts]
        return ranges(starts[people], np.diff(starts)[people])

    def _of(self, kept: Flags) -> "Study":
        fixed = self.fixed._of(kept) if self.fixed else None
        return replace(
            self.select(kept[self.task_respondents]),
            respondent_starts=starts_of(self.task_counts[kept]),
            respondents=self.respondents[kept],
            segments=self.segments[kept],
            weights=None if self.weights is None else self.weights[kept],
            times=None if self.times is None else self.times[kept],
            fixed=fixed if fixed and fixed.n_tasks else None,
        )

    @property
    def positions(self) -> Integers:
        """Each product's position in its task, from 0; −1 for None."""
        before = starts_of(~self.is_none)
        counted = before[:-1] - np.repeat(before[self.task_starts[:-1]], self.task_sizes)
        return np.where(self.is_none, -1, counted if self.places is None else self.places)

    def has_the_choices_of(self, other: "Study") -> bool:
        """Whether every model fits both alike; names, orders, segments and weights may differ."""
        arrays = ("is_none", "task_starts", "chosen", "respondent_starts")
        if len(self.attributes) != len(other.attributes):
            return False
        if not all(np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays):
            return False
        for index, (ours, theirs) in enumerate(zip(self.attributes, other.attributes, strict=True)):
            if (ours.linear, len(ours.levels)) != (theirs.linear, len(theirs.levels)):
                return False
            if not np.array_equal(self._shown(index), other._shown(index), equal_nan=True):
                return False
        return True

    def _shown(self, index: int) -> Floats:
        """An attribute's amount in each row, or its level as numbered by first appearance."""
        attribute, codes = self.attributes[index], self.codes[:, index]
        shown = np.array(attribute.values)[codes] if attribute.linear else pd.factorize(codes)[0]
        return np.where(codes == NOT_SHOWN, np.nan, shown)

    def summary(self) -> dict[str, Any]:
        """Counts that show how a file was read; `choices` has one per product position."""
        positions, picks = self.positions, self.picks
        picked = positions[self.chosen_rows[picks]]
        declined = {"would_not_buy": int(self.chosen[~picks].sum())} if not picks.all() else {}
        return {
            "respondents": self.n_respondents,
            "tasks": len(picked),
            "choices": np.bincount(picked[picked >= 0], minlength=positions.max() + 1).tolist(),
            "none": int((picked < 0).sum()),
            **declined,
            "attributes": {each.name: list(each.levels) for each in self.attributes},
        }

    def task_table(self, task: int) -> pd.DataFrame:
        """One task as the respondent saw it: a row per attribute, a column per alternative."""
        rows = slice(self.task_starts[task], self.task_starts[task + 1])
        numbers = np.cumsum(~self.is_none[rows]) if self.places is None else self.places[rows] + 1
        return pd.DataFrame(
            [
                [each.levels[code] if code != NOT_SHOWN else "" for code in codes]
                for each, codes in zip(self.attributes, self.codes[rows].T, strict=True)
            ],
            index=[each.name for each in self.attributes],
            columns=[
                "None" if none else f"Option {number}"
                for none, number in zip(self.is_none[rows], numbers, strict=True)
            ],
        )
