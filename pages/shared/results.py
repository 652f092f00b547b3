"""The results that pages ask for, computed once and awaited with a progress bar."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar

import streamlit as st

from conjoint_core import ConjointError, assess, tune
from conjoint_core.errors import Cancelled, Progress
from conjoint_core.evaluation.analysis import Assessment, Estimate, calibrate
from conjoint_core.models.base import Model
from conjoint_core.models.fits import Fit
from pages.shared import server, widgets
from pages.shared.state import session
from pages.shared.workspace import Tuned, Workspace

Result = TypeVar("Result")

_QUIET_SECONDS = 0.4  # a bar that only flashes is worse than none
_REDRAW_SECONDS = 0.2


def require_workspace(*, tuned: bool = True) -> Workspace:
    """The workspace, by default once tuning has ended. Without data, say what to do and stop."""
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
        if tuned:
            finish_tuning(workspace)
    return workspace


def wait_for(
    workspace: Workspace,
    slot: str,
    key: Hashable,
    doing: str,
    work: Callable[[Progress], Result],
    on_cancel: Callable[[], None],
) -> Result:
    """Wait for the work. Any click interrupts the wait, and the work goes on meanwhile."""
    place = st.empty()
    while True:
        job = workspace.job(slot, key, work)
        if not job.wait(_QUIET_SECONDS):
            row = place.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(job.share_done, doing)
            row.button("Cancel", on_click=on_cancel, key=f"cancel-{slot}-{id(job)}")
            while not job.wait(_REDRAW_SECONDS):
                bar.progress(job.share_done, doing)
            place.empty()
        with suppress(Cancelled):  # taken for abandoned, as when the computer slept
            return job.result()


def compute(
    workspace: Workspace, slot: str, key: Hashable, doing: str, work: Callable[[Progress], Result]
) -> Result:
    """The work's result. If it fails or is cancelled, say so and end the page here."""
    if workspace.stopped.get(slot) == key:
        st.info(f"Cancelled: {doing[0].lower()}{doing[1:].rstrip('…')}.")
        st.button("Start again", on_click=workspace.stopped.clear)
        st.stop()
    try:
        return wait_for(workspace, slot, key, doing, work, lambda: workspace.stop(slot, key))
    except ConjointError as error:
        st.error(widgets.literal(error))
        st.stop()


def prepare(workspace: Workspace, model: Model) -> None:
    """Compile the model's solver, so that no bar stands still and no timing includes it."""
    kind, doing = type(model), "Preparing this model, which is slow only the first time…"
    with st.container():
        if kind not in server.PREPARED:
            compute(workspace, "prepare", kind, doing, lambda _: server.prepare(kind))


def finish_tuning(workspace: Workspace) -> None:
    """Run the tuning that was asked for, if any, and adopt its best settings."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    with st.container():
        prepare(workspace, model)
        if (search := workspace.search) is None:
            return
        try:
            tuning = wait_for(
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
                workspace.stop_tuning,
            )
        except ConjointError as error:
            workspace.stop_tuning()
            st.error(widgets.literal(f"Tuning stopped. {error}"))
        else:
            if workspace.search is search and workspace.holdout == holdout:
                workspace.adopt(tuning.best, Tuned(search, tuning))


def fit(workspace: Workspace) -> Fit:
    """The current model on all tasks."""
    study, model = workspace.study, workspace.model

    def work(progress: Progress) -> Fit:
        found = model.fit(study, progress=progress)
        found.by_level()  # slow for a kernel, which keeps it
        return found

    return compute(workspace, "fit", model, "Fitting the model…", work)


def final(workspace: Workspace) -> Estimate:
    """The current model on all tasks, on the logit scale."""
    model, found = workspace.model, fit(workspace)
    doing = "Calibrating the utilities…"
    return compute(workspace, "final", model, doing, lambda p: calibrate(found, model, progress=p))


def assessment(workspace: Workspace) -> Assessment:
    """How well the current model predicts."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    for trial in workspace.trials.values():
        if trial.model == model:
            return trial.assessment
    return compute(
        workspace,
        "assessment",
        (model, holdout),
        "Predicting left-out answers…",
        lambda progress: assess(study, model, holdout, progress=progress),
    )


def summary(workspace: Workspace) -> str:
    """Which study and settings a page shows, as Markdown."""
    origin = " (tuned)" if workspace.is_tuned else " (not tuned)" * bool(workspace.model.settings)
    return f"{widgets.literal(workspace.reading.name)} · {workspace.model}{origin}"
