"""Everything that one browser tab knows. Nothing here is shared between tabs."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.splits import default_holdout
from conjoint_core.reading.files import Upload, read_table
from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.table import Table
from pages.shared.workspace import Reading, Workspace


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
            old.jobs.close()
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
