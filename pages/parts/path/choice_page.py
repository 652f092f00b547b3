"""The Regularization path page, for the choice study and the SVM in use."""

from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from conjoint_core import AdaptiveSVM
from conjoint_core.evaluation.choice_path import ChoicePath, stops_for, validate_path
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.settings import C_SETTING, THETA_SETTING, spell
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.project import Project
from conjoint_core.wording import counted
from pages.computing import results
from pages.computing.waiting import compute
from pages.parts.fit import model_form
from pages.parts.path import path_charts
from pages.parts.path.levels import pick_levels
from pages.session.tab import tab
from pages.ui import navigation, widgets
from pages.ui.ending import end_page
from pages.ui.slider import live_slider

_TRACING = "Tracing the path: fitting the model for every C…"
_VALIDATING = "Predicting left-out answers along the path. You can move C meanwhile…"
_NO_RUG = np.empty(0)


class Marks(NamedTuple):
    """The values of C at which every chart has a line."""

    C: float
    best: float | None  # once validation has ended


def _linear_svm(project: Project) -> SVMSettings:
    """The model in use. If it has no path, say what to do and end the page."""
    if not isinstance(project.model, SVMSettings):
        st.info(
            f"The path is that of the linear SVM, and the model in use is “{project.model.title}”. "
            "Its own settings are kept if you switch."
        )
        st.button("Switch to the linear SVM", on_click=model_form.use, args=(AdaptiveSVM,))
        navigation.link("sensitivity")
        end_page()
    return project.model


def _C_slider(model: SVMSettings, stops: tuple[float, ...], best: float | None) -> float:
    """Only a place to look at. It starts at the model's C, and returns there when that changes."""
    view, key = tab().view, tab().key("path-C")
    moved_from, C = view.get(key, (None, None))
    if moved_from != model.C or C not in stops:
        C = model.C

    def label_of(stop: float) -> str:
        roles = [role for role, value in (("in use", model.C), ("best", best)) if value == stop]
        return f"{spell(stop)} ({', '.join(roles)})" if roles else spell(stop)

    live_slider(
        f"C: {C_SETTING.meaning}",
        C,
        lambda value, _: view.update({key: (model.C, value)}),
        key="path-slider",
        options=stops,
        format_func=label_of,
    )
    return float(C)


def _controls(model: SVMSettings, stops: tuple[float, ...], tuning: Tuning | None) -> Marks:
    best = tuning.best.parameters["C"] if tuning else None
    columns = st.columns([5, 3, 1.6, 1.5], gap="medium", vertical_alignment="center")
    with columns[0]:
        C = _C_slider(model, stops, best)
    with columns[1]:
        model_form.slider(model, THETA_SETTING)
    rate = tuning.hit_rates[model.with_settings({"C": C})] if tuning else None
    columns[2].metric(
        "Validation",
        f"{rate.value:.1%}" if rate else None,
        help="The share of answers predicted at this C while each was left out, as on Fit.",
    )
    columns[3].button(
        "Use this C",
        on_click=model_form.set_setting,
        args=(C_SETTING, C),
        disabled=C == model.C,
        type="primary",
        help="Fit and all later pages then use it.",
    )
    return Marks(C, best)


def _person(path: ChoicePath) -> int | None:
    """The respondent whom the analyst lays over the average, if any."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.toggle(
            "Lay one respondent over the average", key="path-one", persist_state="session"
        ):
            return widgets.respondent(path.study)
    return None


def _partworths(path: ChoicePath, person: int | None, marks: Marks) -> None:
    meaning = "On the model's own scale, where the margin is 1. They grow from zero as C rises."
    whose = "Average partworths"
    if person is not None:
        name = widgets.literal(path.study.respondents[person])
        whose = f"Respondent {name}'s partworths, over the faint average"
    st.markdown(f"**{whose}**", help=meaning)
    place = st.container()
    is_picked, groups = pick_levels(path.study, path.summaries.partworths)
    shown, faint = path.summaries.partworths.loc[:, is_picked], None
    if person is not None:
        shown, faint = path.partworths_of(person).loc[:, is_picked], shown
    with place:
        figure = path_charts.lines(shown, groups, "Partworth", _NO_RUG, *marks, faint)
        widgets.chart(figure, "partworth_paths")


def _importances(path: ChoicePath, marks: Marks) -> None:
    st.markdown("**Importances**", help="Where the lines are flat, the findings do not hang on C.")
    table = path.summaries.importances
    figure = path_charts.lines(table, list(table.columns), "Importance (%)", _NO_RUG, *marks)
    widgets.chart(figure, "importance_paths")


def _margin(path: ChoicePath, person: int | None, marks: Marks) -> None:
    meaning = (
        "An answer is on the margin if the chosen alternative leads its closest rival by exactly "
        "1. Inside it, the lead is smaller or the rival wins. Answers beyond it are so well "
        "explained that they do not shape the model."
    )
    if person is None:
        st.markdown("**Answers and the margin**", help=meaning)
        table = path.summaries.answers.rename(
            columns=lambda side: f"{side.capitalize()} the margin"
        )
        figure = path_charts.lines(table, list(table.columns), "Answers", _NO_RUG, *marks)
    else:
        st.markdown("**This respondent's tasks and the margin**", help=meaning)
        figure = path_charts.moves(path.moves_of(person), np.array(path.stops)[[0, -1]], *marks)
    widgets.chart(figure, "margin")


def _facts_and_downloads(path: ChoicePath, tuning: Tuning | None, C: float) -> None:
    inside, on, beyond = path.summaries.answers.loc[[C]].to_numpy()[0]
    st.caption(
        "The red line is the slider's C, and the dotted one the best. At this C, "
        f"{counted(on, 'answer')} are on the margin, {inside:,} inside it and {beyond:,} beyond "
        f"it. The path bends at {counted(len(path.breakpoints), 'breakpoint')} and is exact "
        "between them."
    )
    with st.container(horizontal=True):
        widgets.download("Download the path", lambda: path.table, "path.csv")
        label = "Download everyone's partworths at this C"
        widgets.download(label, lambda: path.at(C).partworths, "partworths_at_C.csv")
        if tuning:
            widgets.download(
                "Download the hit rates", lambda: tuning.surface.set_index("C"), "validation.csv"
            )


def show() -> None:
    project = results.require_study()
    st.caption(results.summary(project))
    study, model, jobs = project.sample.study, _linear_svm(project), tab().jobs
    stops = stops_for(model)
    key = model.with_settings({"C": stops[0]}), stops  # the same for any C along the path
    validation_key = *key, project.holdout
    if not jobs.has("choice path", key):
        jobs.cancel_unfinished("path validation")
    tuning: Tuning | None = jobs.finished("path validation", validation_key)
    marks = _controls(model, stops, tuning)
    with st.container():
        trace = partial(ChoicePath, study, model, stops)
        path = compute(jobs, "choice path", key, _TRACING, trace)
    person = _person(path)
    (first, second), (third, fourth) = (st.columns([5, 4], gap="large") for _ in range(2))
    with first:
        _partworths(path, person, marks)
    with third:
        _importances(path, marks)
    with fourth:
        _margin(path, person, marks)
    _facts_and_downloads(path, tuning, marks.C)
    with second:  # last, so that the whole page can be used meanwhile
        st.markdown(
            "**Validation hit rate**", help="On the same folds as Fit, without the holdout."
        )
        if tuning is None or marks.best is None:
            validate = partial(validate_path, study, model, stops, project.holdout)
            compute(jobs, "path validation", validation_key, _VALIDATING, validate, quiet=0)
            st.rerun()
        widgets.chart(path_charts.hit_rates(tuning.surface, marks.C, marks.best), "hit_rate_path")
