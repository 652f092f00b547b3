"""Partworths: what people value, on average, by segment and one by one."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.models.fits import Detail
from conjoint_core.project import Project
from conjoint_core.result_tables.averages import HEADINGS, average_partworths, ranked_importances
from conjoint_core.results.partworths import Partworths, describe, effective_base
from conjoint_core.wording import counted, interactions_sentence
from pages.computing import results
from pages.computing.source import Source
from pages.parts.data import order_form
from pages.parts.partworths import interactions
from pages.parts.segments import segment_views
from pages.parts.segments.segment_views import file_name, plot_importances, plot_partworths
from pages.parts.sources import switch
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.charts import Dots


def show_population(source: Source, shown: Partworths) -> None:
    averages = average_partworths(shown)
    st.caption("Further right is liked more. Compare levels within one attribute, not across them.")
    levels = averages.index.to_frame(index=False)
    plot_partworths(shown, source, levels, [charts.population(averages)])
    slopes = shown.slopes()
    for name in slopes:
        slope = describe(shown.study, slopes[[name]].to_numpy())["mean"][0]
        st.caption(
            f"{widgets.literal(name)} is a straight line: on this scale, each extra unit changes "
            f"its partworth by {slope:+.3g} on average."
        )
    widgets.numbers(averages.rename(columns=HEADINGS), file_name(shown, "average_partworths"))


def show_importance(shown: Partworths) -> None:
    importances = ranked_importances(shown)
    st.caption(
        "An attribute's share of the gap between a person's best and worst product, averaged "
        "over people. It depends on the levels that were tested. Bars allow for tastes that a few "
        "answers cannot reveal and dots do not, so a dot may lie to one side of its bar."
    )
    plot_importances(importances.index, [charts.population(importances)])
    widgets.numbers(importances.rename(columns=HEADINGS), "importances.csv")


def show_respondent(source: Source, shown: Partworths) -> None:
    person = widgets.respondent(shown.study)
    name = f"Respondent {shown.study.respondents[person]}"
    left, right = st.columns([3, 2])
    with left:
        summary = shown.summary()
        series = [charts.population(summary), Dots(name, shown.values[person])]
        plot_partworths(shown, source, summary, series)
    with right:
        importances = shown.importances()
        everyone = charts.population(shown.importance_summary())
        plot_importances(importances.columns, [everyone, Dots(name, importances.iloc[person])])
        table = pd.DataFrame({name: shown.matrix[person]}, pd.Index(shown.names, name="Level"))
        number = "%.1f" if shown.is_zero_centred else "%.3f"
        columns = {
            "_index": st.column_config.TextColumn(width=340),
            name: st.column_config.NumberColumn(format=number),
        }
        st.dataframe(table, column_config=columns)
        widgets.download("Download this table", lambda: table, file_name(shown, "one_respondent"))


def show_segments(source: Source, shown: Partworths) -> None:
    if members := segment_views.pick_groups(source.study, rated=source.rated):
        segment_views.show_differences(source)
        segment_views.show_partworths(shown, source, members)
        segment_views.show_bases(source.study, members)


def show_detail(detail: Detail, shown: Partworths) -> None:
    st.caption(detail.explanation)
    if detail.name == "interactions":
        interactions.show(shown.study, detail)
    else:
        st.dataframe(detail.table.round(3))
        widgets.download("Download this table", lambda: detail.table, f"{detail.name}.csv")


def show_model_notes(project: Project, estimate: Estimate) -> None:
    if project.model.pairs:
        st.markdown(widgets.literal(interactions_sentence(project.model.pairs)))
    order_form.note(project, estimate)
    for note in estimate.fit.notes:
        st.info(note)


st.title("Partworths")
rated, heading = switch.shows_ratings(), st.empty()
source = switch.require_source(rated=rated)
project, study, estimate = tab().project, source.study, source.estimate
utilities = estimate.with_spread if estimate else source.utilities
facts = [source.summary, counted(study.n_respondents, "respondent")]
if study.weights is not None:
    facts.append(f"weighted, effective base {effective_base(study):,.0f}")
heading.caption(" · ".join(facts))
VIEWS: dict[str, Callable[[Partworths], None]] = {
    "Population": partial(show_population, source),
    "Importance": show_importance,
    "One respondent": partial(show_respondent, source),
    "By segment": partial(show_segments, source),
}
if estimate:
    show_model_notes(project, estimate)
    VIEWS |= {detail.title: partial(show_detail, detail) for detail in estimate.details}
with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    view = widgets.views(list(VIEWS), "partworth-view")
    shown = segment_views.scaled(source, utilities)
    utilities_file = file_name(shown, "rating_utilities" if rated else "utilities")
    widgets.download("Download individual utilities", shown.frame, utilities_file)
    if estimate and estimate.fit.has_logit_scale:
        label, unscaled = "Download them unscaled", estimate.fit.by_level()
        widgets.download(label, unscaled.frame, "utilities_unscaled.csv")
VIEWS[view](shown)
if count := utilities.indifferent().sum():
    st.caption(
        "Respondents who prefer no level to another, usually because they "
        f"{source.cause_of_indifference}: {count:,}. They have raw utilities, but no zero-centred "
        "diffs or importances."
    )
# Last, since the partworths need not wait for it.
if estimate and (holdout := results.assessment(project).holdout):
    unweighted = "" if study.weights is None else " (not weighted)"
    facts.append(f"holdout hit rate {holdout.hit_rate().value:.1%}{unweighted}")
    heading.caption(" · ".join(facts))
