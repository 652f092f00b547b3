"""The results that pages ask for, computed once and awaited with a progress bar."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from conjoint_core import ConjointError, PooledLogit, assess, estimate, tune
from conjoint_core.errors import Cancelled, Progress
from conjoint_core.evaluation.analysis import Assessment, Estimate
from conjoint_core.models.base import Fit
from pages.shared import server, widgets
from pages.shared.state import Workspace, session

Result = TypeVar("Result")

_QUIET_SECONDS = 0.5  # a bar that only flashes is worse than none
_REDRAW_SECONDS = 0.2


def require_workspace() -> Workspace:
    """The workspace, once any tuning has ended. Without data, say what to do and stop."""
    workspace = session().workspace
    if workspace is None:
        st.info("There is no study yet. Upload your survey's choices, or pick a sample.")
        widgets.link("data", "Go to Data")
        server.compile_in_background()
        st.stop()
    with st.container():
        if (reading := session().reading) and reading.problem:
            failed, shown = (widgets.literal(r.name) for r in (reading, workspace.reading))
            st.warning(
                f"{failed} needs attention on the Data page. These results are for {shown} as "
                "it was last read."
            )
        finish_tuning(workspace)
    return workspace


def compute(
    workspace: Workspace,
    slot: str,
    key: Hashable,
    doing: str,
    work: Callable[[Progress], Result],
    *,
    on_cancel: Callable[[], None] | None = None,
) -> Result:
    """Wait for the work. Any click interrupts the wait, and the work goes on meanwhile."""
    place = st.empty()
    while True:
        job = workspace.job(slot, key, work)
        if not job.wait(0 if on_cancel else _QUIET_SECONDS):
            row = place.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(job.share_done, doing)
            if on_cancel:
                row.button("Cancel", on_click=on_cancel, key=f"cancel-{slot}-{id(job)}")
            while not job.wait(_REDRAW_SECONDS):
                bar.progress(job.share_done, doing)
            place.empty()
        try:
            return job.result()
        except Cancelled:  # taken for abandoned, as when the computer slept
            continue
        except ConjointError as error:
            if on_cancel:
                on_cancel()
                raise
            place.error(widgets.literal(error))
            st.stop()


def finish_tuning(workspace: Workspace) -> None:
    """Run the tuning that was asked for, if any, and adopt its best settings."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    with st.container():
        if (search := workspace.search) is None:
            return
        try:
            tuning = compute(
                workspace,
                "tuning",
                (search, holdout),
                "Tuning: finding the settings that best predict left-out answers…",
                lambda progress: tune(
                    study,
                    model,
                    search=search.kind,
                    grid=search.grid,
                    holdout=holdout,
                    progress=progress,
                ),
                on_cancel=workspace.stop_tuning,
            )
        except ConjointError as error:
            st.error(widgets.literal(f"Tuning stopped. {error}"))
        else:
            if workspace.search is search and workspace.holdout == holdout:
                workspace.last_search = search
                workspace.tuning, workspace.model, workspace.search = tuning, tuning.best, None


def fit(workspace: Workspace) -> Fit:
    """The current model on all tasks."""
    study, model = workspace.study, workspace.model
    return compute(workspace, "fit", model, "Fitting…", lambda p: model.fit(study, progress=p))


def final(workspace: Workspace) -> Estimate:
    """The current model on all tasks, on the logit scale."""
    study, model = workspace.study, workspace.model
    doing = "Estimating utilities from all tasks…"
    return compute(workspace, "final", model, doing, lambda p: estimate(study, model, progress=p))


def assessment(workspace: Workspace, *, pooled: bool = False) -> Assessment:
    """How well the current model, or the pooled one, predicts."""
    study, holdout = workspace.study, workspace.holdout
    model = PooledLogit() if pooled else workspace.model
    return compute(
        workspace,
        "pooled" if pooled else "assessment",
        (model, holdout),
        "Fitting the pooled model…" if pooled else "Predicting left-out answers…",
        lambda progress: assess(study, model, holdout, progress=progress),
    )


def summary(workspace: Workspace) -> str:
    """Which study and settings a page shows, as Markdown."""
    origin = "tuned" if workspace.is_tuned else "not tuned"
    described = f"{workspace.model.title}, {workspace.model.describe()} ({origin})"
    return f"{widgets.literal(workspace.reading.name)} · {described}"
