"""The controls that say which path to trace, and where to stand on it."""

from typing import Any

import numpy as np
import streamlit as st

from conjoint_core import QuestionError, Ratings, Study
from conjoint_core.models.settings import THETA_SETTING, spell
from conjoint_core.ordinal.model import CHOICES, SVOR
from conjoint_core.ordinal.selection import Selection
from conjoint_core.samples import RATING_SAMPLES, ratings_template
from pages.shared import layout_form, reading_form, widgets
from pages.shared.people import EVERYONE, segment_groups
from pages.shared.slider import live_slider
from pages.shared.state import RatingsSession, session
from pages.shared.workspace import Reading

_RATINGS, _CHOICES = "Ratings", "The loaded choice study"
_WIDTHS = (7, 3)
_ONE = "One respondent"
_STOPS = np.geomspace(SVOR.first_C, SVOR.last_C, 141).tolist()
_UPLOAD = "Upload ratings: CSV or Excel, with a row for each thing rated"
_HELP = {
    "kernel": "Linear gives partworths. The others also allow curves and interactions.",
    "scope": "Pooled gives everyone the same partworths. Individual gives each person their own, "
    "drawn towards the average by θ. Automatic takes whichever predicts better.",
    "constraints": "Explicit: each threshold learns from the two ratings beside it. Implicit: "
    "from all ratings, which usually predicts better. Automatic tries both.",
}


def _ratings(state: RatingsSession) -> tuple[Ratings, Reading]:
    """The ratings in use. Without any, ask for them and end the page."""
    reading = state.reading
    if reading is None:
        reading_form.choose_files(state, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.info(
            "This page finds what drives ratings on any ordered scale, such as stars or purchase "
            "intent. The file needs a column for the rating and one for each attribute; one for "
            "the respondent lets people differ."
        )
        widgets.preload()
        st.stop()
    if reading.problem or state.ratings is None:
        reading_form.choose_files(state, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.subheader(widgets.literal(reading.name), anchor=False)
        reading_form.problem(state, reading)
        if isinstance(question := reading.problem, QuestionError) and question.option == "order":
            reading_form.order(state, reading, next(iter(question.answers)).split("|"))
        layout_form.files(state, reading)
        reading_form.roles(state, reading, reading_form.RATING_ROLES)
        st.stop()
    return state.ratings, reading


def _file(state: RatingsSession, ratings: Ratings, reading: Reading) -> None:
    name, study = widgets.literal(reading.name), ratings.study
    sample = next((s for s in RATING_SAMPLES if s.file_name == reading.name), None)
    people = f" by {study.n_respondents:,} people" * ratings.has_respondents
    ends = widgets.literal(f"“{ratings.name}” from {ratings.labels[0]} to {ratings.labels[-1]}")
    remarks = f" · notes on reading: {len(study.notes)}" * bool(study.notes)
    with st.expander(
        f"**{name}**: {study.n_tasks:,} ratings{people}, {ends}{remarks}",
        key=state.key("ratings-file"),
    ):
        reading_form.choose_files(state, _UPLOAD, RATING_SAMPLES, ratings_template)
        if study.notes:
            st.info("\n".join(f"- {widgets.literal(note)}" for note in study.notes))
        reading_form.order(state, reading, ratings.labels)
        layout_form.files(state, reading)
        reading_form.roles(state, reading, reading_form.RATING_ROLES)
    if sample:
        st.caption(f"Simulated data: {sample.description}")


def _who(study: Study, key: str) -> dict[str, Any]:
    segments = segment_groups(study)
    who = st.selectbox(
        "People", [EVERYONE, _ONE, *segments], key=f"who-{key}", persist_state="session", width=190
    )
    if who == _ONE:
        return {"respondent": study.respondents[widgets.respondent(study, f"one-{key}", 130)]}
    return {"segment": segments[who].segment} if who in segments else {}


def _model(key: str, *, several: bool, rated: bool) -> SVOR:
    given: dict[str, Any] = {}

    def own(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{key}", "persist_state": "session", "width": 135}

    def pick(name: str) -> None:
        given[name] = st.selectbox(
            name.capitalize(), CHOICES[name], 0, str.capitalize, help=_HELP[name], **own(name)
        )

    if several:
        pick("scope")
    if given.get("scope", "pooled") != "pooled":
        thetas = [*THETA_SETTING.extremes, *THETA_SETTING.grid[4:]]
        first, advice = thetas.index(SVOR.theta), THETA_SETTING.advice
        given["theta"] = st.selectbox("θ: pull", thetas, first, spell, help=advice, **own("theta"))
    if rated:
        pick("constraints")
    pick("kernel")
    if given["kernel"] == "gaussian":
        given["sigma"] = st.number_input(
            "σ: smoothness", 0.01, 1e3, None, 0.5, placeholder="Auto", **own("sigma")
        )
    if given["kernel"] == "polynomial":
        given["degree"] = st.selectbox("Degree", [2, 3, 4], **own("degree"))
    return SVOR(**given)


def inputs(state: RatingsSession) -> tuple[Ratings | Study, dict[str, Any], SVOR]:
    """The ratings or choices, the arguments of `in_scope`, and the model. Without data, stop."""
    workspace = session().workspace
    source: Ratings | Study
    if workspace and widgets.views([_RATINGS, _CHOICES], "path-source") == _CHOICES:
        source = study = workspace.study
        key, (left, right) = session().key("choices"), st.columns(_WIDTHS)
        left.caption(
            f"{widgets.literal(workspace.reading.name)}, as two ranks: the chosen alternative "
            "should score above each other one. The miss is the share of such pairs that do not."
        )
    else:
        source, reading = _ratings(state)
        study, key, (left, right) = source.study, f"ratings-{state.loads}", st.columns(_WIDTHS)
        with left:
            _file(state, source, reading)
    with right.expander("People and model settings").container(horizontal=True):
        who = _who(study, key) if study.n_respondents > 1 else {}
        several = study.n_respondents > 1 and "respondent" not in who
        return source, who, _model(key, several=several, rated=source is not study)


def slider(selection: Selection | None, turn: int) -> float:
    """The C to show, beside the errors there. A new `turn` forgets the analyst's own."""
    best = selection.best_C if selection else 1.0
    # A C that the analyst chose while validation ran is kept; otherwise the best one takes over.
    chosen: dict[int, float] = st.session_state.setdefault("path-C", {})
    C = chosen.get(turn, best)
    left, miss, right, back = st.columns(
        [5, 1.3, 1.3, 1.4], gap="medium", vertical_alignment="center"
    )
    with left:
        live_slider(
            "C: how closely the model follows each rating",
            C,
            lambda value: chosen.update({turn: value}),
            key="path-slider",
            options=sorted({C, best, *_STOPS}),
            format_func=lambda value: (
                f"{value:.3g}" + " (best)" * bool(selection and value == best)
            ),
        )
    errors = selection.validation.errors_at(C) if selection else None
    meaning = (
        "How far predictions at this C are from the actual ratings, when each fifth of the ratings "
        "is left out in turn. The best C makes it lowest. The sentence above uses other ratings, "
        "which had no part in that choice."
    )
    miss.metric("Validation miss", errors and f"{errors.mae:.2f}", help=meaning)
    right.metric("Exactly right", errors and f"{1 - errors.zero_one:.0%}")
    back.button("Use the best C", on_click=chosen.clear, disabled=not selection or best == C)
    return C
