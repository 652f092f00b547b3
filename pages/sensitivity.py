"""Sensitivity: what the settings do to the hit rate, the partworths and the ranking."""

from functools import partial

import streamlit as st

from conjoint_core.evaluation.analysis import NO_SIGNAL
from pages.computing import results
from pages.parts.sensitivity import views
from pages.ui import navigation, widgets
from pages.ui.ending import end_page

st.title("Sensitivity to settings")
project = results.require_study()
model, heading = project.model, st.empty()
heading.caption(results.summary(project))
if not project.sample.study.product_picks.any():
    st.warning(NO_SIGNAL)
    end_page()
if not model.settings:
    st.info(f"{model.title} has no settings to tune. Choose another model to see what they do.")
    navigation.link("fit")
    end_page()
VIEWS = {
    "One setting at a time": partial(views.show_curves, project),
    "Map": partial(views.show_map, project, heading),
    "People drawing together": partial(views.show_pooling, project),
    "Importance ranking": partial(views.show_ranking, project, heading),
}
VIEWS[widgets.views(list(VIEWS), "sensitivity-view")]()
