"""What one browser tab holds: a project, its history, its jobs and its view state.

Pages read `tab().project`, and change it only through `decide` and `learn`.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from conjoint_core.project import Project
from conjoint_core.project.reading import Reading
from pages.session.history import History, Step
from pages.session.jobs import Jobs
from pages.session.keeper import Keeper

Change = Callable[[Project], Project]


@dataclass(frozen=True)
class Draft:
    """Files that are not in the project yet: they have a problem, or await an answer."""

    reading: Reading[Any]
    opened: Project | None = None  # if they are a project file
    alone: Reading[Any] | None = None  # the new files by themselves, if `reading` joins them


@dataclass(eq=False)
class Tab:
    history: History = field(default_factory=lambda: History(Step(Project())))
    drafts: dict[type[Reading[Any]], Draft] = field(default_factory=dict)
    jobs: Jobs = field(default_factory=Jobs)  # on the sample
    cleaning: Jobs = field(default_factory=Jobs)  # on the whole study
    paths: Jobs = field(default_factory=Jobs)
    view: dict[str, Any] = field(default_factory=dict)  # what is looked at; no decision
    shown: dict[str, Any] = field(default_factory=dict)  # by each bound widget
    keeper: Keeper | None = None
    saved: object = None  # the decisions in the project file that was last made or opened
    file_ended: float = 0.0  # when a project file was last made, or failed
    id: str = field(default_factory=lambda: uuid4().hex)
    _replaceable: list[object] = field(default_factory=list)  # decisions that files give back
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def project(self) -> Project:
        return self.history.present.project

    def snapshot(self) -> tuple[Project, Jobs]:
        """The project with the jobs that belong to it, for another thread."""
        with self._lock:
            return self.project, self.jobs

    def key(self, name: str) -> str:
        """A key for view state that is forgotten when another study is loaded."""
        choices = self.project.choices
        return f"{name}-{choices.survey.hex if choices else ''}"

    # Changing the project

    def decide(self, decision: str, change: Change, gesture: Hashable = None) -> None:
        """Make a step that Undo can take back."""
        with self._lock:
            if (project := change(self.project)) is not self.project:
                self._move(self.history.after(Step(project, decision), gesture))

    def learn(self, change: Change) -> Project:
        """Take in what a job has found, which is no step."""
        with self._lock:
            before = self.project
            if (project := change(before)) is not before:
                if before.choice_decisions in self._replaceable:
                    self._replaceable.append(project.choice_decisions)
                self._move(self.history.revised(project))
            return project

    def undo(self) -> None:
        with self._lock:
            if self.drafts:
                self.drafts.clear()
            elif self.history.past:
                self._move(self.history.back())

    def redo(self) -> None:
        with self._lock:
            if self.history.undone:
                self.drafts.clear()
                self._move(self.history.forward())

    def start_with(self, project: Project, *, unsaved: bool = False) -> None:
        """Forget everything else."""
        with self._lock:
            self.drafts.clear()
            self.saved = None
            self._replaceable = [] if unsaved else list(project.decisions)
            self._move(History(Step(project)))

    def carry_on_from(self, other: "Tab") -> None:
        with self._lock:
            self.saved, self._replaceable = other.saved, list(other._replaceable)
            self.view = dict(other.view)
            self.drafts.clear()
            self._move(other.history)

    def _move(self, history: History) -> None:
        before, self.history = self.project, history
        self._drop_stale_jobs(before, self.project)
        self.keep()

    def _drop_stale_jobs(self, before: Project, now: Project) -> None:
        """Each set is replaced, so that a run that was just interrupted cannot leave any in it."""
        if now.choices is not before.choices:
            self.cleaning.close()
            self.cleaning = Jobs()
        if not (now.choices and before.choices and now.sample is before.sample):
            self.jobs.close()
            self.jobs = Jobs()
        if now.ratings is not before.ratings:
            self.paths.close()
        if now.choices:
            self.jobs.turn((now.model.untuned, now.holdout))
        if now.setups.current.search is None:
            self.jobs.cancel("tuning")

    def stop_work(self) -> None:
        for jobs in (self.jobs, self.cleaning, self.paths):
            jobs.cancel_running()

    # Whether work could be lost

    def keep(self) -> None:
        with self._lock:
            if self.keeper:
                self.keeper.keep(self.project, unsaved=self.has_unsaved_work)

    def give_up_keeper(self) -> None:
        with self._lock:
            keeper, self.keeper = self.keeper, None
        if keeper:
            keeper.close()

    def note_replaceable(self, decisions: object) -> None:
        """Reading the same files again would give these decisions back."""
        self._replaceable.append(decisions)
        self.keep()

    def note_saved(self, project: Project) -> None:
        self.saved = project.decisions
        self._replaceable.extend(project.decisions)
        self.keep()

    @property
    def is_saved(self) -> bool:
        return self.saved == self.project.decisions

    @property
    def has_unsaved_choice_work(self) -> bool:
        project = self.project
        return project.choices is not None and project.choice_decisions not in self._replaceable

    @property
    def has_unsaved_rating_work(self) -> bool:
        project = self.project
        return project.ratings is not None and project.rating_decisions not in self._replaceable

    @property
    def has_unsaved_work(self) -> bool:
        return self.has_unsaved_choice_work or self.has_unsaved_rating_work


def tab() -> Tab:
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab()
    return st.session_state["tab"]
