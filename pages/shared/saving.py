"""Saving a tab's work as a project file, and showing whether any is unsaved."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from conjoint_core import ConjointError, assess, estimate
from conjoint_core.project import FILE_NAME, Results, to_bytes
from pages.shared import widgets
from pages.shared.state import Session, session
from pages.shared.workspace import Workspace

_LONGEST_WAIT = 15.0  # seconds; after that, the sign changes at the next click


def _results(workspace: Workspace) -> Results | None:
    """The current model's results, unless saving would have to wait for them."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    trial = workspace.trial
    final = workspace.jobs.finished("final", model)
    tested = workspace.jobs.finished("assessment", (model, holdout)) or (trial and trial.assessment)
    if final and tested:
        return Results.of(final, tested)
    if (opened := workspace.reading.project) and opened.results:
        before = opened.whole, opened.excluded, opened.model, opened.holdout
        if before == (workspace.whole, workspace.excluded, model, holdout):
            return opened.results
    if model.quick and workspace.search is None:
        with suppress(ConjointError):  # a model that cannot be fitted must not prevent saving
            final = final or estimate(study, model)
            return Results.of(final, tested or assess(study, model, holdout))
    return None


def file(workspace: Workspace) -> bytes:
    """The project file. The work counts as saved only once it is made."""
    try:
        work = workspace.work()
        made = to_bytes(workspace.project(_results(workspace)))
        workspace.saved = work
        return made
    finally:
        workspace.file_ended = time.time()


def _await_file(workspace: Workspace) -> None:
    """Streamlit makes the file on another thread, and the page must say how that ended."""
    clicked = time.time() - 1  # the file may be ahead of this callback
    while time.time() < clicked + _LONGEST_WAIT:
        if workspace.is_saved or workspace.file_ended > clicked:
            return
        time.sleep(0.02)


def button(workspace: Workspace, key: str = "download-project") -> None:
    """A button for the project file, which is made only when it is asked for."""
    st.download_button(
        "Save project",
        lambda: file(workspace),
        FILE_NAME,
        "application/octet-stream",
        key=key,
        on_click=lambda: _await_file(workspace),
        icon=":material/save:",
        help="Downloads the choice study, its settings, results and scenarios. To carry on "
        "later, drop it on the Data page. Refreshing or closing this tab loses unsaved work.",
    )


def confirm_replacing(state: Session) -> None:
    """Ask before newly chosen files take the place of unsaved work."""
    if not (state.offered and state.workspace):
        return
    new, old = state.offered.reading.name, state.workspace.reading.name
    lost = "" if state.workspace.is_saved else ", and your work on it is not saved"
    st.warning(widgets.literal(f"Opening {new} closes {old}{lost}."), icon=":material/help:")
    with st.container(horizontal=True):
        button(state.workspace)
        st.button("Open the new file", type="primary", on_click=state.accept)
        st.button("Keep working on this one", on_click=state.discard_reading)
    st.stop()


def _sign(place: DeltaGenerator, workspace: Workspace) -> None:
    if workspace.has_unsaved_work:
        place.badge("Unsaved work", icon=":material/edit:", color="orange")
    elif workspace.is_saved:
        place.badge("Saved", icon=":material/check:", color="gray")
    else:
        place.empty()


@contextmanager
def bar() -> Iterator[None]:
    """Show the button around a page. It comes first, since nothing is drawn after `st.stop`."""
    row = st.container(key="saving", horizontal=True, vertical_alignment="center", width="content")
    if (workspace := session().workspace) is None:
        yield
        return
    with row:
        place = st.empty()
        _sign(place, workspace)
        button(workspace, "save-project")
        st.html(Path(__file__).with_name("leaving.html"), unsafe_allow_javascript=True)
    yield
    _sign(place, workspace)  # the page may have changed something
