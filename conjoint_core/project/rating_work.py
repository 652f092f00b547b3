"""The scenarios and preference segments that were made on ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.market import opening
from conjoint_core.market.plan import Plan
from conjoint_core.project.reading import RatingReading
from conjoint_core.project.sample import new_ids


@dataclass(frozen=True)
class RatingWork:
    """The ratings' counterparts of a project's `full_plan` and `clusters`."""

    full_plan: Plan = field(default_factory=Plan)
    clusters: Mapping[str, str] = field(default_factory=dict)  # preference segments, by id

    def plan(self, ratings: Ratings) -> Plan:
        """Without what is dormant, and by first choice, since ratings have no logit scale."""
        return replace(opening.in_use(self.full_plan, ratings.study), rule="first", exponent=1.0)

    def study(self, ratings: Ratings) -> Study:
        """The ratings' study, with the preference segments."""
        clusters = self._clusters_of(ratings)
        return ratings.study.with_clusters(clusters) if clusters else ratings.study

    def _clusters_of(self, ratings: Ratings) -> dict[str, str]:
        ids = set(ratings.study.respondents.tolist())
        return {name: label for name, label in self.clusters.items() if name in ids}

    def carried_over(self, old: RatingReading, new: RatingReading) -> "RatingWork":
        """For another reading of the same ratings, which may rename levels and people."""
        ids = {}
        if old.result.has_respondents and new.result.has_respondents:
            ids = new_ids(old, new)
        return RatingWork(
            opening.carried_over(self.full_plan, old.result.study, new.result.study),
            {ids.get(name, name): label for name, label in self.clusters.items()},
        )

    def to_store(self, ratings: Ratings) -> "RatingWork":
        """Without any word of an attribute or a person that the ratings now lack."""
        attributes = [attribute.name for attribute in ratings.study.attributes]
        return RatingWork(
            opening.limited_to(self.full_plan, attributes), self._clusters_of(ratings)
        )
