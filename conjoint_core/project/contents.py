"""The project: the data, how it was read, and every decision that the analyst made.

A project never changes. Each method returns another, and `Project._with` alone says what a change
invalidates.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from conjoint_core.data.study import Study
from conjoint_core.data.traits import trait_values
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Assessment, Estimate
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.splits import default_holdout, holdout_tasks, largest_holdout
from conjoint_core.evaluation.tuning import Tuning, tune
from conjoint_core.market import opening
from conjoint_core.market.plan import Plan
from conjoint_core.models.base import Model
from conjoint_core.models.coding import pair_indices
from conjoint_core.ordinal.model import PathRequest
from conjoint_core.progress import Progress, silent
from conjoint_core.project.rating_work import RatingWork
from conjoint_core.project.reading import ChoiceReading, RatingReading, Reading
from conjoint_core.project.sample import Exclusions, Sample, new_ids
from conjoint_core.project.setups import Search, Setup, Setups
from conjoint_core.reading.options import Options


@dataclass(frozen=True, eq=False)
class Results:
    """A record of what the model gave."""

    utilities: pd.DataFrame  # calibrated, as `Partworths.frame` names them
    scale: float
    objective: float | None
    hit_rates: Mapping[str, Rate]  # in_sample, validation, and any holdout and fixed

    @staticmethod
    def of(estimate: Estimate, assessment: Assessment) -> "Results":
        names = ("in_sample", "validation", "holdout", "fixed")
        rates = {name: own.hit_rate() for name in names if (own := getattr(assessment, name))}
        return Results(estimate.utilities.frame(), estimate.scale, estimate.fit.objective, rates)


@dataclass(frozen=True, eq=False)
class Project:
    """Start from `Project()`, which is empty, and give it a reading.

    Decisions about a person or an attribute that the present reading lacks lie dormant, and hold
    again when another reading brings them back.
    """

    choices: ChoiceReading | None = None
    exclusions: Exclusions = field(default_factory=Exclusions)
    orders: Mapping[str, int] = field(default_factory=dict)  # by attribute; see `Attribute`
    asked_holdout: int | None = None
    setups: Setups = field(default_factory=Setups)
    compared: tuple[str, ...] = ("best", "logit")  # names of contenders
    full_plan: Plan = field(default_factory=Plan)
    clusters: Mapping[str, str] = field(default_factory=dict)  # preference segments, by id
    ratings: RatingReading | None = None
    rating_path: PathRequest = field(default_factory=PathRequest)
    rating_work: RatingWork = field(default_factory=RatingWork)
    results: Results | None = None
    _sample: Sample | None = None

    # What the decisions amount to

    @property
    def name(self) -> str:
        reading = self.choices or self.ratings
        return reading.name if reading else ""

    @property
    def sample(self) -> Sample:
        if self._sample is None:
            raise InputError("The project holds no choices.")
        return self._sample

    @cached_property
    def study(self) -> Study:
        """Without the excluded, and with the preference segments, which no model is given."""
        study = self.sample.study
        return study.with_clusters(self.clusters) if self.clusters else study

    @cached_property
    def holdout(self) -> int:
        asked = self.asked_holdout
        wanted = default_holdout(self.sample.whole) if asked is None else asked
        return min(wanted, largest_holdout(self.sample.study))

    @property
    def model(self) -> Model:
        return self.setups.current.model

    @cached_property
    def plan(self) -> Plan:
        """The simulator's plan, without what is dormant."""
        return opening.in_use(self.full_plan, self.sample.whole)

    def exclusion_table(self) -> pd.DataFrame:
        """A row for each person who is excluded, with their `reasons`."""
        everyone = self.sample.whole.respondents
        ids = everyone[everyone.isin(self.sample.excluded)]
        return pd.DataFrame({"reasons": ids.map(self.exclusions.reasons_of)}, ids)

    @property
    def choice_decisions(self) -> tuple[object, ...]:
        """All that was decided about the choices, to compare with later. It holds no data."""
        reading = self.choices.attempt if self.choices else None
        fitting = self.exclusions, self.orders, self.asked_holdout, self.setups.used
        return reading, *fitting, self.full_plan, self.clusters

    @property
    def rating_decisions(self) -> tuple[object, ...]:
        return self.ratings.attempt if self.ratings else None, self.rating_work

    @property
    def decisions(self) -> tuple[object, object]:
        return self.choice_decisions, self.rating_decisions

    # What a change invalidates

    def _with(self, **changes: Any) -> "Project":
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        new = replace(self, **changes)
        if new.choices is None:
            return new
        whole, sample = new.choices.result, self._sample
        excluded = new.exclusions.ids.intersection(whole.respondents)
        names = [attribute.name for attribute in whole.attributes]
        orders = {name: order for name, order in new.orders.items() if name in names}
        wanted = whole, excluded, orders
        if sample is None or (sample.whole, sample.excluded, sample.orders) != wanted:
            new = replace(new, _sample=Sample.of(whole, excluded, orders))
        if sample is None:
            return new
        if not new._has_the_tasks_of(self):
            may_interact = [each.name for each in whole.attributes if not each.condition]
            new = replace(new, setups=new.setups.after_tasks_changed(may_interact))
        if (new.sample, new.holdout, new.model) != (sample, self.holdout, self.model):
            new = replace(new, results=None)
        return new

    def _has_the_tasks_of(self, other: "Project") -> bool:
        """Whether tuning gives both the same hit rates."""
        if self._sample is None or other._sample is None or self.holdout != other.holdout:
            return False
        ours, theirs = self._sample.study, other._sample.study
        if ours is theirs:
            return True
        have_same_traits = np.array_equal(trait_values(ours)[0], trait_values(theirs)[0])
        names, their_names = ([a.name for a in each.attributes] for each in (ours, theirs))
        return names == their_names and have_same_traits and ours.has_the_choices_of(theirs)

    # The data

    def continues_with(self, reading: Reading[Any]) -> bool:
        """Whether the reading is of a survey that the project has."""
        return any(own and own.survey == reading.survey for own in (self.choices, self.ratings))

    def with_reading(self, reading: Reading[Any]) -> "Project":
        """Work on the same survey carries over. Another survey starts afresh."""
        if reading.problem:
            raise reading.problem
        if isinstance(reading, RatingReading):
            return self._with_ratings(reading)
        assert isinstance(reading, ChoiceReading)
        if self.choices is None or not self.continues_with(reading):
            afresh = Project(
                ratings=self.ratings, rating_path=self.rating_path, rating_work=self.rating_work
            )
            return afresh._with(choices=reading, full_plan=opening.first_plan(reading.result))
        ids = new_ids(self.choices, reading)
        return self._with(
            choices=reading,
            exclusions=self.exclusions.renamed(ids),
            orders=opening.carried_orders(self.orders, self.sample.whole, reading.result),
            clusters={ids.get(name, name): label for name, label in self.clusters.items()},
            full_plan=opening.carried_over(self.full_plan, self.sample.whole, reading.result),
        )

    def _with_ratings(self, reading: RatingReading) -> "Project":
        if self.ratings and self.continues_with(reading):
            work = self.rating_work.carried_over(self.ratings, reading)
            return self._with(ratings=reading, rating_work=work)
        work = RatingWork(opening.first_plan(reading.result.study))
        return self._with(ratings=reading, rating_path=PathRequest(), rating_work=work)

    def corrected(self, given: Options, *, rated: bool = False) -> "Project":
        """With its choices, or its ratings, read under further options."""
        reading = self.ratings if rated else self.choices
        if reading is None:
            raise InputError(f"The project holds no {'ratings' if rated else 'choices'}.")
        changes = {f.name: value for f in fields(given) if (value := getattr(given, f.name))}
        if given.applies:
            changes["applies"] = {**reading.options.applies, **given.applies}
        return self.with_reading(reading.amended(**changes))

    def with_exclusions(self, exclusions: Exclusions) -> "Project":
        added = exclusions.ids - self.exclusions.ids
        if unknown := added.difference(self.sample.whole.respondents):
            raise InputError(f"There is no respondent “{min(unknown)}” to exclude.")
        return self._with(exclusions=exclusions)

    def with_order(self, attribute: str, order: int) -> "Project":
        """Say that its later levels are better (1) or worse (−1); or, with 0, nothing."""
        self.sample.whole.with_orders({attribute: order})  # refuses what is no attribute or order
        return self.with_orders({**self.orders, attribute: order})

    def with_orders(self, orders: Mapping[str, int]) -> "Project":
        return self._with(orders={name: order for name, order in orders.items() if order})

    def with_holdout(self, holdout: int) -> "Project":
        holdout_tasks(self.sample.study, holdout)  # refuses one that leaves nothing to fit
        return self._with(asked_holdout=holdout)

    # The model

    def using(self, setup: Setup) -> "Project":
        return self._with(setups=self.setups.using(setup))

    def with_model(self, kind: type[Model]) -> "Project":
        """Use this kind of model with the options and settings that it last had."""
        earlier = (each.model for each in self.setups.used if type(each.model) is kind)
        return self._with(setups=self.setups.resuming(next(earlier, kind())))

    def with_options(self, options: Mapping[str, object]) -> "Project":
        return self._with(setups=self.setups.resuming(self.model.untuned.with_settings(options)))

    def with_hand_set(self, values: Mapping[str, float]) -> "Project":
        return self.using(self.setups.current.with_hand_set(values))

    def with_interactions(self, pairs: Iterable[Sequence[str]] | None) -> "Project":
        """Include exactly these pairs of attributes; or, with None, those that the model finds."""
        if not self.model.takes_interactions:
            if not pairs:
                return self
            raise InputError(f"“{self.model.title}” takes no interactions.")
        study, ticked = self.sample.study, None
        names = [attribute.name for attribute in study.attributes]
        if pairs is not None:
            places = pair_indices(study, self.model.with_interactions(pairs).pairs)
            ticked = tuple((names[first], names[second]) for first, second in places)
        return self._with(setups=self.setups.with_ticked(ticked, names))

    def with_search(self, search: Search | None) -> "Project":
        """Ask for tuning, or with None give it up."""
        return self.using(replace(self.setups.current, search=search))

    def run_search(self, progress: Progress = silent) -> Tuning:
        """Do the tuning that was asked for. `having_searched` takes the answer."""
        setup = self.setups.current
        search = setup.search or Search()
        grid = {**(search.grid or {}), **{name: [value] for name, value in setup.fixed.items()}}
        return tune(
            self.sample.study,
            setup.model.with_interactions(None) if setup.finds_interactions else setup.model,
            search=search.kind,
            grid=grid,
            holdout=self.holdout,
            progress=progress,
        )

    def having_tried(self, tunings: Iterable[Tuning], source: "Project") -> "Project":
        """Know these hit rates, if `source`, which they are from, has the same tasks.

        That changes which settings are the best, and not which are in use.
        """
        if not self._has_the_tasks_of(source):
            return self
        return self._with(setups=self.setups.having_tried(*tunings))

    def having_searched(self, tuning: Tuning, source: "Project") -> "Project":
        """The same; and use the best known, if the search of `source` is still wanted."""
        project = self.having_tried([tuning], source)
        setup, known = project.setups.current, project.setups.tuning
        if known and setup == source.setups.current and self._has_the_tasks_of(source):
            return project.using(setup.with_best_of(known))
        return project

    # Decisions that no fit depends on

    def with_compared(self, names: Iterable[str]) -> "Project":
        return self._with(compared=tuple(names))

    def with_plan(self, *, rated: bool = False, **changes: Any) -> "Project":
        if rated:
            plan = replace(self.rating_work.full_plan, **changes)
            return self._with(rating_work=replace(self.rating_work, full_plan=plan))
        return self._with(full_plan=replace(self.full_plan, **changes))

    def with_clusters(self, clusters: Mapping[str, str], *, rated: bool = False) -> "Project":
        if rated:
            return self._with(rating_work=replace(self.rating_work, clusters=clusters))
        return self._with(clusters=clusters)

    def with_path(self, **changes: Any) -> "Project":
        return self._with(rating_path=replace(self.rating_path, **changes))

    def with_results(self, results: Results | None) -> "Project":
        return self._with(results=results)
