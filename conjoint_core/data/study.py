"""A validated choice study: a design, the answers to it, and the people who gave them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers, ranges, starts_of
from conjoint_core.data.design import BLANK_LABEL, NOT_SHOWN, Attribute, Design
from conjoint_core.errors import InputError

__all__ = ["BLANK_LABEL", "CLUSTERS", "NOT_SHOWN", "Attribute", "Study"]

CLUSTERS = "Preference segment (found here)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Study(Design):
    """Make one with `read_study`. Every task has at least two alternatives and one answer.

    A task is a *pick*, or else a *dual response*: a second task, right after a pick, between the
    product that was picked and None.
    """

    chosen: Integers  # (tasks,) counted from the task's first row
    task_ids: NDArray[np.object_]  # (tasks,) as the file names them
    respondents: pd.Index  # ids, as text
    segments: pd.DataFrame  # a row per respondent, a categorical or numeric column per segment
    weights: Floats | None = None  # (respondents,) survey weights
    notes: tuple[str, ...] = ()  # what reading left out or decided
    dual_responses: Flags | None = None  # (tasks,)
    times: Floats | None = None  # (respondents,) in any one unit
    fixed: "Study | None" = None  # tasks that only ever test a model
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)  # respondent, task, reason, place

    @staticmethod
    def answering(design: Design, chosen: Integers) -> "Study":
        """The design with these answers, from respondents who are numbered from 1."""
        ids = pd.Index(np.arange(1, design.n_respondents + 1).astype(str), name="respondent")
        return Study(
            **{each.name: getattr(design, each.name) for each in fields(Design)},
            chosen=chosen,
            task_ids=ranges(np.ones(len(ids), np.int64), design.task_counts).astype(object),
            respondents=ids,
            segments=pd.DataFrame(index=ids),
        )

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(self.n_respondents) if self.weights is None else self.weights

    @property
    def picks(self) -> Flags:
        """Flag the tasks that are no dual response. Counts and hit rates are of these."""
        if self.dual_responses is None:
            return np.ones(self.n_tasks, np.bool_)
        return ~self.dual_responses

    @property
    def product_picks(self) -> Flags:
        """Flag the picks that went to a product, and not to None."""
        return self.picks & ~self.is_none[self.chosen_rows]

    @property
    def pick_counts(self) -> Integers:
        """The number of each respondent's picks."""
        return np.diff(starts_of(self.picks)[self.respondent_starts])

    @property
    def task_numbers(self) -> Integers:
        """Each task's place among its respondent's, from 0. A dual response has its pick's."""
        picks_before = starts_of(self.picks)
        by_others = np.repeat(picks_before[self.respondent_starts[:-1]], self.task_counts)
        return picks_before[1:] - 1 - by_others

    @property
    def chosen_rows(self) -> Integers:
        return self.task_starts[:-1] + self.chosen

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
        if not (self.task_counts[kept].any() and self.weights_or_ones[kept].any()):
            raise InputError("That would exclude everyone who counts.")
        return self.of_people(kept)

    def of_people(self, kept: Flags) -> "Study":
        """The study of the flagged respondents alone."""
        fixed = self.fixed.of_people(kept) if self.fixed else None
        return replace(
            self.select(kept[self.task_respondents]),
            respondent_starts=starts_of(self.task_counts[kept]),
            respondents=self.respondents[kept],
            segments=self.segments[kept],
            weights=None if self.weights is None else self.weights[kept],
            times=None if self.times is None else self.times[kept],
            fixed=fixed if fixed and fixed.n_tasks else None,
        )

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
            segments=self.segments.iloc[people].reset_index(drop=True),
            weights=None if self.weights is None else self.weights[people],
        )

    def repeated(self, times: int) -> "Study":
        """Every respondent, then every respondent again, and so on; without their tasks."""
        people = np.tile(np.arange(self.n_respondents), times)
        without_tasks = self.select(np.zeros(self.n_tasks, np.bool_)).drawn(people)
        return replace(without_tasks, respondents=self.respondents[people])

    def with_orders(self, orders: Mapping[str, int]) -> "Study":
        """Say for some attributes that their later levels are better (1) or worse (−1)."""
        for name, order in orders.items():
            self.attribute_index(name)
            if order not in (-1, 0, 1):
                raise InputError(f"The order of “{name}” must be 1, -1 or 0; it is {order}.")
        attributes = tuple(replace(a, order=orders.get(a.name, a.order)) for a in self.attributes)
        return replace(self, attributes=attributes)

    def rows_of_people(self, people: Integers) -> Integers:
        starts = self.respondent_row_starts
        return ranges(starts[people], np.diff(starts)[people])

    def has_the_choices_of(self, other: "Study") -> bool:
        """Whether both have the same tasks and answers, whatever their names for the levels."""
        arrays = ("is_none", "task_starts", "chosen", "respondent_starts")
        if len(self.attributes) != len(other.attributes):
            return False
        if not all(np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays):
            return False
        for index, (ours, theirs) in enumerate(zip(self.attributes, other.attributes, strict=True)):
            if (ours.linear, len(ours.levels)) != (theirs.linear, len(theirs.levels)):
                return False
            if (ours.condition is None) != (theirs.condition is None):
                return False
            if abs(ours.order) != abs(theirs.order) or (ours.linear and ours.order != theirs.order):
                return False
            if not np.array_equal(self._shown(index), other._shown(index), equal_nan=True):
                return False
        return True

    def _shown(self, index: int) -> Floats:
        """An attribute's amount in each row; or its level, by rank or by first appearance."""
        attribute, codes = self.attributes[index], self.codes[:, index]
        if attribute.linear:
            shown = np.array(attribute.values)[codes]
        elif attribute.order:
            shown = codes if attribute.order > 0 else len(attribute.levels) - 1 - codes
        else:
            shown = pd.factorize(codes)[0]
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
