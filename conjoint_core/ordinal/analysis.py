"""A path with its validation: the one call that the command and scripts need."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.path import OrdinalPath, PathPoint
from conjoint_core.ordinal.selection import Selection, select
from conjoint_core.progress import Progress, part, silent
from conjoint_core.results.partworths import Partworths, groups


@dataclass(frozen=True, eq=False)
class OrdinalAnalysis:
    """The path on all cases, under the settings that validation chose."""

    path: OrdinalPath
    selection: Selection

    @property
    def breakpoints(self) -> int:
        return len(self.path.breakpoints)

    @property
    def best_C(self) -> float:
        return self.selection.best_C

    @property
    def cv_mae(self) -> float:
        return self.selection.validation.errors_at(self.best_C).mae

    def at(self, C: float) -> PathPoint:
        return self.path.at(C)

    def partworths(self, C: float | None = None) -> Partworths:
        """Each respondent's, at this C or the best. Under the pooled scope all are the same."""
        return self.path.individual_partworths(self.at(C or self.best_C))


def in_scope(
    data: Ratings | Study, segment: tuple[str, str] | None = None, respondent: str | None = None
) -> Ratings:
    """The cases of everyone, of a segment's group, or of one respondent."""
    ratings = data if isinstance(data, Ratings) else Ratings.of_choices(data)
    study, people = ratings.study, np.ones(ratings.study.n_respondents, dtype=np.bool_)
    if segment:
        name, group = segment
        if name not in study.segments:
            known = ", ".join(study.segments.columns) or "none"
            raise InputError(f"There is no segment “{name}”; the segments are: {known}.")
        if group not in (members := groups(study, name)):
            raise InputError(f"“{name}” has no group “{group}”; it has {', '.join(members)}.")
        people &= members[group]
    if respondent is not None:
        people &= study.respondents == str(respondent)
        if not people.any():
            where = " in that group" if segment else ""
            raise InputError(f"There is no respondent “{respondent}”{where}.")
    return ratings if people.all() else ratings.of_people(people)


def ordinal_path(
    data: Ratings | Study,
    *,
    segment: tuple[str, str] | None = None,
    respondent: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> OrdinalAnalysis:
    """Validate, then trace the exact path on all ratings or choices. The settings are `SVOR`'s."""
    ratings = in_scope(data, segment, respondent)
    selection = select(ratings, SVOR(**settings), progress=part(progress, 0, 0.85))
    return OrdinalAnalysis(OrdinalPath(selection.design, part(progress, 0.85, 1)), selection)
