"""Everything that one browser tab knows. Nothing here is shared between tabs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from conjoint_core import InputError, QuestionError
from conjoint_core.evaluation.splits import default_holdout
from conjoint_core.project import open_project
from conjoint_core.ratings import Ratings
from conjoint_core.reading import choice_roles, rating_roles
from conjoint_core.reading.files import Upload, lone_project, read_tables
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.rated import build_ratings
from conjoint_core.reading.roles import Roles
from conjoint_core.reading.table import Table
from pages.shared.jobs import Jobs
from pages.shared.workspace import Reading, Workspace


@dataclass
class Reader(ABC):
    """The latest attempt to read some files. If it failed, what was loaded before stays."""

    reading: Reading | None = None
    loads: int = 0  # of different data

    @property
    @abstractmethod
    def loaded(self) -> Reading | None:
        """The reading behind the data in use."""

    @abstractmethod
    def _guess(self, tables: list[Table], options: Options) -> Roles: ...

    @abstractmethod
    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None: ...

    def read(
        self, uploads: tuple[Upload, ...], options: Options, tables: list[Table] | None = None
    ) -> None:
        """Read the files, unless their tables are given."""
        reading, old = Reading(uploads, options), self.loaded
        kept = old and {*map(id, old.uploads)} <= {*map(id, uploads)}
        same = bool(old and kept and old.options.sheet == options.sheet)
        if old and old.project and old.uploads is uploads:
            reading, tables = replace(reading, project=old.project), old.tables
            same = True
        try:
            tables = tables or read_tables(uploads, options)
            reading = replace(reading, tables=tables)
            roles = self._guess(tables, options)
            reading = replace(reading, roles=roles)
            self._load(reading, roles, same_table=same)
        except InputError as problem:
            self.reading = replace(reading, problem=problem)
        else:
            self.reading, self.loads = reading, self.loads + (not same)

    def add(self, uploads: tuple[Upload, ...]) -> None:
        """Read new files. If they are no study by themselves, they may complete the last ones."""
        before = self.reading
        self.read(uploads, Options())
        alone = self.reading
        if before and alone and alone.may_complete(before):
            names = {upload.name for upload in uploads}
            kept = tuple(upload for upload in before.uploads if upload.name not in names)
            if kept:
                self.read((*kept, *uploads), before.options)
            if kept and before.options.levels and self.reading and self.reading.problem:
                # A file of level names takes the place of those that were typed.
                self.read((*kept, *uploads), replace(before.options, levels={}))
            together = self.reading and self.reading.problem
            if together and not isinstance(together, QuestionError):
                self.reading = alone

    def amend(self, **changes: Any) -> None:
        """Read the latest files again with some options changed."""
        if reading := self.reading:
            tables = reading.tables if changes.keys().isdisjoint({"sheet", "encoding"}) else None
            self.read(reading.uploads, replace(reading.options, **changes), tables)

    def discard_reading(self) -> None:
        self.reading = self.loaded

    def key(self, name: str) -> str:
        """A widget key that forgets its value when other data is loaded."""
        return f"{name}-{self.loads}"


@dataclass
class Session(Reader):
    """The choice study in use."""

    workspace: Workspace | None = None
    offered: Workspace | None = None  # new data that waits for leave to replace unsaved work

    @property
    def loaded(self) -> Reading | None:
        return self.workspace.reading if self.workspace else None

    def _guess(self, tables: list[Table], options: Options) -> Roles:
        return choice_roles(tables, options)

    def add(self, uploads: tuple[Upload, ...]) -> None:
        self.offered = None
        if (saved := lone_project(uploads)) is None:
            super().add(uploads)
            return
        try:
            project = open_project(saved)
        except InputError as problem:
            self.reading = Reading(uploads, Options(), problem=problem)
            return
        roles = project.roles
        self.reading = Reading(uploads, project.options, [roles.table], roles, project=project)
        self._offer(Workspace.of(self.reading, project))
        self.loads += 1

    @property
    def all_jobs(self) -> list[Jobs]:
        return [self.workspace.jobs, self.workspace.cleaning] if self.workspace else []

    def _replace(self, workspace: Workspace) -> None:
        for jobs in self.all_jobs:
            jobs.close()
        self.workspace, self.offered = workspace, None

    def _offer(self, workspace: Workspace) -> None:
        if self.workspace and self.workspace.has_unsaved_work:
            self.offered = workspace
        else:
            self._replace(workspace)

    def accept(self) -> None:
        if self.offered:
            self._replace(self.offered)
            self.loads += 1

    def discard_reading(self) -> None:
        self.reading, self.offered = self.loaded, None

    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None:
        study = build_study(roles, reading.options)
        old, new = self.workspace, Workspace(reading, study, default_holdout(study))
        if old and same_table:
            self._replace(new)
            new.inherit(old)
        else:
            self._offer(new)


@dataclass
class RatingsSession(Reader):
    """The ratings in use, and the work of the Ordinal path page."""

    ratings: Ratings | None = None
    jobs: Jobs = field(default_factory=Jobs)
    _loaded: Reading | None = None

    @property
    def loaded(self) -> Reading | None:
        return self._loaded

    def _guess(self, tables: list[Table], options: Options) -> Roles:
        return rating_roles(tables, options)

    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None:
        self.ratings, self._loaded = build_ratings(roles, reading.options), reading
        self.jobs.close()


def session() -> Session:
    return st.session_state.setdefault("session", Session())


def ratings_session() -> RatingsSession:
    return st.session_state.setdefault("ratings-session", RatingsSession())
