"""Regularization path: follow a model through every C, for the choice study or for ratings."""

import streamlit as st

from pages.parts.path import choice_page, rating_page
from pages.parts.sources import switch
from pages.session.tab import tab

st.title("Regularization path")
if tab().project.choices is None or switch.picks_ratings():
    rating_page.show()
else:
    choice_page.show()
