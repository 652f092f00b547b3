"""Saving a tab's work as a project file, and showing whether any is unsaved."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from conjoint_core import ConjointError, assess, estimate
from conjoint_core.project import FILE_NAME, Results, to_bytes
from pages.shared.state import session
from pages.shared.workspace import Workspace

# The bar sits beside the page's title, where it takes no room from the page.
_STYLE = """<style>
@media (min-width: 800px) {
  .st-key-saving { position: absolute; top: 4.9rem; right: 3rem; width: auto; z-index: 10; }
}
[data-testid="stMainBlockContainer"] { position: relative; }
@media (min-width: 800px) { div:has(> .st-key-saving) { display: contents; } }
</style>"""


def _results(workspace: Workspace) -> Results | None:
    """The current model's results, unless saving would have to wait for them."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    trials = (trial.assessment for trial in workspace.trials.values() if trial.model == model)
    final = workspace.jobs.finished("final", model)
    tested = workspace.jobs.finished("assessment", (model, holdout)) or next(trials, None)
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
    try:
        return to_bytes(workspace.project(_results(workspace)))
    except Exception:
        workspace.saved = None
        raise


def button(workspace: Workspace, key: str = "download-project") -> None:
    """A button for the project file, which is made only when it is asked for."""
    st.download_button(
        "Save project",
        lambda: file(workspace),
        FILE_NAME,
        "application/octet-stream",
        key=key,
        on_click=workspace.mark_saved,
        icon=":material/save:",
        help="Downloads the choice study, its settings, results and scenarios. To carry on "
        "later, drop it on the Data page. Refreshing or closing this tab loses unsaved work.",
    )


def _sign(place: DeltaGenerator, workspace: Workspace) -> None:
    if workspace.is_saved:
        place.badge("Saved", icon=":material/check:", color="gray")
    else:
        place.badge("Unsaved work", icon=":material/edit:", color="orange")


@contextmanager
def bar() -> Iterator[None]:
    """Show the button around a page. It comes first, since nothing is drawn after `st.stop`."""
    st.html(_STYLE)
    row = st.container(key="saving", horizontal=True, vertical_alignment="center", width="content")
    if (workspace := session().workspace) is None:
        yield
        return
    with row:
        place = st.empty()
        _sign(place, workspace)
        button(workspace, "save-project")
    yield
    _sign(place, workspace)  # the page may have changed something
