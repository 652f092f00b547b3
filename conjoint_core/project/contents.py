"""What a project holds, in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import pandas as pd

from conjoint_core.evaluation.analysis import Assessment, Estimate
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.market.opening import carried_over
from conjoint_core.market.plan import Plan
from conjoint_core.models import LinearSVM
from conjoint_core.models.base import Model
from conjoint_core.reading import choice_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import Roles
from conjoint_core.study import Study


@dataclass(frozen=True, eq=False)
class Results:
    """A record of what the model gave."""

    utilities: pd.DataFrame  # calibrated, as `Partworths.frame` names them
    scale: float
    objective: float | None
    hit_rates: Mapping[str, Rate]  # in_sample, validation, and any holdout and fixed

    @staticmethod
    def of(final: Estimate, tested: Assessment) -> "Results":
        names = ("in_sample", "validation", "holdout", "fixed")
        rates = {name: own.hit_rate() for name in names if (own := getattr(tested, name))}
        return Results(final.utilities.frame(), final.scale, final.fit.objective, rates)


@dataclass(frozen=True, eq=False)
class Project:
    """A study with its mapping, and everything that the analyst decided."""

    name: str  # of the files that the data first came from
    roles: Roles
    options: Options
    whole: Study  # what those two give
    holdout: int
    excluded: frozenset[str] = frozenset()
    model: Model = field(default_factory=LinearSVM)
    awaits_tuning: bool = False
    tunings: tuple[Tuning, ...] = ()  # of this model and others, at this holdout
    results: Results | None = None
    plan: Plan = field(default_factory=Plan)
    clusters: Mapping[str, str] = field(default_factory=dict)

    @property
    def study(self) -> Study:
        """Without the excluded, and with the preference segments."""
        study = self.whole.without(self.excluded) if self.excluded else self.whole
        return study.with_clusters(self.clusters) if self.clusters else study

    @property
    def is_tuned(self) -> bool:
        return any(each.best == self.model for each in self.tunings)

    def corrected(self, given: Options) -> "Project":
        """The project with its data read under further options. Results that are stale go."""
        changes = {f.name: value for f in fields(given) if (value := getattr(given, f.name))}
        if not changes:
            return self
        options = replace(self.options, **changes)
        roles = choice_roles([self.roles.table], options)
        whole = build_study(roles, options)
        read = replace(
            self,
            roles=roles,
            options=options,
            whole=whole,
            excluded=self.excluded.intersection(whole.respondents),
            plan=carried_over(self.plan, self.whole, whole) if self.plan.scenarios else self.plan,
            results=self.results if whole.attributes == self.whole.attributes else None,
        )
        if whole.has_the_choices_of(self.whole):
            return read
        awaits = self.awaits_tuning or self.is_tuned
        return replace(read, awaits_tuning=awaits, tunings=(), results=None)
