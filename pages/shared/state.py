"""Everything that one browser tab knows. Nothing here is shared between tabs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import streamlit as st

from conjoint_core import InputError, LinearSVM, Study
from conjoint_core.errors import Progress
from conjoint_core.evaluation.splits import default_holdout, largest_holdout
from conjoint_core.evaluation.tuning import Grid, Tuning
from conjoint_core.models.base import Model
from conjoint_core.reading.files import Upload, read_table
from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import Roles
from conjoint_core.reading.table import Table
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


@dataclass(eq=False)
class Workspace:
    """A loaded study and all that follows from it; new data gets a new workspace."""

    reading: Reading
    study: Study
    holdout: int
    model: Model = field(default_factory=LinearSVM)
    search: Search | None = field(default_factory=Search)  # wanted, and not finished yet
    last_search: Search = field(default_factory=Search)  # the one behind `tuning`
    tuning: Tuning | None = None
    _jobs: dict[str, Job[Any]] = field(default_factory=dict)

    def job(self, slot: str, key: Hashable, work: Callable[[Progress], Result]) -> Job[Result]:
        """The job in this slot if its key still holds; otherwise a new one in its place."""
        job = self._jobs.get(slot)
        if job is None or job.cancelled or job.key != key:
            self.cancel(slot)
            job = self._jobs[slot] = Job(key, work)
        return job

    def has_job(self, slot: str, key: Hashable) -> bool:
        return slot in self._jobs and self._jobs[slot].key == key

    def cancel(self, slot: str) -> None:
        if job := self._jobs.pop(slot, None):
            job.cancel()

    def close(self) -> None:
        for slot in list(self._jobs):
            self.cancel(slot)

    @property
    def is_tuned(self) -> bool:
        return self.tuning is not None and self.tuning.best == self.model

    def stop_tuning(self) -> None:
        self.search = None
        self.cancel("tuning")

    def set_holdout(self, holdout: int) -> None:
        """Tuned settings have seen the old training tasks, so they go, and are tuned again."""
        if self.tuning:
            self.search, self.model = self.search or self.last_search, type(self.model)()
        self.holdout, self.tuning = holdout, None

    def inherit(self, old: "Workspace") -> None:
        """Keep what still holds after the same files were read with other options."""
        self.holdout = min(old.holdout, largest_holdout(self.study))
        self.search = old.search or old.last_search
        if self.study.has_the_choices_of(old.study):
            self.model, self.tuning = old.model, old.tuning
            self.search, self.last_search = old.search, old.last_search


@dataclass
class Session:
    """The workspace in use, and the latest reading, which may have failed."""

    workspace: Workspace | None = None
    reading: Reading | None = None
    loads: int = 0

    def read(
        self, uploads: tuple[Upload, ...], options: Options, table: Table | None = None
    ) -> None:
        """Read the files, unless their table is given. If that fails, the workspace stays."""
        reading = Reading(uploads, options)
        try:
            roles = guess_roles(table or read_table(uploads, options), options.roles)
            reading = replace(reading, roles=roles)
            study = build_study(roles, options)
        except InputError as problem:
            self.reading = replace(reading, problem=problem)
            return
        old, new = self.workspace, Workspace(reading, study, default_holdout(study))
        if old:
            old.close()
        if old and old.reading.uploads is uploads and old.reading.options.sheet == options.sheet:
            new.inherit(old)
        else:
            self.loads += 1
        self.reading, self.workspace = reading, new

    def amend(self, **changes: Any) -> None:
        """Read the latest files again with some options changed."""
        if reading := self.reading:
            same_cells = changes.keys().isdisjoint({"sheet", "decimal"})
            table = reading.roles.table if reading.roles and same_cells else None
            self.read(reading.uploads, replace(reading.options, **changes), table)

    def discard_reading(self) -> None:
        self.reading = self.workspace.reading if self.workspace else None

    def key(self, name: str) -> str:
        """A widget key that forgets its value when other data is loaded."""
        return f"{name}-{self.loads}"


def session() -> Session:
    return st.session_state.setdefault("session", Session())
