"""Segments: results by a column that describes respondents, and groups with similar tastes."""

import streamlit as st

from conjoint_core.data.study import CLUSTERS
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.project import Project
from conjoint_core.wording import counted
from pages.computing import results
from pages.parts.segments import segment_finder, segment_views
from pages.ui import widgets

BY_COLUMN, BY_PREFERENCE = "By a respondent column", "Preference segments"


def show_by_column(project: Project, estimate: Estimate) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        members = segment_views.pick_groups(project.study)
        shown = segment_views.scaled(estimate.utilities)
    segment_views.show_differences(project.study)
    segment_views.show_hit_rates(project.study, members, results.assessment(project))
    segment_views.show_partworths(shown, estimate.fit.measure, members)


st.title("Segments")
project = results.require_study()
facts = [results.summary(project), counted(project.study.n_respondents, "respondent")]
if project.study.weights is not None:
    facts.append("weighted")
st.caption(" · ".join(facts))
estimate = results.require_utilities(project)
has_columns = any(name != CLUSTERS for name in project.study.segments)
if has_columns and widgets.views([BY_COLUMN, BY_PREFERENCE], "segment-view") == BY_COLUMN:
    show_by_column(project, estimate)
else:
    segment_finder.show(project, estimate)
