"""The results that pages ask for, computed once."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import streamlit as st

from conjoint_core import ConjointError, Study, assess, design_problems
from conjoint_core.arrays import Floats
from conjoint_core.evaluation.analysis import Assessment, Estimate, calibrate
from conjoint_core.evaluation.group_differences import influences
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model
from conjoint_core.models.buyers import buyers_of
from conjoint_core.models.fits import Fit
from conjoint_core.progress import Progress
from conjoint_core.project import Project
from conjoint_core.project.reading import ChoiceReading, Reading
from conjoint_core.project.setups import Search
from conjoint_core.results.partworths import Partworths
from conjoint_core.wording import counted
from pages.computing import warm_up
from pages.computing.waiting import compute, wait_for
from pages.session.tab import tab
from pages.ui import navigation, widgets
from pages.ui.ending import end_page

TUNING = "Tuning: finding the settings that best predict left-out answers…"


def require_study(*, tuned: bool = True) -> Project:
    """The project, by default once tuning has ended. Without choices, say what to do and stop."""
    project = tab().project
    if project.choices is None:
        if project.ratings:
            st.info(
                "This page needs a choice study. The ratings' results, with their downloads, are "
                "on Partworths, Segments and Simulator."
            )
        else:
            st.info("There is no study yet. Upload your survey's choices, or pick a sample.")
        navigation.link("data")
        warm_up.compile_in_background()
        end_page()
    with st.container():
        warn_of_draft(ChoiceReading, project.name, "on the Data page")
        return finish_tuning(project) if tuned else project


def warn_of_draft(kind: type[Reading[Any]], loaded_name: str, where: str) -> None:
    """If newer files of this kind are still waiting, say that the results are not theirs."""
    if draft := tab().drafts.get(kind):
        waiting, shown = widgets.literal(draft.reading.name), widgets.literal(loaded_name)
        st.warning(
            f"{waiting} needs attention {where}. These results are for {shown} as it was last read."
        )


def problems(project: Project) -> list[str]:
    study = project.sample.study
    return compute(
        tab().jobs, "design", study, "Checking the design…", lambda _: design_problems(study)
    )


def show_design_problems(project: Project) -> None:
    with st.container():
        if sentences := problems(project):
            listed = "\n".join(f"- {widgets.literal(problem)}" for problem in sentences)
            st.warning(listed, title="Do not trust the partworths of these levels")


def prepare(model: Model) -> None:
    """Compile the model's solver, so that no bar stands still and no timing includes it."""
    kind, doing = type(model), "Preparing this model, which is slow only the first time…"
    with st.container():
        if kind not in warm_up.PREPARED:
            compute(tab().jobs, "prepare", kind, doing, lambda _: warm_up.prepare(kind))


def start_tuning(search: Search | None = None) -> None:
    """Tune every setting, by default in the automatic way."""
    asked = search or Search(overrules=True)
    tab().decide("tuning", lambda project: project.with_search(asked))


def _stop_tuning() -> None:
    tab().decide("cancelling the tuning", lambda project: project.with_search(None))


def finish_tuning(project: Project) -> Project:
    """Run the tuning that was asked for, if any. Give the project with its best settings."""
    setup = project.setups.current
    with st.container():
        prepare(setup.model)
        if setup.search is None:
            if setup.model.settings and not (setup.tuned or setup.by_hand):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.warning("Tuning did not finish, so the settings are only the defaults.")
                    st.button("Tune now", on_click=start_tuning)
            return project
        key = setup, project.holdout
        try:
            tuning = wait_for(tab().jobs, "tuning", key, TUNING, project.run_search, _stop_tuning)
        except ConjointError as error:
            st.error(widgets.literal(f"Tuning stopped. {error}"))
            return tab().learn(lambda now: now.with_search(None))
    tuned = tab().learn(lambda now: now.having_searched(tuning, project))
    if setup.search.grid and tuned.model not in tuning.hit_rates:
        st.toast(
            f"Your grid's best predicts {tuning.hit_rates[tuning.best].value:.1%}. "
            f"{tuned.model.describe()} did better earlier, so that is in use.",
            duration="long",
        )
    return tuned


def remember(project: Project, tuning: Tuning) -> Project:
    """Count these settings as tried on the project's tasks."""
    return tab().learn(lambda now: now.having_tried([tuning], project))


def fit(project: Project) -> Fit:
    """The current model on all tasks."""
    study, model = project.sample.study, project.model

    def work(progress: Progress) -> Fit:
        fitted = model.fit(study, progress=progress)
        fitted.by_level()  # slow for a kernel, which keeps it
        return fitted

    return compute(tab().jobs, "fit", model, "Fitting the model…", work)


def with_spread(project: Project) -> Partworths:
    """That fit's partworths, with its plausible buyers for the spread of tastes."""
    fitted = fit(project)

    def work(progress: Progress) -> Partworths:
        return replace(fitted.by_level(), buyers=buyers_of(fitted, progress))

    return compute(tab().jobs, "buyers", project.model, "Finding how far tastes vary…", work)


def estimate(project: Project) -> Estimate:
    """The current model on all tasks, on the logit scale and with its buyers."""
    with_spread(project)  # the slow part of finding buyers, which needs a progress bar
    model, fitted = project.model, fit(project)
    doing = "Calibrating the utilities…"
    return compute(
        tab().jobs, "estimate", model, doing, lambda p: calibrate(fitted, model, progress=p)
    )


def warned(project: Project) -> Estimate:
    """The estimate, after showing its warnings and the design's problems."""
    estimated = estimate(project)
    with st.container():
        for text in estimated.warnings:
            st.warning(text)
    show_design_problems(project)
    return estimated


def require_utilities(project: Project) -> Estimate:
    """The `warned` estimate. If every utility is zero, link to the Fit page and end this one."""
    if (estimated := warned(project)).scale == 0:
        navigation.link("fit")
        end_page()
    return estimated


def group_influences(study: Study) -> dict[str, Floats]:
    """What the tests of differences between any groups need."""
    doing = "Testing the differences between groups…"
    return compute(tab().jobs, "influences", None, doing, lambda _: influences(study))


def assessment_key(project: Project, model: Model) -> Hashable:
    return "assessment", model, project.holdout


def assessment(project: Project) -> Assessment:
    """How well the current model predicts."""
    study, model, holdout = project.sample.study, project.model, project.holdout
    jobs, key = tab().jobs, assessment_key(project, model)
    assessment: Assessment = jobs.found(key) or compute(
        jobs,
        "assessment",
        key,
        "Predicting left-out answers…",
        lambda progress: assess(study, model, holdout, progress=progress),
    )
    if model.settings:
        remember(project, Tuning.of_one(model, assessment.validation.hit_rate()))
    return assessment


def summary(project: Project) -> str:
    """Which study and settings a page shows, as Markdown."""
    study, model = widgets.literal(project.name), str(project.model)
    if excluded := len(project.sample.excluded):
        study += f", with {counted(excluded, 'person', 'people')} excluded"
    if origin := project.setups.origin:
        model += f" ({origin})"
    return f"{study} · {model}"
