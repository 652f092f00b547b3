"""Validated ordered labels: what was rated, by whom, and how highly."""

from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data.study import Study


@dataclass(frozen=True, eq=False)
class Ratings:
    """Cases with a rank each. Make one with `read_ratings`, or from choices with `of_choices`.

    A rating is a task of one row in `study`. A choice gives two cases for every other alternative:
    chosen minus other at the higher of two ranks, and the reverse at the lower.
    """

    study: Study
    shown: Integers  # (cases,) a row of the study
    against: Integers | None  # (cases,) the row that is subtracted from it, in choices
    ranks: Integers  # (cases,) into the labels
    name: str  # of what was asked
    labels: tuple[str, ...]  # from lowest to highest
    values: Floats  # (labels,) their numbers, or else their places; errors are in these units
    has_respondents: bool  # otherwise the study has one for all
    is_test: Flags | None = None  # (cases,) the file's own holdout

    @staticmethod
    def of_choices(study: Study) -> "Ratings":
        winners = np.repeat(study.chosen_rows, study.task_sizes)
        losers = np.flatnonzero(winners != np.arange(len(winners)))
        rows = np.column_stack([winners[losers], losers])
        ranks, labels = np.tile([1, 0], len(rows)), ("Other first", "Chosen first")
        cases = rows.ravel(), rows[:, ::-1].ravel(), ranks
        return Ratings(study, *cases, "comparison", labels, np.arange(2.0), has_respondents=True)

    @property
    def weight(self) -> float:
        """Of one case in the loss."""
        return 1.0 if self.against is None else 0.5

    @property
    def tasks(self) -> Integers:
        """Each case's task; a task's cases are held out together."""
        return np.repeat(np.arange(self.study.n_tasks), self.study.task_sizes)[self.shown]

    @property
    def owners(self) -> Integers:
        """Each case's respondent, by position."""
        return self.study.task_respondents[self.tasks]

    def of_people(self, people: Flags) -> "Ratings":
        """The cases of the flagged respondents."""
        tasks = people[self.study.task_respondents]
        study = self.study.select(tasks)
        if self.against is not None:
            return self.of_choices(study)
        is_test = None if self.is_test is None else self.is_test[tasks]
        shown = np.arange(study.n_tasks)
        return replace(self, study=study, shown=shown, ranks=self.ranks[tasks], is_test=is_test)
