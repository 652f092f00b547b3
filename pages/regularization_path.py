"""Regularization path: follow a model through every C, for the choice study or for ratings."""

from functools import partial

import streamlit as st

from pages.parts.path import choice_page, rating_page
from pages.session.tab import tab
from pages.ui.binding import bound

CHOICES, RATINGS = "The choice study", "Ratings"

st.title("Regularization path")
source = RATINGS
if tab().project.choices:
    source = tab().view.get("path-source", CHOICES)
    remember = partial(tab().view.__setitem__, "path-source")
    looks = {"horizontal": True, "label_visibility": "collapsed"}
    bound(
        st.radio, "Data", source, remember, key="path-source", options=[CHOICES, RATINGS], **looks
    )
if source == CHOICES:
    choice_page.show()
else:
    rating_page.show()
