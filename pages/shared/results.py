"""The results that pages ask for, computed once."""

import streamlit as st

from conjoint_core import ConjointError, assess, design_problems, tune
from conjoint_core.errors import Progress
from conjoint_core.evaluation.analysis import Assessment, Estimate, calibrate
from conjoint_core.models.base import Model
from conjoint_core.models.fits import Fit
from pages.shared import navigation, warm_up, widgets
from pages.shared.state import session
from pages.shared.waiting import compute, wait_for
from pages.shared.workspace import Workspace

TUNING = "Tuning: finding the settings that best predict left-out answers…"


def require_workspace(*, tuned: bool = True) -> Workspace:
    """The workspace, by default once tuning has ended. Without data, say what to do and stop."""
    workspace = session().workspace
    if workspace is None:
        st.info("There is no study yet. Upload your survey's choices, or pick a sample.")
        navigation.link("data")
        warm_up.compile_in_background()
        st.stop()
    with st.container():
        if (reading := session().reading) and (reading.problem or session().offered):
            failed, shown = (widgets.literal(r.name) for r in (reading, workspace.reading))
            st.warning(
                f"{failed} needs attention on the Data page. These results are for {shown} as "
                "it was last read."
            )
        if tuned:
            finish_tuning(workspace)
    return workspace


def problems(workspace: Workspace) -> list[str]:
    study = workspace.study
    return compute(
        workspace.jobs, "design", study, "Checking the design…", lambda _: design_problems(study)
    )


def show_design_problems(workspace: Workspace) -> None:
    with st.container():
        if found := problems(workspace):
            listed = "\n".join(f"- {widgets.literal(problem)}" for problem in found)
            st.warning(listed, title="Do not trust the partworths of these levels")


def prepare(workspace: Workspace, model: Model) -> None:
    """Compile the model's solver, so that no bar stands still and no timing includes it."""
    kind, doing = type(model), "Preparing this model, which is slow only the first time…"
    with st.container():
        if kind not in warm_up.PREPARED:
            compute(workspace.jobs, "prepare", kind, doing, lambda _: warm_up.prepare(kind))


def finish_tuning(workspace: Workspace) -> None:
    """Run the tuning that was asked for, if any, and adopt its best settings."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    with st.container():
        prepare(workspace, model)
        if (search := workspace.search) is None:
            if model.settings and model == model.untuned and not workspace.tuning:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.warning("Tuning did not finish, so the settings are only the defaults.")
                    st.button("Tune now", on_click=workspace.start_tuning)
            return
        try:
            tuning = wait_for(
                workspace.jobs,
                "tuning",
                (search, holdout),
                TUNING,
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
                workspace.adopt(tuning.best, tuning)


def fit(workspace: Workspace) -> Fit:
    """The current model on all tasks."""
    study, model = workspace.study, workspace.model

    def work(progress: Progress) -> Fit:
        found = model.fit(study, progress=progress)
        found.by_level()  # slow for a kernel, which keeps it
        return found

    return compute(workspace.jobs, "fit", model, "Fitting the model…", work)


def final(workspace: Workspace) -> Estimate:
    """The current model on all tasks, on the logit scale."""
    model, found = workspace.model, fit(workspace)
    doing = "Calibrating the utilities…"
    return compute(
        workspace.jobs, "final", model, doing, lambda p: calibrate(found, model, progress=p)
    )


def warned(workspace: Workspace) -> Estimate:
    """The final estimate, under any warnings."""
    found = final(workspace)
    with st.container():
        for text in found.warnings:
            st.warning(text)
    show_design_problems(workspace)
    return found


def require_utilities(workspace: Workspace) -> Estimate:
    """The same; but if it says nothing, stop."""
    if (found := warned(workspace)).scale == 0:
        navigation.link("fit")
        st.stop()
    return found


def assessment(workspace: Workspace) -> Assessment:
    """How well the current model predicts."""
    study, model, holdout = workspace.study, workspace.model, workspace.holdout
    if trial := workspace.trial:
        return trial.assessment
    return compute(
        workspace.jobs,
        "assessment",
        (model, holdout),
        "Predicting left-out answers…",
        lambda progress: assess(study, model, holdout, progress=progress),
    )


def summary(workspace: Workspace) -> str:
    """Which study and settings a page shows, as Markdown."""
    won = workspace.trial and workspace.trial.tuning
    origin = (
        " (tuned)" if workspace.is_tuned or won else " (not tuned)" * bool(workspace.model.settings)
    )
    excluded = f", with {len(workspace.excluded):,} people excluded" * bool(workspace.excluded)
    return f"{widgets.literal(workspace.reading.name)}{excluded} · {workspace.model}{origin}"
