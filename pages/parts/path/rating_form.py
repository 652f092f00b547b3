"""The controls that say which path of ratings to trace, and where to stand on it."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from conjoint_core import QuestionError, Ratings, Study
from conjoint_core.models.settings import THETA_SETTING, spell
from conjoint_core.ordinal.model import CHOICES, SVOR
from conjoint_core.ordinal.selection import Selection
from conjoint_core.project.reading import RatingReading, Reading
from conjoint_core.samples import RATING_SAMPLES, ratings_template
from conjoint_core.wording import counted
from pages.parts.data import layout_form, reading_form
from pages.parts.segments.people import EVERYONE, segment_groups
from pages.session.loader import Loader
from pages.session.tab import tab
from pages.ui import widgets
from pages.ui.binding import bound
from pages.ui.ending import end_page
from pages.ui.slider import live_slider

_WIDTHS = (7, 3)
_TUNED = "Tuned"
_ONE = "One respondent"
_STOPS = np.geomspace(SVOR.first_C, SVOR.last_C, 141).tolist()
_UPLOAD = "Upload ratings: CSV or Excel, with a row for each thing rated"
_HELP = {
    "kernel": "Linear gives partworths. The others also allow curves and interactions.",
    "scope": "Pooled gives everyone the same partworths. Individual gives each person their own, "
    "drawn towards the average by θ. Automatic takes whichever predicts better.",
    "constraints": "Explicit: each threshold learns from the two ratings beside it. Implicit: "
    "from all ratings, which usually predicts better. Banded: the same, on a long scale cut into "
    "nine bands. Automatic tries the first two, or bands a scale of over 11 points.",
}


class Inputs(NamedTuple):
    ratings: Ratings
    who: dict[str, Any]  # the arguments of `in_scope`
    model: SVOR


def _ratings(loader: Loader) -> Reading[Ratings]:
    """The ratings in use. Without any, ask for them and end the page."""
    reading_form.ask_about_new_files(loader)
    reading = loader.latest
    if reading is None:
        reading_form.choose_files(loader, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.info(
            "Upload a choice study on the Data page. Or upload ratings here, to find what drives "
            "them on any ordered scale, such as stars or purchase intent. The file needs a "
            "column for the rating and one for each attribute; one for the respondent lets people "
            "differ."
        )
        widgets.preload()
        end_page()
    if reading.problem:
        reading_form.choose_files(loader, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.subheader(widgets.literal(reading.name), anchor=False)
        reading_form.problem(loader, reading)
        if isinstance(question := reading.problem, QuestionError) and question.option == "order":
            reading_form.order(loader, reading, next(iter(question.answers)).split("|"))
        layout_form.files(loader, reading)
        reading_form.roles(loader, reading, reading_form.RATING_ROLES)
        end_page()
    return reading


def _file(loader: Loader, ratings: Ratings, reading: Reading) -> None:
    name, study = widgets.literal(reading.name), ratings.study
    sample = next((s for s in RATING_SAMPLES if s.file_name == reading.name), None)
    title = f"**{name}**: {counted(study.n_tasks, 'rating')}"
    if ratings.has_respondents:
        title += f" by {counted(study.n_respondents, 'person', 'people')}"
    ends = widgets.literal(f"“{ratings.name}” from {ratings.labels[0]} to {ratings.labels[-1]}")
    title += f", {ends}"
    if study.notes:
        title += f" · notes on reading: {len(study.notes)}"
    with st.expander(title, key=f"ratings-file-{reading.survey.hex}"):
        reading_form.choose_files(loader, _UPLOAD, RATING_SAMPLES, ratings_template)
        if study.notes:
            st.info("\n".join(f"- {widgets.literal(note)}" for note in study.notes))
        reading_form.order(loader, reading, ratings.labels)
        layout_form.files(loader, reading)
        reading_form.roles(loader, reading, reading_form.RATING_ROLES)
    if sample:
        st.caption(f"Simulated data: {sample.description}")


def _change(decision: str, gesture: Hashable = None, **changes: Any) -> None:
    """Unless C is what changes, it goes back to the best."""
    changes = {"C": None, **changes}
    tab().decide(decision, lambda project: project.with_path(**changes), gesture)


def _who(study: Study) -> dict[str, Any]:
    request = tab().project.rating_path
    groups = {label: group.segment for label, group in segment_groups(study).items()}
    shown = next((label for label in groups if groups[label] == request.segment), EVERYONE)
    shown = _ONE if request.respondent in study.respondents else shown

    def pick(segment: tuple[str, str] | None, respondent: str | None) -> None:
        _change("the choice of people", segment=segment, respondent=respondent)

    def pick_people(label: str) -> None:
        pick(groups.get(label), study.respondents[0] if label == _ONE else None)

    options = [EVERYONE, _ONE, *groups]
    bound(st.selectbox, "People", shown, pick_people, key="who", options=options, width=190)
    if shown == _ONE:
        assert request.respondent
        widgets.bound_respondent(study, request.respondent, partial(pick, None), "one", 130)
        return {"respondent": request.respondent}
    return {"segment": groups[shown]} if shown in groups else {}


def _model(*, several: bool) -> SVOR:
    """The model with the settings that apply, each of which gets a control."""
    stored = tab().project.rating_path.model

    def set_to(name: str, value: object) -> None:
        model = replace(tab().project.rating_path.model, **{name: value})  # type: ignore[arg-type]
        _change(f"the change to the path's {name}", model=model)

    def show(widget: Any, label: str, name: str, **options: Any) -> None:
        key = f"path-{name}"
        bound(
            widget,
            label,
            getattr(stored, name),
            partial(set_to, name),
            key=key,
            width=135,
            **options,
        )

    def menu(name: str) -> None:
        words = {"options": CHOICES[name], "format_func": str.capitalize, "help": _HELP[name]}
        show(st.selectbox, name.capitalize(), name, **words)

    if several:
        menu("scope")
    if several and stored.scope != "pooled":
        bound(
            st.selectbox,
            "θ: pull",
            _TUNED if stored.theta is None else stored.theta,
            lambda theta: set_to("theta", None if theta == _TUNED else theta),
            key="path-theta",
            options=[_TUNED, *THETA_SETTING.extremes, *THETA_SETTING.grid[4:]],
            format_func=lambda theta: theta if theta == _TUNED else spell(theta),
            help=THETA_SETTING.advice,
            width=135,
        )
    menu("constraints")
    menu("kernel")
    if stored.kernel == "gaussian":
        limits = {"min_value": 0.01, "max_value": 1e3, "step": 0.5}
        show(st.number_input, "σ: smoothness", "sigma", placeholder=_TUNED, **limits)
    if stored.kernel == "polynomial":
        show(st.selectbox, "Degree", "degree", options=[2, 3, 4])
    return stored.applicable(several_people=several)


def inputs() -> Inputs:
    """Which path to trace. Without data, ask for some and end the page."""
    loader = Loader(tab(), RatingReading)
    reading = _ratings(loader)
    ratings, (left, right) = reading.result, st.columns(_WIDTHS)
    with left:
        _file(loader, ratings, reading)
    has_people = ratings.study.n_respondents > 1
    with right.expander("People and model settings").container(horizontal=True):
        who = _who(ratings.study) if has_people else {}
        return Inputs(ratings, who, _model(several=has_people and "respondent" not in who))


def slider(selection: Selection | None) -> float:
    """The C to show, beside the errors there."""
    best = selection.best_C if selection else 1.0
    # A C that the analyst chose while validation ran is kept; otherwise the best one takes over.
    C = tab().project.rating_path.C or best

    def label_of(stop: float) -> str:
        return f"{stop:.3g} (best)" if selection and stop == best else f"{stop:.3g}"

    left, miss, right, back = st.columns(
        [5, 1.3, 1.3, 1.4], gap="medium", vertical_alignment="center"
    )
    with left:
        live_slider(
            "C: how closely the model follows each rating",
            C,
            lambda value, gesture: _change("moving C", gesture, C=value),
            key="path-slider",
            options=sorted({C, best, *_STOPS}),
            format_func=label_of,
        )
    errors = selection.validation.errors_at(C) if selection else None
    meaning = (
        "How far predictions at this C are from the actual ratings, when each fifth of the ratings "
        "is left out in turn. The best C makes it lowest. The sentence above uses other ratings, "
        "which had no part in that choice."
    )
    miss.metric("Validation miss", errors and f"{errors.mae:.2f}", help=meaning)
    right.metric("Exactly right", errors and f"{1 - errors.zero_one:.0%}")
    to_best = partial(_change, "going back to the best C")
    back.button("Use the best C", on_click=to_best, disabled=not selection or best == C)
    return C
