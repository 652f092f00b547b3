"""Everyone's partworths from the ratings, at the model and C of the path page."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from conjoint_core import Ratings
from conjoint_core.ordinal.model import SVOR, PathRequest
from conjoint_core.ordinal.selection import Selection, select
from conjoint_core.project.reading import RatingReading
from conjoint_core.results.partworths import Partworths
from pages.computing import results, warm_up
from pages.computing.source import Source
from pages.computing.waiting import compute
from pages.parts.path import rating_page, rating_views
from pages.session.tab import tab
from pages.ui import navigation, widgets
from pages.ui.ending import end_page


class _Fitted(NamedTuple):
    selection: Selection
    C: float
    partworths: Partworths


def _fitted(ratings: Ratings, request: PathRequest) -> _Fitted:
    """The jobs have the path page's slots and keys, so neither repeats the other's work."""
    jobs = tab().paths
    asked = request.model.applicable(several_people=ratings.study.n_respondents > 1)
    key = ratings, (), asked
    fitted_key = *key, request.C
    fitted: _Fitted | None = jobs.finished("rating-partworths", fitted_key)
    if fitted:  # it outlasts a look at some of the people on the path page
        return fitted
    jobs.turn(key)
    if SVOR not in warm_up.PREPARED:
        compute(jobs, "prepare", SVOR, rating_page.PREPARING, rating_page.prepare)
    doing = "Choosing the model that best predicts left-out ratings…"
    selection = compute(jobs, "selection", key, doing, lambda p: select(ratings, asked, progress=p))
    trace = partial(rating_views.traced, selection.design)
    path = compute(jobs, "path", (*key, selection.model), "Fitting the model…", trace).path
    C = request.C or selection.best_C
    return compute(
        jobs,
        "rating-partworths",
        fitted_key,
        "Working out the partworths…",
        lambda _: _Fitted(selection, C, path.individual_partworths(path.at(C))),
    )


def _why_pooled(ratings: Ratings, request: PathRequest, selection: Selection) -> str:
    """Why everyone has the same partworths, and how to get individual ones."""
    if ratings.study.n_respondents == 1:
        return "For individual ones, the file needs a respondent column with several people."
    remedy = "For individual ones, set **Scope** to Individual under *People and model settings*."
    if request.model.scope == "pooled":
        return f"The scope is set to Pooled. {remedy}"
    if any(rival.design.individual for rival in selection.rivals):
        return f"Individual ones predicted left-out ratings no better. {remedy}"
    return "Individual ones could not be fitted, for the reason above."


def _show_notes(ratings: Ratings, request: PathRequest, selection: Selection) -> None:
    for note in selection.notes:
        st.warning(widgets.literal(note))
    if not selection.design.individual:
        st.warning(
            "Everyone has the same partworths, so groups cannot differ, and the best product "
            f"takes every first choice. {_why_pooled(ratings, request, selection)}"
        )
    if selection.model.kernel != "linear":
        st.info(
            f"Under the {selection.model.kernel} kernel, these are each level's average effects. "
            "Shares add them up, which leaves out the model's curves and interactions."
        )
    if request.segment or request.respondent:
        st.info("These results are for everyone, although the path shows only some people.")


def require_source() -> Source:
    project = tab().project
    assert project.ratings
    ratings, request, work = project.ratings.result, project.rating_path, project.rating_work
    results.warn_of_draft(RatingReading, project.ratings.name, "where you uploaded it")
    navigation.link("regularization_path", "Change the ratings, their model or C")
    with st.container():
        selection, C, partworths = _fitted(ratings, request)
    _show_notes(ratings, request, selection)
    if partworths.indifferent().all():
        st.info("At this C, the model finds no effect of any attribute. Try a larger one.")
        end_page()
    origin = "set by hand" if request.C else "best"
    settings = f"{selection.model}, C = {C:.3g} ({origin})"
    return Source(
        summary=f"{widgets.literal(project.ratings.name)} · {settings}",
        study=work.study(ratings),
        plan=work.plan(ratings),
        clusters=work.clusters,
        utilities=partworths,
        measure="Partworth" if selection.model.kernel == "linear" else "Average effect",
        estimate=None,
        is_pooled=not selection.design.individual,
    )
