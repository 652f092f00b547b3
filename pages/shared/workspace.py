"""A loaded study, the model in use, and what is known about the others."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from conjoint_core import InputError, LinearSVM, Study
from conjoint_core.errors import Progress
from conjoint_core.evaluation.comparison import Trial
from conjoint_core.evaluation.splits import largest_holdout
from conjoint_core.evaluation.tuning import Grid, Tuning
from conjoint_core.models.base import Model
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import Roles
from pages.shared.jobs import Job

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Reading:
    """An attempt to read some files, as far as it got."""

    uploads: tuple[Upload, ...]
    options: Options
    roles: Roles | None = None
    problem: InputError | None = None

    @property
    def name(self) -> str:
        return ", ".join(upload.name for upload in self.uploads)


@dataclass(frozen=True, eq=False)
class Search:
    """A request to tune."""

    kind: Literal["automatic", "paper"] = "automatic"
    grid: Grid | None = None


class Tuned(NamedTuple):
    search: Search
    tuning: Tuning


@dataclass(eq=False)
class Workspace:
    """A loaded study and all that follows from it; new data gets a new workspace."""

    reading: Reading
    study: Study
    holdout: int
    model: Model = field(default_factory=LinearSVM)
    search: Search | None = field(default_factory=Search)  # wanted, and not finished yet
    tuned: dict[Model, Tuned] = field(default_factory=dict)  # by the untuned model
    compared: list[str] = field(default_factory=lambda: ["logit"])  # names of contenders
    trials: dict[str, Trial] = field(default_factory=dict)  # by those names
    stopped: dict[str, Hashable] = field(default_factory=dict)  # the keys of cancelled jobs
    _earlier: dict[Model, Model] = field(default_factory=dict)  # as last used, the latest last
    _jobs: dict[str, Job[Any]] = field(default_factory=dict)

    def job(self, slot: str, key: Hashable, work: Callable[[Progress], Result]) -> Job[Result]:
        """The job in this slot if its key still holds; otherwise a new one in its place."""
        job = self._jobs.get(slot)
        if job is None or job.cancelled or job.key != key:
            self.cancel(slot)
            self.stopped.pop(slot, None)
            job = self._jobs[slot] = Job(key, work)
        return job

    def has_job(self, slot: str, key: Hashable) -> bool:
        return slot in self._jobs and self._jobs[slot].key == key

    def cancel(self, slot: str) -> None:
        if job := self._jobs.pop(slot, None):
            job.cancel()

    def stop(self, slot: str, key: Hashable) -> None:
        """Cancel a job, and keep pages from starting it again unasked."""
        self.stopped[slot] = key
        self.cancel(slot)

    def close(self) -> None:
        for slot in list(self._jobs):
            self.cancel(slot)

    @property
    def tuning(self) -> Tuning | None:
        tuned = self.tuned.get(self.model.untuned)
        return tuned.tuning if tuned else None

    @property
    def is_tuned(self) -> bool:
        return self.tuning is not None and self.tuning.best == self.model

    def stop_tuning(self) -> None:
        self.search = None
        self.cancel("tuning")

    def adopt(self, model: Model, tuned: Tuned | None = None) -> None:
        """Use this model as it is, and remember the one before unless it awaited tuning."""
        if self.search is None:
            self._earlier.pop(self.model.untuned, None)
            self._earlier[self.model.untuned] = self.model
        self.stop_tuning()
        self.model = model
        if tuned:
            self.tuned[model.untuned] = tuned

    def _resume(self, untuned: Model) -> None:
        """Use a model with its last settings, or else its tuned ones, or else tune it."""
        tuned = self.tuned.get(untuned)
        known = self._earlier.get(untuned) or (tuned.tuning.best if tuned else None)
        self.close()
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
        tuned = self.tuned.get(self.model.untuned)
        return self.search or (tuned.search if tuned else None)

    def set_holdout(self, holdout: int) -> None:
        """Tuned settings have seen the old training tasks, so they go, and are tuned again."""
        if self.tuning:
            self.search, self.model = self._search_again(), self.model.untuned
        self.holdout, self.tuned, self.trials, self._earlier = holdout, {}, {}, {}

    def inherit(self, old: "Workspace") -> None:
        """Keep what still holds after the same files were read with other options."""
        self.holdout, self.compared = min(old.holdout, largest_holdout(self.study)), old.compared
        self.model = old.model.untuned
        self.search = (old._search_again() or Search()) if self.model.settings else None
        if self.study.has_the_choices_of(old.study):
            self.model, self.search = old.model, old.search
            self.tuned, self._earlier = old.tuned, old._earlier
