"""A loaded study, the model in use, and what is known about the others."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from conjoint_core import InputError, LinearSVM, QuestionError, Study
from conjoint_core.evaluation.comparison import Trial
from conjoint_core.evaluation.splits import default_holdout, largest_holdout
from conjoint_core.evaluation.tuning import Grid, SearchKind, Tuning
from conjoint_core.market.opening import carried_over, opening_plan
from conjoint_core.market.plan import Plan
from conjoint_core.models.base import Model
from conjoint_core.project import Project, Results
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import Roles
from conjoint_core.reading.table import Table
from pages.shared.jobs import Jobs


@dataclass(frozen=True, eq=False)
class Reading:
    """An attempt to read some files, as far as it got."""

    uploads: tuple[Upload, ...]
    options: Options
    tables: list[Table] | None = None
    roles: Roles | None = None
    problem: InputError | None = None
    project: Project | None = None  # as it was opened, if the upload is one

    @property
    def name(self) -> str:
        if self.project:
            return self.project.name
        return ", ".join(upload.name for upload in self.uploads)

    def may_complete(self, other: "Reading") -> bool:
        """Whether this failed, and is not merely a faulty table with the other's columns."""
        alike = self.roles and other.roles and self.roles.of.keys() == other.roles.of.keys()
        return bool(self.problem) and not isinstance(self.problem, QuestionError) and not alike


@dataclass(frozen=True, eq=False)
class Search:
    """A request to tune."""

    kind: SearchKind = "automatic"
    grid: Grid | None = None


@dataclass(eq=False)
class Workspace:
    """A loaded study and all that follows from it; new data gets a new workspace."""

    reading: Reading
    whole: Study  # as it was read
    holdout: int
    study: Study = field(init=False)  # without the excluded
    excluded: frozenset[str] = frozenset()
    cleaning: Jobs = field(default_factory=Jobs)  # work on the whole study
    model: Model = field(default_factory=LinearSVM)
    search: Search | None = field(default_factory=Search)  # wanted, and not finished yet
    tuned: dict[Model, Tuning] = field(default_factory=dict)  # by the untuned model
    compared: list[str] = field(default_factory=lambda: ["best", "logit"])  # names of contenders
    trials: dict[str, Trial] = field(default_factory=dict)  # by those names
    plan: Plan = field(default_factory=Plan)  # of the simulator
    clusters: Mapping[str, str] = field(default_factory=dict)  # preference segments, by id
    jobs: Jobs = field(default_factory=Jobs)
    picked: bool = False  # whether a cell of a map was ever adopted
    switches: int = 0  # of the model or its options
    saved: object = None  # the work as it was last saved or opened
    file_ended: float = 0.0  # when a project file was last made, or failed
    _earlier: dict[Model, Model] = field(default_factory=dict)  # as last used, the latest last

    def __post_init__(self) -> None:
        self.study, self.plan = self.whole, opening_plan(self.whole, self.plan)

    @cached_property
    def example_plan(self) -> Plan:
        """The plan before the analyst has touched it."""
        return opening_plan(self.whole, Plan())

    @staticmethod
    def of(reading: Reading, project: Project) -> "Workspace":
        """Carry on where the project was saved."""
        workspace = Workspace(
            reading,
            project.whole,
            project.holdout,
            excluded=project.excluded,
            model=project.model,
            search=Search() if project.awaits_tuning else None,
            tuned={each.best.untuned: each for each in project.tunings},
            plan=project.plan,
            clusters=project.clusters,
        )
        workspace.study = project.study
        workspace.saved = workspace.work()
        return workspace

    def project(self, results: Results | None = None) -> Project:
        assert self.reading.roles  # or there would be no study
        won = self.trial and self.trial.tuning
        tunings = ({won.best.untuned: won} if won else {}) | self.tuned
        return Project(
            name=self.reading.name,
            roles=self.reading.roles,
            options=self.reading.options,
            whole=self.whole,
            holdout=self.holdout,
            excluded=self.excluded,
            model=self.model,
            awaits_tuning=self.search is not None,
            tunings=tuple(tunings.values()),
            results=results,
            plan=self.plan,
            clusters=self.clusters,
        )

    def work(self) -> object:
        """What saving keeps, to compare with later."""
        tunings = list(self.tuned.values())
        return self.excluded, self.holdout, self.model, tunings, self.plan, dict(self.clusters)

    @property
    def is_saved(self) -> bool:
        return self.saved == self.work()

    @property
    def has_unsaved_work(self) -> bool:
        """Whether a project would hold anything that reading the same files does not give back."""
        tuned = self.tuned.get(LinearSVM())
        automatic = tuned.best if tuned and tuned.is_automatic else LinearSVM()
        untouched = automatic, Options(), default_holdout(self.whole), self.example_plan
        found = self.model, self.reading.options, self.holdout, self.plan
        worked = self.excluded or self.clusters or self.picked or self.tuned.keys() - {LinearSVM()}
        return bool(worked or found != untouched) and not self.is_saved

    def set_clusters(self, clusters: Mapping[str, str]) -> None:
        """Make these preference segments a segment of the study; none removes it."""
        self.clusters, self.study = clusters, self.study.with_clusters(clusters)

    def exclude(self, ids: Iterable[str]) -> None:
        """Leave out exactly these people. Only a quick model is tuned again unasked."""
        if (ids := frozenset(ids)) == self.excluded:
            return
        self.study, self.excluded = self.whole.without(ids).with_clusters(self.clusters), ids
        # Both are new, so that a run that was just interrupted cannot leave its results in them.
        self.jobs.close()
        search = self._search_again() if self.is_tuned and self.model.quick else self.search
        self.jobs, self.search = Jobs(), search and replace(search)
        self.holdout = min(self.holdout, largest_holdout(self.study))
        self.tuned, self.trials, self._earlier = {}, {}, {}

    @property
    def tuning(self) -> Tuning | None:
        return self.tuned.get(self.model.untuned)

    @property
    def trial(self) -> Trial | None:
        """The comparison's test of the model in use, if it has one."""
        return next((each for each in self.trials.values() if each.model == self.model), None)

    @property
    def is_tuned(self) -> bool:
        return self.tuning is not None and self.tuning.best == self.model

    def stop_tuning(self) -> None:
        self.search = None
        self.jobs.cancel("tuning")

    def adopt(self, model: Model, tuned: Tuning | None = None) -> None:
        """Use this model as it is, and remember the one before unless it awaited tuning."""
        if self.search is None:
            self._earlier.pop(self.model.untuned, None)
            self._earlier[self.model.untuned] = self.model
        self.stop_tuning()
        self.model = model
        if tuned:
            self.tuned[model.untuned] = tuned

    def adopt_from(self, tuning: Tuning, model: Model) -> None:
        """Use one of these settings, and count all of them as tried."""
        known = self.tuned.get(model.untuned) or Tuning({})
        if not tuning.hit_rates.keys() <= known.hit_rates.keys():
            rates, seconds = tuning.hit_rates | known.hit_rates, known.seconds + tuning.seconds
            known = replace(known, hit_rates=rates, seconds=seconds)
        self.adopt(model, known)
        self.picked = True

    def start_tuning(self) -> None:
        self.search = Search()

    def _resume(self, untuned: Model) -> None:
        """Use a model with its last settings, or else its tuned ones, or else tune it."""
        tuned = self.tuned.get(untuned)
        known = self._earlier.get(untuned) or (tuned.best if tuned else None)
        self.jobs.close()
        self.switches += 1
        self.adopt(known or untuned)
        if untuned.settings and not known:
            self.search = Search()

    def switch_to(self, kind: type[Model]) -> None:
        self._resume(next((m for m in reversed(self._earlier) if type(m) is kind), kind()))

    def set_option(self, name: str, value: object) -> None:
        self._resume(self.model.untuned.with_settings({name: value}).untuned)

    def set_setting(self, name: str, value: float) -> None:
        self.model = self.model.with_settings({name: value})

    def _search_again(self) -> Search | None:
        if self.search or not self.model.settings:
            return self.search
        return Search(self.tuning.search, self.tuning.grid) if self.tuning else Search()

    def set_holdout(self, holdout: int) -> None:
        """The settings were chosen in view of the old training tasks, so they are tuned again."""
        self.search, self.model = self._search_again(), self.model.untuned
        self.holdout, self.tuned, self.trials, self._earlier = holdout, {}, {}, {}

    def inherit(self, old: "Workspace") -> None:
        """Keep what still holds after the same files were read with other options."""
        with suppress(InputError):  # the same ids may now be everybody
            self.exclude(old.excluded.intersection(self.whole.respondents))
        if old.plan != old.example_plan:
            self.plan = carried_over(old.plan, old.whole, self.whole)
        self.set_clusters(old.clusters)
        self.holdout, self.compared = min(old.holdout, largest_holdout(self.study)), old.compared
        self.model, self.search = old.model.untuned, old._search_again()
        if self.study.has_the_choices_of(old.study):
            self.model, self.search = old.model, old.search
            self.tuned, self._earlier, self.picked = old.tuned, old._earlier, old.picked
