"""What Partworths, Segments and Simulator show: the results of the choices, or of the ratings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conjoint_core import Study
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.market.plan import Plan
from conjoint_core.results.partworths import Partworths
from pages.session.jobs import Jobs
from pages.session.tab import tab


@dataclass(frozen=True, eq=False)
class Source:
    """Individual partworths, with the project's decisions that rest on them.

    Widgets decide through the source that they were drawn for, so an edit that arrives after the
    analyst has switched sources still reaches the right one.
    """

    summary: str  # which data and settings, as Markdown
    study: Study  # with the preference segments
    plan: Plan
    clusters: Mapping[str, str]
    utilities: Partworths  # the same object for as long as the model is the same
    measure: str  # what a level's figure is called
    estimate: Estimate | None  # None for ratings
    is_pooled: bool = False  # whether the ratings' model gives everyone the same partworths

    @property
    def rated(self) -> bool:
        return self.estimate is None

    @property
    def raw_scale(self) -> str:
        return "Raw (score)" if self.rated else "Raw (logit)"

    @property
    def cause_of_indifference(self) -> str:
        return "rated everything alike" if self.rated else "always chose None"

    @property
    def jobs(self) -> Jobs:
        return tab().paths if self.rated else tab().jobs

    def key(self, name: str) -> str:
        """A key for view state that belongs to this source's survey."""
        if self.rated and (ratings := tab().project.ratings):
            return f"{name}-{ratings.survey.hex}"
        return tab().key(name)

    def latest_plan(self) -> Plan:
        """The plan after any edit since the page was drawn, with what is dormant."""
        project = tab().project
        return project.rating_work.full_plan if self.rated else project.full_plan

    def change_plan(self, decision: str, **changes: Any) -> None:
        tab().decide(decision, lambda project: project.with_plan(rated=self.rated, **changes))

    def change_clusters(self, decision: str, clusters: Mapping[str, str]) -> None:
        tab().decide(decision, lambda project: project.with_clusters(clusters, rated=self.rated))
