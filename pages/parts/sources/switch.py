"""The switch between a project's choices and its ratings."""

from functools import partial

import streamlit as st

from pages.computing import results
from pages.computing.source import Source
from pages.parts.sources import of_ratings
from pages.session.tab import tab
from pages.ui.binding import bound

_CHOICES, _RATINGS = "The choice study", "Ratings"
_VIEW_KEY = "path-source"


def shows_ratings() -> bool:
    """Whether the page is about the ratings. A project that has both gets a switch."""
    project = tab().project
    if project.ratings is None:
        return False
    if project.choices is None:
        return True
    return picks_ratings()


def picks_ratings() -> bool:
    """Show the switch, which all pages share."""
    picked = tab().view.get(_VIEW_KEY, _CHOICES)
    remember = partial(tab().view.__setitem__, _VIEW_KEY)
    looks = {"options": [_CHOICES, _RATINGS], "horizontal": True, "label_visibility": "collapsed"}
    bound(st.radio, "Results from", picked, remember, key="source", **looks)
    return picked == _RATINGS


def turn_to_ratings() -> None:
    tab().view[_VIEW_KEY] = _RATINGS


def require_source(*, rated: bool) -> Source:
    """Compute the partworths and show their warnings. Without any, say why and end the page."""
    with st.container():
        return of_ratings.require_source() if rated else _require_choices()


def _require_choices() -> Source:
    project = results.require_study()
    estimate = results.require_utilities(project)
    return Source(
        summary=results.summary(project),
        study=project.study,
        plan=project.plan,
        clusters=project.clusters,
        utilities=estimate.utilities,
        measure=estimate.fit.measure,
        estimate=estimate,
    )
