"""Segments: results by a column that describes respondents, and groups with similar tastes."""

import streamlit as st

from conjoint_core.data.study import CLUSTERS
from conjoint_core.wording import counted
from pages.computing import results
from pages.computing.source import Source
from pages.parts.segments import segment_finder, segment_views
from pages.parts.sources import switch
from pages.session.tab import tab
from pages.ui import widgets

BY_COLUMN, BY_PREFERENCE = "By a respondent column", "Preference segments"


def show_by_column(source: Source) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        members = segment_views.pick_groups(source.study, rated=source.rated)
        shown = segment_views.scaled(source, source.utilities)
    segment_views.show_differences(source)
    if source.rated:
        segment_views.show_bases(source.study, members)
    else:
        segment_views.show_hit_rates(source.study, members, results.assessment(tab().project))
    segment_views.show_partworths(shown, source, members)


st.title("Segments")
rated, heading = switch.shows_ratings(), st.empty()
source = switch.require_source(rated=rated)
facts = [source.summary, counted(source.study.n_respondents, "respondent")]
if source.study.weights is not None:
    facts.append("weighted")
heading.caption(" · ".join(facts))
has_columns = any(name != CLUSTERS for name in source.study.segments)
if has_columns and widgets.views([BY_COLUMN, BY_PREFERENCE], "segment-view") == BY_COLUMN:
    show_by_column(source)
else:
    segment_finder.show(source)
