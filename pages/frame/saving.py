"""Saving a tab's work as a project file."""

import time
from contextlib import suppress

import streamlit as st

from conjoint_core import ConjointError, assess, estimate
from conjoint_core.project import FILE_NAME, Project, Results, to_bytes
from pages.computing.results import assessment_key
from pages.session.jobs import Jobs
from pages.session.tab import Tab, tab

_LONGEST_WAIT = 15.0  # seconds; after that, the sign changes at the next click


def _results(project: Project, jobs: Jobs) -> Results | None:
    """The current model's results, unless saving would have to wait for them."""
    if project.choices is None or project.results:
        return project.results
    study, model = project.sample.study, project.model
    estimated = jobs.finished("estimate", model)
    assessment = jobs.found(assessment_key(project, model))
    if estimated and assessment:
        return Results.of(estimated, assessment)
    if model.quick and project.setups.current.search is None:
        with suppress(ConjointError):  # a model that cannot be fitted must not prevent saving
            estimated = estimated or estimate(study, model)
            return Results.of(estimated, assessment or assess(study, model, project.holdout))
    return None


def file(this_tab: Tab) -> bytes:
    """The project file. The work counts as saved only once it is made."""
    try:
        project, jobs = this_tab.snapshot()
        made = to_bytes(project.with_results(_results(project, jobs)))
        this_tab.note_saved(project)
        return made
    finally:
        this_tab.file_ended = time.time()


def _await_file(this_tab: Tab) -> None:
    """Streamlit makes the file on another thread, and the page must say how that ended."""
    clicked = time.time() - 1  # the file may be ahead of this callback
    while time.time() < clicked + _LONGEST_WAIT:
        if this_tab.is_saved or this_tab.file_ended > clicked:
            return
        time.sleep(0.02)


def button(key: str = "download-project") -> None:
    """A button for the project file, which is made only when it is asked for."""
    this_tab = tab()
    st.download_button(
        "Save project",
        lambda: file(this_tab),
        FILE_NAME,
        "application/octet-stream",
        key=key,
        on_click=lambda: _await_file(this_tab),
        icon=":material/save:",
        disabled=not (this_tab.project.choices or this_tab.project.ratings),
        help="Downloads your data, settings, results and scenarios in one file. To carry on "
        "later or on another computer, drop it on the Data page.",
    )
