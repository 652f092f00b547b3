"""The controls that say which path to trace."""

from typing import Any

import streamlit as st

from conjoint_core import QuestionError, Ratings, Study
from conjoint_core.models.settings import THETA_SETTING, spell
from conjoint_core.ordinal.model import CHOICES, SVOR
from conjoint_core.partworths import groups
from conjoint_core.samples import RATING_SAMPLES, ratings_template
from pages.shared import layout_form, reading_form, widgets
from pages.shared.state import RatingsSession, session

_RATINGS, _CHOICES = "Ratings", "The loaded choice study"
_EVERYONE, _ONE = "Everyone", "One respondent"
_UPLOAD = "Upload ratings: CSV or Excel, with a row for each thing rated"
_HELP = {
    "kernel": "Linear gives partworths. The others also allow curves and interactions.",
    "scope": "Pooled gives everyone the same partworths. Individual gives each person their own, "
    "drawn towards the average by θ. Automatic takes whichever predicts better.",
    "constraints": "Explicit: each threshold learns from the two ratings beside it. Implicit: "
    "from all ratings, which usually predicts better. Automatic tries both.",
}


def _ratings(state: RatingsSession) -> tuple[Ratings, str]:
    reading = state.reading
    if reading is None:
        reading_form.choose_files(state, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.info(
            "Start with ratings on any ordered scale, such as stars or purchase intent, or with a "
            "sample. The file needs a column for the rating and one for each attribute; one for "
            "the respondent lets people differ. It stays on this computer."
        )
        st.stop()
    name = widgets.literal(reading.name)
    if reading.problem or state.ratings is None:
        reading_form.choose_files(state, _UPLOAD, RATING_SAMPLES, ratings_template)
        st.subheader(name, anchor=False)
        reading_form.problem(state, reading)
        if isinstance(question := reading.problem, QuestionError) and question.option == "order":
            reading_form.order(state, reading, next(iter(question.answers)).split("|"))
        layout_form.files(state, reading)
        reading_form.roles(state, reading, reading_form.RATING_ROLES)
        st.stop()
    ratings, study = state.ratings, state.ratings.study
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
    return ratings, f"ratings-{state.loads}"


def data(state: RatingsSession) -> tuple[Ratings | Study, str]:
    """The ratings or choices to use, and a name for them in widget keys. Without any, stop."""
    workspace = session().workspace
    if workspace and widgets.views([_RATINGS, _CHOICES], "path-source") == _CHOICES:
        st.caption(
            f"{widgets.literal(workspace.reading.name)}, as two ranks: the chosen alternative "
            "should score above each other one. The error is the share of such pairs that do not."
        )
        return workspace.study, session().key("choices")
    return _ratings(state)


def _who(study: Study, key: str) -> dict[str, Any]:
    segments = {
        f"{name}: {group}": (name, group)
        for name in study.segments.columns
        for group in groups(study, name)
    }
    who = st.selectbox(
        "People", [_EVERYONE, _ONE, *segments], key=f"who-{key}", persist_state="session", width=190
    )
    if who == _ONE:
        return {"respondent": study.respondents[widgets.respondent(study, f"one-{key}", 130)]}
    return {"segment": segments[who]} if who in segments else {}


def settings(source: Ratings | Study, key: str) -> tuple[dict[str, Any], SVOR]:
    """The arguments of `in_scope`, and the model."""
    study, rated = (source.study, True) if isinstance(source, Ratings) else (source, False)
    given: dict[str, Any] = {}

    def pick(name: str) -> None:
        given[name] = st.selectbox(
            name.capitalize(),
            CHOICES[name],
            format_func=str.capitalize,
            key=f"{name}-{key}",
            persist_state="session",
            help=_HELP[name],
            width=135,
        )

    def own(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{key}", "persist_state": "session", "width": 135}

    with st.container(horizontal=True):
        who = _who(study, key) if study.n_respondents > 1 else {}
        if study.n_respondents > 1 and "respondent" not in who:
            pick("scope")
        if given.get("scope", "pooled") != "pooled":
            thetas = [*THETA_SETTING.extremes, *THETA_SETTING.grid[4:]]
            first, advice = thetas.index(SVOR.theta), THETA_SETTING.advice
            given["theta"] = st.selectbox(
                "θ: pull", thetas, first, spell, help=advice, **own("theta")
            )
        if rated:
            pick("constraints")
        pick("kernel")
        if given["kernel"] == "gaussian":
            given["sigma"] = st.number_input(
                "σ: smoothness", 0.01, 1e3, None, 0.5, placeholder="Auto", **own("sigma")
            )
        if given["kernel"] == "polynomial":
            given["degree"] = st.selectbox("Degree", [2, 3, 4], **own("degree"))
    return who, SVOR(**given)
