"""The Regularization path page, for ratings."""

from functools import partial

import streamlit as st

from conjoint_core.ordinal.analysis import in_scope
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.selection import Selection, candidates, select
from conjoint_core.progress import Progress
from pages.computing import warm_up
from pages.computing.waiting import compute
from pages.parts.path import rating_form, rating_views
from pages.session.tab import tab
from pages.ui import navigation, widgets

PREPARING = "Preparing the solver. This takes about half a minute, and only after installing…"
VALIDATING = "Testing the model on ratings that it has not seen. You can look around meanwhile…"


def prepare(_: Progress) -> None:
    warm_up.prepare_paths()


def validate(inputs: rating_form.Inputs, progress: Progress) -> Selection:
    return select(in_scope(inputs.ratings, **inputs.who), inputs.model, progress=progress)


def show() -> None:
    jobs = tab().paths
    if SVOR not in warm_up.PREPARED:  # while the analyst looks for the file
        jobs.get("prepare", SVOR, prepare)
    inputs = rating_form.inputs()
    ratings, who, asked = inputs
    key = ratings, tuple(who.items()), asked
    turn = jobs.turn(key)
    status, body = st.container(), widgets.fresh_container(turn)
    with status:
        if SVOR not in warm_up.PREPARED:
            compute(jobs, "prepare", SVOR, PREPARING, prepare)
        designs, _ = compute(
            jobs,
            "designs",
            key,
            "Checking the size…",
            lambda _: candidates(in_scope(ratings, **who), asked),
        )
        selection: Selection | None = jobs.finished("selection", key)
        design = selection.design if selection else designs[0]
        work = partial(rating_views.traced, design)
        drawn = compute(jobs, "path", (*key, design.model), "Fitting the model for every C…", work)
        waiting = st.empty()
        if selection is None:  # at once, since the charts take a while to draw
            waiting.progress(0.0, VALIDATING)
    with body:
        rating_views.verdict(design, selection, who)
        C = rating_form.slider(selection)
        shown = rating_views.Shown(drawn, drawn.path.at(C), selection, who)
        rating_views.VIEWS[widgets.views(list(rating_views.VIEWS), "path-view")](shown)
        rating_views.downloads(shown)
        navigation.link("partworths", "Go on to **Partworths**, Segments and the Simulator")
    if selection is None:  # last, so that the whole page can be used meanwhile
        with waiting.container():
            compute(jobs, "selection", key, VALIDATING, partial(validate, inputs), quiet=0)
        st.rerun()
