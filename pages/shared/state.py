"""Everything that one browser tab knows. Nothing here is shared between tabs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.splits import default_holdout
from conjoint_core.ratings import Ratings
from conjoint_core.reading.files import Upload, read_table
from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.rated import build_ratings, guess_rating_roles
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
    def _guess(self, table: Table, options: Options) -> Roles: ...

    @abstractmethod
    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None: ...

    def read(
        self, uploads: tuple[Upload, ...], options: Options, table: Table | None = None
    ) -> None:
        """Read the files, unless their table is given."""
        reading, old = Reading(uploads, options), self.loaded
        same = bool(old and old.uploads is uploads and old.options.sheet == options.sheet)
        try:
            roles = self._guess(table or read_table(uploads, options), options)
            reading = replace(reading, roles=roles)
            self._load(reading, roles, same_table=same)
        except InputError as problem:
            self.reading = replace(reading, problem=problem)
        else:
            self.reading, self.loads = reading, self.loads + (not same)

    def amend(self, **changes: Any) -> None:
        """Read the latest files again with some options changed."""
        if reading := self.reading:
            same_cells = changes.keys().isdisjoint({"sheet", "decimal"})
            table = reading.roles.table if reading.roles and same_cells else None
            self.read(reading.uploads, replace(reading.options, **changes), table)

    def discard_reading(self) -> None:
        self.reading = self.loaded

    def key(self, name: str) -> str:
        """A widget key that forgets its value when other data is loaded."""
        return f"{name}-{self.loads}"


@dataclass
class Session(Reader):
    """The choice study in use."""

    workspace: Workspace | None = None

    @property
    def loaded(self) -> Reading | None:
        return self.workspace.reading if self.workspace else None

    def _guess(self, table: Table, options: Options) -> Roles:
        return guess_roles(table, options.roles)

    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None:
        study = build_study(roles, reading.options)
        old, self.workspace = self.workspace, Workspace(reading, study, default_holdout(study))
        if old:
            old.jobs.close()
        if old and same_table:
            self.workspace.inherit(old)


@dataclass
class RatingsSession(Reader):
    """The ratings in use, and the work of the Ordinal path page."""

    ratings: Ratings | None = None
    jobs: Jobs = field(default_factory=Jobs)
    _loaded: Reading | None = None

    @property
    def loaded(self) -> Reading | None:
        return self._loaded

    def _guess(self, table: Table, options: Options) -> Roles:
        return guess_rating_roles(table, options)

    def _load(self, reading: Reading, roles: Roles, *, same_table: bool) -> None:
        self.ratings, self._loaded = build_ratings(roles, reading.options), reading
        self.jobs.close()


def session() -> Session:
    return st.session_state.setdefault("session", Session())


def ratings_session() -> RatingsSession:
    return st.session_state.setdefault("ratings-session", RatingsSession())
